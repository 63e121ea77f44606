"""Pairs the columns of two tables that hold the same thing under other names."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from workbench.errors import WorkbenchError
from workbench.matching.fields.dates import Date
from workbench.matching.fields.kinds import FIELD_KINDS, IGNORE, NAME_KINDS, WATCHED
from workbench.matching.fields.records import Records
from workbench.matching.profile.column_kinds import choose_kinds
from workbench.matching.profile.samples import Sample

_LONG_CODES = {"identifier", WATCHED}
_CODES = {"category", "number", *_LONG_CODES}
_ALIKE = 0.3
"""Two columns that share so many of their words hold the same thing, whatever kinds they were taken for."""


def renamed_like(
    first: Records,
    kinds: Mapping[str, str],
    names: Sequence[str],
    other: Records,
    given: Mapping[str, str | None],
    what: str,
) -> tuple[pa.Table, dict[str, str], list[str]]:
    """The other's rows under the first's column names, the kinds of its further name parts, and notes.

    `kinds` and `names` are the first's. Columns pair as `given`, then by name, then by kind and values.
    """
    pairs = {other.id: first.id}
    pairs |= {other.named(own): first.named(to) if to else other.named(own) for own, to in given.items()}
    by_name = {
        name.strip().casefold(): name for name in first.table.column_names if name not in pairs.values()
    }
    pairs = {
        own: by_name[key] for own in other.table.column_names if (key := own.strip().casefold()) in by_name
    } | pairs
    free = [name for name, kind in kinds.items() if kind != IGNORE and name not in pairs.values()]
    further, notes = {}, []
    if free and (own := [name for name in other.table.column_names if name not in pairs]):
        known = {name: kinds[to] for name, to in pairs.items() if to in kinds}
        choices, its_names = choose_kinds(other, [*known, *own], known)
        own_kinds = {name: "name" if name in its_names else choices[name].kind for name in own}
        guessed = _guessed(
            first, {name: "name" if name in names else kinds[name] for name in free}, other, own_kinds
        )
        pairs |= guessed
        further = {name: kind for name, kind in own_kinds.items() if kind in NAME_KINDS and name not in pairs}
        if guessed:
            notes.append(
                f"In {what}, " + ", ".join(f"{name} is taken for {to}" for name, to in guessed.items()) + "."
            )
        if unpaired := [name for name in own if own_kinds[name] != IGNORE and name not in (*pairs, *further)]:
            notes.append(
                f"In {what}, no partner was found for {', '.join(unpaired)}. Pair them with columns=."
            )
    telling = [
        to
        for to in pairs.values()
        if to in names
        or kinds.get(to) in NAME_KINDS
        or (kinds.get(to) in FIELD_KINDS and FIELD_KINDS[kinds[to]].distinctive)
    ]
    if free and other.size and not telling and not further:
        raise WorkbenchError(
            f"No column of {what} was found to say who or what a record is, as {', '.join(free[:5])} do. "
            f"Pair them with columns=, from: {', '.join(other.table.column_names)}."
        )
    if len(set(headers := [pairs.get(name, name) for name in other.table.column_names])) < len(headers):
        twice = next(name for name in headers if headers.count(name) > 1)
        raise WorkbenchError(
            f"Two columns of {what} would be called {twice}. Pair one with another, in columns=."
        )
    return other.table.rename_columns(headers), further, notes


def _guessed(
    first: Records, kinds: Mapping[str, str], other: Records, own: Mapping[str, str]
) -> dict[str, str]:
    def words(records: Records, column: str) -> set[str]:
        sample = Sample(records, column)
        # Any two columns of dates share their days and months.
        values = Date.clean(sample.raw) if sample.years else sample.plain_rows
        return {word for value in values.to_pylist() for word in value.split()}

    theirs, mine = {name: words(first, name) for name in kinds}, {name: words(other, name) for name in own}
    merits = {}
    for name, kind in own.items():
        for to in kinds:
            shared = len(mine[name] & theirs[to]) / max(min(len(mine[name]), len(theirs[to])), 10)
            both = {kind, kinds[to]}
            if not both <= _CODES:
                fits = len(both) == 1
            elif len(both) == 1 or both == _LONG_CODES:
                fits = shared > 0
            else:
                # One column of codes is taken for several kinds, as more or fewer of its values repeat.
                fits = len(mine[name] & theirs[to]) / max(len(mine[name] | theirs[to]), 1) > _ALIKE
            confusable = both <= {*NAME_KINDS, "other name"} and not both.isdisjoint(
                {"full name", "other name"}
            )
            # An email or a street may hold the words of a name.
            confusable |= not (
                both.isdisjoint({*NAME_KINDS, "name"}) or both.isdisjoint({"email", "street", "website"})
            )
            if fits or (shared > _ALIKE and not confusable and (kind != IGNORE or shared > 2 * _ALIKE)):
                merits[name, to] = 0.5 * fits + shared
    pairs: dict[str, str] = {}
    for name, to in sorted(merits, key=lambda pair: -merits[pair]):
        if name not in pairs and to not in pairs.values():
            pairs[name] = to
    return {name: pairs[name] for name in own if name in pairs}
