"""One review by the scripted model, and what it was sent. Tokens are characters over four."""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..speed.model import Json, answer_tool, scripted_model
from ..yardstick.yardstick import timed


@dataclass(frozen=True)
class Call:
    tokens: int
    is_hunt: bool
    text: str


@dataclass(frozen=True)
class Review:
    calls: list[Call]
    report: Json

    @property
    def tokens(self) -> int:
        return sum(call.tokens for call in self.calls)

    @property
    def lines(self) -> int:
        return sum(language["lines"] for language in self.report["coverage"]["analysed"].values())


def read_call(body: bytes) -> Call:
    request = json.loads(body)
    text = "\n".join(str(message.get("content")) for message in request["messages"][1:])
    return Call(len(body) // 4, answer_tool(request) == "report_finding", text)


def review(lurcher: Path, tree: Path, *arguments: str) -> Review:
    bodies: list[bytes] = []
    with scripted_model(bodies.append, confirms=False) as model, tempfile.TemporaryDirectory() as home:
        scan = ["env", f"LURCHER_HOME={home}", str(lurcher), "scan", "--no-record", "--format", "json"]
        limits = ["--context-tokens", "128000", "--max-tokens", "50000000"]
        ran = timed([*scan, "--model", "openai:scripted", "--base-url", model.url, *limits, *arguments], tree)
    if not ran.output:
        sys.exit(f"{ran.last_words}\nno report for {tree.name} (exit {ran.status})")
    return Review([read_call(body) for body in bodies], json.loads(ran.output))


def keep(done: Review, folder: Path | None, name: str) -> None:
    """Writes out the requests, for a person to read."""
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        texts = (f"===== {'hunt' if it.is_hunt else 'other'} {it.tokens}\n{it.text}\n" for it in done.calls)
        (folder / f"{name}.txt").write_text("".join(texts))
