"""Finds the tables that a source reads, through its query and through views."""

import re
from collections.abc import Iterator
from contextlib import suppress

import sqlalchemy as sa

from workbench.connectors.databases.catalogue import Place, locate
from workbench.connectors.databases.database import Database
from workbench.errors import WorkbenchError


def tables_read(database: Database, origin: Place | str) -> list[Place]:
    """`origin` is a table, a view or a query. The views are among the result."""
    places = [origin] if isinstance(origin, Place) else list(_named_in(database, origin))
    for place in places:
        if place.is_view:
            # MySQL may let a login read a view and not its definition.
            with suppress(NotImplementedError, sa.exc.SQLAlchemyError):
                sql = sa.inspect(database.connection).get_view_definition(place.name, place.schema)
                places += [each for each in _named_in(database, sql or "") if each not in places]
    return places


def _named_in(database: Database, sql: str) -> Iterator[Place]:
    for schema, name in table_names_in(sql, database.sqlglot_dialect):
        with suppress(WorkbenchError):  # Reading the source will say what is wrong.
            yield locate(database.connection, name, schema or None)


def table_names_in(sql: str, dialect: str) -> set[tuple[str, str]]:
    """Each with its schema, which may be empty. The names that a WITH gives are left out."""
    import sqlglot
    from sqlglot import exp
    from sqlglot.optimizer.scope import traverse_scope

    with suppress(sqlglot.errors.SqlglotError):
        # A view's definition may start with CREATE, and with options of its engine.
        query = re.sub(r"(?is)^\s*create\b.*?\bview\b.*?\sas\b", "", sql)
        tree = sqlglot.parse_one(query, dialect or None, error_level=sqlglot.ErrorLevel.IMMEDIATE)
        if scopes := traverse_scope(tree):
            sources = (source for scope in scopes for source in scope.sources.values())
            return {(each.db, each.name) for each in sources if isinstance(each, exp.Table) and each.name}
    bare = re.sub(r'["`\[\]]', "", sql)
    return set(re.findall(r"(?i)\b(?:from|join)\s+(?:(\w+)\.)*(\w+)", bare))
