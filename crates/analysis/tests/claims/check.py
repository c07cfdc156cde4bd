"""Tests each claim of the specs against the real function. README.md says how to add one."""

import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

from claims import Claim, Table, claims_in, listed, spelled
from hostile import ADDRESSES, SYNTAX, TEXTS
from runners import RUNNERS, Call, Outcome

HERE = Path(__file__).parent
SPECS = HERE.parents[3] / "specs"


def calls_of(path: str, tables: list[Table]) -> list[Call]:
    """A function that no table names is called with the text alone."""
    calls = [
        Call(path, code, ADDRESSES if table.get("addresses") else TEXTS, table.get("with", {}))
        for table in tables
        if path in table["paths"]
        for code in listed(table["code"])
    ]
    return calls or [Call(path, "F(x)", TEXTS)]


def subjects(claim: Claim, call: Call, outcomes: list[Outcome]) -> Iterator[tuple[str, str]]:
    """Each text that the claim covers, with the text that it is then about."""
    for given, outcome in zip(call.texts, outcomes, strict=True):
        if outcome is None or claim.escape and claim.escape in given:
            continue
        result, truth = outcome
        if claim.on is None:
            yield given, result
        elif claim.on in ("return", "true" if truth else "false"):
            yield given, given


def faults_of(claim: Claim, runs: list[tuple[Call, list[Outcome]]]) -> Iterator[str]:
    runs = [run for run in runs if claim.applies(run[0].operands)]
    if not runs:
        yield "no call meets its conditions"
    for call, outcomes in runs:
        covered = list(subjects(claim, call, outcomes))
        if not any(subject for _, subject in covered):
            yield f"`{call.code}` accepts no text; install its package, and say how to call it"
        for name, test in claim.tests.items():
            if broken := [pair for pair in covered if not test(pair[1])]:
                yield f"`{name}` is false of `{call.code}`: " + ", ".join(f"{a!r} gives {b!r}" for a, b in broken[:3])
        if claim.escape and (new := [pair for pair in covered if set(pair[1]) & set(SYNTAX) - set(pair[0])]):
            yield f"`{call.code}` decodes without {claim.escape!r}: {new[0][0]!r} gives {new[0][1]!r}"


def check(language: str) -> tuple[str, list[str]]:
    """A summary, and the faults."""
    manual = tomllib.loads((HERE / f"{language}.toml").read_text())
    tables = [{**table, "paths": set(spelled(table["path"]))} for table in manual["call"]]
    excuses = [pattern for table in manual["unchecked"] for pattern in spelled(table["path"])]
    claims = [claim for files in manual["specs"] for file in sorted(SPECS.glob(files)) for claim in claims_in(file)]
    claimed = {claim.path for claim in claims}
    called = {path for table in tables for path in table["paths"]}
    excused = {path for path in claimed - called if any(fnmatchcase(path, pattern) for pattern in excuses)}

    unused = [*(called - claimed), *(it for it in excuses if not any(fnmatchcase(path, it) for path in excused))]
    faults = [f"{language}.toml: no spec claims anything of {path}" for path in sorted(unused)]
    calls = [call for path in sorted(claimed - excused) for call in calls_of(path, tables)]
    runs = list(zip(calls, RUNNERS[language](manual["prelude"], calls), strict=True))
    checked = [claim for claim in claims if claim.path not in excused]
    for claim in checked:
        own = [run for run in runs if run[0].path == claim.path]
        faults += [f"{claim.file}: {claim.path}: {fault}" for fault in faults_of(claim, own)]
    return f"{language}: {len(checked)} claims tested, {len(claims) - len(checked)} listed as unchecked", faults


def main() -> int:
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(check, sys.argv[1:] or RUNNERS))
    for summary, faults in results:
        print(*faults, summary, sep="\n")
    return int(any(faults for _, faults in results))


if __name__ == "__main__":
    sys.exit(main())
