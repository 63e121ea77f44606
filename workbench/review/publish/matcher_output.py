"""Any matcher's groups, brought into the form of a staging table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workbench.connectors.contract import Context
from workbench.connectors.inputs import as_source
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError
from workbench.review.model.record import Key, label
from workbench.review.model.staging import ROLES, Staging
from workbench.review.staging.side_tables import EVIDENCE

if TYPE_CHECKING:
    import pyarrow as pa

    from workbench.engine.session import Session


_TOO_LARGE = ("UBIGINT", "HUGEINT")


@dataclass(frozen=True)
class Output:
    roles: pa.Table
    """Id, source, group number, rank and score."""
    data: pa.Table
    evidence: Iterable[pa.RecordBatch] | None
    """With the columns of `EVIDENCE`."""
    identifying: Sequence[str] = ()
    incremental: bool = False
    """Whether the matcher added to an earlier result."""
    deleted: Sequence[Key] = ()
    deleted_earlier: Sequence[Key] = ()
    """Some of these may have come back since."""


@dataclass(frozen=True)
class Naming:
    """The matcher's names for its columns, where they are not the staging table's."""

    id: str | None = None
    source: str | None = None
    group: str | None = None
    rank: str | None = None
    score: str | None = None


class _Input:
    def __init__(self, context: Context, value: object, what: str) -> None:
        with closing(as_source(value).open(context)) as reading:
            session, loaded = context.session, reading.load()
            self.columns = session.columns(loaded)
            # Not rowid, which a column of that name would stand in for.
            self.name, self.order = session.fresh_name("input"), session.fresh_name("place_in_the_input")
            session.execute(
                f"create table {self.name} as select *, row_number() over () as {self.order} from {loaded}"
            )
        self._session, self.what = session, what
        self.used: list[Column] = []

    def select(self, columns: Iterable[str]) -> pa.Table:
        return self._session.arrow(f"select {', '.join(columns)} from {self.name} order by {self.order}")

    def find(self, given: str | None, *usual: str) -> Column | None:
        present = {column.name.casefold() for column in self.columns}
        name = given or next((name for name in usual if name.casefold() in present), None)
        if name is None:
            return None
        self.used.append(find_column(self.columns, name, self.what))
        return self.used[-1]

    def need(self, option: str, given: str | None, *usual: str) -> Column:
        if found := self.find(given, *usual):
            return found
        choices = ", ".join(column.name for column in self.columns)
        raise WorkbenchError(f"No column {usual[0]} in {self.what}. Name it with {option}=, from: {choices}.")


def read_output(
    context: Context,
    names: Staging,
    matches: Any,
    naming: Naming,
    evidence: object,
    scores: tuple[float, float],
) -> Output:
    """`matches` is a result of `wb.match`, known only by its attributes, or any table of groups."""
    if not callable(getattr(type(matches), "evidence_batches", None)):
        roles, data, with_sources = _read_groups(context, names, matches, naming, scores)
        pairs = None if evidence is None else _read_evidence(context, evidence, with_sources=with_sources)
        return Output(roles, data, pairs)
    roles, data, _ = _read_groups(
        context, names, matches.to_arrow(), Naming(matches.id, matches.source), scores
    )
    return Output(
        roles,
        data,
        matches.evidence_batches(),
        list(matches.identifying),
        getattr(matches, "incremental", False),
        getattr(matches, "deleted", ()),
        getattr(matches, "deleted_earlier", ()),
    )


def read_deleted(context: Context, names: Staging, deleted: Any, naming: Naming) -> list[object]:
    """A list of ids or of (source, id), or a table that names its records as the groups do."""
    if isinstance(deleted, list | tuple | set) or getattr(deleted, "ndim", 0) == 1:
        return list(deleted)
    rows = _Input(context, deleted, "the deleted records")
    return list(context.session.rows(f"select {', '.join(_key(rows, names, naming))} from {rows.name}"))


def _key(rows: _Input, names: Staging, naming: Naming) -> tuple[str, str]:
    """SQL for a record's source and id."""
    record_id = rows.need("id", naming.id, names.source_record_id, "source_record_id", "record_id", "id")
    return as_text(rows.find(naming.source, names.source_system, "source_system")), as_text(record_id)


