from pathlib import Path
from typing import Annotated
from uuid import uuid4

from fastapi import APIRouter, Form, HTTPException, UploadFile
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from sqlalchemy import select

from kennel.models import Booking, Database
from kennel.security import Caller

PHOTOS = Path("static/photos")
router = APIRouter(prefix="/bookings")
pages = Environment(loader=FileSystemLoader("templates"), autoescape=True)


@router.post("", status_code=201)
def book(dog: Annotated[str, Form()], notes: Annotated[str, Form()], user: Caller, db: Database):
    db.add(Booking(owner_id=user.id, dog=dog, notes=notes))
    db.commit()


@router.get("", response_class=HTMLResponse)
def my_bookings(user: Caller, db: Database):
    bookings = db.scalars(select(Booking).where(Booking.owner_id == user.id)).all()
    return pages.get_template("bookings.html").render(bookings=bookings)


@router.delete("/{booking_id}", status_code=204)
def cancel(booking_id: int, user: Caller, db: Database):
    booking = db.get(Booking, booking_id)
    if booking is None or booking.owner_id != user.id:
        raise HTTPException(404, "No such booking")
    db.delete(booking)
    db.commit()


@router.post("/photos", status_code=201)
async def upload_photo(photo: UploadFile, user: Caller):
    suffix = Path(photo.filename).suffix.lower()
    if suffix not in {".jpg", ".png"}:
        raise HTTPException(415, "Send a JPEG or PNG")
    name = f"{uuid4()}{suffix}"
    (PHOTOS / name).write_bytes(await photo.read())
    return {"url": f"/static/photos/{name}"}
