"""A small client for language servers, and the set-up of those that references are compared with.

Each of those is set up to read source alone: it runs no build script and fetches nothing.
"""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Setup:
    command: list[str]
    # The language id of each suffix.
    suffixes: dict[str, str]
    manifests: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)


SETUPS = {
    "python": Setup(["pyright-langserver", "--stdio"], {".py": "python"}),
    "typescript": Setup(
        ["typescript-language-server", "--stdio"],
        {".ts": "typescript", ".tsx": "typescriptreact"},
        ["tsconfig.json"],
        {
            "disableAutomaticTypingAcquisition": True,
            "tsserver": {"useSyntaxServer": "never"},
        },
    ),
    "go": Setup(["gopls"], {".go": "go"}, ["go.mod", "go.sum"]),
    "java": Setup(["jdtls", "-data", "../jdtls"], {".java": "java"}),
}
OFFLINE = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}


def describe_project(language: str, root: Path) -> None:
    """Tells the server where the source roots are, as a build file would."""
    if language == "python":
        roots = [str(path.parent) for path in root.rglob("manage.py")]
        (root / "pyrightconfig.json").write_text(json.dumps({"extraPaths": roots}))
    if language == "java":
        folders = [path.relative_to(root) for path in sorted(root.glob("**/src/*/java"))]
        entries = "".join(f'<classpathentry kind="src" path="{it}"/>' for it in folders)
        runtime = '<classpathentry kind="con" path="org.eclipse.jdt.launching.JRE_CONTAINER"/>'
        (root / ".classpath").write_text(f"<classpath>{entries}{runtime}</classpath>")
        nature = "<natures><nature>org.eclipse.jdt.core.javanature</nature></natures>"
        project = f"<projectDescription><name>tree</name>{nature}</projectDescription>"
        (root / ".project").write_text(project)


class Connection:
    def __init__(self, command: list[str], root: Path) -> None:
        self.program = command[0]
        self.last_id = 0
        self.process = subprocess.Popen(
            command,
            cwd=root,
            env=os.environ | OFFLINE,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        while True:
            message = self.receive()
            if "method" not in message:
                return message.get("result")
            if "id" in message:
                self.send(id=message["id"], result=None)

    def receive(self) -> Any:
        assert self.process.stdout
        length = None
        while header := self.process.stdout.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.split(b":")[1])
        if length is None:
            raise EOFError(f"{self.program} stopped")
        return json.loads(self.process.stdout.read(length))

    def close(self) -> None:
        self.request("shutdown")
        self.send(method="exit")
        self.process.communicate()


class LanguageServer(Connection):
    def __init__(self, language: str, root: Path) -> None:
        describe_project(language, root)
        self.setup = SETUPS[language]
        super().__init__(self.setup.command, root)
        symbols = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
        self.request(
            "initialize",
            processId=os.getpid(),
            rootUri=root.as_uri(),
            workspaceFolders=[{"uri": root.as_uri(), "name": "tree"}],
            capabilities={"textDocument": symbols},
            initializationOptions=self.setup.options,
        )
        self.send(method="initialized", params={})
        self.send(method="workspace/didChangeConfiguration", params={"settings": {}})

    def open(self, path: Path) -> dict[str, str]:
        document = {"uri": path.as_uri()}
        content = {
            "languageId": self.setup.suffixes[path.suffix],
            "text": path.read_text(),
        }
        opened = {"textDocument": {**document, **content, "version": 1}}
        self.send(method="textDocument/didOpen", params=opened)
        return document
