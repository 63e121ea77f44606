"""What a check's failing rows have in common. Of a long table, the database counts the others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from workbench.audit.checks import Between, Check, OneOf
from workbench.audit.dialects import Dialect, NotPortable
from workbench.audit.dialects.duckdb import DIALECT
from workbench.audit.rows import Rows
from workbench.connectors.databases.read.remote import RemoteReading
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.errors import WorkbenchError
from workbench.explain.causes.row_patterns import Contrast, common_trait, is_significant
from workbench.explain.diff.words import Words, as_text, shown, they

_FEWEST_ROWS = 3


class _Shared(NamedTuple):
    """Something that every failing row has."""

    column: Column
    words: Words
    check: Check | None = None
    """It passes just the values that they have, and can say so to any engine. None stands for NULL."""

    @property
    def is_range(self) -> bool:
        return isinstance(self.check, Between)

    def test(self, dialect: Dialect) -> str:
        """False where the engine cannot tell."""
        if not self.check:
            return f"{dialect.name(self.column)} is null"
        with suppress(NotPortable, WorkbenchError):
            outside = self.check.fails(Rows("", "", [self.column], dialect))
            return f"{dialect.name(self.column)} is not null and not ({outside})"
        return "false"


def in_common(contrast: Contrast) -> Words | None:
    # One row differs from all the others in something, by chance.
    if contrast.count > 1 and (trait := common_trait(contrast)):
        return trait.words(contrast.count, contrast.rows)
    shared = _shared(contrast)
    return _best(contrast, shared, contrast.matches(contrast.others, [each.test(DIALECT) for each in shared]))


def in_common_remotely(contrast: Contrast, remote: RemoteReading, rows: Rows, check: Check) -> Words | None:
    """`rows` are the whole table's, in the database."""
    if not (shared := _shared(contrast)):
        return None
    selected = rows.sql(check.condition) if check.condition else "true"
    counts = ", ".join(f"count(case when {each.test(rows.dialect)} then 1 end)" for each in shared)
    (found,) = remote.ask(f"select {counts} from {rows.relation} as audited where {selected}")
    return _best(contrast, shared, [count - contrast.count for count in found])


def _shared(contrast: Contrast) -> list[_Shared]:
    """For each column NULL, its one value or its range."""
    columns = [each for each in contrast.columns if each.kind not in ("other", "binary")]
    if contrast.count < _FEWEST_ROWS or not (columns and contrast.other_count):
        return []
    ends = (as_text(f"{end}({DIALECT.comparable(x)})", x) for x in columns for end in ("min", "max"))
    (values,) = contrast.session.rows(f"select {', '.join(ends)} from {contrast.rows}")
    said, found = contrast.secrets.words, []
    for column, low, high in zip(columns, values[::2], values[1::2], strict=True):
        name = column.name
        if low is None:
            found.append(_Shared(column, Words.of(f"{name} NULL")))
        elif low == high:
            words = said([name], f"{name} {shown(low, column)}", f"one particular {name}")
            found.append(_Shared(column, words, OneOf(name, [low])))
        elif column.kind in NUMERIC | MOMENTS:
            words = said([name], f"{name} from {low} to {high}", f"{name} in one range")
            found.append(_Shared(column, words, Between(name, low, high)))
    # Some of the rows may be NULL there, and a float's text may be rounded.
    fits = contrast.matches(contrast.rows, [each.test(DIALECT) for each in found])
    return [each for each, fit in zip(found, fits, strict=True) if fit == contrast.count]


def _best(contrast: Contrast, shared: Sequence[_Shared], others: Sequence[int]) -> Words | None:
    """`others` are how many passing rows have each."""
    ranked = sorted(zip(others, shared, strict=True), key=lambda each: (each[1].is_range, each[0]))
    return next(filter(None, (_words(contrast, each, count) for count, each in ranked if count >= 0)), None)


def _words(contrast: Contrast, shared: _Shared, others: int) -> Words | None:
    """None if so many of the passing rows have it too that it may be chance."""
    total = contrast.count + contrast.other_count
    among = replace(contrast, count=contrast.count + others, other_count=contrast.other_count - others)
    if not is_significant(among, "", contrast.count - 1, total if shared.is_range else len(contrast.columns)):
        return None
    if not others:
        return contrast.having(shared.words, contrast.count)
    rest = f", as {'does' if others == 1 else 'do'} {others:,} of the {contrast.other_count:,} that pass."
    return Words.of(they(contrast.count, "has", "have"), " ", shared.words, rest)
