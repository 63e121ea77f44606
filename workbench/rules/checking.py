"""Holds a rule's names against those of its flow."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from workbench.errors import advice
from workbench.rules.functions import FUNCTIONS
from workbench.rules.parser import parse
from workbench.rules.scope import fold
from workbench.rules.syntax import Expression, Kind, Node

_TESTS = {Kind.COMPARISON, Kind.BETWEEN, Kind.IN, Kind.LIKE, Kind.IS_NULL, Kind.NOT, Kind.AND, Kind.OR}


def check(expression: Expression, labels: Iterable[str], functions: Iterable[str] = ()) -> None:
    """Raises RuleError at the first unknown label or function, or where a condition is missing."""
    known = {Kind.LABEL: list(labels), Kind.CALL: [*FUNCTIONS, *functions]}
    exact = {kind: set(names) for kind, names in known.items()}
    for node in expression.root.walk():
        if node.kind in known and node.name not in exact[node.kind]:
            choices = {fold(name): name for name in known[node.kind]}
            if fold(node.name) not in choices:
                near = [choices[name] for name in get_close_matches(fold(node.name), choices, n=1)]
                what = "label" if node.kind is Kind.LABEL else "function"
                hint = advice(near[0], near) if near else advice(node.name, choices.values())
                raise node.error(f"No {what} {node.name}. {hint}", near[0] if near else None)
    _require_condition(expression.root, expression.text)
    for node in expression.root.walk():
        if node.kind in (Kind.AND, Kind.OR, Kind.NOT):
            for part in node.parts:
                _require_condition(part, expression.text)
        elif node.name in ("ifthenelse", "decode"):
            for part in node.parts[:-1:2]:
                _require_condition(part, expression.text)


def _require_condition(node: Node, text: str) -> None:
    if node.name in ("ifthenelse", "decode", "nvl"):
        for branch in node.parts if node.name == "nvl" else (*node.parts[1::2], node.parts[-1]):
            _require_condition(branch, text)
    elif not (
        node.kind in _TESTS
        or node.kind is Kind.VARIABLE
        or (node.kind is Kind.CONSTANT and isinstance(node.constant, bool))
        or (node.kind is Kind.CALL and (node.name in ("within", "unusual") or node.name not in FUNCTIONS))
    ):
        shown = " ".join(text[node.start : node.end].split())[:60]
        raise node.error(f"{shown} is a value, not a condition. Compare it with something, as in … > 0.")


def rename_labels(text: str, mapping: Mapping[str, str]) -> str:
    """Changes nothing but the labels: layout, comments and quoted text stay as they are."""
    renamed = {fold(old): "$" + new.removeprefix("$") for old, new in mapping.items()}
    for node in reversed(list(parse(text).root.walk())):
        if node.kind is Kind.LABEL and fold(node.name) in renamed:
            text = text[: node.start] + renamed[fold(node.name)] + text[node.end :]
    return text
