"""What a whole review sends, and how soon Hunt is shown each known flaw."""

import argparse
import re
import statistics
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ..yardstick.yardstick import Finding, Label, count_through, flaw_places, same, tree_of
from .scripted import Review, keep, review

EARLY_TOKENS = 300_000
SHOWN_SHARE = 0.8


class Outcome(NamedTuple):
    is_access: bool
    tokens_a_line: float
    shown_after: int | None
    is_found_by_engine: bool


def longer_lines(tree: Path, place: Label) -> set[str]:
    """Short lines recur anywhere, and comments are never sent."""
    lines = (tree / place.file).read_text(errors="replace").splitlines()[(place.start or 1) - 1 : place.end]
    lines = [line for line in lines if len(line.strip()) > 25 and not re.search(r"#|//|/\*|^\s*\*|\"\"\"", line)]
    return {"".join(line.split()) for line in lines}


def shown_after(done: Review, places: list[set[str]]) -> int | None:
    """The tokens that had been sent when one Hunt request first held most of one place."""
    tokens = 0
    for call in done.calls:
        tokens += call.tokens
        text = "".join(call.text.split()) if call.is_hunt else ""
        if any(sum(line in text for line in place) >= SHOWN_SHARE * len(place) for place in places):
            return tokens
    return None


def engine_findings(done: Review) -> list[Finding]:
    """The scripted model adds none and takes none away."""
    findings = []
    for it in done.report["findings"]:
        steps = [step for trace in it.get("traces", []) for step in trace["steps"] if step["kind"] != "evidence"]
        places = [(at["location"]["file"], at["location"]["line"]) for at in [it, *steps]]
        findings.append(Finding(*places[0], it.get("cwe"), it["rule"], frozenset(places)))
    return findings


def measure(options: argparse.Namespace, flaws: list[dict[str, str]]) -> None:
    by_tree = defaultdict(list)
    for flaw in flaws:
        by_tree[tree_of(flaw["repo"], flaw["flawed"], options.copies)].append(flaw)
    print("| Flaw | Kind | Lines | Tokens | A line | Shown after | By the engine |\n|---|---|---|---|---|---|---|")
    outcomes = []
    for tree, its_flaws in by_tree.items():
        done = review(options.lurcher, tree)
        keep(done, options.keep, tree.name)
        for flaw in its_flaws:
            places, cwes = flaw_places(flaw), {same(int(cwe)) for cwe in flaw["cwes"].split(",")}
            after = shown_after(done, [lines for place in places if (lines := longer_lines(tree, place))])
            is_found = count_through(places, cwes, engine_findings(done)) > 0
            outcomes.append(Outcome(flaw["kind"] == "access", done.tokens / done.lines, after, is_found))
            size = f"{done.lines:,} | {done.tokens:,} | {done.tokens / done.lines:.1f}"
            fate = f"{f'{after:,}' if after else 'never'} | {'found' if is_found else 'missed'}"
            print(f"| {flaw['id']} | {flaw['kind']} | {size} | {fate} |", flush=True)
    print()
    summarise("Access flaws", [it for it in outcomes if it.is_access])
    summarise(
        "Other flaws that the engine misses", [it for it in outcomes if not it.is_access and not it.is_found_by_engine]
    )


def summarise(name: str, outcomes: list[Outcome]) -> None:
    if outcomes:
        shown = [it.shown_after for it in outcomes if it.shown_after]
        early = sum(tokens <= EARLY_TOKENS for tokens in shown)
        rate = statistics.median(it.tokens_a_line for it in outcomes)
        counts = f"{len(shown)} of {len(outcomes)} shown, {early} within {EARLY_TOKENS:,} tokens"
        print(f"{name}: {counts}; a median of {rate:.1f} tokens a line")
