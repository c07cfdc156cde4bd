"""A running `lurcher serve`, and a client that is signed in to it both as a program and as a browser."""

import http.client
import json
import os
import re
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

Json = dict[str, Any]
PASSWORD = "a long enough password"


@dataclass
class Installation:
    lurcher: Path
    home: Path
    database_url: str

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": os.environ["PATH"], "LURCHER_HOME": str(self.home), "DATABASE_URL": self.database_url}

    def run(self, *arguments: str) -> str:
        ran = subprocess.run([self.lurcher, *arguments], env=self.environment, stdout=subprocess.PIPE, check=False)
        if ran.returncode > 1:
            sys.exit(f"lurcher {arguments[0]} exited with {ran.returncode}")
        return ran.stdout.decode().strip()

    @contextmanager
    def serve(self, *options: str) -> Iterator["Site"]:
        command = [str(self.lurcher), "serve", "--listen", "127.0.0.1:0", *options]
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.PIPE, text=True) as server:
            assert server.stderr
            try:
                listening = next(line for line in server.stderr if line.startswith("Listening on "))
                threading.Thread(target=server.stderr.read).start()
                yield Site(urlsplit(listening.split()[-1]).netloc, self)
            finally:
                server.terminate()
                server.wait()


@dataclass
class Answer:
    text: str
    seconds: float

    def json(self) -> Any:
        return json.loads(self.text)


class Site:
    def __init__(self, address: str, installation: Installation, user: str = "admin") -> None:
        self.address, self.installation = address, installation
        self.connection = http.client.HTTPConnection(address)
        self.cookie = self.csrf = ""
        link = installation.run("account", "reset", user)
        self.call("POST", "/setup", {"token": link.split("token=")[1], "password": PASSWORD})
        # A reset revokes tokens, so this comes after it.
        self.token = installation.run("account", "token", user)
        self.csrf = re.findall(r'name="csrf" value="(\w+)"', self.call("GET", "/account").text)[0]

    def visit_as(self, user: str) -> "Site":
        return Site(self.address, self.installation, user)

    def call(self, method: str, path: str, body: Json | None = None) -> Answer:
        """The time runs from the request's first byte to the answer's last."""
        if path.startswith(("/api/", "/metrics")):
            headers = {"authorization": f"Bearer {self.token}", "content-type": "application/json"}
            content = json.dumps(body) if body else ""
        else:
            headers = {"cookie": self.cookie, "content-type": "application/x-www-form-urlencoded"}
            content = urlencode({"csrf": self.csrf, "once": secrets.token_hex(32), **(body or {})}, doseq=True)
        began = time.perf_counter()
        self.connection.request(method, path, None if method == "GET" else content.encode(), headers)
        response = self.connection.getresponse()
        text = response.read()
        seconds = time.perf_counter() - began
        if response.status >= 400 or response.getheader("location", "").startswith("/login"):
            sys.exit(f"{method} {path} gave {response.status}: {text.decode()[-500:]}")
        if path == "/setup":
            self.cookie = response.getheader("set-cookie", "").split(";")[0]
        return Answer(text.decode(), seconds)
