import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import abort, g, request

from .models import Patient


def patient_required(view: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(view)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        digest = hashlib.sha256(token.encode()).hexdigest()
        g.patient = Patient.query.filter_by(token_digest=digest).first()
        if g.patient is None:
            abort(401)
        return view(*args, **kwargs)

    return wrapper
