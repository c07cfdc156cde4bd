"""Edits to a project, of the kind that a person makes between two scans."""

import json
import random
import re
from pathlib import Path

from .bench import Bench, Failure, Tree

# The start of a string that an indented line of code passes to a call.
STRING_IN_BODY = re.compile(rb"""^[ \t]+\w[^"'\n]*\(["'](?=\w)""", re.MULTILINE)


def handler_files(bench: Bench, tree: Tree) -> list[Path]:
    """The files of route handlers that can be edited, in a shuffled order that is the same on each run."""
    routes = json.loads(bench.once(tree, "routes", "--format", "json").output)["routes"]
    paths = sorted({tree.root / route["file"] for route in routes})
    editable = [path for path in paths if STRING_IN_BODY.search(path.read_bytes())]
    if not editable:
        raise Failure(f"{tree.name} has no route handler to edit")
    random.Random(1).shuffle(editable)
    return editable


def middle_string(text: bytes) -> int:
    """The offset of the first letter of a string inside a function or class."""
    strings = list(STRING_IN_BODY.finditer(text))
    return strings[len(strings) // 2].end()


def edit(path: Path) -> None:
    """Changes a string, so that the code differs and not only its layout."""
    text = path.read_bytes()
    at = middle_string(text)
    path.write_bytes(text[:at] + b"x" + text[at:])


def add_function(path: Path, number: int) -> None:
    """Adds an idle function, or in Java an idle class, at the end of a file."""
    text = {
        ".py": f"def idle_{number}():\n    return {number}",
        ".go": f"func idle{number}() int {{ return {number} }}",
        ".java": f"class Idle{number} {{ int value() {{ return {number}; }} }}",
        ".kt": f"fun idle{number}() = {number}",
    }.get(path.suffix, f"function idle{number}() {{ return {number}; }}")
    with path.open("a") as file:
        file.write(f"\n\n{text}\n")


def add_file(beside: Path, number: int) -> None:
    """Adds a file that holds one idle function, in the package of another."""
    path = beside.with_name(f"idle{number}{beside.suffix}")
    package = re.search(rb"^package .*", beside.read_bytes(), re.MULTILINE)
    path.write_bytes(package[0] if package else b"")
    add_function(path, number)
