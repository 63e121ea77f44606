"""The options of `wb.Table` and `wb.Query`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from msgspec.structs import replace

from workbench.connectors.modes import Key, checked_key
from workbench.errors import WorkbenchError
from workbench.settings import Datastore

IS_NEW = "_workbench_is_new"
"""The column with which a retry's query marks the rows that are no older than an append."""


class _InDatastore:
    datastore: str
    password_env: str | None

    def found_in(self, named: Mapping[str, str | Datastore]) -> Datastore:
        from workbench.store.datastores import find_datastore

        found = find_datastore(self.datastore, named)
        return replace(found, password_env=self.password_env or found.password_env)


@dataclass(frozen=True, repr=False)
class TableOptions(_InDatastore):
    datastore: str
    """A name in workspace.yaml, or a SQLAlchemy URL."""
    name: str
    """In any letter case. It may start with its schema and a dot."""
    _: KW_ONLY
    schema: str | None = None
    mode: str | None = None
    where: str | None = None
    """With mode="replace", a condition in the database's dialect: only the rows that meet it are replaced."""
    key: Key = None
    """With mode="upsert", the column or columns that identify a row."""
    overflow: str | os.PathLike[str] | None = None
    password_env: str | None = None

    def __post_init__(self) -> None:
        _check(self.datastore, self.name, 'wb.Table("warehouse", "orders")')
        object.__setattr__(self, "key", checked_key(self.mode, self.where, self.key))
        if self.overflow:
            object.__setattr__(self, "overflow", os.fspath(self.overflow))

    def __repr__(self) -> str:
        return f"<Table {self.describe()}>"

    def describe(self) -> str:
        name = f"{self.schema}.{self.name}" if self.schema else self.name
        return f"{name} in {_shown(self.datastore)}"

    @property
    def bare_name(self) -> str:
        """Without its schema, and the same in any letter case."""
        return self.name.rpartition(".")[2].casefold()

    @property
    def appends(self) -> bool:
        return self.mode == "append"

    def check_target(self) -> None:
        if not self.mode:
            raise WorkbenchError(
                f"Say what happens to the rows that {self.describe()} holds: "
                'mode="replace", mode="append" or mode="upsert".'
            )


@dataclass(frozen=True, repr=False)
class QueryOptions(_InDatastore):
    datastore: str
    sql: str
    """One SELECT, in the database's own dialect."""
    _: KW_ONLY
    password_env: str | None = None

    def __post_init__(self) -> None:
        _check(self.datastore, self.sql, 'wb.Query("warehouse", "select * from orders")')
        if quoted := re.search(r"(?i)'(\$G_\w+)'", self.sql):
            raise WorkbenchError(f"In quotes, {quoted[1]} is plain text. Write the variable without quotes.")

    @property
    def statement(self) -> str:
        """Fit to stand in brackets."""
        return self.sql.strip().rstrip("; \t\r\n")

    def __repr__(self) -> str:
        return f"<Query on {_shown(self.datastore)}>"

    def describe(self) -> str:
        return f"a query on {_shown(self.datastore)}"


def _check(datastore: str, what: str, example: str) -> None:
    if not all(isinstance(part, str) and part.strip() for part in (datastore, what)):
        raise WorkbenchError(f"Give a datastore's name or URL first, and both as text, as in {example}.")
    _shown(datastore)  # A mistyped URL is refused now, before anything shows or stores it.


def _shown(datastore: str) -> str:
    """SQLAlchemy is imported only here, since flows of files alone also import this module."""
    from workbench.store.datastores import without_password

    return without_password(datastore)
