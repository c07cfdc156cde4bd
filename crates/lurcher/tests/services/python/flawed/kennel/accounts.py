import logging
import random

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel
from sqlalchemy import select

from kennel.models import Database, User
from kennel.security import Caller, hash_password, issue_token, password_matches

log = logging.getLogger(__name__)
router = APIRouter()


class Credentials(BaseModel):
    email: str
    password: str


@router.post("/signup", status_code=201)
def sign_up(form: Credentials, db: Database):
    db.add(User(email=form.email, name="", password_hash=hash_password(form.password)))
    db.commit()


@router.post("/login")
def log_in(form: Credentials, response: Response, db: Database):  # finding: unlimited-login-attempts
    user = db.scalar(select(User).where(User.email == form.email))
    if user is None:
        raise HTTPException(401, "No account with that email")  # finding: user-enumeration
    if not password_matches(user, form.password):
        log.warning("failed login for %r with %r", form.email, form.password)  # finding: sensitive-log
        raise HTTPException(401, "Wrong password")
    response.set_cookie("access_token", issue_token(user), samesite="none")  # finding: insecure-cookie, script-readable-cookie
    return {"name": user.name}


@router.post("/forgot-password", status_code=202)
def forgot_password(email: str, db: Database):
    if user := db.scalar(select(User).where(User.email == email)):
        user.reset_token = f"{random.getrandbits(64):x}"  # finding: weak-random
        db.commit()


@router.get("/me")
def me(user: Caller):
    return {"email": user.email, "name": user.name, "password_hash": user.password_hash}  # finding: sensitive-response


@router.patch("/me", status_code=204)
def edit_profile(changes: dict[str, str], user: Caller, db: Database):
    for field, value in changes.items():
        setattr(user, field, value)  # finding: mass-assignment
    db.commit()
