"""Typed rows, held to other types and to constraints. A value that would be changed makes an error row."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from workbench.connectors.contract import Account, Context
from workbench.connectors.files.form import declared_type
from workbench.connectors.overflow import PLACE, REASON, write_overflow
from workbench.engine.canonical import canonical_text
from workbench.engine.quoting import identifier, identifiers, literal
from workbench.engine.session import Session
from workbench.engine.types import NUMERIC, Column, find_column

ROW = "_workbench_row"
"""The row's number, which a check may use."""
_TEMPORAL = ("date", "timestamp", "instant")
_PLAIN_NUMBER = r"\s*[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?\s*"


def declared_types(
    session: Session, relation: str, types: Mapping[str, str] | None, where: str
) -> dict[str, str]:
    """`types=` by the columns' own names, in DuckDB's words."""
    columns, declared = session.columns(relation), {}
    for name, written in (types or {}).items():
        column, kind = find_column(columns, name, where), declared_type(written)
        if kind == "DECIMAL" and column.kind != "decimal":
            text = canonical_text(identifier(column.name), column)
            places = f"max(length(regexp_extract({text}, '[.]([0-9]+)', 1)))"
            kind = f"DECIMAL(38,{min(session.value(f'select {places} from {relation}') or 0, 20)})"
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
    numbered, rejected = (
        f"(select row_number() over () as {ROW}, * from {relation})",
        session.fresh_name("misfits"),
    )
    session.execute(
        f"create table {rejected} as select {ROW}, coalesce({REASON}{broken}) as _workbench_why from "
        f"(select {ROW}, coalesce({misfits}) as {REASON}, {typed} from {numbered}) "
        "qualify count(*) over (rows current row) > 0 and _workbench_why is not null"
    )
    if not session.value(f"select count(*) from {rejected}"):
        return f"(select {typed} from {relation})", Account()
    rows = (
        f"(select {names}, 'Row ' || {ROW} as {PLACE}, _workbench_why as {REASON} "
        f"from {numbered} join {rejected} using ({ROW}) order by {ROW})"
    )
    good = f"(select {typed} from {numbered} anti join {rejected} using ({ROW}) order by {ROW})"
    return good, write_overflow(context, overflow, rows, where)


def _cast(old: Column, new: Column) -> str:
    name = identifier(old.name)
    return f"try_cast({canonical_text(name, old) if old.kind == 'float' else name} as {new.type})"


def _complaint(old: Column, new: Column, asked: bool) -> str:
    name, value = identifier(old.name), _cast(old, new)
    kept = "true"
    if old.kind in NUMERIC and new.kind in NUMERIC:
        kept = f"{canonical_text(name, old)} = {canonical_text(value, new)}"
    elif old.kind == "text" and new.kind in NUMERIC:
        # DuckDB makes 3 of '2.75' and 16 of '0x10'.
        same = f"try_cast({name} as double) = {value}::varchar::double"
        kept = f"regexp_full_match({name}, {literal(_PLAIN_NUMBER)}) and {same}"
        kept += "" if asked else f" and not regexp_matches({name}, '^0[0-9]')"
    elif old.kind == "text" and new.kind in _TEMPORAL:
        kept = f"try_cast({name} as timestamptz) = {value}::timestamptz"
    elif old.kind != "text" and new.kind != "text":
        kept = f"try_cast({value} as {old.type}) = {name}"
    words = literal(f"' does not fit {new.type.lower()} (column {old.name}).")
    return (
        f"case when {name} is not null and ({value} is not null and {kept}) is not true "
        f"then '''' || left({name}::varchar, 80) || {words} end"
    )
