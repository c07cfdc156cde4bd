"""Calls every tool through the official client, in both protocol generations."""

import asyncio
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

PROJECT = {
    "views.py": """from flask import Flask, request
from pets import find

app = Flask(__name__)

@app.get("/pets")
def search():
    name = request.args["name"]
    return {"pets": find(name)}
""",
    "pets.py": """import sqlite3

db = sqlite3.connect("pets.db")

def find(name):
    # Comments are kept.
    return db.execute(f"SELECT * FROM pet WHERE name = '{name}'").fetchall()
""",
}


async def check(binary: str, root: str, mode: str, version: str) -> None:
    server = StdioServerParameters(command=binary, args=["mcp", root])
    async with Client(server, mode=mode, read_timeout_seconds=120) as client:
        assert client.protocol_version == version, client.protocol_version
        called = set()

        async def expect(words: str, tool: str, **arguments: str | int) -> str:
            result = await client.call_tool(tool, arguments)
            [content] = result.content
            assert isinstance(content, TextContent)
            assert not result.is_error, f"{tool}: {content.text}"
            assert words in content.text, f"{tool}: {content.text}"
            called.add(tool)
            return content.text

        await expect("Python 2", "get_project_structure")
        await expect("2| from pets import find", "find_references", symbol="find")
        await expect("views.py, in search\n9|", "get_callers", symbol="pets.find")
        await expect("# Comments are kept.", "read_definition", symbol="find")
        await expect("3| db =", "read_source", file_path="pets.py", line_start=3, line_end=3)
        await expect("7| def search():", "read_file", file_path="views.py")
        await expect("1 matching line", "search_code", query="SEL.CT", file_glob="*.py")
        await expect("Imported by:\nviews.py:2", "get_dependencies", file_path="pets.py")
        await expect("GET /pets -> search", "list_routes")
        await expect("sink pets.py:7", "trace_value", file_path="views.py", line=8)
        findings = await expect("sql-injection", "scan")
        finding = next(line for line in findings.splitlines() if "sql-injection" in line)
        await expect("source views.py:8", "explain_finding", id=finding.split()[0])
        await expect("0 gaps", "list_gaps")
        spec = 'language = "python"\n[[sanitizer]]\npath = "<project>.pets.find"\ncleans = "all"'
        await expect("It loads", "try_spec", spec=spec, file_path="views.py", line=9)

        listed = {tool.name for tool in (await client.list_tools()).tools}
        assert called == listed, called ^ listed
        print(f"{version}: called {len(called)} tools")


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        for name, text in PROJECT.items():
            Path(root, name).write_text(text)
        for mode, version in [("auto", "2026-07-28"), ("legacy", "2025-11-25")]:
            asyncio.run(check(sys.argv[1], root, mode, version))


if __name__ == "__main__":
    main()
