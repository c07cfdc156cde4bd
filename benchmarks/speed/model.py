"""A scripted model behind a Chat Completions server on loopback. It answers at once, so only lurcher's time shows."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


def claimed_lines(opening: str) -> list[Json]:
    """A citation of the line that each claim is about, from the code that came with it."""
    claims = "".join(line for line in opening.splitlines() if line.startswith("Claim"))
    file = ""
    citations: list[Json] = []
    for line in opening.splitlines():
        if line.startswith("# "):
            file = line[2:]
        elif (code := re.match(r"(\d+)\| (.*)", line)) and f" at {file}:{code[1]}." in claims:
            citations.append({"file_path": file, "line": int(code[1]), "quote": code[2].strip()})
    return citations


def answer_tool(request: Json) -> str:
    """The name of the tool or schema that a request is to be answered with, which tells its stage."""
    tools = request.get("tools")
    return str((tools[-1]["function"] if tools else request["response_format"]["json_schema"])["name"])


def answer(request: Json, confirms: bool) -> Json:
    """It keeps every lead, confirms or is unsure of every claim, and finds nothing of its own."""
    name = answer_tool(request)
    arguments: Json
    match name:
        case "submit_threat_model":
            arguments = {"summary": "A service.", "trust_boundaries": [], "sensitive_data": [], "surfaces": []}
        case "submit_decisions":
            arguments = {"decisions": []}
        case "submit_verdict":
            citations = claimed_lines(request["messages"][1]["content"]) if confirms else []
            verdict = "confirmed" if citations else "unsure"
            arguments = {"reason": "Scripted.", "verdict": verdict, "citations": citations, "fix": "Mend it."}
        case _:
            return {"role": "assistant", "content": "INVESTIGATION COMPLETE"}
    call = {"id": "call", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": "", "tool_calls": [call]}


class Model(ThreadingHTTPServer):
    def __init__(self, on_request: Callable[[bytes], None] | None, confirms: bool) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.on_request = on_request
        self.confirms = confirms
        self.calls: list[int] = []
        """The prompt tokens of each call so far."""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"]))
        tokens = len(request) // 4
        self.server.calls.append(tokens)
        if self.server.on_request:
            self.server.on_request(request)
        choice = {"message": answer(json.loads(request), self.server.confirms), "finish_reason": "stop"}
        reply = json.dumps({"choices": [choice], "usage": {"prompt_tokens": tokens, "completion_tokens": 50}}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def scripted_model(on_request: Callable[[bytes], None] | None = None, confirms: bool = True) -> Iterator[Model]:
    with Model(on_request, confirms) as model:
        threading.Thread(target=model.serve_forever).start()
        try:
            yield model
        finally:
            model.shutdown()
