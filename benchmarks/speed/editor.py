"""The language server: the time from a keystroke to the diagnostics of the text that it leaves."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.mcp.language_server import Connection

from .bench import Bench, Failure, Tree, duration, table
from .edits import handler_files, middle_string

FILES = 8
RETURN = re.compile(rb"^([ \t]+)return\b", re.MULTILINE)
STATEMENTS = {".go": b"n := min(1, 2)", ".py": b"n = min(1, 2)", ".rb": b"n = min(1, 2)", ".php": b"$n = min(1, 2);"}


def typed(text: bytes, at: int, keys: bytes) -> Iterator[bytes]:
    return (text[:at] + keys[:count] + text[at:] for count in range(1, len(keys) + 1))


def in_a_string(_: Path, text: bytes) -> Iterator[bytes]:
    return typed(text, middle_string(text), b"letters")


def a_new_statement(path: Path, text: bytes) -> Iterator[bytes]:
    """No bracket closes itself, so most of these texts do not parse."""
    if returns := list(RETURN.finditer(text)):
        found = returns[len(returns) // 2]
        opened = text[: found.start()] + found[1] + b"\n" + text[found.start() :]
        yield from typed(opened, found.end(1), STATEMENTS.get(path.suffix, b"var n = min(1, 2);"))


KINDS_OF_TYPING: dict[str, Callable[[Path, bytes], Iterator[bytes]]] = {
    "in a string": in_a_string,
    "a new statement": a_new_statement,
}


class Editor(Connection):
    """It is pushed to, and saves nothing."""

    def __init__(self, binary: str, root: Path) -> None:
        super().__init__([binary, "lsp"], root)
        self.version = 0
        self.request("initialize", rootUri=root.as_uri(), capabilities={})
        self.send(method="initialized", params={})

    def set_text(self, path: Path, source: bytes, is_open: bool = True) -> float:
        """The seconds until the diagnostics of this very version arrive."""
        self.version += 1
        document, text = {"uri": path.as_uri(), "version": self.version}, source.decode(errors="replace")
        start = time.perf_counter()
        if is_open:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send(method="textDocument/didChange", params=change)
        else:
            opened = {"textDocument": {**document, "languageId": "", "text": text}}
            self.send(method="textDocument/didOpen", params=opened)
        while (params := self.receive().get("params") or {}).get("version") != self.version:
            pass
        seconds = time.perf_counter() - start
        if failures := [it["message"] for it in params["diagnostics"] if it["code"] == "scan-failed"]:
            raise Failure(failures[0])
        return seconds


def percentile_95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def type_in(bench: Bench, tree: Tree) -> dict[str, list[float]]:
    files, editor = handler_files(bench, tree)[:FILES], Editor(bench.options.lurcher, tree.root)
    times: dict[str, list[float]] = {kind: [] for kind in KINDS_OF_TYPING}
    for path in files:
        saved = path.read_bytes()
        editor.set_text(path, saved, is_open=False)
        for kind, texts in KINDS_OF_TYPING.items():
            times[kind] += [editor.set_text(path, text) for text in texts(path, saved)]
            editor.set_text(path, saved)
    editor.close()
    return times


def keystrokes(bench: Bench) -> None:
    rows, slow_ends = [], {}
    for tree in bench.applications():
        times = type_in(bench, tree)
        times["all"] = [seconds for each in times.values() for seconds in each]
        slow_ends[tree.name] = percentile_95(times["all"]) * 1000
        for kind, each in times.items():
            if each:
                middle, slow_end = statistics.median(each), percentile_95(each)
                rows.append([tree.name, kind, str(len(each)), duration(middle), duration(slow_end)])
    table(["Tree", "Typing", "Keystrokes", "Median", "95th percentile"], rows)
    bench.at_most("A keystroke to its diagnostics, 95th percentile", 100, " ms", slow_ends)
