"""Writes runs to the store and reads them back. It is plain SQL: `store.plain_sql` says why."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from workbench.audit.points import Measurement
from workbench.audit.verdicts import GROUPED_BASELINE_RUNS, Verdict
from workbench.errors import WorkbenchError
from workbench.history import renames
from workbench.history.days import Load, Loads, most_alike
from workbench.history.incidents import expected, tracker
from workbench.history.kept_rows import erase_rows, folder_of
from workbench.history.run import Acceptance, ActionReport, Run
from workbench.rules.scope import BASELINE_RUNS
from workbench.store.database import Store
from workbench.store.plain_sql import PlainSql, storable, stored_time
from workbench.store.run_days import other_variables

_UNWELL = "status in ('Error', 'Running')"
LARGEST_ID = 2**31 - 1
_PURGED_AT_ONCE = 50


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    def begin(self, run: Run, token: str) -> Run:
        """The run, with its number. `token` marks it as unfinished until it is saved with its end."""
        day = {"day": run.day or None, "other_variables": other_variables(run.variables)}
        with self.store.plain_sql(write=True) as sql:
            sql.insert("runs", [{**_summary(run), **day, "token": token}])
            run = replace(run, id=sql.last_id())
            sql.insert("run_documents", [{"run_id": run.id, "document": _document(run)}])
            expected.arrived(sql, run)
        return self._placed(run)

    def save(self, run: Run, *, with_results: bool = False) -> Run:
        """`with_results` also writes its labels and verdicts to the tables that listings read.

        A run that has ended is given back with its incident, whose alerts are by then in the outbox.
        """
        with self.store.plain_sql(write=True) as sql:
            if run.finished_at:
                run = tracker.track(sql, run)
            _update(sql, run)
            if with_results:
                _replace_results(sql, run)
        return run

    def add_action(self, number: int, report: ActionReport, *, replacing: bool = False) -> None:
        """`replacing` drops the reports of earlier tries."""
        with self.store.plain_sql(write=True) as sql:
            run = _get(sql, number, to_change=True)
            others = (each for each in run.actions if not (replacing and each.action == report.action))
            _update(sql, replace(run, actions=(*others, report)))

    def get(self, number: int) -> Run:
        with self.store.plain_sql() as sql:
            return self._placed(_get(sql, number))

    def latest(self, flow: str) -> Run | None:
        found = self._runs("flow = :flow order by id desc limit 1", flow=flow)
        return found[0] if found else None

    def unfinished(self) -> list[tuple[int, str, str]]:
        """The number, the flow and the token of each."""
        with self.store.plain_sql() as sql:
            return sql.rows("select id, flow, token from runs where token > ''")

    def broken_while_publishing(self, flow: str) -> list[Run]:
        """The runs that got as far as publishing and have not ended well."""
        return self._runs(f"flow = :flow and {_UNWELL} and targets not in ('', 'untouched')", flow=flow)

    def loaded_after(self, run: Run, mentioning: str = "") -> bool:
        """Whether a later run of its flow, whose record holds that text, published and ended well."""
        query = f"""
            select id from runs join run_documents on run_id = id
            where flow = :flow and id > :id and not {_UNWELL} and targets = 'published'
            and document like :text limit 1
        """
        with self.store.plain_sql() as sql:
            return bool(sql.rows(query, flow=run.flow, id=run.id, text=f"%{mentioning}%"))

    def earlier_runs(self, flow: str, load: Load) -> dict[int, datetime]:
        with self.store.plain_sql() as sql:
            return Loads(sql, flow).before(load)

    def baseline(
        self, runs: Mapping[int, datetime], now: Measurement, formerly: Sequence[str] = ()
    ) -> list[tuple[datetime, Measurement]]:
        """In the order of `runs`. A label that measured something else under this name does not count."""
        names = [*formerly, now.names[-1]]
        numbers = list(runs)[: GROUPED_BASELINE_RUNS if now.by else BASELINE_RUNS]
        values = {f"name{at}": name for at, name in enumerate(names)}
        listed = ", ".join(f":{each}" for each in values)
        query = f"""
            select run_id, label, short_label, formerly, measurement from run_labels
            where run_id in ({", ".join(map(str, [0, *numbers]))})
            and (label in ({listed}) or short_label in ({listed}))
        """
        with self.store.plain_sql() as sql:
            texts = {row[0]: row[-1] for row in renames.one_for_each_run(sql.rows(query, **values), names)}
        found = [
            (runs[at], msgspec.json.decode(texts[at], type=Measurement)) for at in numbers if at in texts
        ]
        return [
            (time, each if each.by == now.by else replace(each, by=(), groups=()))
            for time, each in found
            if (each.function, each.columns, each.where) == (now.function, now.columns, now.where)
        ]

    def dated(self, run: Run, verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
        """The verdicts, each saying in which earlier run it began to fail."""
        if not any(verdict.fails for verdict in verdicts):
            return tuple(verdicts)
        with self.store.plain_sql() as sql:
            last = most_alike(sql, run)
        since = {each.rule: each.failing_since or last.id for each in last.failures} if last else {}
        return tuple(
            replace(each, failing_since=since.get(each.rule)) if each.fails else each for each in verdicts
        )

    def accept(self, number: int, by: str, reason: str) -> Run:
        with self.store.plain_sql(write=True) as sql:
            return self._placed(accept_run(sql, number, by, reason))

    def purge_rows(self, before: datetime) -> int:
        """Drop the row values of runs that began before then. Figures and verdicts stay."""
        with self.store.plain_sql() as sql:
            old = sql.rows(
                "select id from runs where started_at < :t and token is null", t=stored_time(before)
            )
        purged = 0
        for start in range(0, len(old), _PURGED_AT_ONCE):
            with self.store.plain_sql(write=True) as sql:
                purged += sum(_purge(sql, number) for (number,) in old[start : start + _PURGED_AT_ONCE])
        for (number,) in old:
            erase_rows(folder_of(self.store.folder, number))
        return purged

    def _placed(self, run: Run) -> Run:
        return replace(run, folder=str(folder_of(self.store.folder, run.id)))

    def _runs(self, where: str, **values: object) -> list[Run]:
        with self.store.plain_sql() as sql:
            found = sql.rows(f"select id from runs where {where}", **values)
            return [self._placed(_get(sql, number)) for (number,) in found]


def accept_run(sql: PlainSql, number: int, by: str, reason: str) -> Run:
    if not reason.strip():
        raise WorkbenchError("Give the reason why this run's figures are right.")
    run = _get(sql, number, to_change=True)
    if run.status != "Failed" or run.accepted:
        state = "was accepted already" if run.accepted else f"has the status {run.status}"
        raise WorkbenchError(f"Run {number} {state}. Only a failed run can be accepted.")
    run = replace(run, accepted=Acceptance(by, reason, datetime.now(UTC)))
    _update(sql, run)
    if run.incident:
        tracker.log(sql, run.incident, "accepted into the baseline", reason, by, number)
    return run


def _document(run: Run) -> str:
    return _json(replace(run, folder=""))


def _json(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()


def _get(sql: PlainSql, number: int, *, to_change: bool = False) -> Run:
    query = f"select document from run_documents where run_id = :id {sql.for_update if to_change else ''}"
    found = sql.rows(query, id=min(int(number), LARGEST_ID))
    if not found:
        raise WorkbenchError(f"No run {number} in this workspace. Its history lists the runs.")
    return msgspec.json.decode(found[0][0], type=Run)


def _purge(sql: PlainSql, number: int) -> bool:
    run = _get(sql, number, to_change=True)
    bare = run.without_rows()
    if bare != run:
        _update(sql, bare)
        _replace_results(sql, bare)
    return bare != run


def _summary(run: Run) -> dict[str, object]:
    fates = {each.fate.removeprefix("already ") for each in run.objects if each.kind == "target"}
    return {
        "flow": run.flow,
        "status": run.status,
        "started_at": stored_time(run.started_at),
        "finished_at": run.finished_at and stored_time(run.finished_at),
        "rules": len(run.verdicts),
        "failed_rules": len(run.failures),
        "targets": "partly published" if len(fates) > 1 else "".join(fates),
        "accepted": run.accepted is not None,
    }


def _update(sql: PlainSql, run: Run) -> None:
    values = _summary(run) | ({"token": None} if run.finished_at else {})
    changes = ", ".join(f"{column} = :{column}" for column in values)
    sql.rows(f"update runs set {changes} where id = :id", id=run.id, **values)
    sql.rows("update run_documents set document = :text where run_id = :id", id=run.id, text=_document(run))


def _replace_results(sql: PlainSql, run: Run) -> None:
    labels = [
        {
            "run_id": run.id,
            "label": each.names[-1],
            "short_label": each.name,
            "formerly": " ".join(run.former_labels.get(each.names[-1], ())) or None,
            "kind": each.total.exact.kind,
            "value": storable(each.total.exact.text),
            "measurement": _json(each),
        }
        for each in run.measurements
    ]
    # Listings are open to every viewer, so they name no group.
    verdicts = [
        {
            "run_id": run.id,
            "position": position,
            "rule": storable(each.title),
            "result": each.result,
            "detail": storable(each.detail),
        }
        for position, each in enumerate(run.without_rows().verdicts)
    ]
    checks = [
        {
            "run_id": run.id,
            "position": position,
            "name": storable(each.title),
            "dimension": each.check.dimension,
            "checked": each.check.rows,
            "failing": each.check.failing,
            "result": each.result,
        }
        for position, each in enumerate(run.verdicts)
        if each.check
    ]
    for table, rows in (("run_labels", labels), ("run_verdicts", verdicts), ("run_checks", checks)):
        sql.rows(f"delete from {table} where run_id = :id", id=run.id)
        sql.insert(table, rows)
