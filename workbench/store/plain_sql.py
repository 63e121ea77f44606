"""Plain SQL with :name parameters, which SQLite and PostgreSQL both take.

Importing SQLAlchemy would be a third of a short `workbench run`. So runs are recorded through this class,
which reaches the workspace's own file through sqlite3 alone. All else in the store uses SQLAlchemy's tables.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

Values = Mapping[str, object]
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class PlainSql:
    """One transaction. `execute` runs a statement once for each set of values, and gives its rows."""

    execute: Callable[[str, Sequence[Values]], list[Any]]
    is_sqlite: bool

    def rows(self, statement: str, /, **values: object) -> list[Any]:
        return self.execute(statement, [values])

    def insert(self, table: str, rows: Sequence[Values]) -> None:
        if rows:
            self.execute(f"insert into {table} ({', '.join(rows[0])}) values (:{', :'.join(rows[0])})", rows)

    def last_id(self) -> int:
        """The number that the last insert gave to its row."""
        return int(self.rows("select last_insert_rowid()" if self.is_sqlite else "select lastval()")[0][0])

    @property
    def for_update(self) -> str:
        """Locks the rows that a select reads. A transaction that writes to SQLite holds them all."""
        return "" if self.is_sqlite else "for update"


def storable(text: str) -> str:
    """Without what a database refuses: NUL, and the stand-ins for a command line's undecodable bytes."""
    return _UNSTORABLE.sub("�", text)


def stored_time(time: datetime) -> str:
    """As `tables.Instant` stores it."""
    return time.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds")


def read_time(stored: str | datetime) -> datetime:
    return datetime.fromisoformat(str(stored)).replace(tzinfo=UTC)
