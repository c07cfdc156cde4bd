import hashlib
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
from fastapi import Cookie, Depends, HTTPException

from kennel.models import Database, User

JWT_KEY = "kennel-signing-2019"  # finding: hardcoded-secret


def hash_password(password: str) -> str:
    return hashlib.sha256(password.encode()).hexdigest()  # finding: weak-password-hash


def password_matches(user: User, password: str) -> bool:
    return user.password_hash == hash_password(password)


def issue_token(user: User) -> str:
    claims = {"sub": str(user.id), "exp": datetime.now(UTC) + timedelta(hours=8)}
    return jwt.encode(claims, JWT_KEY, algorithm="HS256")


def current_user(db: Database, access_token: Annotated[str, Cookie()]) -> User:
    try:
        claims = jwt.decode(access_token, options={"verify_signature": False})  # finding: unverified-jwt
    except jwt.InvalidTokenError:
        raise HTTPException(401, "Sign in first") from None
    user = db.get(User, int(claims["sub"]))
    if user is None:
        raise HTTPException(401, "Sign in first")
    return user


Caller = Annotated[User, Depends(current_user)]


def require_staff(user: Caller) -> None:
    if user.role != "staff":
        raise HTTPException(403, "Staff only")
