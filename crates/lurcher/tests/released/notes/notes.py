from pathlib import Path


def read(name):
    path = Path("notes") / name
    return path.read_bytes()
