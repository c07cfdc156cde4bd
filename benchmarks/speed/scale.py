"""How time and memory grow with the amount of code."""

import re
import shutil
from pathlib import Path

from .bench import Bench, Failure, Scan, Tree, copy_files, duration, table, trees

SOURCES = {".py", ".java", ".kt", ".js", ".jsx", ".ts", ".tsx", ".go", ".html", ".xml"}
# A name of several words is seldom one that a framework gives a meaning to.
TYPE_NAME = re.compile(rb"\b(?:class|interface|type|enum)\s+([A-Z][a-z0-9]+[A-Z]\w+)")
WORD = re.compile(rb"\b[A-Z]\w+")
MILLION = 1_000_000
HEADINGS = ["Tree", "Lines analysed", "Findings", "Wall", "CPU", "MiB"]


def cells(name: str, scan: Scan) -> list[str]:
    run = scan.run
    return [name, f"{scan.lines:,}", str(scan.findings), duration(run.wall), duration(run.cpu), f"{run.mib:.0f}"]


def million(bench: Bench) -> None:
    """Different applications side by side, as in a monorepo, until there are a million analysed lines."""
    together, lines = Tree("monorepo", bench.folder()), 0
    names: list[str] = []
    for tree in sorted(bench.applications(), key=lambda tree: -bench.scan(tree).lines):
        if lines < MILLION:
            copy_files(tree.root, together.root / f"service{len(names)}")
            names.append(tree.name)
            lines += bench.scan(tree).lines
    if lines < MILLION:
        raise Failure(f"the trees hold only {lines:,} analysed lines")
    scan = bench.scan(together)
    shutil.rmtree(together.root)
    table(HEADINGS, [cells(" + ".join(names), scan)])
    megabytes = scan.run.mib * 2**20 / 1e6
    bench.at_most("Memory for a million lines", 1000, " MB", {f"{scan.lines:,} lines": megabytes})


def tenfold(bench: Bench) -> None:
    """One application against ten variants of it, so that both sides hold the same kind of code."""
    rows = []
    ratios: dict[str, float] = {}
    for tree in trees(bench.options.tenth):
        one, ten = Tree("one", bench.folder()), Tree("ten", bench.folder())
        write_variant(tree.root, one.root, 0)
        for number in range(10):
            write_variant(tree.root, ten.root, number)
        small, large = bench.scan(one), bench.scan(ten)
        shutil.rmtree(ten.root)
        grown = {
            "wall": large.run.wall / small.run.wall,
            "CPU": large.run.cpu / small.run.cpu,
            "memory": large.run.mib / small.run.mib,
        }
        ratios |= {f"{tree.name}, {measure}": ratio for measure, ratio in grown.items()}
        rows += [cells(tree.name, small), cells(f"ten variants of {tree.name}", large)]
        rows.append(["ratio", f"{large.lines / small.lines:.1f}x", "", *(f"{it:.1f}x" for it in grown.values())])
    table(HEADINGS, rows)
    bench.at_most("Ten times the code, time and memory", 12, "x", ratios)


def write_variant(source: Path, folder: Path, number: int) -> None:
    """Copies an application, giving its types other names, in files' names too, so that copies share few symbols."""
    root = copy_files(source, folder / f"service{number}")
    texts = {path: path.read_bytes() for path in root.rglob("*") if is_source(path)}
    types = {name for text in texts.values() for name in TYPE_NAME.findall(text)}

    def renamed(text: bytes) -> bytes:
        return WORD.sub(lambda word: b"S%d%s" % (number, word[0]) if word[0] in types else word[0], text)

    for path, text in texts.items():
        path.unlink()
        new_path = root / renamed(bytes(path.relative_to(root))).decode()
        new_path.parent.mkdir(parents=True, exist_ok=True)
        new_path.write_bytes(renamed(text))


def is_source(path: Path) -> bool:
    return path.suffix in SOURCES and path.is_file() and not path.is_symlink()
