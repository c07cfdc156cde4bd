"""Generates small web services as git repositories. No two share a function, so none gains from another's review."""

import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

APP = """import sqlite3

from flask import Flask

app = Flask(__name__)
db = sqlite3.connect("service.db")
"""

MODULE_HEAD = """from flask import request

from app import app, db
"""

SAFE_ROUTE = """

@app.get("/{area}/{name}")
def show_{name}():
    rows = db.execute("SELECT title FROM {name} WHERE title = ?", [request.args["title"]])
    return {{"count": len(rows.fetchall())}}
"""

FLAWED_ROUTE = """

@app.get("/{area}/{name}")
def search_{name}():
    rows = db.execute("SELECT title FROM {name} WHERE title = '" + request.args["title"] + "'")
    return {{"count": len(rows.fetchall())}}
"""


@dataclass
class Service:
    folder: Path
    files: dict[str, str] = field(default_factory=lambda: {"app.py": APP})
    routes: int = 0
    flaws: int = 0
    commits: int = 0

    @property
    def name(self) -> str:
        return self.folder.stem

    def add_route(self, area: str, is_flawed: bool) -> None:
        route = (FLAWED_ROUTE if is_flawed else SAFE_ROUTE).format(area=area, name=f"{self.name}_{self.routes}")
        self.files[f"{area}.py"] = self.files.get(f"{area}.py", MODULE_HEAD) + route
        self.routes += 1
        self.flaws += is_flawed

    def change(self) -> None:
        """A day's work: every handler of one module is edited, and a route with a new flaw is added."""
        self.files["catalogue.py"] = self.files["catalogue.py"].replace('{"count":', '{"total":')
        self.add_route("catalogue", is_flawed=True)
        self.commit()

    def commit(self) -> None:
        stream = "commit refs/heads/main\ncommitter Benchmark <benchmark@example.com> now\ndata 6\nChange\n"
        if self.commits:
            stream += "from refs/heads/main^0\n"
        for path, text in self.files.items():
            stream += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
        command = ["git", "fast-import", "--quiet", "--date-format=now"]
        subprocess.run(command, cwd=self.folder, input=stream.encode(), check=True)
        self.commits += 1


def generate(folder: Path, count: int, dice: random.Random) -> list[Service]:
    services = [Service(folder / f"service{number:03}.git") for number in range(count)]
    for service in services:
        command = ["git", "init", "--quiet", "--bare", "--template=", "--initial-branch=main", str(service.folder)]
        subprocess.run(command, check=True)
        service.add_route("catalogue", is_flawed=True)
        for area in ["catalogue", "orders", "reports", "stock"][: dice.randint(2, 4)]:
            for _ in range(dice.randint(3, 5)):
                service.add_route(area, is_flawed=dice.random() < 0.15)
        service.commit()
    return services
