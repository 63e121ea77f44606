"""MariaDB and MySQL."""

from __future__ import annotations

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from workbench.connectors.databases.catalogue import Place
from workbench.connectors.databases.database import Database
from workbench.connectors.databases.declared import INSTANT, Declared, made_as
from workbench.engine.session import Session
from workbench.engine.types import Column, Kind
from workbench.errors import WorkbenchError

# The plain types drop fractions of a second, and text past 64 kB.
_MADE_AS: dict[Kind, sa.types.TypeEngine[Any]] = {
    "time": mysql.TIME(fsp=6),
    "timestamp": mysql.DATETIME(fsp=6),
    "instant": mysql.DATETIME(fsp=6),
    "binary": mysql.LONGBLOB(),
    "text": mysql.LONGTEXT(charset="utf8mb4"),
    "other": mysql.LONGTEXT(charset="utf8mb4"),
}
_BAD_ROW_NUMBERS = (1265, 1364, 3819)
"""Truncated data, no default and MySQL's failed CHECK, which have no SQLSTATE of their own."""


class MySql(Database):
    @property
    def title(self) -> str:
        return "MariaDB" if getattr(self.engine.dialect, "is_mariadb", False) else "MySQL"

    def begin_reading(self) -> None:
        self.execute("set time_zone = '+00:00'")
        self.execute("set session transaction isolation level repeatable read, read only")
        self.execute("start transaction with consistent snapshot")

    def begin_writing(self) -> None:
        """Without a strict mode, a value that does not fit is cut short with only a warning."""
        self.execute(
            "set time_zone = '+00:00', sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')"
        )

    def declared_as(self, name: str, kind: sa.types.TypeEngine[Any]) -> Declared:
        name = name.replace("``", "`")  # SQLAlchemy leaves it as SHOW CREATE TABLE quotes it.
        if isinstance(kind, mysql.TINYINT) and kind.display_width == 1:
            return Declared(name, "BOOLEAN")
        return Declared(name, INSTANT) if isinstance(kind, sa.TIMESTAMP) else super().declared_as(name, kind)

    def made_as(self, session: Session, relation: str, column: Column) -> sa.types.TypeEngine[Any]:
        return _MADE_AS.get(column.kind) or made_as(column)

    def check_target(self, place: Place) -> None:
        lasting = sa.text(
            "select engine from information_schema.tables join information_schema.engines using (engine) "
            "where table_schema = coalesce(:schema, database()) and table_name = :name "
            "and transactions <> 'YES'"
        )
        if engine := self.connection.scalar(lasting, {"schema": place.schema, "name": place.name}):
            raise WorkbenchError(
                f"{place} is a {engine} table, where a failed load cannot be undone. Change it to InnoDB."
            )

    def refuses_row(self, error: BaseException) -> bool:
        first = next(iter(getattr(error, "orig", error).args), None)
        not_finite = "can not be used with MySQL" in str(first)
        return super().refuses_row(error) or first in _BAD_ROW_NUMBERS or not_finite
