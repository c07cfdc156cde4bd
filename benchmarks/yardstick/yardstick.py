#!/usr/bin/env python3
"""Scores and times any scanner that prints SARIF on public, labelled code. See docs/figures.md."""

from __future__ import annotations

import argparse
import csv
import difflib
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

HERE = Path(__file__).resolve().parent
CORPORA = Path(os.environ.get("YARDSTICK_DIR", Path.home() / ".cache" / "yardstick"))
# CWEs that name one flaw. Not used on applications, whose labels list what they accept.
SAME_CWE = {23: 22, 35: 22, 73: 22, 77: 78, 80: 79, 95: 94, 326: 327, 338: 330, 564: 89, 639: 862, 863: 862, 285: 862}
APP_LINE_SLACK = 10

Place = tuple[str, int]
Json = dict[str, Any]


@dataclass(frozen=True)
class Target:
    suite: str
    name: str
    repo: str
    commit: str
    folder: str
    labels: str

    @property
    def tree(self) -> Path:
        return CORPORA / f"{self.repo.replace('/', '+')}@{self.commit[:10]}"

    @property
    def root(self) -> Path:
        return self.tree / self.folder


@dataclass(frozen=True)
class Label:
    file: str
    start: int | None
    end: int | None
    flawed: bool
    cwes: tuple[int, ...]


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    cwe: int | None
    rule: str
    trace: frozenset[Place]


@dataclass(frozen=True)
class Run:
    """What a program did, with its CPU and wall seconds and its peak memory."""

    status: int
    output: bytes
    last_words: str
    cpu: float
    wall: float
    mib: float


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def suite_targets(args: argparse.Namespace) -> list[Target]:
    targets = [t for t in args.targets if args.suite in (t.suite, t.name)]
    if not targets:
        sys.exit(f"no suite or target named {args.suite}")
    for target in targets:
        if not target.root.is_dir():
            sys.exit(f"{target.repo} is not unpacked")
    return targets


def git_folder(repo: str, copies: Path) -> Path | None:
    base = copies / repo.replace("/", "+")
    places = (base / "repo/.git", base / "repo", base / ".git", base)
    return next((p for p in places if (p / "objects").is_dir()), None)


def unpack(target: Target, copies: Path) -> None:
    """Writes out the pinned commit. Unlike `git archive`, passes over blobs that a copy lacks."""
    git_dir = git_folder(target.repo, copies)
    if git_dir is None:
        print(f"no copy of {target.repo}")
        return
    git = ["git", f"--git-dir={git_dir}"]
    env = os.environ | {"GIT_NO_LAZY_FETCH": "1"}
    listing = subprocess.run([*git, "ls-tree", "-rz", target.commit], capture_output=True, env=env, check=False)
    if listing.returncode:
        print(f"the copy of {target.repo} lacks commit {target.commit}")
        return
    partial = target.tree.with_name(target.tree.name + ".part")
    shutil.rmtree(partial, ignore_errors=True)
    pipe = subprocess.PIPE
    with subprocess.Popen([*git, "cat-file", "--batch"], stdin=pipe, stdout=pipe, env=env) as cat:
        assert cat.stdin and cat.stdout
        for entry in filter(None, listing.stdout.split(b"\0")):
            head, name = entry.split(b"\t", 1)
            mode, _, blob = head.split()
            if not mode.startswith(b"100") or b".." in name.split(b"/"):
                continue
            cat.stdin.write(blob + b"\n")
            cat.stdin.flush()
            header = cat.stdout.readline().split()
            if header[1] == b"missing":
                continue
            path = partial / os.fsdecode(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cat.stdout.read(int(header[2]) + 1)[:-1])
    partial.rename(target.tree)


