"""A staging table and its job table, in their database."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from msgspec.structs import replace

from workbench.review.common.batches import batches
from workbench.review.model.staging import Staging
from workbench.review.staging.schema import Shape
from workbench.settings import SQLITE_BUSY_SECONDS
from workbench.store.backup_mark import is_backup, lies_in, refuse_in_backup
from workbench.store.database import create_private
from workbench.store.datastores import (
    as_datastore,
    database_errors,
    find_datastore,
    open_engine,
    require_file,
)

if TYPE_CHECKING:
    from workbench.review.common.home import Home

_OWN_FILE = "staging.db"
_LONG_LISTS = ("sqlite", "postgresql", "mysql", "mariadb")


def connect(home: Home, datastore: str, password_env: str | None = None) -> sa.Engine:
    found = find_datastore(datastore, home.settings.datastores)
    engine = open_engine(replace(found, password_env=password_env or found.password_env), home.folder)
    if engine.dialect.name == "sqlite":
        # A file that was moved or replaced must be noticed, and not made anew.
        engine = sa.create_engine(
            engine.url,
            poolclass=sa.NullPool,
            connect_args={"timeout": found.timeout_seconds or SQLITE_BUSY_SECONDS},
        )
        sa.event.listen(engine, "do_connect", lambda *_: require_file(engine.url))
    return engine


class StagingTables:
    def __init__(self, home: Home, given: Staging | None, review: str) -> None:
        self.given, self.is_own, self._home = given, given is None, home
        if given:
            self.names, self.engine = given, connect(home, given.datastore, given.password_env)
            return
        stem = re.sub("[^a-z0-9_]", "_", review.lower())[:30]
        stem += "" if stem == review else f"_{zlib.crc32(review.encode()):08x}"
        self.names = Staging("", f"{stem}_match_result", f"{stem}_match_status")
        if home.store.is_sqlite:
            create_private(home.folder / _OWN_FILE)
            self.engine = open_engine(as_datastore(f"sqlite:///{_OWN_FILE}"), home.folder)
        else:
            self.engine = home.store.engine

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with database_errors(self.engine), self.engine.connect() as connection:
            yield connection

    def refuse_from_backup(self) -> None:
        """A backup shares a database outside its folder with the workspace in use."""
        folder = self._home.folder
        if is_backup(folder) and not (
            self.engine is self._home.store.engine or lies_in(folder, self.engine.url)
        ):
            refuse_in_backup(folder, f"collect, decide or write for the outside table {self.names.table}")

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        self.refuse_from_backup()
        with database_errors(self.engine), self.engine.begin() as connection:
            if self.engine.dialect.name == "sqlite":
                # With the usual 2 MB, a whole run's write spills pages to the log and reads them back.
                connection.exec_driver_sql("pragma cache_size = -32000")
                connection.exec_driver_sql("begin immediate")
            yield connection

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.engine, self.names)

    def forget_shape(self) -> None:
        """The tables may have been altered."""
        vars(self).pop("shape", None)

    def fresh_shape(self) -> Shape:
        self.forget_shape()
        return self.shape

    @property
    def longest_list(self) -> int:
        return 30_000 if self.engine.dialect.name in _LONG_LISTS else 1000

    def batches(self, values: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """A table without an index is scanned once for each batch, so they are as long as may be."""
        return batches(values, self.longest_list)
