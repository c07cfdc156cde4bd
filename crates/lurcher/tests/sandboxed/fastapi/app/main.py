import os
import sqlite3
from contextlib import asynccontextmanager
from typing import Literal

from fastapi import FastAPI, Header
from pydantic import BaseModel

db = sqlite3.connect(":memory:", check_same_thread=False)


@asynccontextmanager
async def lifespan(_):
    db.execute("CREATE TABLE seeds (id INTEGER, name TEXT)")
    yield


app = FastAPI(lifespan=lifespan)


class Filter(BaseModel):
    name: str
    season: Literal["spring", "autumn"]


class Search(BaseModel):
    filter: Filter
    limit: int
    tags: list[str]


class Seed(BaseModel):
    id: int
    name: str


@app.post("/beds/{bed}/search")
def search(bed: int, search: Search, page: int) -> list[Seed]:
    rows = db.execute(f"SELECT id, name FROM seeds WHERE name = '{search.filter.name}'")  # flaw: sql-injection
    return [Seed(id=id, name=name) for id, name in rows]


@app.post("/beds/{bed}/find")
def find(bed: int, search: Search) -> list[Seed]:
    rows = db.execute("SELECT id, name FROM seeds WHERE name = ?", [search.filter.name])  # safe: sql-injection
    return [Seed(id=id, name=name) for id, name in rows]


@app.get("/water")
async def water(x_valve: str = Header()):
    return {"status": os.system("echo opening " + x_valve)}  # flaw: command-injection
