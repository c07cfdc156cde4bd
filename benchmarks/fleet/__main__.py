"""Two days of a fleet on Postgres, with two workers and a scripted model. One worker is killed on the first day.

It prints a Markdown table, and exits with 1 if anything is lost or doubled or the second day costs too much.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..speed.model import Model, scripted_model
from .host import Host, git_host
from .services import Service, generate

ROOT = Path(__file__).parents[2]
CHANGED_SHARE = 0.10
MOST_SECOND_DAY_SHARE = 0.15
PATIENCE_SECONDS = 3600

# Nothing but the passing of a day: the schedule falls due, and what was spent is yesterday's.
NEXT_DAY = """
    UPDATE daily_tokens SET day = '2000-01-01';
    UPDATE spending SET day = '2000-01-01';
    UPDATE repositories SET next_scan_at = '2000-01-02T00:00:00.000Z'
"""


@dataclass
class Day:
    seconds: float
    calls: int
    tokens: int
    states: Counter[str]
    findings: int
    messages: int


@dataclass
class Fleet:
    program: str
    database_url: str
    folder: Path
    host: Host
    model: Model
    services: list[Service]
    faults: list[str]

    def environment(self, machine: str) -> dict[str, str]:
        return {
            "DATABASE_URL": self.database_url,
            "HOME": str(self.folder / machine),
            "LURCHER_ALLOW_HOST": self.host.url,
            "LURCHER_SECRET_KEY": "only for this benchmark's own webhook",
        }

    def run(self, *arguments: str, text: str = "") -> None:
        command, environment = [self.program, "fleet", *arguments], self.environment("operator")
        subprocess.run(command, env=environment, input=text.encode(), stdout=subprocess.DEVNULL, check=True)

    def start_worker(self, machine: str, stack: ExitStack) -> subprocess.Popen[bytes]:
        command = [self.program, "worker", "--model", "openai:scripted", "--base-url", self.model.url]
        log = stack.enter_context((self.folder / "workers.log").open("ab"))
        worker = stack.enter_context(subprocess.Popen(command, env=self.environment(machine), stderr=log))
        stack.callback(worker.terminate)
        return worker

    def sql(self, query: str) -> list[list[str]]:
        command = ["psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", self.database_url, "-c", query]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        return [line.split("|") for line in output.splitlines()]

    def count(self, rows: str) -> int:
        return int(self.sql(f"SELECT COUNT(*) FROM {rows}")[0][0])

    def count_by_service(self, column: str, rows: str) -> Counter[str]:
        return Counter(name.rpartition("/")[2] for (name,) in self.sql(f"SELECT {column} FROM {rows}"))

    def wait_for_runs(self, finished: int) -> None:
        self.wait(lambda: self.count("runs WHERE finished_at IS NOT NULL") >= finished)

    def wait(self, is_over: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_over():
            if time.monotonic() > deadline:
                sys.exit(f"the fleet did not finish:\n{(self.folder / 'workers.log').read_text()[-2000:]}")
            time.sleep(0.5)

    def expect(self, what: str, found: Counter[str], wanted: Counter[str]) -> None:
        if found != wanted:
            self.faults.append(f"{what}: lost {dict(wanted - found)}, doubled {dict(found - wanted)}")

    def close_day(self, number: int, started: float, scanned: list[Service]) -> Day:
        """Waits for the day's work, and holds it to what the generator wrote. `scanned` has each commit so far."""
        self.wait_for_runs(number * len(self.services))
        self.wait(lambda: self.count("notifications WHERE state = 'pending'") == 0)
        seconds = time.monotonic() - started

        commits = Counter(service.name for service in scanned)
        every = Counter({service.name: number for service in self.services})
        flaws = Counter({service.name: service.flaws for service in self.services})
        self.expect("runs", self.count_by_service("repository", "runs"), every)
        self.expect("complete runs", self.count_by_service("repository", "runs WHERE state = 'complete'"), commits)
        self.expect("recorded scans", self.count_by_service("project", "recorded_scans"), commits + commits)
        self.expect("findings", self.count_by_service("project", "finding_branches"), flaws)
        self.expect("open findings", self.count_by_service("project", "finding_branches WHERE status = 'open'"), flaws)
        messages = Counter(text.split("`")[1].rpartition("/")[2] for text in self.host.messages)
        self.expect("notifications", messages, commits)

        # The model's own count, which includes calls whose worker died. It charges 50 tokens for each reply.
        calls, self.model.calls = self.model.calls, []
        trigger = "added" if number == 1 else "schedule"
        states = Counter(state for (state,) in self.sql(f"SELECT state FROM runs WHERE triggered_by = '{trigger}'"))
        findings = self.count("finding_branches WHERE status = 'open'")
        return Day(seconds, len(calls), sum(calls) + 50 * len(calls), states, findings, len(self.host.messages))


def live_two_days(fleet: Fleet, dice: random.Random, stack: ExitStack) -> tuple[Day, Day, int]:
    """Also returns how many jobs the killed worker held."""
    services = fleet.services
    fleet.run("secret", "notify-url", text=f"{fleet.host.url}/chat")
    fleet.run("add", *(f"{fleet.host.url}/{service.name}.git" for service in services))
    started = time.monotonic()
    doomed = fleet.start_worker("one", stack)
    fleet.start_worker("two", stack)
    fleet.wait_for_runs(len(services) // 2)
    doomed.kill()
    first = fleet.close_day(1, started, services)
    taken_over = fleet.count("apalis.jobs WHERE attempts > 1")
    if taken_over == 0:
        fleet.faults.append("the killed worker held no job, so nothing was shown; use more repositories")

    changed = dice.sample(services, round(len(services) * CHANGED_SHARE))
    for service in changed:
        service.change()
    fleet.start_worker("one", stack)
    started = time.monotonic()
    fleet.sql(NEXT_DAY)
    return first, fleet.close_day(2, started, services + changed), taken_over


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.fleet", description=__doc__)
    parser.add_argument("program", type=os.path.abspath, help="the path of lurcher")
    parser.add_argument("--repositories", type=int, default=300)
    parser.add_argument("--database-url", help="an empty Postgres database [default: one from scripts/postgres]")
    options = parser.parse_args()
    url = options.database_url or subprocess.check_output([ROOT / "scripts/postgres", "new"], text=True).strip()

    dice = random.Random(1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        services = generate(folder, options.repositories, dice)
        host, model = stack.enter_context(git_host(folder)), stack.enter_context(scripted_model())
        fleet = Fleet(options.program, url, folder, host, model, services, faults=[])
        first, second, taken_over = live_two_days(fleet, dice, stack)

    print("| Day | Runs | Open findings | Notifications so far | Model calls | Tokens | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for number, day in enumerate([first, second], 1):
        runs = ", ".join(f"{count} {state}" for state, count in sorted(day.states.items()))
        spent = f"{day.calls:,} | {day.tokens:,} | {day.seconds:.0f}"
        print(f"| {number} | {runs} | {day.findings} | {day.messages} | {spent} |")
    share = second.tokens / first.tokens
    print(f"\nThe other worker took over {taken_over} jobs. The second day took {share:.1%} of the first's tokens.")
    if share > MOST_SECOND_DAY_SHARE:
        fleet.faults.append(f"the second day may take {MOST_SECOND_DAY_SHARE:.0%} of the first's tokens")
    print("\n".join(f"FAILED: {fault}" for fault in fleet.faults) or "Nothing was lost or doubled.")
    return 1 if fleet.faults else 0


if __name__ == "__main__":
    sys.exit(main())
