import hmac
import os
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException
from sqlalchemy import delete, func, select, update

from kennel.models import Booking, Database, User
from kennel.security import require_staff

router = APIRouter()


@router.get("/users", dependencies=[Depends(require_staff)])
def list_users(db: Database):
    return [{"id": user.id, "name": user.name} for user in db.scalars(select(User))]


@router.delete("/users/{user_id}", status_code=204, dependencies=[Depends(require_staff)])
def remove_user(user_id: int, db: Database):
    db.execute(delete(User).where(User.id == user_id))
    db.commit()


@router.post("/bookings/clear-notes", status_code=204, dependencies=[Depends(require_staff)])
def clear_notes(db: Database):
    db.execute(update(Booking).values(notes=""))
    db.commit()


@router.get("/guests", dependencies=[Depends(require_staff)])
def guests(db: Database):
    return [booking.dog for booking in db.scalars(select(Booking))]


@router.get("/occupancy")
def occupancy(db: Database, x_api_key: Annotated[str, Header()]):
    if not hmac.compare_digest(x_api_key, os.environ["PARTNER_KEY"]):
        raise HTTPException(401, "Unknown partner")
    return {"booked": db.scalar(select(func.count(Booking.id)))}
