"""When each flow's next run is due, and the incident if it does not come."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec

from workbench.errors import unknown
from workbench.history.incidents import tracker
from workbench.history.run import Alert, Run
from workbench.store.plain_sql import PlainSql, read_time, stored_time

_LONGEST_GRACE = timedelta(minutes=15)
_GRACE_SHARE = 0.05
_DAY_HOURS, _DATE_LENGTH = 24, len("2026-03-28")


def arrived(sql: PlainSql, run: Run) -> None:
    """Called as a run begins. A replay, or a run without its audit, is not the one that is waited for."""
    came_at = _came_at(sql, run.flow)
    if not run.audited or (came_at and run.started_at < came_at):
        return
    hours = run.definition.get("expected", {}).get("every_hours")
    if hours and came_at and _is_backfill(sql, run, hours):
        return
    if hours:
        # A mistyped at= in the future must not put off the watch until then.
        _store(sql, run.flow, hours, run.alerts, min(run.started_at, datetime.now(UTC)))
        if came_at and not _is_late(run.started_at + timedelta(hours=hours), hours):
            tracker.close(sql, run.flow, "overdue", "The run came.", run.id)
    elif came_at:
        forget(sql, run.flow)


def _is_backfill(sql: PlainSql, run: Run, hours: float) -> bool:
    """Its data is of a day that is past, or that a nightly flow has had already."""
    if not run.day or run.usual_day:
        return run.day[:_DATE_LENGTH] < run.usual_day[:_DATE_LENGTH]
    is_month = run.day.removesuffix("-01") in set(run.variables.values()) - {run.day}
    newer = ">=" if hours >= _DAY_HOURS and not is_month else ">"
    # A run for a mistyped day in the future must not make backfills of the nights until then.
    query = f"select 1 from runs where flow = :flow and id < :id and day {newer} :day and day < :most limit 1"
    most = f"{run.started_at + timedelta(days=1):%Y-%m-%d}"
    return bool(sql.rows(query, flow=run.flow, id=run.id, day=run.day, most=most))


def expect(sql: PlainSql, flow: str, hours: float, alerts: Sequence[Alert]) -> None:
    """For a flow that has never run, the time counts from now."""
    query = "select max(started_at) from runs where flow = :flow"
    since = _came_at(sql, flow) or read_time(sql.rows(query, flow=flow)[0][0] or datetime.now(UTC))
    _store(sql, flow, hours, alerts, min(since, datetime.now(UTC)))


def forget(sql: PlainSql, flow: str) -> None:
    if not sql.rows("delete from expected_flows where flow = :flow returning flow", flow=flow):
        raise unknown(
            "expected flow", flow, [name for (name,) in sql.rows("select flow from expected_flows")]
        )
    tracker.close(sql, flow, "overdue", "The flow is no longer expected.")


def alerts_by_flow(sql: PlainSql) -> list[tuple[str, list[Alert]]]:
    found = sql.rows("select flow, alerts from expected_flows order by flow")
    return [(flow, msgspec.json.decode(alerts, type=list[Alert])) for flow, alerts in found]


def report_overdue(sql: PlainSql) -> None:
    """Once for each period that passes without a run."""
    query = "select flow, every_hours, alerts, came_at, due_at from expected_flows order by flow"
    for flow, hours, alerts, came, due in sql.rows(f"{query} {sql.for_update}"):
        came_at, due_at, period = read_time(came), read_time(due), timedelta(hours=hours)
        if _is_late(due_at, hours):
            summary = f"No run since {came_at:%Y-%m-%d %H:%M} UTC. One is expected every {hours:g} h."
            failure = tracker.Failure(("overdue",), {}, due_at)
            tracker.report(
                sql, flow, "overdue", failure, summary, msgspec.json.decode(alerts, type=list[Alert])
            )
            due_at += period * ((datetime.now(UTC) - due_at) // period + 1)
            sql.rows(
                "update expected_flows set due_at = :due where flow = :flow",
                flow=flow,
                due=stored_time(due_at),
            )


def _is_late(due_at: datetime, hours: float) -> bool:
    """No scheduler starts a run at the same second each night."""
    return datetime.now(UTC) > due_at + min(_LONGEST_GRACE, timedelta(hours=hours * _GRACE_SHARE))


def _came_at(sql: PlainSql, flow: str) -> datetime | None:
    found = sql.rows(f"select came_at from expected_flows where flow = :flow {sql.for_update}", flow=flow)
    return read_time(found[0][0]) if found else None


def _store(sql: PlainSql, flow: str, hours: float, alerts: Sequence[Alert], came_at: datetime) -> None:
    """While nothing has changed, a period that was reported as missed stays reported."""
    sql.rows(
        """
        insert into expected_flows as old (flow, every_hours, alerts, came_at, due_at)
        values (:flow, :hours, :alerts, :came_at, :due_at)
        on conflict (flow) do update set every_hours = excluded.every_hours, alerts = excluded.alerts,
            came_at = excluded.came_at,
            due_at = case when old.came_at = excluded.came_at and old.every_hours = excluded.every_hours
                then old.due_at else excluded.due_at end
        """,
        flow=flow,
        hours=hours,
        alerts=msgspec.json.encode(alerts).decode(),
        came_at=stored_time(came_at),
        due_at=stored_time(came_at + timedelta(hours=hours)),
    )
