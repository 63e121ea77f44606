"""Finds, in a target, the rows that a broken run appended, so that its retry can audit them."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from workbench.connectors.contract import Account, Context, LocalRows, Reading, Scan, Source, Target
from workbench.connectors.databases.options import IS_NEW
from workbench.connectors.file import File
from workbench.connectors.files.paths import format_of
from workbench.connectors.table import Query, Table
from workbench.engine.quoting import identifier, identifiers
from workbench.engine.types import Column, find_column
from workbench.history.run import ObjectReport


def find_appended(
    context: Context, target: Target, given: str, by: Sequence[str], earlier: ObjectReport
) -> tuple[Reading, int] | None:
    """The target's rows that equal `given` ones in the columns `by`, each at most as often as it is given.

    Also how many of them can be the `earlier` run's. None if the target is empty or gone.
    """
    session = context.session
    columns = session.columns(given)
    if not (found := _as_source(context, target, columns, earlier)):
        return None
    source, is_new = found
    with closing(source.open(replace(context, preview=True))) as reading:
        stored = reading.load()
        if not (size := session.count(stored)):
            return None
        there = [each for each in reading.columns() if each.name != IS_NEW]
        pairs = [(each, find_column(there, each.name, target.describe())) for each in columns]
        held = ", ".join(f"{_held(ours, theirs)} as {identifier(ours.name)}" for ours, theirs in pairs)
        wanted = ", ".join(_wanted(ours, theirs) for ours, theirs in pairs if ours.name in by)
        keys = ", ".join(_comparable(identifier(ours.name), ours) for ours, _ in pairs if ours.name in by)
        # The latest rows are taken first, where the target keeps an order.
        rows = session.keep(
            f"""with _held as (
                select *, row({keys or "0"})::varchar as _key
                from (select {held}, row_number() over () as _place from {stored}
                    qualify {is_new or "true"})),
            _wanted as (select row({wanted or "1"})::varchar as _key, count(*) as _times
                from {given} group by all)
            select {identifiers(each.name for each in columns)} from _held join _wanted using (_key)
            qualify row_number() over (partition by _key order by _place desc) <= _times order by _place"""
        )
    account = Account("found in the target", earlier.rejected, earlier.error_rows, earlier.overflow)
    gained = size if is_new else max(size - earlier.rows_before, 0)
    return LocalRows(context, lambda: Scan(rows, session.columns(rows)), account), min(
        session.count(rows), gained
    )


def _type(ours: Column, theirs: Column) -> str:
    """What the target rounded is compared as it is stored; what it keeps as text, as it was given."""
    return ours.type if "text" in (ours.kind, theirs.kind) else theirs.type


def _held(ours: Column, theirs: Column) -> str:
    return f"try_cast({identifier(theirs.name)} as {_type(ours, theirs)})"


def _wanted(ours: Column, theirs: Column) -> str:
    return _comparable(f"try_cast({identifier(ours.name)} as {_type(ours, theirs)})", ours)


def _comparable(sql: str, column: Column) -> str:
    """A CHAR loses its padding, a sheet has no empty text, and it keeps 15 digits of a float."""
    if column.kind == "float":
        return f"printf('%.14e', {sql}::double)"
    return f"nullif(trim({sql}), '')" if column.kind == "text" else sql


def _as_source(
    context: Context, target: Target, columns: Sequence[Column], earlier: ObjectReport
) -> tuple[Source, str] | None:
    """With a condition that keeps out its older rows, if they can be told. None if the target is gone."""
    if isinstance(target, Table):
        from workbench.connectors.databases.connect import query_with_age

        names = [each.name for each in columns]
        if sql := query_with_age(context, target, names, earlier.rows_before, earlier.receipt):
            return Query(target.datastore, sql, password_env=target.password_env), f"{IS_NEW}::boolean"
        return None if sql is None else (target, "")
    if not (isinstance(target, File) and target.has_content(context)):
        return None
    if not target.table:
        texts = {each.name: "text" for each in columns if each.kind == "text"}
        target = replace(target, types={**texts, **(target.types or {})})
    if format_of(Path(target.path)) == "csv":
        target = replace(target, escapes=False)  # Its rows were appended with none.
    return target, f"_place > {earlier.rows_before}"
