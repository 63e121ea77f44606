"""The reviews of a workspace."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import table_names
from workbench.errors import WorkbenchError, unknown
from workbench.review import staffing
from workbench.review.access import Access
from workbench.review.collect.classify import Preview
from workbench.review.collect.preview import preview
from workbench.review.common.home import Home
from workbench.review.configure import checked_staging, save_setup
from workbench.review.model.record import comparable
from workbench.review.model.staging import Staging
from workbench.review.restore import realign
from workbench.review.review import Review
from workbench.review.staging import additions
from workbench.review.staging.schema import column_types, find_name, table_named
from workbench.review.staging.tables import StagingTables, connect
from workbench.review.store import claims
from workbench.review.store.queue import Line, Task
from workbench.review.store.transactions import Ledger, Work, read_setup
from workbench.settings import Settings
from workbench.store.backup_mark import refuse_in_backup
from workbench.store.database import Store
from workbench.store.datastores import database_errors
from workbench.store.tables.review import reviews

if TYPE_CHECKING:
    from workbench.accounts.users import Accounts

__all__ = ["Review", "Reviews"]
_MOST_VALUES = 200


class Reviews:
    """`by` names the signed-in user who asks, who must then be an administrator."""

    def __init__(self, store: Store, settings: Settings, folder: Path, accounts: Accounts) -> None:
        self._home = Home(store, settings, folder, accounts)
        self._ledgers: dict[str, Ledger] = {}

    def add(self, name: str, *, by: str | None = None, **options: Any) -> Review:
        """The options are those of `Setup`. They replace the settings of a review that has this name."""
        save_setup(self._home, name, options, by)
        return Review(self._ledger(name), by)

    def get(self, name: str) -> Review:
        return Review(self._ledger(name))

    def names(self) -> list[str]:
        return sorted(self._ids())

    def names_for(self, user: str) -> list[str]:
        return [name for name in self.names() if self._takes_part(name, user)]

    def tasks(self, user: str) -> list[Task]:
        return [task for name in self.names_for(user) for task in self.get(name).as_user(user).tasks()]

    def returned(self, user: str) -> list[Line]:
        return [line for name in self.names_for(user) for line in self.get(name).as_user(user).returned()]

    def release(self, user: str) -> None:
        """Give up the user's claims, as when they sign out."""
        for name in self.names():
            with self._ledger(name).write() as work:
                claims.release_all(work, user)

    def duties(self, user: str, *, by: str | None = None) -> list[staffing.Duty]:
        self._check(by)
        with self._home.store.read() as connection:
            return [
                duty
                for work in self._all(connection, reviews.select())
                for duty in staffing.duties(work, user)
            ]

    def hand_over(self, user: str, successor: str, *, by: str | None = None) -> None:
        """In every review, the successor takes the user's place in teams, and their assigned groups."""
        with self._home.store.write() as connection:
            self._home.accounts.check_administrator(connection, by)
            self.leave_teams(connection, user, by, successor)

    def leave_teams(
        self, connection: sa.Connection, user: str, by: str | None, successor: str | None = None
    ) -> None:
        """Within the caller's transaction, such as the one that removes the user."""
        for work in self._all(connection, reviews.select().with_for_update(key_share=True)):
            staffing.hand_over(work, user, successor, by)

    def _all(self, connection: sa.Connection, query: sa.Select[Any]) -> list[Work]:
        rows = connection.execute(query.order_by(reviews.c.id)).all()
        return [Work(Ledger(self._home, row.id, row.name), connection, read_setup(row.setup)) for row in rows]

    def realign(self) -> list[str]:
        """After a restore. A review whose database is down does not hold up the others."""
        told, failures = [], []
        for name in self.names():
            try:
                told += [f"{name}: {line}" for line in realign(self._ledger(name))]
            except WorkbenchError as error:
                failures.append(f"The staging table of {name} is not yet in line with the store. {error}")
        if failures:
            raise WorkbenchError(
                "\n".join([*told, *failures, "Mend that, and run `workbench restore` again."])
            )
        return told

    def datastores(self) -> list[str]:
        return sorted(self._home.settings.datastores)

    def tables(self, datastore: str, *, by: str | None = None) -> list[str]:
        with self._engine(datastore, by) as engine:
            return table_names(engine)

    def columns(self, datastore: str, table: str, *, by: str | None = None) -> list[str]:
        with self._engine(datastore, by) as engine:
            return list(column_types(engine, table))

    def values(self, datastore: str, table: str, column: str, *, by: str | None = None) -> list[str]:
        with self._engine(datastore, by) as engine, engine.connect() as connection:
            name = find_name(column, list(column_types(engine, table)), table)
            found = table_named(table, [name]).c[name]
            query = sa.select(found).distinct().where(found.is_not(None)).order_by(found).limit(_MOST_VALUES)
            return [comparable(value) for value in connection.execute(query).scalars()]

    def add_column(self, datastore: str, table: str, name: str, *, by: str | None = None) -> None:
        """One of source_system, job_run_id and match_review_result, to a table that lacks it."""
        with self._engine(datastore, by, changes=True) as engine:
            additions.add_column(engine, table, name)

    def add_job_table(self, datastore: str, table: str, run_column: str, *, by: str | None = None) -> str:
        with self._engine(datastore, by, changes=True) as engine:
            return additions.add_job_table(engine, table, run_column)

    def preview(
        self, staging: Staging, scores: tuple[float, float] = (80, 95), *, by: str | None = None
    ) -> Preview:
        self._check(by)
        return preview(
            self._home, StagingTables(self._home, checked_staging(staging, self._home), ""), scores
        )

    def _check(self, by: str | None) -> None:
        with self._home.store.read() as connection:
            self._home.accounts.check_administrator(connection, by)

    @contextmanager
    def _engine(self, datastore: str, by: str | None, *, changes: bool = False) -> Iterator[sa.Engine]:
        self._check(by)
        if changes:
            refuse_in_backup(self._home.folder, "change a table")
        engine = connect(self._home, datastore)
        try:
            with database_errors(engine):
                yield engine
        finally:
            engine.dispose()

    def _ids(self) -> dict[str, int]:
        with self._home.store.read() as connection:
            return {row.name: row.id for row in connection.execute(sa.select(reviews.c.name, reviews.c.id))}

    def _ledger(self, name: str) -> Ledger:
        if name not in self._ledgers:
            ids = self._ids()
            if name not in ids:
                raise unknown("review", name, sorted(ids))
            self._ledgers[name] = Ledger(self._home, ids[name], name)
        return self._ledgers[name]

    def _takes_part(self, name: str, user: str) -> bool:
        with self._ledger(name).read() as work:
            return bool(Access(work, user).visible)
