"""Transactions and locks on one review's part of the store."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import msgspec
import sqlalchemy as sa

from workbench.errors import WorkbenchError, unknown
from workbench.review.common.home import Home
from workbench.review.model.job_run import Run
from workbench.review.model.record import to_json
from workbench.review.model.settings import Setup
from workbench.review.staging.tables import StagingTables
from workbench.store.tables.review import job_runs, log, reviews

if TYPE_CHECKING:
    from workbench.engine.session import Session

_SETUP = sa.select(reviews.c.setup).where(reviews.c.id == sa.bindparam("id"))
_LOCKED_SETUP = _SETUP.with_for_update(key_share=True)
_RUNS = job_runs.select().where(job_runs.c.review_id == sa.bindparam("id")).order_by(job_runs.c.id)
_LOG = log.insert()


def as_run(row: sa.Row[Any]) -> Run:
    job_run_id, columns = msgspec.json.decode(row.job_run_id), tuple(msgspec.json.decode(row.data_columns))
    return Run(row.id, job_run_id, row.low, row.high, columns, row.collected_at, row.due_at)


@lru_cache(maxsize=64)
def read_setup(stored: str) -> Setup:
    return msgspec.json.decode(stored, type=Setup)


class Ledger:
    """One review in the store, with its staging tables."""

    def __init__(self, home: Home, id: int, name: str) -> None:
        self.home, self.id, self.name = home, id, name
        self.known_runs: dict[int, Run] = {}
        self.staging_paused_until = 0.0
        self._tables: StagingTables | None = None

    @contextmanager
    def read(self) -> Iterator[Work]:
        with self.home.store.read() as connection:
            yield Work(self, connection, read_setup(connection.execute(_SETUP, {"id": self.id}).scalar_one()))

    @contextmanager
    def write(self) -> Iterator[Work]:
        """A review has one writer at a time, on PostgreSQL as on SQLite."""
        with self.home.store.write() as connection:
            stored = connection.execute(_LOCKED_SETUP, {"id": self.id}).scalar_one()
            yield Work(self, connection, read_setup(stored))

    @property
    def setup(self) -> Setup:
        with self.read() as work:
            return work.setup

    def tables(self, setup: Setup) -> StagingTables:
        if self._tables is None or self._tables.given != setup.staging:
            self._tables = StagingTables(self.home, setup.staging, self.name)
        return self._tables

    def session(self, job: str) -> AbstractContextManager[Session]:
        return self.home.session(f"{self.id}-{job}")

    @contextmanager
    def lock(self, job: str, wait_seconds: float = 3600) -> Iterator[None]:
        """Keep other processes from the same job. A process that dies lets go."""
        busy = WorkbenchError(f"Another process is busy with the {job} of {self.name}. Try again later.")
        if self.home.store.is_sqlite:
            from filelock import FileLock, Timeout

            file = FileLock(f"{self.home.store.engine.url.database}.{self.id}-{job}.lock")
            try:
                held = file.acquire(wait_seconds, poll_interval=0.005)
            except Timeout:
                raise busy from None
            with held:
                yield
            return
        with self.home.store.write() as connection:
            try:
                connection.exec_driver_sql(
                    f"set local lock_timeout = {int(wait_seconds * 1000)}; "
                    f"select pg_advisory_xact_lock({zlib.crc32(job.encode()) // 2}, {self.id})"
                )
            except sa.exc.OperationalError:
                raise busy from None
            yield


class Work:
    """One transaction on a review."""

    def __init__(self, ledger: Ledger, connection: sa.Connection, setup: Setup) -> None:
        self.ledger, self.connection, self.setup = ledger, connection, setup
        self.execute = connection.execute
        self.now = datetime.now(UTC)

    @cached_property
    def runs(self) -> list[Run]:
        known = self.ledger.known_runs
        ids = self.execute(_RUNS.with_only_columns(job_runs.c.id), {"id": self.ledger.id}).scalars().all()
        if any(run_id not in known for run_id in ids):
            known.update((row.id, as_run(row)) for row in self.execute(_RUNS, {"id": self.ledger.id}))
        return [known[run_id] for run_id in ids]

    def has_run(self, run_id: int) -> bool:
        return run_id in self.ledger.known_runs or any(run.id == run_id for run in self.runs)

    def run(self, run_id: int) -> Run:
        return self.ledger.known_runs.get(run_id) or next(run for run in self.runs if run.id == run_id)

    def runs_named(self, job_run_id: object) -> list[Run]:
        """None names them all."""
        found = [run for run in self.runs if job_run_id is None or str(run.job_run_id) == str(job_run_id)]
        if job_run_id is not None and not found:
            raise unknown("collected job run", str(job_run_id), (str(run.job_run_id) for run in self.runs))
        return found

    def store_setup(self, setup: Setup) -> None:
        self.execute(reviews.update().filter_by(id=self.ledger.id).values(setup=to_json(setup)))

    def entry(
        self,
        user: str | None,
        action: str,
        run_id: int | None = None,
        group_id: int | None = None,
        before: str | None = None,
        after: str | None = None,
        why: str | None = None,
    ) -> dict[str, Any]:
        place = {"review_id": self.ledger.id, "run_id": run_id, "group_id": group_id, "made_at": self.now}
        return {**place, "user_name": user, "action": action, "before": before, "after": after, "why": why}

    def log(self, *entries: dict[str, Any]) -> None:
        if entries:
            self.execute(_LOG, list(entries))
