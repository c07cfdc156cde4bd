import os
from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends
from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

engine = create_engine(os.environ["DATABASE_URL"])


class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True)


class Run(Base):
    __tablename__ = "runs"
    owner_id: Mapped[int]
    title: Mapped[str]
    result: Mapped[str] = mapped_column(default="")
    state: Mapped[str] = mapped_column(default="draft")  # draft, then approved, then published
    approver_id: Mapped[int | None]


class Booking(Base):
    __tablename__ = "bookings"
    owner_id: Mapped[int]
    instrument_id: Mapped[int]
    start_hour: Mapped[int]
    end_hour: Mapped[int]


class Instrument(Base):
    __tablename__ = "instruments"
    name: Mapped[str]


def open_session() -> Iterator[Session]:
    with Session(engine) as session, session.begin():
        yield session


Db = Annotated[Session, Depends(open_session)]
