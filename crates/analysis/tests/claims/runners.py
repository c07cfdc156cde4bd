"""Runs expressions of each language on texts, with the real libraries."""

import json
import pkgutil
import re
import subprocess
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent

# A result as text and as a truth value, or nothing if the call threw.
Outcome = tuple[str, bool] | None


@dataclass
class Call:
    path: str
    # An expression of `x`, the text, `F`, what the path names, and `NAME`, the path's last part.
    code: str
    texts: list[str]
    # The other operands that the code passes, by the names that conditions give them.
    operands: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


def run_python(prelude: str, calls: list[Call]) -> list[list[Outcome]]:
    scope: dict[str, Any] = {}
    exec(prelude, scope)  # noqa: S102 - the code is from python.toml
    warnings.simplefilter("ignore")

    def outcome(function: Callable[[str], object], text: str) -> Outcome:
        try:
            result = function(text)
        except Exception:  # noqa: BLE001 - any exception is a refusal
            return None
        written = result.decode("latin-1") if isinstance(result, bytes) else str(result)
        return "" if result is None else written, bool(result)

    def outcomes(call: Call) -> list[Outcome]:
        name = call.path if "." in call.path else f"builtins.{call.path}"
        try:
            named = {"F": pkgutil.resolve_name(name)} if re.search(r"\bF\b", call.code) else {}
        except (ImportError, AttributeError, ValueError):
            return [None] * len(call.texts)
        function = eval(f"lambda x: {call.code}", {**scope, **named, "NAME": call.name})
        return [outcome(function, text) for text in call.texts]

    return [outcomes(call) for call in calls]


def run_javascript(prelude: str, calls: list[Call]) -> list[list[Outcome]]:
    request = json.dumps({"prelude": prelude, "calls": [vars(call) for call in calls]})
    output = subprocess.run(
        ["node", HERE / "evaluate.cjs"], input=request, text=True, check=True, stdout=subprocess.PIPE
    )
    return [[it and (it[0], it[1]) for it in outcomes] for outcomes in json.loads(output.stdout)]


def run_java(prelude: str, calls: list[Call]) -> list[list[Outcome]]:
    """Texts cross as hexadecimal, one call to a line, since the JDK has no reader of JSON."""
    codes = (re.sub(r"\bF\b", call.path, call.code).replace("NAME", call.name) for call in calls)
    functions = ",\n".join(f"x -> {code}" for code in codes)
    source = (HERE / "Evaluate.java").read_text().replace("/* prelude */", prelude).replace("/* calls */", functions)
    Path("Evaluate.java").write_text(source)
    request = "\n".join(",".join(text.encode().hex() for text in call.texts) for call in calls)
    output = subprocess.run(["java", "Evaluate.java"], input=request, text=True, check=True, stdout=subprocess.PIPE)

    def outcome(written: str) -> Outcome:
        return None if written == "!" else (text := bytes.fromhex(written).decode(), text != "false")

    return [[outcome(it) for it in line.split(",")] for line in output.stdout.splitlines()]


RUNNERS = {"python": run_python, "javascript": run_javascript, "java": run_java}
