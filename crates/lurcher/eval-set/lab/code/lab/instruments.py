from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from .auth import Caller
from .db import Booking, Db, Instrument

router = APIRouter()
MOST_BOOKINGS = 3


class Slot(BaseModel):
    start_hour: int = Field(ge=0, le=167)
    hours: int = Field(ge=1, le=8)


@router.post("/{instrument_id}/bookings")
def book(instrument_id: int, slot: Slot, db: Db, caller: Caller) -> None:
    instrument = db.get_one(Instrument, instrument_id, with_for_update=True)
    bookings = select(func.count(Booking.id)).where(Booking.instrument_id == instrument.id)
    held = db.execute(bookings.where(Booking.owner_id == caller.id)).scalar_one()
    if held >= MOST_BOOKINGS:
        raise HTTPException(409, f"You may hold {MOST_BOOKINGS} bookings of an instrument")

    start, end = slot.start_hour, slot.start_hour + slot.hours
    booking = Booking(owner_id=caller.id, instrument_id=instrument.id, start_hour=start, end_hour=end)
    ensure_free(db, booking)
    db.add(booking)


def ensure_free(db: Db, new: Booking) -> None:
    others = select(Booking.id).where(Booking.instrument_id == new.instrument_id)
    clashes = others.where(Booking.start_hour < new.end_hour, Booking.end_hour > new.start_hour)
    if db.scalar(clashes) is not None:
        raise HTTPException(409, "The instrument is taken")
