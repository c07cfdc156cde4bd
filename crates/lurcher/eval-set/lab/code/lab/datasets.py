import shlex
import subprocess
from pathlib import Path

import numpy
import yaml
from fastapi import APIRouter, HTTPException, UploadFile

from .auth import Caller

router = APIRouter()
ROOT = Path("/srv/lab/datasets")


@router.post("")
def upload(file: UploadFile, caller: Caller) -> None:
    folder = ROOT / str(caller.id)
    folder.mkdir(exist_ok=True)
    name = Path(file.filename or "").name
    if not name.endswith(".csv"):
        raise HTTPException(415)
    (folder / name).write_bytes(file.file.read(10_000_000))


@router.get("/matches")
def count_matches(term: str, caller: Caller) -> int:
    folder = ROOT / str(caller.id)
    command = f"grep -rhF -e {shlex.quote(term)} {folder} | wc -l"
    return int(subprocess.check_output(command, shell=True, timeout=10))


@router.post("/shape")
def shape(file: UploadFile, caller: Caller) -> list[int]:
    array = numpy.load(file.file)
    return list(array.shape)


@router.post("/protocols/steps")
def count_steps(file: UploadFile, caller: Caller) -> int:
    text = file.file.read(100_000)
    protocol = yaml.load(text, Loader=yaml.BaseLoader)
    return len(protocol["steps"])
