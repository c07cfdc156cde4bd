"""Talks to `lurcher mcp` with as little overhead as a client can have."""

import json
import subprocess
from pathlib import Path
from typing import Any

# lurcher reads a file again for as long as its time is too recent to trust.
SETTLING_SECONDS = 3


class Server:
    def __init__(self, binary: str, root: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([binary, "mcp", root], stdin=pipe, stdout=pipe)
        client = {"name": "benchmark", "version": "1"}
        self.request(
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client},
        )
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self.send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool: str, **arguments: str | int) -> str:
        """Raises LookupError if the tool refuses."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise LookupError(text)
        return text

    def close(self) -> None:
        self.process.communicate()
