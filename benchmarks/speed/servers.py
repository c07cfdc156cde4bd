"""The interfaces that keep running: the MCP server, and the web server's pages and API."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.mcp.server import SETTLING_SECONDS, Server

from .bench import REPOSITORY, Bench, Failure, duration, table
from .edits import edit, handler_files

EDITS = 5


def rescan(bench: Bench) -> None:
    rows, ratios = [], {}
    for tree in bench.applications():
        cold, copy = bench.scan(tree).run.wall, bench.copy(tree)
        files = handler_files(bench, copy)
        time.sleep(SETTLING_SECONDS)
        server = Server(bench.options.lurcher, copy.root)
        server.call("scan")
        times = []
        for path in (files * EDITS)[:EDITS]:
            edit(path)
            start = time.perf_counter()
            server.call("scan")
            times.append(time.perf_counter() - start)
        server.close()
        shutil.rmtree(copy.root)
        median = statistics.median(times)
        ratios[tree.name] = median / cold
        rows.append([tree.name, duration(cold), duration(median), duration(max(times)), f"{median / cold:.2f}x"])
    table(["Tree", "Cold scan", f"After an edit, median of {EDITS}", "Slowest", "Ratio"], rows)
    bench.at_most("An MCP rescan after one edit, against a cold scan", 0.1, "x", ratios)


def mcp(bench: Bench) -> None:
    roots = [tree.root for tree in bench.small_and_large()]
    python("benchmarks/mcp/latency.py", "--lurcher", bench.options.lurcher, "--calls", "40", *roots)


def pages(bench: Bench) -> None:
    print()
    python("-m", "benchmarks.server", bench.options.lurcher)


def python(*arguments: str | Path) -> None:
    """Runs a benchmark that prints its own tables."""
    sys.stdout.flush()
    if status := subprocess.run([sys.executable, *arguments], cwd=REPOSITORY, check=False).returncode:
        raise Failure(f"`python3 {arguments[0]} {arguments[1]}` exited with {status}")
