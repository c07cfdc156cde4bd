"""Reads from the spec files what they claim of each function."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hostile import SYNTAX
from properties import CONTRACTS, NOT_ABOUT_TEXT, PROPERTIES, Test, is_scalar, whole

Table = dict[str, Any]


@dataclass
class Claim:
    file: str
    path: str
    tests: dict[str, Test]
    # For a guard, the outcome on which the tests hold of what it was given. Otherwise they hold of the result.
    on: str | None = None
    # For a decoder, the character without which it brings no new syntax.
    escape: str | None = None
    when: list[Table] = field(default_factory=list)
    unless: list[Table] = field(default_factory=list)

    def applies(self, operands: Table) -> bool:
        # A trait says where a text came from, so the claim is tried on every text.
        when = [it for it in self.when if "trait" not in it]
        return all(holds(it, operands) for it in when) and not any(holds(it, operands) for it in self.unless)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def spelled(patterns: str | list[str]) -> Iterator[str]:
    """The paths that the braces of some patterns spell."""
    for pattern in listed(patterns):
        if choice := re.search(r"\{([^{}]*)\}", pattern):
            start, end = pattern[: choice.start()], pattern[choice.end() :]
            yield from dict.fromkeys(spelled([start + it.strip() + end for it in choice[1].split(",")]))
        else:
            yield pattern


def holds(condition: Table, operands: Table) -> bool:
    values = [operands[name] for name in condition["arg"].split("|") if name in operands]
    if not values:
        return bool(condition.get("absent"))
    if unknown := condition.keys() - {"arg", "is", "matches", "absent", "always"}:
        raise ValueError(f"this test cannot judge the condition {sorted(unknown)}")
    return any(
        value in listed(condition.get("is", value)) and re.search(condition.get("matches", ""), str(value))
        for value in values
    )


def lacking(characters: str) -> Test:
    return frozenset(characters).isdisjoint


def tests_of(table: Table) -> dict[str, Test]:
    tests = {f"proves {name}": PROPERTIES[name] for name in listed(table.get("proves", []))}
    for rule in set(listed(table.get("cleans", []))) - NOT_ABOUT_TEXT:
        tests[f"cleans {rule}"] = CONTRACTS.get(rule, is_scalar)
    if "lacks" in table:
        tests[f"lacks {table['lacks']!r}"] = lacking(table["lacks"])
    if "only" in table:
        tests[f"only {table['only']!r}"] = lacking("".join(set(SYNTAX) - set(table["only"])))
    return tests


def tests_of_flow(flow: Table) -> dict[str, Test]:
    """What a leaf of a schema says of the values that pass it, and what a hash says of its digest."""
    if (flow.get("to"), flow.get("value")) == ("result.holds", "scalar") or "scalar" in listed(flow.get("adds")):
        return {"scalar": is_scalar}
    if flow.get("to") == "result.pattern" and "value" in flow:
        return {f"matches {flow['value']}": whole(flow["value"])}
    return {}


def claims_in(file: Path) -> Iterator[Claim]:
    spec, name = tomllib.loads(file.read_text()), f"specs/{file.parent.name}/{file.name}"
    for pattern, meaning in [*spec.get("holds", {}).items(), *spec.get("builtin", {}).items()]:
        if meaning.partition("(")[0] == "scalar":
            yield from (Claim(name, path, {"scalar": is_scalar}) for path in spelled(pattern))
    tables = [
        *((it, tests_of(it), None) for it in spec.get("sanitizer", [])),
        # A guard with no operand is about the response, such as its content type.
        *((it, tests_of(it), it.get("on", "true")) for it in spec.get("guard", []) if "arg" in it),
        # A decoder that names no escape character claims nothing.
        *((it, tests_of_flow(it), None) for it in spec.get("flow", [])),
    ]
    for table, tests, on in tables:
        if tests or "escape" in table:
            for path in spelled(table["path"]):
                yield Claim(name, path, tests, on, table.get("escape"), table.get("when", []), table.get("unless", []))
