"""Moves the rows that fail a check with overflow= to its file. They count as their object's error rows."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.audit.checks import Check
from workbench.audit.checks.base import Unsuitable
from workbench.audit.rows import Rows
from workbench.connectors.contract import Account, Context
from workbench.connectors.files.types.casts import ROW
from workbench.connectors.overflow import PLACE, REASON, write_overflow
from workbench.engine.quoting import identifiers, literal
from workbench.engine.session import Session
from workbench.errors import WorkbenchError

_FAILED = "_workbench_failed"


def set_aside(
    context: Context, rows: Rows, checks: Sequence[tuple[str, Check]], account: Account
) -> tuple[str, Account]:
    """A relation of the other rows, in their order. A row that fails twice goes to the first check's file."""
    session, names = context.session, identifiers(column.name for column in rows.columns)
    numbered = replace(rows, relation=f"(select *, row_number() over () as {ROW} from {rows.relation})")
    each_failing = " union all ".join(
        f"select {ROW}, {place} as place from {_failing_rows(session, title, check, numbered)}"
        for place, (title, check) in enumerate(checks)
    )
    failed = session.keep(f"select {ROW}, min(place) as {_FAILED} from ({each_failing}) group by 1")
    for path in dict.fromkeys(check.overflow for _, check in checks):
        places = ", ".join(str(place) for place, (_, check) in enumerate(checks) if check.overflow == path)
        reasons = ", ".join(literal(f"Fails the check {title}") for title, _ in checks)
        errors = (
            f"(select {names}, 'Row ' || {ROW} as {PLACE}, [{reasons}][{_FAILED} + 1] as {REASON} "
            f"from {numbered.relation} join {failed} using ({ROW}) "
            f"where {_FAILED} in ({places}) order by {ROW})"
        )
        written = write_overflow(context, path, errors)
        account = replace(
            account,
            rejected=account.rejected + written.rejected,
            error_rows=[*account.error_rows, *written.error_rows],
            overflow=account.overflow or written.overflow,
        )
    if not session.count(failed):
        return rows.relation, account
    others = f"select {names} from {numbered.relation} anti join {failed} using ({ROW}) order by {ROW}"
    return session.keep(others), account


def _failing_rows(session: Session, title: str, check: Check, rows: Rows) -> str:
    """Which rows go on depends on it, so a check that cannot be computed ends the run."""
    try:
        failing = check.failing_rows(rows)
        session.columns(failing)
        return failing
    except WorkbenchError as error:
        column = rows.dialect.name(error.column) if isinstance(error, Unsuitable) else None
        if column and not session.value(f"select count({column}) from {rows.relation}"):
            return f"(from {rows.relation} limit 0)"
        raise WorkbenchError(f"Cannot set rows aside for the check {title}: {error}") from None
