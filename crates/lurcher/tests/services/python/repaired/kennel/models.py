import os
from typing import Annotated

from fastapi import Depends
from sqlalchemy import ForeignKey, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

engine = create_engine(os.environ["DATABASE_URL"])


def open_session():
    with Session(engine) as session:
        yield session


Database = Annotated[Session, Depends(open_session)]


class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)


class User(Base):
    __tablename__ = "users"
    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    password_hash: Mapped[str]
    reset_token: Mapped[str | None]
    role: Mapped[str] = mapped_column(default="customer")


class Booking(Base):
    __tablename__ = "bookings"
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    dog: Mapped[str]
    notes: Mapped[str]
