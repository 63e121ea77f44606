"""Proposes the checks that hold today and would not fail by chance tomorrow.

The profile gives candidates. Each is then run on all the rows, so no estimate decides that one holds.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import TYPE_CHECKING

from workbench.audit.checks import Between, Check, Columns, Holds, KeyCheck, Matches, NotNull, OneOf, Unique
from workbench.audit.findings import Sample
from workbench.audit.labels import AuditPoint
from workbench.audit.points import PointQuery
from workbench.audit.rows import Rows
from workbench.audit.samples import cells_of, take_sample
from workbench.display import Displayed
from workbench.engine.canonical import as_utc
from workbench.engine.queries import plain_name
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, NUMERIC
from workbench.profiles.columns import LONGEST_VALUE, ColumnProfile
from workbench.profiles.likely_keys import FIRST_ROWS, NEARLY, is_named_as_key

if TYPE_CHECKING:
    from workbench.profiles.profile import Profile

_FEWEST_ROWS = 30
"""With fewer rows, any pattern may be chance."""
_MOST_CHOICES, _RAREST_CHOICE = 20, 8
_MOST_DATES_PAIRED, _MOST_NEARLY = 6, 30
_EMAIL = r"[^@\s]+@[^@\s]+\.[^@\s]+"
_CLASSES = {"A": "[A-Z]", "a": "[a-z]", "9": "[0-9]"}


@dataclass(frozen=True)
class NearCheck:
    """It would hold but for a few rows."""

    check: Check
    failing: int
    exceptions: Sample
    """The first 20 of them, with the columns that are checked first."""

    @property
    def example(self) -> str:
        values = self.exceptions.rows[0][: len(self.check.column_names) or 2]
        return " and ".join("NULL" if value is None else repr(value[:40]) for value in values)


class SuggestedChecks(list[Check], Displayed):
    def __init__(self, checks: Iterable[Check] = (), nearly: Sequence[NearCheck] = (), rows: int = 0) -> None:
        super().__init__(checks)
        self.nearly, self.rows = nearly, rows


def suggest_checks(session: Session, rows: Rows, profile: Profile) -> SuggestedChecks:
    candidates = list(_candidates(session, rows, profile))
    query = PointQuery(AuditPoint(rows.name, tuple(candidates)), rows)
    total, measured = query.read(session.rows(query.sql), 0)
    masked = {each.column.name for each in profile.details if each.masked}
    holding, nearly = [], list[NearCheck]()
    for check, measurement in zip(candidates, measured, strict=True):
        failing = (
            session.count(check.failing_rows(rows)) if isinstance(check, KeyCheck) else measurement.value
        )
        if failing == 0:
            holding.append(check)
        elif check.judges_rows and isinstance(failing, int) and len(nearly) < _MOST_NEARLY:
            few = NEARLY * (measurement.total.rows or 0) * (2 if isinstance(check, Unique) else 1)
            if failing <= few:
                judged = check.judged_columns(rows.columns)
                cells = cells_of(sorted(rows.columns, key=lambda x: x not in judged), masked.__contains__)
                nearly.append(
                    NearCheck(check, failing, take_sample(session, check.failing_rows(rows), cells, False))
                )
    return SuggestedChecks(holding, nearly, total)


def _candidates(session: Session, rows: Rows, profile: Profile) -> Iterator[Check]:
    yield Columns({each.column.name: _lasting_type(each, profile.rows, rows) for each in profile.details})
    yield from (Unique(*key) for key, _ in profile.key_candidates)
    keyed = {name for key, _ in profile.key_candidates for name in key}
    for each in profile.details:
        name, filled = each.column.name, profile.rows - each.nulls
        if name in keyed or (filled >= _FEWEST_ROWS and each.nulls <= NEARLY * profile.rows):
            yield NotNull(name)
        if filled < _FEWEST_ROWS or each.masked or each.column.doubt:
            continue
        if each.column.kind == "text" and (check := _choices(each, filled) or _pattern(each, filled)):
            yield check
        is_amount = each.column.kind in NUMERIC and name not in keyed and not is_named_as_key(name)
        if is_amount and _stops_at_zero(session, rows, f"{rows.dialect.name(each.column)}::double"):
            yield Between(name, 0, None)
    dated = [x for x in profile.details if x.column.kind in MOMENTS and not x.masked]
    for first, second in combinations(dated[:_MOST_DATES_PAIRED], 2):
        yield from _orders(session, rows, first, second)


def _lasting_type(profile: ColumnProfile, count: int, rows: Rows) -> str:
    """Where no type is stated, tomorrow's amounts may have fractions, and a frame's NULL makes floats."""
    kind = profile.column.kind
    if rows.types_declared:
        return kind
    if profile.nulls == count or profile.column.doubt:
        return "any"
    return "number" if kind in NUMERIC else kind


def _choices(profile: ColumnProfile, filled: int) -> Check | None:
    """A rare value is a sign that others are yet to be seen. It then counts as an exception."""
    common = [text for text, count in profile.commonest if count >= _RAREST_CHOICE and text.strip()]
    covered = sum(count for text, count in profile.commonest if text in common)
    # Periods and the names of batches change with time.
    lasting = not any(re.search("[0-9]{4}", text) or len(text) >= LONGEST_VALUE for text in common)
    # Counts that dwindle step by step are a long tail, and not a list with exceptions.
    counts = [count for _, count in profile.commonest]
    lasting &= not common or counts[len(common) - 1] >= 4 * max(counts[len(common) :], default=0)
    if 1 < len(common) <= _MOST_CHOICES and lasting and covered >= filled * (1 - NEARLY):
        return OneOf(profile.column.name, sorted(common))
    return None


def _pattern(profile: ColumnProfile, filled: int) -> Check | None:
    pattern = usual_pattern(profile, filled) if profile.distinct >= _FEWEST_ROWS / 2 else None
    return Matches(profile.column.name, pattern) if pattern else None


def usual_pattern(profile: ColumnProfile, filled: int) -> str | None:
    """A regular expression for a column of codes or of email addresses."""
    if not (patterns := profile.patterns):
        return None
    if 2 * sum("@" in text for text, _ in patterns) > len(patterns):
        return _EMAIL
    runs = _runs(patterns[0].text)
    marks = [mark for mark, _ in runs]
    alike = [each for each in patterns if [mark for mark, _ in _runs(each.text)] == marks]
    is_code = "a" not in marks and ("9" in marks or patterns[0].rows >= filled * (1 - NEARLY))
    if not is_code or sum(each.rows for each in alike) < filled * (1 - NEARLY - 0.01 * profile.estimated):
        return None
    usual = alike[:1] if alike[0].rows >= filled * (1 - NEARLY) else alike
    widths = [{_runs(each.text)[place][1] for each in usual} for place in range(len(marks))]
    # A counter gains a digit one day, or has done so lately.
    counts_up = profile.distinct >= filled * 0.99 and marks[-1] == "9"
    parts = [
        _run_pattern(mark, None if len(width) > 1 else min(width), counts_up and place == len(marks) - 1)
        for place, (mark, width) in enumerate(zip(marks, widths, strict=True))
    ]
    return "".join(parts)


def _runs(pattern: str) -> list[tuple[str, int]]:
    return [(mark, len(list(run))) for mark, run in groupby(pattern)]


def _run_pattern(mark: str, width: int | None, may_grow: bool) -> str:
    one = _CLASSES.get(mark) or (f"\\{mark}" if mark in r"\.^$*+?()[]{}|" else mark)
    if width is None or (may_grow and width == 1):
        return f"{one}+"
    return one if width == 1 else f"{one}{{{width}{',' * may_grow}}}"


def _stops_at_zero(session: Session, rows: Rows, value: str) -> bool:
    """Whether the values end at zero or keep well above it, where a tail that thins out would cross it."""
    values = f"(select {value} as x from {rows.relation} where isfinite(x) limit {FIRST_ROWS})"
    ((count, others, marks),) = session.rows(
        "select count(*) filter (where x >= 0), count(*) filter (where x < 0), "
        f"quantile_disc(x, [0, 0.05, 0.1, 0.5, 0.95]) filter (where x >= 0) from {values}"
    )
    if count < _FEWEST_ROWS or others > NEARLY * count:
        return False
    least, low, higher, middle, high = marks
    keeps_away = least >= middle - least
    # A bell's lowest twentieth is spread far wider than its next. That of values with an edge is not.
    has_edge = low - least <= 1.8 * (higher - low) and (count >= 400 or low == 0)
    is_skewed = high - middle > 2 * middle  # As prices are.
    return bool(keeps_away or has_edge or is_skewed)


def _orders(session: Session, rows: Rows, *pair: ColumnProfile) -> Iterator[Check]:
    for early, late in (pair, pair[::-1]):
        first, second = plain_name(early.column.name), plain_name(late.column.name)
        apart = f"epoch({as_utc(second, late.column)}) - epoch({as_utc(first, early.column)})"
        if _stops_at_zero(session, rows, apart):
            filled = [f"{plain_name(each.column.name)} is not null" for each in pair if each.nulls]
            yield Holds(f"{second} >= {first}", where=" and ".join(filled) or None)
            return
