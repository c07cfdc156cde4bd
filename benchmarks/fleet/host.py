"""A server on loopback that serves a folder of git repositories, and takes notifications at /chat."""

import json
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Host(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.messages: list[str] = []

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: object, client_address: object) -> None:
        """A killed worker drops its connections."""


class Handler(BaseHTTPRequestHandler):
    server: Host

    def do_GET(self) -> None:
        self.reply("advertisement", self.upload_pack(b"", "--advertise-refs"))

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/chat":
            self.server.messages.append(json.loads(request)["text"])
            self.reply("result", b"")
        else:
            self.reply("result", self.upload_pack(request))

    def upload_pack(self, request: bytes, *options: str) -> bytes:
        repository = self.server.folder / self.path.split("/")[1]
        command = ["git", "upload-pack", "--stateless-rpc", *options, str(repository)]
        environment = {"PATH": os.environ["PATH"], "GIT_PROTOCOL": self.headers["git-protocol"]}
        return subprocess.run(command, input=request, env=environment, capture_output=True, check=True).stdout

    def reply(self, kind: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("content-type", f"application/x-git-upload-pack-{kind}")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def git_host(folder: Path) -> Iterator[Host]:
    with Host(folder) as host:
        threading.Thread(target=host.serve_forever).start()
        try:
            yield host
        finally:
            host.shutdown()
