import logging
import secrets

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel
from sqlalchemy import select

from kennel.models import Database, User
from kennel.security import Caller, hash_password, issue_token, limiter, password_matches

log = logging.getLogger(__name__)
router = APIRouter()


class Credentials(BaseModel):
    email: str
    password: str


class Profile(BaseModel):
    name: str


@router.post("/signup", status_code=201)
def sign_up(form: Credentials, db: Database):
    db.add(User(email=form.email, name="", password_hash=hash_password(form.password)))
    db.commit()


@router.post("/login")
@limiter.limit("5/minute")
def log_in(request: Request, form: Credentials, response: Response, db: Database):
    user = db.scalar(select(User).where(User.email == form.email))
    if user is None or not password_matches(user, form.password):
        log.warning("failed login")
        raise HTTPException(401, "Wrong email or password")
    response.set_cookie("access_token", issue_token(user), secure=True, httponly=True, samesite="strict")
    return {"name": user.name}


@router.post("/forgot-password", status_code=202)
def forgot_password(email: str, db: Database):
    if user := db.scalar(select(User).where(User.email == email)):
        user.reset_token = secrets.token_urlsafe(32)
        db.commit()


@router.get("/me")
def me(user: Caller):
    return {"email": user.email, "name": user.name}


@router.patch("/me", status_code=204)
def edit_profile(changes: Profile, user: Caller, db: Database):
    user.name = changes.name
    db.commit()
