"""Times `lurcher mcp` on copies of the given trees, and search_code against ripgrep.

Times are round trips over stdio, and include the check for edits on disk.
"""

import argparse
import contextlib
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from server import SETTLING_SECONDS, Server

SUFFIXES = {".py", ".java", ".kt", ".js", ".ts", ".tsx", ".go", ".rs", ".php", ".rb"}
DEFINITION = re.compile(r"\b(?:def|class|function|func|fun|fn) (\w{4,})")
FINDING = re.compile(r"^([0-9a-f]{16}) .* at (.+):(\d+)$", re.MULTILINE)
PATTERNS = [r"(?i)pass(word|phrase)", r"\w+\.save\(", r"^import ", r"TODO|FIXME"]


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    # Advice on a symbol or path is an answer too.
    with contextlib.suppress(LookupError):
        work()
    return (time.perf_counter() - start) * 1000


def row(label: str, times: list[float]) -> None:
    if len(times) < 2:
        print(f"| {label} | too few cases | | |")
        return
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    median = statistics.median(times)
    print(f"| {label} | {median:.1f} | {slow:.1f} | {max(times):.1f} |")


def measure(binary: str, ripgrep: str, root: Path, calls: int, pause: float) -> None:
    chance = random.Random(1)
    sources = sorted(p for p in root.rglob("*") if p.suffix in SUFFIXES and p.is_file())
    texts = {path: path.read_text(errors="replace") for path in sources}
    paths = [str(path.relative_to(root)) for path in chance.choices(sources, k=calls)]
    names = [name for text in texts.values() for name in DEFINITION.findall(text)]
    symbols = chance.choices(names, k=calls)
    queries = [chance.choice(PATTERNS) if n % 4 == 0 else s for n, s in enumerate(symbols)]

    start = time.perf_counter()
    server = Server(binary, root)
    handshake = time.perf_counter() - start
    server.call("get_project_structure")
    ready = time.perf_counter() - start
    print(f"Handshake in {handshake:.2f} s; first answer in {ready:.2f} s.\n")
    time.sleep(pause)

    findings = FINDING.findall(server.call("scan", min_confidence="low"))
    places = [(path, int(line)) for _, path, line in findings if Path(path).suffix in SUFFIXES]

    print("| ms | median | 95th percentile | most |\n|---|---|---|---|")
    arguments: dict[str, list[dict[str, str | int]]] = {
        "find_references": [{"symbol": symbol} for symbol in symbols],
        "get_callers": [{"symbol": symbol} for symbol in symbols],
        "read_definition": [{"symbol": symbol} for symbol in symbols],
        "read_source": [{"file_path": p, "line_start": 1, "line_end": 80} for p in paths],
        "read_file": [{"file_path": path} for path in paths],
        "get_dependencies": [{"file_path": path} for path in paths],
        "get_project_structure": [{}] * calls,
        "list_routes": [{}] * calls,
        "search_code": [{"query": query} for query in queries],
        "scan": [{}] * calls,
        "explain_finding": [{"id": finding} for finding, _, _ in findings[:calls]],
        # Each of these runs the analysis.
        "trace_value": [{"file_path": path, "line": line} for path, line in places[:3]],
    }
    for tool, cases in arguments.items():
        row(tool, [milliseconds(partial(server.call, tool, **case)) for case in cases])
    search = partial(subprocess.run, stdout=subprocess.PIPE, check=False)
    commands = [[ripgrep, "--hidden", "--count", "-e", q, str(root)] for q in queries]
    if shutil.which(ripgrep):
        row("ripgrep, same queries", [milliseconds(partial(search, c)) for c in commands])
    else:
        print("| ripgrep, same queries | not installed | | |")

    after_edits = []
    for path in paths[:3]:
        with (root / path).open("a") as file:
            file.write("\n")
        after_edits.append(milliseconds(partial(server.call, "read_file", file_path=path)))
    row("first call after an edit", after_edits)
    server.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--lurcher", default="lurcher")
    parser.add_argument("--ripgrep", default="rg")
    parser.add_argument("--calls", type=int, default=100, help="of each tool")
    parser.add_argument("--pause", type=float, default=0, help="seconds, once it is ready")
    options = parser.parse_args()
    for tree in options.trees:
        print(f"\n### {tree.name}\n")
        with tempfile.TemporaryDirectory() as folder:
            root = Path(shutil.copytree(tree, Path(folder, "tree"), symlinks=True))
            time.sleep(SETTLING_SECONDS)
            measure(options.lurcher, options.ripgrep, root, options.calls, options.pause)


if __name__ == "__main__":
    main()
