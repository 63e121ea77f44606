"""Two records at an edge of the review range, made ready to show."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow.compute as pc
from markupsafe import Markup, escape

from workbench.matching.evidence import PairEvidence
from workbench.matching.fields.records import as_text
from workbench.matching.matches import Matches
from workbench.reports.highlight import differing_parts
from workbench.reports.tables import cell_text

_MOST_COLUMNS, _LONGEST_VALUE = 12, 120


@dataclass(frozen=True)
class Example:
    caption: str
    score: float
    records: Sequence[tuple[str, str]]
    """The source, or '', and the id of each of two."""
    values: Sequence[tuple[str, str, str]]
    """A column, and its text in each record."""

    @property
    def rows(self) -> list[tuple[str, Markup, Markup | None]]:
        """A value that both have is given once."""
        cut = ((column, a[:_LONGEST_VALUE], b[:_LONGEST_VALUE]) for column, a, b in self.values if a or b)
        return [
            (column, _shown(a, b), None if a.lower() == b.lower() else _shown(b, a))
            for column, a, b in islice(cut, _MOST_COLUMNS)
        ]

    @property
    def pair(self) -> str:
        """As the evidence form would send it, in JSON."""
        (left_source, left), (right_source, right) = self.records
        return json.dumps(
            {"left_source": left_source, "left": left, "right_source": right_source, "right": right}
        )


def of_group(matches: Matches, number: int, low: float) -> Example:
    """The master, and the weakest subordinate that the range keeps or, where it keeps none, the strongest."""
    group = matches.group(number)
    pair = group.iloc[[0, max(1, int((group["match_score"] >= low).sum()))]]
    master, other = pair.astype(object).where(pair.notna(), None).to_dict("records")

    def texts(column: str | None) -> tuple[str, str]:
        return cell_text(master.get(column)) or "", cell_text(other.get(column)) or ""

    return Example(
        f"Group {number}, {len(group):,} records" if len(group) > 2 else f"Group {number}",
        other["match_score"],
        list(zip(texts(matches.source), texts(matches.id), strict=True)),
        [(column, *texts(column)) for column in matches.identifying],
    )


def of_near_miss(pair: PairEvidence) -> Example:
    values = [(each.field, each.left, each.right) for each in pair.fields if each.columns]
    return Example("Never grouped", pair.score, [pair.left, pair.right], values)


def of_question(matches: Matches, pair: PairEvidence) -> Example:
    """With all its columns: a person can use what the matcher leaves out."""
    rows, records = matches.to_arrow(), []
    for source, id in (pair.left, pair.right):
        found = rows.filter(pc.equal(as_text(rows[matches.id]), id))
        if matches.source:
            found = found.filter(pc.equal(as_text(found[matches.source]), source))
        records.append(found.to_pylist()[0])
    columns = [
        *matches.identifying,
        *(name for name in matches.model.kinds if name not in matches.identifying),
    ]
    values = [
        (name, cell_text(records[0][name]) or "", cell_text(records[1][name]) or "") for name in columns
    ]
    return Example("", pair.score, [pair.left, pair.right], values)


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
