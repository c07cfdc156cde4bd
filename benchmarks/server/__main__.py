"""Times the server's pages and API calls over many findings and teams, on SQLite and on Postgres.

Reading is timed as an admin, as a member of one team and as a member of every team.

It exits with 1 if the median of any is over 100 ms.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.speed.bench import table

from . import calls, load
from .client import Installation

LIMIT_SECONDS = 0.1
POSTGRES = Path(__file__).resolve().parents[2] / "scripts" / "postgres"


def measure(lurcher: Path, database: str, findings: int, turns: int) -> dict[str, list[float]]:
    url = subprocess.check_output([POSTGRES, "new"], text=True).strip() if database == "postgres" else ""
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(lurcher, Path(folder, "home"), url)
        installation.run("account", "add", "admin", "--role", "admin")
        sample = load.scan_one(installation, Path(folder, "git"))
        with installation.serve("--allow-host", sample.host, "--scans", "0") as site:
            began = time.perf_counter()
            largest = load.fill(site, sample, findings)
            print(f"{database}: uploaded {findings:,} findings in {time.perf_counter() - began:.0f} s")
            if url:
                # Autovacuum does this within a minute or two of such a load. Until then, lists are slower.
                subprocess.run(["psql", "--quiet", url, "--command", "VACUUM ANALYZE"], check=True)
            members = {f" ({user.replace('-', ' ')})": site.visit_as(user) for user in load.MEMBERS}
            seconds = defaultdict(list)
            # Every call is made once a turn, so that a busy moment does not fall on one of them alone.
            for turn in range(turns):
                for label, visitor in {"": site, **members}.items():
                    for name, method, path, body in calls.reads(visitor, sample, largest, visitor is site):
                        seconds[name + label].append(visitor.call(method, path, body).seconds)
                for name, method, path, body in calls.writes(site, sample, largest, turn):
                    seconds[name].append(site.call(method, path, body).seconds)
            return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.server", description=__doc__)
    parser.add_argument("lurcher", type=Path, help="a release build")
    parser.add_argument("--findings", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--database", choices=["sqlite", "postgres"], action="append", help="[default: both]")
    options = parser.parse_args()
    databases = options.database or ["sqlite", "postgres"]
    was_running = subprocess.run([POSTGRES, "status"], capture_output=True, check=False).returncode == 0
    try:
        results = [measure(options.lurcher.resolve(), name, options.findings, options.turns) for name in databases]
    finally:
        if "postgres" in databases and not was_running:
            subprocess.run([POSTGRES, "stop"], check=False)

    def cell(seconds: list[float]) -> str:
        return f"{statistics.median(seconds) * 1000:.0f} ({max(seconds) * 1000:.0f})"

    rows = ([name, *(cell(result[name]) for result in results)] for name in results[0])
    table(["Median ms (slowest)", *databases], rows)
    slow = [name for name in results[0] if any(statistics.median(it[name]) > LIMIT_SECONDS for it in results)]
    if slow:
        sys.exit(f"over {LIMIT_SECONDS * 1000:.0f} ms: {'; '.join(slow)}")


main()
