"""Typed rows, held to other types and to constraints. A value that would be changed makes an error row."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from workbench.connectors.contract import Account, Context
from workbench.connectors.files.types.column_parser import declared_type, matches
from workbench.connectors.files.types.numbers import places_sql
from workbench.connectors.overflow import PLACE, REASON, write_overflow
from workbench.engine.canonical import canonical_text
from workbench.engine.quoting import identifier, identifiers, literal
from workbench.engine.session import Session
from workbench.engine.types import NUMERIC, Column, find_column

ROW = "_workbench_row"
"""The row's number, which a check may use."""
_CLOCK = "[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6}0*)?)?"
_ISO_MOMENT = rf"\s*[0-9]{{4}}[-/][0-9]{{1,2}}[-/][0-9]{{1,2}}([T ]{_CLOCK}([^0-9.:].*)?)?\s*"
PLAIN_NUMBER = r"\s*[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?\s*"


def declared_types(
    session: Session, relation: str, types: Mapping[str, str] | None, where: str
) -> dict[str, str]:
    """`types=` by the columns' own names, in DuckDB's words."""
    columns, declared = session.columns(relation), {}
    for name, written in (types or {}).items():
        column, kind = find_column(columns, name, where), declared_type(written)
        if kind == "DECIMAL" and column.kind != "decimal":
            text = canonical_text(identifier(column.name), column)
            written = f"length(regexp_extract({text}, '[.]([0-9]+)', 1))"
            places = session.value(f"select max(greatest({written}, {places_sql(text)})) from {relation}")
            kind = f"DECIMAL(38,{min(places or 0, 20)})"
        if kind != "DECIMAL" and not (kind == "TIMESTAMP" and column.kind in ("timestamp", "instant")):
            declared[column.name] = kind
    return declared


def fit(
    context: Context,
    relation: str,
    types: Mapping[str, str],
    overflow: str | os.PathLike[str] | None,
    where: str,
    checks: Sequence[tuple[str, str]] = (),
    asked: bool = True,
) -> tuple[str, Account]:
    """The good rows, in `types`. Each check is SQL that is true of a bad row, once typed, and the reason.

    Unless the user `asked` for the types, a code such as 00420 is no number.
    """
    session = context.session
    columns = session.columns(relation)
    changed = [(c, Column(c.name, types[c.name])) for c in columns if types.get(c.name, c.type) != c.type]
    if not changed and not checks:
        return relation, Account()
    names = identifiers(column.name for column in columns)
    casts = {old.name: _cast(old, new) for old, new in changed}
    typed = ", ".join(f"{casts.get(c.name, identifier(c.name))} as {identifier(c.name)}" for c in columns)
    misfits = ", ".join(["null::varchar", *(_complaint(old, new, asked) for old, new in changed)])
    broken = "".join(f", case when {check} then {literal(reason)} end" for check, reason in checks)
    numbered = f"(select row_number() over () as {ROW}, * from {relation})"
    judged = f"(select {ROW}, coalesce({misfits}) as {REASON}, {typed} from {numbered})"
    reasons = f"(select {ROW}, coalesce({REASON}{broken}) as _workbench_why from {judged})"
    rejected = session.keep(f"from {reasons} where _workbench_why is not null")
    if not session.count(rejected):
        return f"(select {typed} from {relation})", Account()
    rows = (
        f"(select {names}, 'Row ' || {ROW} as {PLACE}, _workbench_why as {REASON} "
        f"from {numbered} join {rejected} using ({ROW}) order by {ROW})"
    )
    good = f"(select {typed} from {numbered} anti join {rejected} using ({ROW}) order by {ROW})"
    return good, write_overflow(context, overflow, rows, where)


def changed_by_cast(old: Column, new: Column) -> str:
    """SQL: the `new` type would take the value for another, as 1.14 for 1.1. False if it would refuse it."""
    return f"{_cast(old, new)} is not null and ({_is_unchanged(old, new, asked=False)}) is not true"


def _cast(old: Column, new: Column) -> str:
    name = identifier(old.name)
    return f"try_cast({canonical_text(name, old) if old.kind == 'float' else name} as {new.type})"


def _complaint(old: Column, new: Column, asked: bool) -> str:
    name, kept = identifier(old.name), _is_unchanged(old, new, asked)
    words = literal(f"' does not fit {new.type.lower()} (column {old.name}).")
    return (
        f"case when {name} is not null and ({_cast(old, new)} is not null and {kept}) is not true "
        f"then '''' || left({name}::varchar, 80) || {words} end"
    )


def _is_unchanged(old: Column, new: Column, asked: bool) -> str:
    """DuckDB's casts make 3 of '2.75', 16 of '0x10', and the year 25 of '25/09/26'."""
    name, value = identifier(old.name), _cast(old, new)
    if old.kind in NUMERIC and new.kind in NUMERIC:
        return f"{canonical_text(name, old)} = {canonical_text(value, new)}"
    if old.kind != "text":
        return "true" if new.kind == "text" else f"try_cast({value} as {old.type}) = {name}"
    text = f"{name}::varchar"
    if new.kind in NUMERIC:
        checks = [matches(text, PLAIN_NUMBER), f"try_cast({text} as double) = {value}::varchar::double"]
        if new.kind != "float":
            checks.append(f"{places_sql(text)} <= {new.scale if new.kind == 'decimal' else 0}")
        if not asked:
            checks.append(f"not regexp_matches({text}, '^0[0-9]')")
        return " and ".join(checks)
    if new.kind in ("date", "timestamp", "instant"):
        iso = _ISO_MOMENT.replace("{1,6}", "{1,9}") if new.type.endswith("_NS") else _ISO_MOMENT
        return f"{matches(text, iso)} and try_cast({text} as timestamptz) = {value}::timestamptz"
    return matches(f"trim({text})", _CLOCK) if new.kind == "time" else "true"


def holds(wide: Column, narrow: Column) -> bool:
    """Every value of `narrow` keeps its meaning in `wide`."""
    if wide.kind == narrow.kind == "decimal":
        return wide.scale >= narrow.scale
    same = wide.kind == narrow.kind and (wide.kind != "float" or wide.type == narrow.type)
    return same or (narrow.kind, wide.kind) == ("integer", "decimal") or narrow.type == '"NULL"'
