import os
from typing import Annotated

from fastapi import APIRouter, Depends, Header, HTTPException
from sqlalchemy import delete, func, select, update

from kennel.models import Booking, Database, User
from kennel.security import current_user, require_staff

router = APIRouter()


@router.get("/users", dependencies=[Depends(require_staff)])
def list_users(db: Database):
    return [{"id": user.id, "name": user.name} for user in db.scalars(select(User))]


@router.delete("/users/{user_id}", status_code=204)
def remove_user(user_id: int, db: Database):  # finding: missing-authentication
    db.execute(delete(User).where(User.id == user_id))
    db.commit()


@router.post("/bookings/clear-notes", status_code=204, dependencies=[Depends(current_user)])
def clear_notes(db: Database):  # finding: missing-role-check, csrf-disabled
    db.execute(update(Booking).values(notes=""))
    db.commit()


@router.get("/guests", dependencies=[Depends(current_user)])
def guests(db: Database, x_role: Annotated[str, Header()] = ""):
    if x_role != "staff":  # finding: client-controlled-identity
        raise HTTPException(403, "Staff only")
    return [booking.dog for booking in db.scalars(select(Booking))]


@router.get("/occupancy")
def occupancy(db: Database, x_api_key: Annotated[str, Header()]):
    if x_api_key != os.environ["PARTNER_KEY"]:  # finding: timing-comparison
        raise HTTPException(401, "Unknown partner")
    return {"booked": db.scalar(select(func.count(Booking.id)))}