def _read_groups(
    context: Context, names: Staging, matches: object, naming: Naming, scores: tuple[float, float]
) -> tuple[pa.Table, pa.Table, bool]:
    """The roles, the data, and whether the records have a source."""
    session, rows = context.session, _Input(context, matches, "the groups")
    source, record_id = _key(rows, names, naming)
    group = rows.need("group", naming.group, names.match_group_number, "match_group_number")
    rank = rows.find(naming.rank, names.match_group_rank, "match_group_rank")
    scored = rows.find(naming.score, names.match_score, "match_score")
    # Nothing says that clusters with no scores are sure, so they get the lowest score that is reviewed.
    score = f"try_cast({identifier(scored.name)} as double)" if scored else f"{scores[0]}::double"
    _check_keys(session, rows.name, source, record_id)
    roles = {
        "id": record_id,
        "source": source,
        "number": f"({_number(session, rows.name, group)})::bigint",
        "rank": f"({_rank(names, rank, group, score, rows.order)})::varchar",
        "score": score if scored else f"if({identifier(group.name)} is null, null, {score})",
    }
    reserved = {name.casefold() for role in ROLES for name in (role, getattr(names, role))}
    data = [
        _stored(column)
        for column in rows.columns
        if column not in rows.used and column.name.casefold() not in reserved
    ]
    if not data:
        raise WorkbenchError(
            "The groups have no data for a reviewer to compare. Join the records' columns to them."
        )
    selected = (f"{sql} as {name}" for name, sql in roles.items())
    return rows.select(selected), rows.select(data), source != as_text(None)


def _number(session: Session, table: str, group: Column) -> str:
    name = identifier(group.name)
    if group.kind not in ("integer", "float", "decimal"):
        return f"if(nullif({name}::varchar, '') is null, null, dense_rank() over (order by {name}))"
    if session.value(f"select bool_or({name} <> round({name})) from {table}"):
        raise WorkbenchError(
            f"{group.name} holds fractions, so it cannot be the group. Name that with group=."
        )
    return name


def _rank(names: Staging, rank: Column | None, group: Column, score: str, order: str) -> str:
    master, subordinate = literal(str(names.master_rank)), literal(str(names.subordinate_rank))
    if rank:
        given = as_text(rank)
        return f"""case upper(trim({given})) when 'M' then {master} when 'S' then {subordinate}
                   else nullif({given}, '') end"""
    name = identifier(group.name)
    first = f"row_number() over (partition by {name} order by {score} desc nulls first, {order}) = 1"
    return f"if(nullif({name}::varchar, '') is null, null, if({first}, {master}, {subordinate}))"


def highest_score(output: Output, names: Staging) -> float | None:
    import pyarrow.compute as pc

    subordinates = output.roles.filter(pc.equal(output.roles["rank"], str(names.subordinate_rank)))
    score: float | None = pc.max(subordinates["score"]).as_py()
    return score


def as_text(column: Column | None) -> str:
    if column is None:
        return "''"
    written = f"{identifier(column.name)}::varchar"
    if column.kind in ("float", "decimal"):
        # pandas turns whole numbers into floats as soon as one is missing, and saves them as 17.0.
        written = f"regexp_replace({written}, '[.]0+$', '')"
    return f"coalesce({written}, '')"


def _stored(column: Column) -> str:
    name = identifier(column.name)
    plain = column.kind not in ("other", "binary", "time", "text") and column.type not in _TOO_LARGE
    return name if plain else f"{name}::varchar as {name}"


def _check_keys(session: Session, table: str, source: str, record_id: str) -> None:
    wrong = session.rows(f"""
        select {source}, {record_id}, count(*) from {table} group by 1, 2
        having count(*) > 1 or {record_id} = '' order by 1, 2 limit 1""")
    if not wrong:
        return
    its_source, its_id, count = wrong[0]
    if not its_id:
        raise WorkbenchError(f"{count:,} of the records have no id. Give each one an id.")
    raise WorkbenchError(
        f"{label((its_source, its_id))} is in the groups {count} times. A record can be in a job run once; "
        "where ids repeat across sources, name the column with source=."
    )


def _read_evidence(context: Context, evidence: object, *, with_sources: bool) -> Iterable[pa.RecordBatch]:
    rows = _Input(context, evidence, "the evidence")
    cells = []
    for name in EVIDENCE:
        needed = name.endswith("_id") or (with_sources and name.endswith("_source"))
        column = rows.find(name if needed else None, name)
        value = "null" if column is None else identifier(column.name)
        kind = {"score": "double", "near_miss": "integer"}.get(name)
        typed = f"try_cast({value} as {kind})" if kind else as_text(column)
        cells.append(f"{typed} as {name}")
    batches: list[pa.RecordBatch] = rows.select(cells).to_batches()
    return batches