def read_labels(target: Target, args: argparse.Namespace) -> list[Label]:
    kind, _, where = target.labels.partition(":")
    if kind == "table":
        if not (args.labels / where).is_file():
            sys.exit(f"{target.name} needs its labels in {args.labels / where}; name their folder with --labels")
        return [
            Label(
                r["file"],
                int(r["start"]) if r["start"] else None,
                int(r["end"]) if r["end"] else None,
                r["flawed"] == "yes",
                tuple(map(int, r["cwes"].split(","))),
            )
            for r in rows(args.labels / where)
        ]
    if kind == "owasp":
        # A test may have an XML description of the same name beside it.
        sources = (p for p in target.root.rglob("testcode/BenchmarkTest*") if p.suffix != ".xml")
        files = {p.stem: str(p.relative_to(target.root)) for p in sources}
        table = csv.reader((target.tree / where).read_text().splitlines()[1:])
        return [Label(files[r[0]], None, None, r[2] == "true", (int(r[3]),)) for r in table]
    if kind == "sarif":
        labels = []
        for result in json.loads((target.tree / where).read_text())["runs"][0]["results"]:
            place = result["locations"][0]["physicalLocation"]
            region = place.get("region", {})
            file = os.path.relpath(place["artifactLocation"]["uri"], target.folder)
            cwe = int(re.findall(r"\d+", result["ruleId"])[0])
            labels.append(Label(file, region.get("startLine"), region.get("endLine"), result["kind"] == "fail", (cwe,)))
        return labels
    if kind == "names":
        paths = (str(p.relative_to(target.root)) for p in target.root.rglob("*") if p.is_file())
        cases = {m[0]: m[1] for p in paths if (m := re.match(r".*?_([TF])(?:\.\w+$|/)", p))}
        return [Label(case, None, None, mark == "T", ()) for case, mark in sorted(cases.items())]
    sys.exit(f"{target.name} has no labels")


