"""Writing runs to the store, and reading them back whole."""

from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from workbench.audit.points import Measurement
from workbench.audit.verdicts import GROUPED_BASELINE_RUNS, Verdict
from workbench.errors import WorkbenchError
from workbench.history.run import Acceptance, ActionReport, Run
from workbench.rules.scope import BASELINE_RUNS
from workbench.store.database import Store
from workbench.store.tables.history import run_documents, run_labels, run_verdicts, runs

IN_BASELINE = runs.c.status.in_(["Passed", "Information Collected"]) | runs.c.accepted
_UNWELL = runs.c.status.in_(["Error", "Running"])
_PURGED_AT_ONCE = 50


class Records:
    def __init__(self, store: Store) -> None:
        self.store = store

    def begin(self, run: Run, token: str) -> Run:
        with self.store.write() as connection:
            number = connection.scalar(_INSERT_RUN, {**_summary(run), "token": token})
            run = replace(run, id=number)
            connection.execute(_INSERT_DOCUMENT, {"run_id": number, "document": _json(run)})
        return run

    def save(self, run: Run, *, with_results: bool = False) -> None:
        """`with_results` also writes its labels and verdicts to the tables that listings read."""
        with self.store.write() as connection:
            _update(connection, run)
            if with_results:
                _replace_results(connection, run)

    def add_action(self, number: int, action: ActionReport) -> None:
        with self.store.write() as connection:
            run = _get(connection, number, to_change=True)
            _update(connection, replace(run, actions=(*run.actions, action)))

    def get(self, number: int) -> Run:
        with self.store.read() as connection:
            return _get(connection, number)

    def latest(self, flow: str) -> Run | None:
        with self.store.read() as connection:
            number = connection.scalar(sa.select(sa.func.max(runs.c.id)).where(runs.c.flow == flow))
            return None if number is None else _get(connection, number)

    def unfinished(self) -> Sequence[sa.Row[int, str, str]]:
        with self.store.read() as connection:
            return connection.execute(_UNFINISHED).all()

    def broken_while_publishing(self, flow: str) -> list[Run]:
        """The runs that got as far as publishing and have not ended well."""
        query = sa.select(runs.c.id).where(
            runs.c.flow == flow, _UNWELL, runs.c.targets.not_in(["", "untouched"])
        )
        with self.store.read() as connection:
            return [_get(connection, number) for number in connection.scalars(query).all()]

    def loaded_after(self, run: Run, mentioning: str = "") -> bool:
        """Whether a later run of its flow, whose record holds that text, published and ended well."""
        later = (runs.c.flow == run.flow, runs.c.id > run.id, ~_UNWELL, runs.c.targets == "published")
        query = (
            sa.select(runs.c.id)
            .join(run_documents)
            .where(*later, run_documents.c.document.contains(mentioning))
        )
        with self.store.read() as connection:
            return connection.scalar(query.limit(1)) is not None

    def baseline(self, flow: str, now: Measurement) -> list[tuple[datetime, Measurement]]:
        """Newest first. A label that measured something else under this name does not count."""
        query = (
            sa.select(runs.c.started_at, run_labels.c.measurement)
            .join(run_labels)
            .where(runs.c.flow == flow, IN_BASELINE, run_labels.c.label == now.names[-1])
            .order_by(runs.c.id.desc())
            .limit(GROUPED_BASELINE_RUNS if now.by else BASELINE_RUNS)
        )
        with self.store.read() as connection:
            found = [
                (time, msgspec.json.decode(text, type=Measurement))
                for time, text in connection.execute(query)
            ]
        return [
            (time, each if each.by == now.by else replace(each, by=(), groups=()))
            for time, each in found
            if (each.function, each.columns) == (now.function, now.columns)
        ]

    def dated(self, flow: str, verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
        """The verdicts, each saying in which earlier run it began to fail."""
        if not any(verdict.fails for verdict in verdicts):
            return tuple(verdicts)
        last_judged = (
            sa.select(runs.c.id).where(runs.c.flow == flow, runs.c.rules > 0).order_by(runs.c.id.desc())
        )
        with self.store.read() as connection:
            number = connection.scalar(last_judged.limit(1))
            before = _get(connection, number).failures if number else []
        since = {verdict.rule: verdict.failing_since or number for verdict in before}
        return tuple(
            replace(each, failing_since=since.get(each.rule)) if each.fails else each for each in verdicts
        )

    def accept(self, number: int, by: str, reason: str) -> Run:
        if not reason.strip():
            raise WorkbenchError("Give the reason why this run's figures are right.")
        with self.store.write() as connection:
            run = _get(connection, number, to_change=True)
            if run.status != "Failed" or run.accepted:
                state = "was accepted already" if run.accepted else f"has the status {run.status}"
                raise WorkbenchError(f"Run {number} {state}. Only a failed run can be accepted.")
            run = replace(run, accepted=Acceptance(by, reason, datetime.now(UTC)))
            _update(connection, run)
        return run

    def purge_rows(self, before: datetime) -> int:
        """Drop the row values of runs that began before then. Figures and verdicts stay."""
        old = sa.select(runs.c.id).where(runs.c.started_at < before, runs.c.token.is_(None))
        with self.store.read() as connection:
            numbers = connection.scalars(old).all()
        purged = 0
        for start in range(0, len(numbers), _PURGED_AT_ONCE):
            with self.store.write() as connection:
                purged += sum(
                    _purge(connection, number) for number in numbers[start : start + _PURGED_AT_ONCE]
                )
        return purged


_INSERT_RUN = runs.insert().returning(runs.c.id)
_INSERT_DOCUMENT = run_documents.insert()
_UPDATE_RUN = runs.update().where(runs.c.id == sa.bindparam("number"))
_UPDATE_DOCUMENT = run_documents.update().where(run_documents.c.run_id == sa.bindparam("number"))
_UNFINISHED = sa.select(runs.c.id, runs.c.flow, runs.c.token).where(runs.c.token > "")


def _json(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()


def _storable(text: str) -> str:
    # PostgreSQL's text cannot hold NUL. The JSON beside it keeps the exact value.
    return text.replace("\0", "�")


def _get(connection: sa.Connection, number: int, *, to_change: bool = False) -> Run:
    query = sa.select(run_documents.c.document).where(run_documents.c.run_id == int(number))
    document = connection.scalar(query.with_for_update() if to_change else query)
    if document is None:
        raise WorkbenchError(f"No run {number} in this workspace. Its history lists the runs.")
    return msgspec.json.decode(document, type=Run)


def _purge(connection: sa.Connection, number: int) -> bool:
    run = _get(connection, number, to_change=True)
    bare = run.without_rows()
    if bare != run:
        _update(connection, bare)
        _replace_results(connection, bare)
    return bare != run


def _summary(run: Run) -> dict[str, object]:
    fates = {each.fate.removeprefix("already ") for each in run.objects if each.kind == "target"}
    return {
        "flow": run.flow,
        "status": run.status,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "rules": len(run.verdicts),
        "failed_rules": len(run.failures),
        "targets": "partly published" if len(fates) > 1 else "".join(fates),
        "accepted": run.accepted is not None,
    }


def _update(connection: sa.Connection, run: Run) -> None:
    ended = {"token": None} if run.finished_at else {}
    connection.execute(_UPDATE_RUN, {"number": run.id, **_summary(run), **ended})
    connection.execute(_UPDATE_DOCUMENT, {"number": run.id, "document": _json(run)})


def _replace_results(connection: sa.Connection, run: Run) -> None:
    labels = [
        {
            "run_id": run.id,
            "label": each.names[-1],
            "short_label": each.name,
            "kind": each.total.exact.kind,
            "value": _storable(each.total.exact.text),
            "measurement": _json(each),
        }
        for each in run.measurements
    ]
    # Listings are open to every viewer, so they name no group.
    verdicts = [
        {
            "run_id": run.id,
            "position": position,
            "rule": _storable(each.title),
            "result": each.result,
            "detail": _storable(each.detail),
        }
        for position, each in enumerate(run.without_rows().verdicts)
    ]
    for table, rows in ((run_labels, labels), (run_verdicts, verdicts)):
        connection.execute(table.delete().where(table.c.run_id == run.id))
        if rows:
            connection.execute(table.insert(), rows)
