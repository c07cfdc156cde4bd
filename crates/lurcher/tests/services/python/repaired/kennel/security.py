import os
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from fastapi import Cookie, Depends, HTTPException
from slowapi import Limiter
from slowapi.util import get_remote_address

from kennel.models import Database, User

JWT_KEY = os.environ["JWT_KEY"]
hasher = PasswordHasher()
limiter = Limiter(key_func=get_remote_address)


def hash_password(password: str) -> str:
    return hasher.hash(password)


def password_matches(user: User, password: str) -> bool:
    try:
        return hasher.verify(user.password_hash, password)
    except VerificationError:
        return False


def issue_token(user: User) -> str:
    claims = {"sub": str(user.id), "exp": datetime.now(UTC) + timedelta(hours=8)}
    return jwt.encode(claims, JWT_KEY, algorithm="HS256")


def current_user(db: Database, access_token: Annotated[str, Cookie()]) -> User:
    try:
        claims = jwt.decode(access_token, JWT_KEY, algorithms=["HS256"])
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
