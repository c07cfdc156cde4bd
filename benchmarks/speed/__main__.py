"""Times every feature of lurcher through every interface, and prints Markdown tables.

It exits with 1 if a target is missed or a section cannot run. docs/benchmarks.md describes each section.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from . import commands, editor, engine, neighbours, peers, scale, servers
from .bench import Bench, Failure, table

SECTIONS: dict[str, Callable[[Bench], None]] = {
    "start": engine.start,
    "languages": engine.languages,
    "parsing": engine.parsing,
    "cores": engine.cores,
    "neighbours": neighbours.neighbours,
    "foxguard": peers.foxguard,
    "semgrep": peers.semgrep,
    "million": scale.million,
    "tenfold": scale.tenfold,
    "commands": commands.scans,
    "review": commands.review,
    "planning": commands.planning,
    "findings": commands.findings,
    "rescan": servers.rescan,
    "lsp": editor.keystrokes,
    "mcp": servers.mcp,
    "server": servers.pages,
}


def program(name: str) -> str:
    """Programs run in the scanned tree, so a path to one must be absolute."""
    return os.path.abspath(name) if os.sep in name else name


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m benchmarks.speed",
        description=__doc__,
        epilog="A TREE is a folder, or a suite or application in benchmarks/yardstick/suites.tsv.",
    )
    add = parser.add_argument
    add("lurcher", type=program, help="a release build")
    add("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)} (default: all but semgrep)")
    add("--trees", nargs="+", default=["large", "untuned", "kotlin"], metavar="TREE", help="to scan and race on")
    add("--large", default="paperless", metavar="TREE", help="the large input of the other commands and of MCP")
    add("--tenth", default="memos", metavar="TREE", help="what is multiplied by ten")
    add("--runs", type=int, default=1, help="of each command that takes over a second; the median counts")
    add("--foxguard", type=program, default="foxguard", metavar="PROGRAM")
    add("--semgrep", type=program, default="semgrep", metavar="PROGRAM")
    add("--semgrep-rules", type=Path, metavar="DIR", help="a copy of semgrep/semgrep-rules")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"no section is named {unknown[0]}; choose from {', '.join(SECTIONS)}")
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    return options


def main() -> int:
    options = read_options()
    names = options.sections or [name for name in SECTIONS if name != "semgrep"]
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        # The user's own findings, policy and database must neither change a time nor be changed.
        for variable in [name for name in os.environ if name.startswith("LURCHER_") or name == "DATABASE_URL"]:
            del os.environ[variable]
        os.environ["LURCHER_HOME"] = str(Path(scratch, "home"))
        bench = Bench(options, Path(scratch))
        for name in names:
            started = time.monotonic()
            print(f"\n## {name}", flush=True)
            try:
                SECTIONS[name](bench)
            except Failure as failure:
                print(f"\nCould not run: {failure}")
                failed.append(name)
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    if bench.targets:
        print("\n## Targets")
        table(["Check", "Target", "Worst result", "Met"], [target.cells() for target in bench.targets])
    if failed:
        print(f"\nThese sections could not run: {', '.join(failed)}.")
    return int(bool(failed) or not all(target.is_met for target in bench.targets))


if __name__ == "__main__":
    sys.exit(main())
