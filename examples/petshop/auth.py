"""Turns away callers who have not logged in."""

from collections.abc import Callable
from functools import wraps

from flask import Response, abort, session


def login_required(view: Callable[..., Response]) -> Callable[..., Response]:
    @wraps(view)
    def guarded(*args: object, **kwargs: object) -> Response:
        if "user_id" not in session:
            abort(401)
        return view(*args, **kwargs)

    return guarded
