"""Races against other scanners. None of them keeps a cache between runs."""

import json
import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.yardstick.yardstick import read_sarif

from .bench import Bench, Failure, Tree, duration, run, table

SEMGREP_OPTIONS = ["--metrics=off", "--disable-version-check", "--oss-only", "--sarif"]

Command = list[str]


def foxguard(bench: Bench) -> None:
    race(bench, "foxguard", lambda _: [bench.options.foxguard, "--format", "sarif", "."], 3)


def semgrep(bench: Bench) -> None:
    if bench.options.semgrep_rules is None:
        raise Failure("name a copy of semgrep/semgrep-rules with --semgrep-rules")

    def command(tree: Tree) -> Command:
        return [bench.options.semgrep, "scan", *SEMGREP_OPTIONS, f"--config={semgrep_rules(bench, tree)}", "."]

    race(bench, "Semgrep", command, 20)


def semgrep_rules(bench: Bench, tree: Tree) -> Path:
    """Only the security rules of a tree's main languages, since loading more would cost Semgrep up to a minute."""
    copy: Path = bench.options.semgrep_rules
    languages = bench.scan(tree).main_languages
    if "typescript" in languages:
        languages.append("javascript")
    rules = bench.folder()
    for language in languages:
        for folder in (copy / language).rglob("security"):
            shutil.copytree(folder, rules / folder.relative_to(copy), dirs_exist_ok=True)
    if not any(rules.iterdir()):
        raise Failure(f"{copy} holds no security rules for {', '.join(languages)}")
    return rules


def race(bench: Bench, name: str, command: Callable[[Tree], Command], at_least: float) -> None:
    rows, ratios = [], {}
    for tree in bench.applications():
        ours = bench.scan(tree)
        peer = bench.repeated(partial(run, command(tree), tree.root, statuses=(0, 1)))
        findings = read_sarif(json.loads(peer.output), tree.root)
        if not findings:
            raise Failure(f"{name} reported nothing on {tree.name}, so it may have scanned nothing: {peer.last_words}")
        cpu, wall = peer.cpu / ours.run.cpu, peer.wall / ours.run.wall
        ratios[tree.name] = min(cpu, wall)
        rows.append(
            [
                tree.name,
                f"{duration(ours.run.cpu)} / {duration(peer.cpu)}",
                f"{cpu:.1f}x",
                f"{wall:.1f}x",
                f"{ours.run.mib:.0f} / {peer.mib:.0f}",
                f"{ours.findings} / {len(findings)}",
            ]
        )
    table(["Tree", f"CPU, lurcher / {name}", "Times as fast, CPU", "Wall", "MiB", "Findings"], rows)
    print(f"\nThe geometric mean of each tree's lower ratio is {statistics.geometric_mean(ratios.values()):.1f}x.")
    bench.at_least(f"Against {name}, CPU and wall", at_least, "x", ratios)
