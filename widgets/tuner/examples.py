"""A group at an edge of the review range, made ready to show."""

import json
from dataclasses import dataclass
from itertools import islice
from typing import Any

from markupsafe import Markup, escape

from workbench.matching.matches import Matches
from workbench.reports.marking import differing_parts
from workbench.reports.tables import cell_text

_MOST_COLUMNS, _LONGEST_VALUE = 12, 120


@dataclass(frozen=True)
class Example:
    number: int
    size: int
    score: float
    names: list[str]
    """Of the master and of the subordinate that gives the group its score."""
    rows: list[tuple[str, Markup, Markup | None]]
    """A column and its two values; only one if they are the same."""
    pair: str
    """As the evidence form would send it, in JSON."""


def example(matches: Matches, number: int, low: float) -> Example:
    """The weakest subordinate that the range keeps or, where it keeps none, the strongest."""
    group = matches.group(number)
    records: list[Any] = [each for _, each in group.astype(object).where(group.notna(), None).iterrows()]
    kept = [each for each in records[1:] if each["match_score"] >= low]
    master, other = records[0], kept[-1] if kept else records[1]
    form = {}
    for side, record in (("left", master), ("right", other)):
        form[side] = cell_text(record[matches.id]) or ""
        form[f"{side}_source"] = (matches.source and cell_text(record[matches.source])) or ""
    values = (
        (column, *((cell_text(record[column]) or "")[:_LONGEST_VALUE] for record in (master, other)))
        for column in matches.identifying[:_MOST_COLUMNS]
    )
    return Example(
        number,
        len(records),
        other["match_score"],
        [f"{form[f'{side}_source']} {form[side]}".strip() for side in ("left", "right")],
        [
            (
                column,
                _shown(first, second),
                None if first.lower() == second.lower() else _shown(second, first),
            )
            for column, first, second in values
            if first or second
        ],
        json.dumps(form),
    )


def _shown(text: str, other: str) -> Markup:
    """Letter case is no difference to a match, and a blank disagrees with nothing."""
    if not text or not other:
        return escape(text) or Markup('<span class="wb-null">blank</span>')
    lower = "".join(each.lower()[0] for each in text)
    letters = iter(text)
    return Markup("").join(
        Markup("<mark>{}</mark>" if differs else "{}").format("".join(islice(letters, len(part))))
        for part, differs in differing_parts(lower, other.lower())
    )
