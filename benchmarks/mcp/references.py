"""Compares find_references with a language server, and with a search for the word.

The server picks the symbols: one function, method or class from each of some files
drawn at random, provided that it finds a use. Lines are compared, less the definition's.
It needs pyright, typescript-language-server, gopls or jdtls on the PATH. They see no
dependencies, so they too miss uses that only a library's types would reveal.
"""

import argparse
import random
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from language_server import SETUPS, LanguageServer
from server import Server

Lines = set[tuple[str, int]]
# The protocol's numbers for class, method, enum, interface, function and struct.
KINDS = {5, 6, 10, 11, 12, 23}
TEST_PATH = re.compile(r"(^|/)(tests?|migrations)/|[._]test\.")


def flattened(symbols: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each symbol that is not local to a function, with its qualified name."""
    for symbol in symbols or []:
        # gopls writes `(*Store).Find`, and jdtls `find(String)`.
        name = re.sub(r"^\(\*?(\w+)\)", r"\1", symbol["name"])
        name = prefix + re.split(r"[(<]", name)[0]
        if symbol["kind"] in KINDS and re.fullmatch(r"[\w.]+", name):
            yield name, symbol["selectionRange"]["start"]
            if symbol["kind"] not in (6, 12):
                yield from flattened(symbol.get("children"), f"{name}.")


def sampled(language: str, root: Path, seed: int) -> Iterator[tuple[str, Lines, Lines]]:
    """Symbols, each with its uses by the language server and by a search."""
    chance = random.Random(seed)
    files = sorted(p for p in root.rglob("*") if p.suffix in SETUPS[language].suffixes)
    texts = {str(p.relative_to(root)): p.read_text().split("\n") for p in files}
    own = [path for path in texts if not TEST_PATH.search(path)]
    server = LanguageServer(language, root)

    @cache
    def symbols_of(path: str) -> list[tuple[str, Any]]:
        document = server.open(root / path)
        return list(flattened(server.request("textDocument/documentSymbol", textDocument=document)))

    try:
        for path in chance.sample(own, len(own)):
            if not (symbols := symbols_of(path)):
                continue
            name, position = chance.choice(symbols)
            places = server.request(
                "textDocument/references",
                textDocument={"uri": (root / path).as_uri()},
                position=position,
                context={"includeDeclaration": False},
            )
            definition = {(path, position["line"] + 1)}
            uses = {line_of(place, root) for place in places or []}
            last = name.split(".")[-1]
            # This server counts the definitions of a method's overrides among its uses.
            if language == "typescript" and last != name:
                for other in sorted({other for other, _ in uses}):
                    overrides = [at for it, at in symbols_of(other) if it.endswith(f".{last}")]
                    definition |= {(other, at["line"] + 1) for at in overrides}
            uses -= definition
            word = re.compile(rf"\b{last}\b")
            numbered = ((p, n, t) for p in texts for n, t in enumerate(texts[p], 1))
            if uses:
                matches = {(p, n) for p, n, text in numbered if word.search(text)}
                yield f"{path}:{name}", uses, matches - definition
    finally:
        server.close()


def line_of(place: Any, root: Path) -> tuple[str, int]:
    path = Path(unquote(urlparse(place["uri"]).path))
    return str(path.relative_to(root)), place["range"]["start"]["line"] + 1


def ask(server: Server, symbol: str) -> tuple[Lines, Lines]:
    """The resolved lines and those that match by name, from every page."""
    resolved: Lines = set()
    by_name: Lines = set()
    offset = 0
    while True:
        try:
            text = server.call("find_references", symbol=symbol, offset=offset)
        except LookupError as refusal:
            if "defines no" not in str(refusal):
                raise
            return resolved, by_name
        heading = ""
        for line in text.splitlines():
            if numbered := re.match(r"(\d+)\|", line):
                path = heading.removesuffix(" (by name)").split(", in ")[0]
                into = by_name if heading.endswith(" (by name)") else resolved
                into.add((path, int(numbered[1])))
            else:
                heading = line
        if not (more := re.search(r"Read on with offset=(\d+)", heading)):
            return resolved, by_name
        offset = int(more[1])


def compare(options: argparse.Namespace, language: str, tree: Path, count: int) -> Counter[str]:
    setup = SETUPS[language]
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "tree").resolve()
        for path in tree.rglob("*"):
            if path.is_file() and (path.suffix in setup.suffixes or path.name in setup.manifests):
                copy = root / path.relative_to(tree)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
        server = Server(options.lurcher, tree)
        for symbol, uses, matches in sampled(language, root, options.seed):
            resolved, by_name = ask(server, symbol)
            totals.update(symbols=1, uses=len(uses))
            for label, lines in [
                ("resolved", resolved),
                ("all", resolved | by_name),
                ("word", matches),
            ]:
                totals.update({label: len(lines), f"{label} right": len(lines & uses)})
            if options.differences and resolved != uses:
                print(f"{symbol}: {len(uses)} uses, {len(by_name & uses)} of {len(by_name)} by name right")
                print(f"  missed {sorted(uses - resolved - by_name)[:3]}")
                print(f"  extra {sorted(resolved - uses)[:3]}")
            if totals["symbols"] == count:
                break
        server.close()
    return totals


def row(label: str, totals: Counter[str]) -> str:
    def shares(kind: str) -> str:
        right = totals[f"{kind} right"]
        return f"{right / max(totals[kind], 1):.0%} / {right / max(totals['uses'], 1):.0%}"

    cells = [shares(kind) for kind in ["resolved", "all", "word"]]
    return f"| {label} | {totals['symbols']} | {totals['uses']} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", metavar="LANGUAGE=TREE", help=", ".join(SETUPS))
    parser.add_argument("--lurcher", default="lurcher")
    parser.add_argument("--symbols", type=int, default=30, help="over all the trees")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--differences", action="store_true")
    options = parser.parse_args()
    rows = []
    overall: Counter[str] = Counter()
    for index, given in enumerate(options.trees):
        language, tree = given.split("=", 1)
        count = len(range(index, options.symbols, len(options.trees)))
        totals = compare(options, language, Path(tree).resolve(), count)
        rows.append(row(f"{Path(tree).name} ({SETUPS[language].command[0]})", totals))
        overall += totals
    print("Precision / recall\n")
    print("| Tree | Symbols | Lines | Resolved | With matches by name | Word search |")
    print("|---|---|---|---|---|---|", *rows, row("All", overall), sep="\n")


if __name__ == "__main__":
    main()
