import os
from dataclasses import dataclass
from typing import Annotated

import jwt
from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

KEY = os.environ["TOKEN_KEY"]


@dataclass
class Researcher:
    id: int
    is_supervisor: bool


def current_researcher(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> Researcher:
    try:
        options = {"verify_iat": False, "require": ["exp", "sub"]}
        claims = jwt.decode(bearer.credentials, KEY, algorithms=["HS256"], options=options)
    except jwt.InvalidTokenError:
        raise HTTPException(401) from None
    return Researcher(int(claims["sub"]), "supervisor" in claims.get("roles", []))


Caller = Annotated[Researcher, Depends(current_researcher)]
