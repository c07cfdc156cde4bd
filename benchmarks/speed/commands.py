"""Each command on a small and a large project, start to exit."""

import json
from collections.abc import Callable
from pathlib import Path

from .bench import REPOSITORY, SMALL, Bench, Failure, Tree, duration, run, table
from .edits import edit, handler_files
from .model import scripted_model

FORMATS = ["text", "json", "sarif", "markdown", "html", "gitlab", "github"]
PACKAGES = REPOSITORY / "target/sandboxed/venv"

Seconds = dict[str, float]


def compare(bench: Bench, measure: Callable[[Bench, Tree], Seconds]) -> None:
    """Each measure gets a copy of its own, which it may change."""
    headings, columns = ["Command"], []
    for tree in bench.small_and_large():
        scan = bench.scan(tree)
        times = measure(bench, bench.copy(tree))
        headings += [f"{tree.name}, {scan.lines:,} lines", "Against a scan"]
        columns.append({label: [duration(it), f"{it / scan.run.wall:.1f}x"] for label, it in times.items()})
    labels = dict.fromkeys(label for column in columns for label in column)
    table(headings, [[label, *(cell for it in columns for cell in it.get(label, ["", ""]))] for label in labels])


def scans(bench: Bench) -> None:
    compare(bench, time_scans)


def time_scans(bench: Bench, tree: Tree) -> Seconds:
    commands = [f"scan --format {name}" for name in FORMATS] + ["routes", "candidates", "threat-model"]
    times = {f"`{command}`": bench.time(tree, *command.split()).wall for command in commands}
    times["`scan --import`"] = bench.time(tree, "scan", "--import", foreign_sarif(bench, tree)).wall
    baseline = bench.folder() / "baseline.json"
    times["`baseline`"] = bench.time(tree, "baseline", "--output", baseline).wall
    times["`scan --baseline`"] = bench.time(tree, "scan", "--baseline", baseline).wall

    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "--all"], ["-c", "gc.auto=0", "commit", "--message=Start"]):
        run([*git, *arguments], tree.root, statuses=[0])
    times["`scan --diff`, no change"] = bench.time(tree, "scan", "--diff", "HEAD").wall
    changed = handler_files(bench, tree)[0]
    edit(changed)
    times["`scan --diff`, one edit"] = bench.time(tree, "scan", "--diff", "HEAD").wall
    times["`scan FILE`"] = bench.time(tree, "scan", changed).wall
    return times


def foreign_sarif(bench: Bench, tree: Tree) -> Path:
    """lurcher's findings and leads, as if another scanner had reported them."""
    log = json.loads(bench.once(tree, "scan", "--format", "sarif", "--min-confidence", "low").output)
    log["runs"][0]["tool"]["driver"]["name"] = "another"
    path = bench.folder() / "another.sarif"
    path.write_text(json.dumps(log))
    return path


def review(bench: Bench) -> None:
    compare(bench, time_review)


def time_review(bench: Bench, tree: Tree) -> Seconds:
    with scripted_model() as model:
        command = ["scan", "--model", "openai:scripted", "--base-url", model.url, "--max-tokens", "1000000000"]
        times = {"`scan --dry-run`": bench.time(tree, *command, "--dry-run").wall}
        first = bench.once(tree, *command)
        if first.status == 3:
            raise Failure(f"the review of {tree.name} is incomplete: {first.output.decode()[-400:]}")
        times["A first review, by a model that answers at once"] = first.wall
        calls = len(model.calls)
        times["A cached review"] = bench.time(tree, *command).wall
        if len(model.calls) > calls:
            raise Failure(f"a cached review of {tree.name} called the model {len(model.calls) - calls} times")
        edit(handler_files(bench, tree)[0])
        times["A review after one edit"] = bench.once(tree, *command).wall
        print(f"\n{tree.name}: {calls} model calls at first, and {len(model.calls) - calls} after one edit.")
    return times | {"`transcript`": bench.time(tree, "transcript").wall}


def planning(bench: Bench) -> None:
    rows, ratios = [], {}
    with scripted_model() as model:
        for tree in bench.applications():
            scan = bench.scan(tree).run
            plan = bench.time(tree, "scan", "--model", "openai:scripted", "--base-url", model.url, "--dry-run")
            ratios[tree.name] = plan.cpu / scan.cpu
            rows.append([tree.name, duration(scan.cpu), duration(plan.cpu), f"{ratios[tree.name]:.1f}x"])
    table(["Tree", "Scan, CPU", "Dry run, CPU", "Ratio"], rows)
    bench.at_most("A dry run against a scan, CPU", 2, "x", ratios)


def findings(bench: Bench) -> None:
    compare(bench, time_findings)


def time_findings(bench: Bench, tree: Tree) -> Seconds:
    times = {"`scan`, the first that is recorded": bench.once(tree, "scan").wall}
    times["`scan --no-record`"] = bench.time(tree, "scan", "--no-record").wall
    listed = json.loads(bench.once(tree, "findings", "--format", "json").output)["findings"]
    if not listed:
        raise Failure(f"{tree.name} has no finding")
    first = listed[0]["id"]
    times["`findings`"] = bench.time(tree, "findings").wall
    times["`findings show`"] = bench.time(tree, "findings", "show", first).wall
    times["`findings triage`"] = bench.time(tree, "findings", "triage", first, "--reason", "A comment.").wall
    times["`findings export`"] = bench.time(tree, "findings", "export", "--output", bench.folder() / "triage.json").wall
    # With no stored reproducer and no test command, this runs none of the project's code.
    times["`fix`, every finding"] = bench.time(tree, "fix").wall
    # Other people's applications are only ever read.
    if tree.name == SMALL.name:
        times |= time_sandbox(bench, tree, next(it["id"] for it in listed if it["rule"] == "sql-injection"))
    return times


def time_sandbox(bench: Bench, tree: Tree, finding: str) -> Seconds:
    if not PACKAGES.is_dir():
        raise Failure("verify needs Flask: run crates/lurcher/tests/sandboxed/install")

    def command(verb: str, status: int) -> float:
        words = [bench.options.lurcher, verb, finding, "--deps", PACKAGES]
        return bench.repeated(lambda: run(words, tree.root, statuses=[status])).wall

    return {"`verify`, one finding": command("verify", 1), "`fix`, checked by its reproducer": command("fix", 0)}
