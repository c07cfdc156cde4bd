"""Measures what a review of real applications sends to its model. No model is needed. See docs/benchmarks.md."""

import argparse
from pathlib import Path

from ..yardstick.yardstick import rows
from . import changes, reach

SECTIONS = {"reach": reach.measure, "changes": changes.measure}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.review", description=__doc__)
    parser.add_argument("lurcher", type=lambda path: Path(path).resolve(), help="the program to measure")
    parser.add_argument("section", choices=SECTIONS)
    parser.add_argument("copies", type=Path, help="holds a git copy of each repository, named OWNER+NAME")
    parser.add_argument("tables", type=Path, nargs="+", help="tables of flaws")
    parser.add_argument("--only", nargs="+", default=[], help="ids, kinds, languages or repositories")
    parser.add_argument("--commits", type=int, default=6, help="how many of each repository `changes` reviews")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the requests there")
    options = parser.parse_args()
    flaws = [flaw for table in options.tables for flaw in rows(table)]
    if options.only:
        flaws = [it for it in flaws if {it["id"], it["kind"], it["language"], it["repo"]} & set(options.only)]
    if not flaws:
        parser.error("no flaw is chosen")
    SECTIONS[options.section](options, flaws)


if __name__ == "__main__":
    main()
