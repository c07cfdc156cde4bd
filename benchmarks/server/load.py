"""Fills a server: one repository is really scanned and reviewed, and the others' scans are made up and uploaded."""

import random
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from benchmarks.fleet.host import git_host
from benchmarks.fleet.services import generate
from benchmarks.speed.model import scripted_model

from .client import Installation, Json, Site

REPOSITORIES = 300
TEAMS = 50
USERS_IN_A_TEAM = 10
# The users whose view is timed beside the admin's, with how many teams each is in. The first has the largest repository.
MEMBERS = {"in-one-team": 1, "in-every-team": TEAMS}
RULES = ["sql-injection", "xss", "idor", "path-traversal", "ssrf", "hardcoded-secret", "weak-hash", "open-redirect"]
AREAS = ["billing", "catalogue", "orders", "reports", "search", "stock", "users"]


@dataclass
class Sample:
    """What a real scan gave, as a pattern for the others."""

    host: str
    scan: Json
    detail: Json
    route: Json
    threat_model: Json


def scan_one(installation: Installation, folder: Path) -> Sample:
    (service,) = generate(folder, 1, random.Random(1))
    with git_host(folder) as host, scripted_model() as model:
        options = ["--allow-host", host.url, "--model", "openai:scripted", "--base-url", model.url]
        with installation.serve(*options) as site:
            site.call("POST", "/api/v1/repositories", {"url": f"{host.url}/{service.folder.name}", "schedule": "never"})
            while (scan := site.call("GET", "/api/v1/scans").json()[0])["state"] in ("queued", "running"):
                time.sleep(0.1)
            assert scan["state"] == "complete", scan
            path = f"/api/v1/scans/{scan['id']}"
            key = site.call("GET", "/api/v1/findings?rule=sql-injection").json()["findings"][0]["key"]
            paths = [path, f"/api/v1/findings/{key}", f"{path}/routes", f"{path}/threat-model"]
            scan, detail, routes, threat_model = (site.call("GET", path).json() for path in paths)
            return Sample(host.url, scan, detail, routes[0], threat_model)


def sighting(sample: Sample, number: int, dice: random.Random) -> Json:
    rule, file = dice.choice(RULES), f"src/{dice.choice(AREAS)}/module{number // 5}.py"
    pattern = sample.detail["candidate"]
    candidate = pattern | {
        "id": f"{dice.getrandbits(64):016x}",
        "rule": rule,
        "title": rule.replace("-", " ").capitalize(),
        "severity": dice.choices(["critical", "high", "medium", "low"], [1, 6, 8, 5])[0],
        "symbol": f"handler{number}",
        "location": pattern["location"] | {"file": file},
    }
    sketch = {"file": file, "rule": rule, "symbol": candidate["symbol"], "code": f"use({number})"}
    return {"seen": "finding", "candidate": candidate, "sketch": sketch, "excerpts": sample.detail["excerpts"]}


def record(sample: Sample, project: str, findings: int, dice: random.Random) -> Json:
    sightings = [sighting(sample, number, dice) for number in range(findings)]
    routes = [sample.route | {"path": f"/{dice.choice(AREAS)}/{number}"} for number in range(findings // 5)]
    entry = sample.threat_model["entry_points"][0]
    entry_points = [entry | {"endpoint": f"{route['method']} {route['path']}"} for route in routes]
    files = sorted({it["sketch"]["file"] for it in sightings})
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {
        "lurcher-scan": 1,
        "id": f"{dice.getrandbits(64):016x}",
        "subject": {"project": project, "branch": "main", "default_branch": "main", "is_tip": False, "started_at": now},
        "report": sample.scan["report"],
        "examined": {
            "is_whole_project": True,
            "files": files,
            "skipped": {},
            "left_out_bytes": {},
            "rules_off": [],
            "scanners": [],
        },
        "sightings": sightings,
        "routes": routes,
        "threat_model": sample.threat_model | {"entry_points": entry_points},
    }


def fill(site: Site, sample: Sample, findings: int) -> str:
    """Returns the largest repository, which holds a tenth of the findings. Every one has a scan in the backlog."""
    urls = "\n".join(f"{sample.host}/team{number % 12}/service{number}" for number in range(REPOSITORIES))
    added = site.call("POST", "/api/v1/repositories/list", {"list": urls}).json()["added"]
    largest, *others = (repository["name"] for repository in added)
    each, extra = divmod(findings - findings // 10, len(others))
    sizes = {largest: findings // 10} | {name: each + (index < extra) for index, name in enumerate(others)}
    dice = random.Random(2)
    for name, size in reversed(sizes.items()):
        site.call("POST", "/api/v1/scans", record(sample, name, size, dice))
    assert site.call("GET", "/api/v1/findings").json()["total"] >= findings
    form_teams(site, [largest, *others])
    return str(largest)


def form_teams(site: Site, repositories: list[str]) -> None:
    """Each repository has one team, and a tenth of them have a second."""
    teams = {user: range(count) for user, count in MEMBERS.items()}
    teams |= {f"user{number}": range(number % TEAMS, number % TEAMS + 1) for number in range(TEAMS * USERS_IN_A_TEAM)}
    for team in range(TEAMS):
        site.call("POST", "/api/v1/teams", {"name": f"team{team}"})
    for number, name in enumerate(repositories):
        for team in [number, number + 1] if number % 10 == 0 else [number]:
            site.call("PUT", f"/api/v1/teams/team{team % TEAMS}/repository?name={quote(name)}", {})
    for user, own in teams.items():
        site.call("POST", "/api/v1/users", {"name": user, "role": "member"})
        for team in own:
            site.call("PUT", f"/api/v1/teams/team{team}/members/{user}", {"role": "triager"})
