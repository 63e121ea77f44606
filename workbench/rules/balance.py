"""Recognises the rules that say that two sums of labels are equal."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from workbench.rules.syntax import Expression, Kind, Node

Terms: TypeAlias = tuple[tuple[str, int], ...]


class Balance(NamedTuple):
    """The labels of each side, each with +1 or -1."""

    left: Terms
    right: Terms


def signed_terms(expression: Expression) -> tuple[Balance, ...]:
    """One Balance for each comparison of labels that are only added and subtracted, in the order written."""
    return tuple(_balances(expression.root))


def _balances(node: Node) -> Iterator[Balance]:
    if node.kind in (Kind.AND, Kind.OR):
        for part in node.parts:
            yield from _balances(part)
    elif node.is_choice:
        for branch in node.branches:
            yield from _balances(branch)
    elif node.name == "within" or (node.kind is Kind.COMPARISON and node.operators != ("!=",)):
        left, right = (_terms(side, 1) for side in node.parts[:2])
        if left and right:
            yield Balance(left, right)
        elif balance := _difference(*node.parts[:2]) or _difference(node.parts[1], node.parts[0]):
            yield balance


def _difference(side: Node, limit: Node) -> Balance | None:
    """a - b = 0 and abs(a - b) < 0.01 both balance a against b."""
    while side.name == "round":
        side = side.parts[0]
    if side.name == "abs":
        side = side.parts[0]
    elif limit.constant != 0:
        return None
    terms = _terms(side, 1) or ()
    added = tuple((label, 1) for label, sign in terms if sign > 0)
    subtracted = tuple((label, 1) for label, sign in terms if sign < 0)
    return Balance(added, subtracted) if added and subtracted else None


def _terms(node: Node, sign: int) -> Terms | None:
    if node.kind is Kind.LABEL:
        return ((node.name, sign),)
    if node.kind is Kind.NEGATIVE:
        return _terms(node.parts[0], -sign)
    if node.name == "round":
        return _terms(node.parts[0], sign)
    if node.kind is not Kind.CHAIN or node.operators[0] not in ("+", "-"):
        return None
    terms: list[tuple[str, int]] = []
    for operator, part in zip(("+", *node.operators), node.parts, strict=True):
        inner = _terms(part, sign if operator == "+" else -sign)
        if inner is None:
            return None
        terms += inner
    return tuple(terms)
