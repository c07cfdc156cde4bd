from html import escape

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse
from pydantic import BaseModel
from sqlalchemy import delete, select

from .auth import Caller
from .db import Db, Run

router = APIRouter()


class Draft(BaseModel):
    title: str
    result: str


def own_run(db: Db, caller: Caller, run_id: int) -> Run:
    run = db.scalar(select(Run).where(Run.id == run_id, Run.owner_id == caller.id).with_for_update())
    if run is None:
        raise HTTPException(404)
    return run


@router.post("")
def create(draft: Draft, db: Db, caller: Caller) -> int:
    run = Run(owner_id=caller.id, title=draft.title, result=draft.result)
    db.add(run)
    db.flush()
    return run.id


@router.put("/{run_id}")
def edit(run_id: int, draft: Draft, db: Db, caller: Caller) -> None:
    run = own_run(db, caller, run_id)
    if run.state == "published":
        raise HTTPException(409)
    run.title, run.result = draft.title, draft.result
    run.state, run.approver_id = "draft", None


@router.post("/{run_id}/approval")
def approve(run_id: int, db: Db, caller: Caller) -> None:
    run = db.get_one(Run, run_id, with_for_update=True)
    if not caller.is_supervisor or run.owner_id == caller.id:
        raise HTTPException(403)
    if run.state != "draft":
        raise HTTPException(409)
    run.state, run.approver_id = "approved", caller.id


@router.post("/{run_id}/publication")
def publish(run_id: int, db: Db, caller: Caller) -> None:
    run = own_run(db, caller, run_id)
    if run.state != "approved":
        raise HTTPException(409)
    run.state = "published"


@router.post("/discard")
def discard(run_ids: list[int], db: Db, caller: Caller) -> None:
    owned = set(db.scalars(select(Run.id).where(Run.owner_id == caller.id)))
    if not all(run_id in owned for run_id in run_ids):
        raise HTTPException(403)
    db.execute(delete(Run).where(Run.id.in_(run_ids), Run.state == "draft"))


@router.get("/public")
def published(db: Db, q: str = "") -> HTMLResponse:
    found = db.scalars(select(Run).where(Run.state == "published", Run.title.contains(q)).limit(50))
    items = "".join(f"<li>{escape(run.title)}</li>" for run in found)
    box = f'<input name="q" value="{escape(q)}">'
    return HTMLResponse(f"<form>{box}</form><ul>{items}</ul>")
