"""What every section shares: the trees, the timing of a command, and the tables."""

import argparse
import json
import shutil
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.yardstick import yardstick
from benchmarks.yardstick.yardstick import Run

REPOSITORY = Path(__file__).resolve().parents[2]
# A quick command is repeated for about this long, since one run of it is mostly noise.
LEAST_SECONDS = 0.5
# Clean, with findings, and incomplete. lurcher did its work in each case.
FINISHED = (0, 1, 3)


class Failure(Exception):
    """Stops one section. The time of a command that failed would be no measurement."""


@dataclass(frozen=True)
class Tree:
    name: str
    root: Path


SMALL = Tree("petshop", REPOSITORY / "examples/petshop")


@dataclass(frozen=True)
class Scan:
    run: Run
    lines_by_language: Counter[str]
    findings: int

    @property
    def lines(self) -> int:
        """Those analysed, which leaves out tests and vendored code."""
        return self.lines_by_language.total()

    @property
    def main_languages(self) -> list[str]:
        """Those with a tenth of the lines or more."""
        return [language for language, lines in self.lines_by_language.most_common() if lines * 10 >= self.lines]


@dataclass(frozen=True)
class Target:
    check: str
    wanted: str
    worst: str
    is_met: bool

    def cells(self) -> list[str]:
        return [self.check, self.wanted, self.worst, "yes" if self.is_met else "**no**"]


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.targets: list[Target] = []
        self.scans: dict[Tree, Scan] = {}

    def applications(self) -> list[Tree]:
        return [tree for name in self.options.trees for tree in trees(name)]

    def small_and_large(self) -> list[Tree]:
        return [SMALL, *trees(self.options.large)]

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def copy(self, tree: Tree) -> Tree:
        return Tree(tree.name, copy_files(tree.root, self.folder() / tree.root.name))

    def once(self, tree: Tree, *arguments: str | Path) -> Run:
        return run([self.options.lurcher, *arguments], tree.root)

    def repeated(self, command: Callable[[], Run]) -> Run:
        """The last run, with the medians of all."""
        runs = [command() for _ in range(self.options.runs)]
        while sum(it.wall for it in runs) < LEAST_SECONDS:
            runs.append(command())
        return replace(
            runs[-1],
            cpu=statistics.median(it.cpu for it in runs),
            wall=statistics.median(it.wall for it in runs),
            mib=statistics.median(it.mib for it in runs),
        )

    def time(self, tree: Tree, *arguments: str | Path) -> Run:
        return self.repeated(lambda: self.once(tree, *arguments))

    def scan(self, tree: Tree) -> Scan:
        """A plain scan, which is measured once for all the sections that compare with it."""
        if tree not in self.scans:
            # Whatever is timed first would otherwise pay for reading the disk.
            for path in tree.root.rglob("*"):
                if path.is_file():
                    path.read_bytes()
            ran = self.time(tree, "scan", "--format", "json")
            report = json.loads(ran.output)
            lines = Counter({language: it["lines"] for language, it in report["coverage"]["analysed"].items()})
            if not lines:
                raise Failure(f"{tree.root} holds no code that lurcher analyses")
            self.scans[tree] = Scan(ran, lines, len(report["findings"]))
        return self.scans[tree]

    def at_least(self, check: str, limit: float, unit: str, results: dict[str, float]) -> None:
        name = min(results, key=lambda name: results[name])
        worst = f"{results[name]:.2f}{unit} ({name})"
        self.targets.append(Target(check, f"at least {limit}{unit}", worst, results[name] >= limit))

    def at_most(self, check: str, limit: float, unit: str, results: dict[str, float]) -> None:
        name = max(results, key=lambda name: results[name])
        worst = f"{results[name]:.2f}{unit} ({name})"
        self.targets.append(Target(check, f"at most {limit}{unit}", worst, results[name] <= limit))


def trees(name: str) -> list[Tree]:
    pinned = [yardstick.Target(**row) for row in yardstick.rows(yardstick.HERE / "suites.tsv")]
    found = [Tree(it.name, it.root) for it in pinned if name in (it.suite, it.name)]
    if missing := [tree.name for tree in found if not tree.root.is_dir()]:
        raise Failure(f"{missing[0]} is not unpacked: see docs/benchmarks.md")
    if not found and not Path(name).is_dir():
        raise Failure(f"{name} is no folder, and no suite or application in suites.tsv")
    return found or [Tree(name, Path(name).resolve())]


def copy_files(source: Path, destination: Path) -> Path:
    return shutil.copytree(source, destination, symlinks=True, ignore=shutil.ignore_patterns(".git"))


def run(command: Sequence[str | Path], root: Path, statuses: Sequence[int] = FINISHED) -> Run:
    if not shutil.which(command[0]):
        raise Failure(f"{command[0]} is not installed")
    ran = yardstick.timed(command, root)
    if ran.status not in statuses:
        words = " ".join(map(str, command[:4]))
        raise Failure(f"`{words}` exited with {ran.status} in {root}: {ran.last_words}")
    return ran


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print()
    for cells in [headings, ["---"] * len(headings), *rows]:
        print("|", " | ".join(cells), "|", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"
