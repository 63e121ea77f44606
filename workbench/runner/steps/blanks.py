"""A column with no values is text only for want of evidence, so SQL may use it as any type.

An empty file or an empty region then runs through the same steps as a full one.
"""

from collections.abc import Collection, Mapping, Sequence

from workbench.audit.labels import AuditPoint
from workbench.audit.points import columns_used
from workbench.connectors.contract import Scan
from workbench.engine.quoting import identifier, identifiers
from workbench.engine.session import Session
from workbench.engine.types import Column

UNTYPED = '"NULL"'


def blank_columns(session: Session, relation: str, columns: Sequence[Column]) -> list[str]:
    names = [column.name for column in columns if column.type == "VARCHAR"]
    # The first row rules most of them out.
    for rows in (f"(from {relation} limit 1)", relation):
        if names:
            (counts,) = session.rows(
                f"select count(columns(*)) from (select {identifiers(names)} from {rows})"
            )
            names = [name for name, count in zip(names, counts, strict=True) if not count]
    return names


def with_nulls(relation: str, names: Collection[str], kind: str = "") -> str:
    nulls = ", ".join(f"null{kind and f'::{kind}'} as {identifier(name)}" for name in names)
    return f"(select * replace ({nulls}) from {relation})" if names else relation


def with_untyped_blanks(
    session: Session, query: str, blanks: Mapping[str, Collection[str]]
) -> tuple[str, list[str]]:
    """The query with its inputs' `blanks` untyped, and the columns that stay untyped, which become text."""
    inputs = [
        f"{identifier(feed)} as {with_nulls(identifier(feed), names)}"
        for feed, names in blanks.items()
        if names
    ]
    if not inputs:
        return f"({query})", []
    relation = f"(with {', '.join(inputs)} select * from ({query}))"
    names = [column.name for column in session.columns(relation) if column.type == UNTYPED]
    return with_nulls(relation, names, "varchar"), names


def typed_for(session: Session, point: AuditPoint, relation: str, columns: Sequence[Column]) -> Scan:
    """A column with no values shows no type, so it is given one that its statistics can take."""
    used = columns_used(point, columns)
    untyped = [column for column in columns if column.name in used and column.kind in ("text", "other")]
    counts = ", ".join(["count(*)", *(f"count({identifier(column.name)})" for column in untyped)])
    (filled,) = session.rows(f"select {counts} from {relation}")
    dated = " ".join(point.by).casefold()
    retyped = {
        column: Column(column.name, "DATE" if f"({column.name.casefold()})" in dated else "BIGINT")
        for column, count in zip(untyped, filled[1:], strict=True)
        if not count
    }
    blanks = ", ".join(f"null::{each.type} as {identifier(each.name)}" for each in retyped.values())
    return Scan(
        f"(select * replace ({blanks}) from {relation})" if blanks else relation,
        [retyped.get(column, column) for column in columns],
    )
