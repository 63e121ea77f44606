"""Patterns in how rows relate to each other: repeats on some columns, and values that went whole."""

from collections.abc import Sequence
from itertools import compress

from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.explain.causes.row_patterns import ROWS, Contrast, Trait, is_significant, same_key_as_kept
from workbench.explain.diff.column_pairs import hash_of_columns
from workbench.explain.diff.sides import HEADINGS
from workbench.explain.diff.words import Words, as_text, listed, shown

_MOST_COLUMNS = 40
_ROWS_TRIED = 4
_MOST_TRIED = 8
_ROWS_SCREENED = 20_000
_ROWS_SEARCHED = 300_000
"""Among more, the search for a few rows' repeats would take longer than all the rest."""


def repeats_dropped(contrast: Contrast, rows: str, count: int) -> Trait | None:
    """Columns in which each of these lost rows equals a kept row, and no two kept rows are equal."""
    session, columns = contrast.session, _columns(contrast)
    if contrast.other_count > max(_ROWS_SEARCHED, 100 * count):
        return None

    def is_unique(names: Sequence[Column]) -> bool:
        value = hash_of_columns(names, ROWS)
        return all(
            session.value(f"select count(*) = count(distinct {value}) from {others} as {ROWS}")
            for others in (f"(from {contrast.others} limit {_ROWS_SCREENED})", contrast.others)
        )

    # One row has something in common with its nearest neighbour anyway, and a few kept rows seldom repeat.
    is_few = count == 1 or contrast.other_count < 3
    sets, unmatched = [2 ** len(columns) - 1], rows
    for _ in range(_MOST_TRIED):
        if unmatched:
            sets = _narrowed(sets, contrast, unmatched, columns)
        if not sets:
            return None
        alike = list(compress(columns, (sets[0] >> at & 1 for at in range(len(columns)))))
        unmatched = f"(from {rows} as {ROWS} where not {_occurs_in(contrast.others, alike)})"
        if (is_few and 2 * len(alike) < len(columns)) or not is_unique(alike):
            sets, unmatched = sets[1:], ""
        elif not session.has_rows(unmatched):
            break
    else:
        return None
    for column in alike[::-1]:
        if (fewer := [each for each in alike if each != column]) and is_unique(fewer):
            alike = fewer
    return same_key_as_kept([each.name for each in alike], _occurs_in(contrast.others, alike))


def _narrowed(sets: list[int], contrast: Contrast, rows: str, columns: Sequence[Column]) -> list[int]:
    """The largest parts of these sets of columns, as bits, in which the first few rows equal other rows."""
    names = [identifier(each.name) for each in columns]
    bits = " + ".join(
        f"((lost.{x} is not distinct from kept.{x})::bigint << {at})" for at, x in enumerate(names)
    )
    tried = f"(select row_number() over () as _place, * from (from {rows} limit {_ROWS_TRIED}))"
    found = contrast.session.rows(
        f"select list(distinct _bits) from (select _place, {bits or 0} as _bits "
        f"from {tried} as lost, (from {contrast.others}) as kept) group by _place order by _place"
    )
    for (own,) in found:
        sets = _largest({one & other for other in _largest(set(own)) for one in sets} - {0})
    return sets


def _largest(sets: set[int]) -> list[int]:
    """Those that are within no other, the fullest first."""
    largest: list[int] = []
    for each in sorted(sets, key=lambda bits: (-bits.bit_count(), bits)):
        if len(largest) < 50 and not any(each & other == each for other in largest):
            largest.append(each)
    return largest


def whole_values(contrast: Contrast, rows: str, count: int) -> Trait | None:
    """A column, such as a customer, none of whose values in these rows occurs in any other row."""
    session = contrast.session
    columns = [each for each in _columns(contrast) if each.kind not in ("float", "decimal")]
    counts = ", ".join(["0", *(f"count(distinct {hash_of_columns([each], ROWS)})" for each in columns)])
    (distinct,) = session.rows(f"select {counts} from {rows} as {ROWS}")
    for values, at in sorted(zip(distinct[1:], range(len(columns)), strict=True)):
        column = columns[at]
        test = _occurs_in(rows, [column])
        # Only a value's further rows are evidence: any first row has some value.
        if values < 2 or not is_significant(contrast, "", count - values, len(columns)):
            continue
        if not contrast.any_other(test):
            break
    else:
        return None
    what = _some_values(contrast, rows, column, values)
    return Trait("value", test, lambda n, _: contrast.having(what, n), column.name)


def _some_values(contrast: Contrast, rows: str, column: Column, count: int) -> Words:
    name = identifier(column.name)
    first = contrast.session.rows(
        f"select {as_text(name, column)} from (select distinct {name} from {rows}) order by {name} limit 3"
    )
    plain = f"one of {count:,} values of {column.name}"
    text = f"{plain}, such as {listed([shown(value, column) for (value,) in first])}"
    return contrast.secrets.words([column.name], text, plain)


def _occurs_in(relation: str, columns: Sequence[Column]) -> str:
    own, other = (hash_of_columns(columns, alias) for alias in (ROWS, "other"))
    return f"{own} in (select {other} from {relation} as other)"


def _columns(contrast: Contrast) -> list[Column]:
    return [each for each in contrast.columns if each.name not in HEADINGS][:_MOST_COLUMNS]
