"""Reads the tables to match, and gives them all the columns of the first, or of an earlier result."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from workbench.connectors.contract import Workspace
from workbench.errors import WorkbenchError, unknown
from workbench.matching.feed.master import Master
from workbench.matching.fields.records import RESULT_COLUMNS, Records, as_text, read_table, stacked
from workbench.matching.model import MatchModel
from workbench.matching.profile.column_kinds import choose_kinds
from workbench.matching.profile.column_pairs import renamed_like

_ROWS_READ = 3000


class Source(NamedTuple):
    name: str
    """Empty for a table that came alone."""
    records: Records
    columns: Mapping[str, str | None]
    """What its columns are to be called."""


def read_sources(
    table: object,
    id: str | Mapping[str, str],
    source: str | None,
    columns: Mapping[str, Any],
    workspace: Workspace | None,
) -> list[Source]:
    if not isinstance(table, Mapping):
        return [Source("", Records(_read(table, workspace), id, source), columns)]
    ids, source = id if isinstance(id, Mapping) else dict.fromkeys(table, id), source or "source"
    if odd := [name for name in (*ids, *columns) if name not in table]:
        raise unknown("table", odd[0], list(table))
    if not table or table.keys() - ids.keys() or not all(isinstance(c, Mapping) for c in columns.values()):
        raise WorkbenchError(
            'Give each table its id, and any columns, by its name: id={"crm": "id", "erp": "KUNNR"}.'
        )
    sources = []
    for name, each in table.items():
        rows = _read(each, workspace)
        if any(column.casefold() == source.casefold() for column in rows.column_names):
            raise WorkbenchError(
                f"{name} has a column {source} already. Name a new one for the tables' names with source=."
            )
        records = Records(rows.add_column(0, source, pa.repeat(str(name), rows.num_rows)), ids[name], source)
        sources.append(Source(str(name), records, columns.get(name, {})))
    return sources


def _read(table: object, workspace: Workspace | None) -> pa.Table:
    rows = read_table(table, workspace)
    return rows.drop_columns([name for name in RESULT_COLUMNS if name in rows.column_names])


def read_master(table: pa.Table, sources: list[Source], model: MatchModel) -> Master:
    """Its id column is the one that a source's is paired with, or called like."""
    ids = [
        id
        for name, records, columns in sources
        for id in (columns.get(records.id) or model.columns.get(name, {}).get(records.id, records.id),)
        if id.casefold() in map(str.casefold, table.column_names)
    ]
    if not ids:
        raise WorkbenchError(
            f"existing= has no column {sources[0].records.id}. Pair it with the id there, in columns=."
        )
    return Master.read(table, ids[0])


def as_one_table(
    sources: list[Source], master: Master | None, model: MatchModel, truth: str | None
) -> tuple[Records, MatchModel, list[str]]:
    """The model remembers the pairs of columns, so that a source is read the same way each day."""
    first, notes = sources[0].records, list[str]()
    if master:
        first = Records(master.parts[0].table.slice(0, _ROWS_READ), master.parts[0].id, first.source)
        tables = [part.table.slice(0, 0) for part in master.parts]
    elif sources[0].columns:
        raise WorkbenchError(
            "columns= pairs the columns of further tables with the first, or with existing=."
        )
    else:
        tables, sources = [first.table], sources[1:]
    for name, records, given in sources:
        kinds, names = (model.kinds, model.names or []) if master and model.kinds else _profiled(first, truth)
        kept = {
            own: to
            for own, to in model.columns.get(name, {}).items()
            if own in records.table.column_names and to in first.table.column_names
            and to not in map(first.named, filter(None, given.values()))
        }  # fmt: skip
        what = name or "the new rows"
        rows, further, more = renamed_like(first, kinds, names, records, kept | dict(given), what)
        headers = zip(records.table.column_names, rows.column_names, strict=True)
        paired = {own: to for own, to in headers if own != to or own in given}
        model = structs.replace(
            model,
            kinds=model.kinds | further if master else model.kinds,
            columns=model.columns | ({name: model.columns.get(name, {}) | paired} if paired else {}),
        )
        tables.append(rows)
        notes += more + _undated(first.table, rows, what)
        first = first if master else first.like(stacked(tables))
    return first.like(stacked(tables)) if master else first, model, notes


def _undated(first: pa.Table, rows: pa.Table, what: str) -> list[str]:
    """A short file may not show whether 02/09/2002 has its day first."""
    return [
        f'In {what}, {name} is text and not dates, so the result has it as text. '
        'Read a file with dates="dmy" or "mdy".'
        for name in rows.column_names
        if name in first.column_names and pa.types.is_date(first[name].type)
        and pc.any(pc.match_substring(as_text(rows[name]), "/")).as_py()
    ]  # fmt: skip


def _profiled(records: Records, truth: str | None) -> tuple[dict[str, str], list[str]]:
    columns = [name for name in records.table.column_names if name not in (records.id, records.source, truth)]
    choices, names = choose_kinds(records, columns, {})
    return {name: choice.kind for name, choice in choices.items()}, names