def timed(command: Sequence[str | Path], root: Path) -> Run:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.monotonic()
        child = subprocess.Popen(command, cwd=root, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        said = err.read().decode(errors="replace").strip()[-400:]
        return Run(child.returncode, out.read(), said, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def run(command: list[str], root: Path) -> tuple[list[Finding], Run]:
    """Runs a scanner in `root`."""
    ran = timed(command, root)
    try:
        log = json.loads(ran.output)
    except ValueError:
        sys.exit(f"{ran.last_words}\nno SARIF on standard output for {root.name} (exit {ran.status})")
    return read_sarif(log, root), ran


def read_sarif(log: Json, root: Path) -> list[Finding]:
    def place(location: Json) -> Place:
        physical = location["physicalLocation"]
        uri = unquote(physical["artifactLocation"]["uri"]).removeprefix("file://")
        return os.path.relpath(root / uri, root), physical.get("region", {}).get("startLine", 0)

    def first_cwe(*holders: Json) -> int | None:
        tags = " ".join(tag for h in holders for tag in h.get("properties", {}).get("tags", []))
        return int(m[1]) if (m := re.search(r"(?i)cwe-(\d+)", tags)) else None

    findings = []
    for scan in log["runs"]:
        rules = {rule["id"]: rule for rule in scan["tool"]["driver"].get("rules", [])}
        for result in scan["results"]:
            if result.get("suppressions") or not result.get("locations"):
                continue
            steps = (
                s["location"] for f in result.get("codeFlows", []) for t in f["threadFlows"] for s in t["locations"]
            )
            # What is cited for comparison, such as a sibling route, is not where the flaw is.
            steps = (s for s in steps if not s.get("message", {}).get("text", "").startswith("evidence"))
            main, rule = place(result["locations"][0]), result["ruleId"]
            findings.append(
                Finding(*main, first_cwe(rules.get(rule, {}), result), rule, frozenset([main, *map(place, steps)]))
            )
    return findings


def same(cwe: int | None) -> int | None:
    return SAME_CWE.get(cwe, cwe) if cwe else None


def within(label: Label, line: int, slack: int = 0) -> bool:
    return label.start is None or label.start - slack <= line <= (label.end or label.start) + slack


def share(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def score_tests(target: Target, args: argparse.Namespace) -> float:
    """OWASP's method: the mean over categories of true-positive rate less false-positive rate."""
    by_file = defaultdict(list)
    for finding in run(args.command, target.root)[0]:
        by_file[finding.file].append(finding)
    tally: dict[int | None, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for label in read_labels(target, args):
        cwe = same(label.cwes[0]) if label.cwes else None
        files = [f for f in by_file if f.startswith(label.file)] if label.file.endswith("/") else [label.file]
        hit = any(within(label, f.line) and cwe in (None, same(f.cwe)) for file in files for f in by_file.get(file, []))
        tally[cwe][label.flawed, hit] += 1
        if args.misses and hit != label.flawed:
            print("missed" if label.flawed else "false alarm", f"CWE-{cwe or 'any'}", label.file, label.start or "")
    scores = []
    for cwe, n in sorted(tally.items(), key=lambda item: item[0] or 0):
        flawed, safe = n[True, True] + n[True, False], n[False, True] + n[False, False]
        scores.append(share(n[True, True], flawed) - share(n[False, True], safe))
        print(
            f"{target.name} CWE-{cwe or 'any'}: found {n[True, True]}/{flawed}, false alarms {n[False, True]}/{safe}, score {scores[-1]:.1f}"
        )
    return statistics.mean(scores)


def score_apps(targets: list[Target], args: argparse.Namespace) -> tuple[float, float, float]:
    """RealVuln 1.0's method. Each label is claimed once; every other finding is a false alarm."""
    found: Counter[int] = Counter()
    labelled: Counter[int] = Counter()
    reported = 0
    for target in targets:
        unclaimed = sorted(read_labels(target, args), key=lambda label: not label.flawed)
        labelled.update(label.cwes[0] for label in unclaimed if label.flawed)
        for f in run(args.command, target.root)[0]:
            reported += 1
            label = next(
                (l for l in unclaimed if l.file == f.file and f.cwe in l.cwes and within(l, f.line, APP_LINE_SLACK)),
                None,
            )
            if label:
                unclaimed.remove(label)
            if label and label.flawed:
                found[label.cwes[0]] += 1
            elif args.misses:
                print("false alarm", target.name, f"{f.file}:{f.line}", f"CWE-{f.cwe}", f.rule)
        for label in unclaimed:
            if args.misses and label.flawed:
                print("missed", target.name, f"{label.file}:{label.start}", f"CWE-{label.cwes[0]}")
    print("found by CWE:", ", ".join(f"{cwe} {found[cwe]}/{n}" for cwe, n in labelled.most_common(30)))
    precision, recall = share(found.total(), reported), share(found.total(), labelled.total())
    return (10 * precision * recall / (9 * precision + recall) if recall else 0.0), precision, recall


def command_score(args: argparse.Namespace) -> bool:
    targets = suite_targets(args)
    if targets[0].labels.startswith("table"):
        f3, precision, recall = score_apps(targets, args)
        print(f"{args.suite}: F3 {f3:.1f}, precision {precision:.1f}, recall {recall:.1f}")
        return bool(f3 >= args.at_least and precision >= args.precision)
    scores = {target.name: score_tests(target, args) for target in targets}
    print("score:", ", ".join(f"{name} {score:.1f}" for name, score in scores.items()))
    return bool(min(scores.values()) >= args.at_least)


def command_cases(args: argparse.Namespace) -> bool:
    """A case passes when its flawed line is on a finding's trace and its safe line is on none."""
    failed, cases = [], [folder.resolve() / "expected.json" for folder in args.folders]
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            root = shutil.copytree(case.parent, Path(scratch, "app"), ignore=shutil.ignore_patterns(case.name))
            findings = run(args.command, root)[0]
        for kind, spots in json.loads(case.read_text()).items():
            for spot in spots:
                hit = any(same(f.cwe) == spot["cwe"] and (spot["file"], spot["line"]) in f.trace for f in findings)
                if hit != (kind == "flawed"):
                    failed.append(case.parent.name)
                    print("false alarm" if hit else "missed", case.parent.name, f"{spot['file']}:{spot['line']}")
    passed = len(cases) - len(set(failed))
    print(f"{passed} of {len(cases)} cases right")
    return not failed


def tree_of(repo: str, commit: str, copies: Path) -> Path:
    target = Target("", repo, repo, commit, ".", "none")
    if not target.tree.is_dir():
        unpack(target, copies)
    if not target.tree.is_dir():
        sys.exit(f"{repo} could not be unpacked")
    return target.tree


def flaw_places(case: dict[str, str]) -> list[Label]:
    ranges = (re.fullmatch(r"(.+):(\d+)-(\d+)", place.strip()) for place in case["places"].split(";"))
    return [Label(m[1], int(m[2]), int(m[3]), True, ()) for m in ranges if m]


def moved(place: Label, old: Path, new: Path) -> Label:
    """A range of lines after a fix, with whatever the fix wrote at its edges."""
    before, after = (
        (t / place.file).read_bytes().splitlines() if (t / place.file).is_file() else [] for t in (old, new)
    )
    start, end = place.start or 1, place.end or len(before)
    lines = []
    for kind, i, j, k, m in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if i < end and j >= start:
            lines += [max(i + 1, start) + k - i, min(j, end) + k - i] if kind == "equal" else [k + 1, m]
    return Label(place.file, min(lines, default=0), max(lines, default=0), True, ())


def count_through(places: list[Label], cwes: set[int | None], findings: list[Finding]) -> int:
    kindred = (f for f in findings if same(f.cwe) in cwes)
    return sum(any(p.file == file and within(p, line) for file, line in f.trace for p in places) for f in kindred)


def command_flaws(args: argparse.Namespace) -> bool:
    """A flaw is found when a finding of its kind passes through its functions, and cleared when the fix ends one."""
    tallies: dict[str, Counter[str]] = {"access control": Counter(), "other": Counter()}
    for case in rows(args.table):
        places, cwes = flaw_places(case), {same(int(cwe)) for cwe in case["cwes"].split(",")}
        flawed, fixed = (tree_of(case["repo"], case[commit], args.copies) for commit in ("flawed", "fixed"))
        before = count_through(places, cwes, run(args.command, flawed)[0])
        places = [moved(place, flawed, fixed) for place in places]
        is_cleared = before > 0 and count_through(places, cwes, run(args.command, fixed)[0]) < before
        print("cleared" if is_cleared else "found" if before else "missed", case["id"], case["kind"], flush=True)
        tally = tallies["access control" if case["kind"] == "access" else "other"]
        tally.update(flaws=1, found=int(before > 0), cleared=int(is_cleared))
    for kind, tally in tallies.items():
        print(f"{kind}: found {tally['found']} of {tally['flaws']}, and the fix clears {tally['cleared']}")
    return True


def command_race(args: argparse.Namespace) -> bool:
    ratios = {}
    for target in suite_targets(args):
        pairs = [(run(args.command, target.root), run(shlex.split(args.peer), target.root)) for _ in range(args.runs)]
        cpu = statistics.median(peer.cpu / ours.cpu for (_, ours), (_, peer) in pairs)
        wall = statistics.median(peer.wall / ours.wall for (_, ours), (_, peer) in pairs)
        (our_findings, ours), (peer_findings, peer) = pairs[-1]
        ratios[target.name] = min(cpu, wall)
        print(
            f"{target.name}: {cpu:.1f}x by CPU, {wall:.1f}x by wall; {ours.cpu:.2f} CPU s, {ours.mib:.0f} MiB, "
            f"{len(our_findings)} findings; peer {peer.cpu:.2f} CPU s, {peer.mib:.0f} MiB, {len(peer_findings)} findings"
        )
    print("times faster than the peer:", ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items()))
    return bool(min(ratios.values()) >= args.at_least)


def command_count(args: argparse.Namespace) -> bool:
    counts = {}
    for target in suite_targets(args):
        findings = run(args.command, target.root)[0]
        counts[target.name] = len(findings)
        print(
            f"{target.name}:", ", ".join(f"{rule} {n}" for rule, n in Counter(f.rule for f in findings).most_common(8))
        )
    print("findings:", ", ".join(f"{name} {n}" for name, n in counts.items()))
    return bool(max(counts.values()) <= args.at_most)


def command_list(args: argparse.Namespace) -> bool:
    for t in args.targets:
        print(t.suite, t.name, t.repo, t.root if t.root.is_dir() else "(not unpacked)", sep="\t")
    return True


def command_unpack(args: argparse.Namespace) -> bool:
    for target in args.targets:
        if not target.tree.is_dir():
            unpack(target, args.copies)
    return all(target.tree.is_dir() for target in args.targets)


def main() -> None:
    own, scanner = sys.argv[1:], []
    if "--" in own:
        own, scanner = own[: own.index("--")], own[own.index("--") + 1 :]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manifest", type=Path, default=HERE / "suites.tsv")
    parser.add_argument("--labels", type=Path, default=CORPORA / "labels", help="the applications' label tables")
    verbs = parser.add_subparsers(required=True, dest="verb")
    verbs.add_parser("list")
    verbs.add_parser("unpack").add_argument("copies", type=Path)
    verbs.add_parser("cases").add_argument("folders", type=Path, nargs="+")
    flaws = verbs.add_parser("flaws")
    flaws.add_argument("table", type=Path)
    flaws.add_argument("copies", type=Path)
    score, race, count = (verbs.add_parser(verb) for verb in ("score", "race", "count"))
    for verb in (score, race, count):
        verb.add_argument("suite")
    for verb in (score, race):
        verb.add_argument("--at-least", type=float, default=float("-inf"))
    score.add_argument("--precision", type=float, default=0)
    score.add_argument("--misses", action="store_true")
    race.add_argument("--peer", required=True)
    race.add_argument("--runs", type=int, default=3)
    count.add_argument("--at-most", type=float, default=float("inf"))
    args = parser.parse_args(own)
    if args.verb not in ("list", "unpack") and not scanner:
        parser.error("name the scanner's command after --")
    if scanner and "/" in scanner[0]:
        scanner[0] = os.path.abspath(scanner[0])
    args.command = scanner
    args.targets = [Target(**row) for row in rows(args.manifest)]
    commands = {
        "list": command_list,
        "unpack": command_unpack,
        "cases": command_cases,
        "flaws": command_flaws,
        "score": command_score,
        "race": command_race,
        "count": command_count,
    }
    sys.exit(0 if commands[args.verb](args) else 1)


if __name__ == "__main__":
    main()
