"""Scores, decisions and evidence as text, for the templates."""

import math

import msgspec

from widgets.links import link
from workbench.errors import counted
from workbench.review.model.decision import Decision
from workbench.review.model.record import label

_AGREEMENTS = {"same": "Same", "close": "Close", "weak": "A little alike", "different": "Different"}


class _Judged(msgspec.Struct):
    field: str
    agreement: str


def score(value: float | None) -> str:
    """Rounded down, so that 99.96 does not read as certain."""
    return "–" if value is None else f"{math.floor(value * 10) / 10:g}"


def outcome(decision: Decision) -> str:
    """Such as "3 records merged, 1 kept apart"."""
    sizes = [len(part) for part in decision.merged]
    if not sizes:
        return "all different"
    apart = len(decision.parts) - len(sizes)
    words = f"{counted(sum(sizes), 'record')} merged"
    if len(sizes) > 1:
        words += f" into {len(sizes)}"
    words += f", {apart} kept apart" if apart else ""
    return f"{words}, {counted(len(decision.picks), 'value')} picked" if decision.picks else words


def agreements(fields: object) -> str:
    """Such as "Same: surname, phone. Different: birth date.", where the matcher judged each field."""
    try:
        judged = msgspec.convert(fields, list[_Judged])
    except msgspec.ValidationError:
        return ""
    named = {
        words: [each.field for each in judged if each.agreement == kind]
        for kind, words in _AGREEMENTS.items()
    }
    return " ".join(f"{words}: {', '.join(names)}." for words, names in named.items() if names)


WORDS = {
    "agreements": agreements,
    "outcome": outcome,
    "score": score,
    "label": label,
    "link": link,
}
"""The functions that the templates call."""
