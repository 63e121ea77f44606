"""A table in a DuckDB file as a target. One transaction changes its rows, so its indexes stay."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from workbench.connectors.databases.parameters import bound
from workbench.connectors.files.duckdb_file import (
    OWN_SCHEMA,
    attached,
    find_table,
    qualified,
    split_name,
    tables_in,
)
from workbench.connectors.files.paths import file_errors
from workbench.connectors.files.targets.atomic_write import put_in_place, target_lock
from workbench.connectors.files.targets.staged import StagedFile
from workbench.connectors.files.types.casts import ROW
from workbench.connectors.modes import (
    compared_as_text,
    key_held_twice,
    picks_rows,
    require_spelling_kept,
    require_unique,
    rows_outside,
)
from workbench.connectors.overflow import REASON
from workbench.connectors.spellings import PLAIN_INTEGER, Picker, require_one_spelling
from workbench.engine.comparisons import exact_condition
from workbench.engine.constants import constant
from workbench.engine.quoting import identifier, identifiers, literal
from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError

_RECEIPTS = (OWN_SCHEMA, "loads")


class StagedTable(StagedFile):
    def write(self, relation: str) -> None:
        """The rows wait in the session, since the file is changed where it lies."""
        self._name, self._token = self.file.table or "", uuid.uuid4().hex
        self.method = f"DuckDB table {self._name}"
        where = self.file.where and bound(self.file.where, self.context.variables, "duckdb", constant)
        self._where = f"({where or 'true'}\n)"
        # Before the table's own keys are checked, which would take a repeated key for an error row.
        self._key = self._unique(relation)
        if self.exists:
            with target_lock(self.path), attached(self.session, self.path) as catalog:
                self._rows = self.session.keep(f"from {self._checked_rows(catalog, relation)}")
                if self._key and (table := find_table(tables_in(self.session, catalog), self._name)):
                    # A union takes on the table's collation, which may make a and A one key.
                    key = identifiers(self._key)
                    held = f"select {key} from {qualified(catalog, table)} limit 0"
                    self._unique(f"(({held}) union all select {key} from {self._rows})")
        else:
            self._rows = self.session.keep(f"from {self._for_new_table(relation)}")
        self._unique(self._rows)  # The table's types may have made two keys one.
        if where:
            self._require_inside()

    def _require_inside(self) -> None:
        try:
            strays = self.session.count(f"(from {self._rows} where {self._where} is not true)")
        except QueryError as error:
            raise WorkbenchError(
                f"where= of {self._title} must be a condition on the new rows' columns. {error}"
            ) from None
        if strays:
            raise rows_outside(strays, self._title)

    @property
    def _title(self) -> str:
        return f"{self._name} of {self.path.name}"

    def _unique(self, rows: str) -> list[str]:
        return require_unique(self.session, rows, self.file.key, self._title) if self.file.key else []

    def load(self) -> str:
        return self._rows

    def _for_new_table(self, relation: str) -> str:
        rows = self.fitted(relation, self.declared(relation))
        self._fit_where(columns := self.session.columns(rows))
        self._require_one_spelling(rows, columns, f"(from {rows} limit 0)")
        return rows

    def _fit_where(self, columns: Sequence[Column]) -> None:
        if self.file.where:
            where = compared_as_text(self._where, columns, "duckdb", self._title)
            self._where = exact_condition(f"select {where}", columns, {}).removeprefix("select ")

    def _checked_rows(self, catalog: str, relation: str) -> str:
        table = find_table(tables_in(self.session, catalog), self._name)
        if table is None:
            return self._for_new_table(relation)
        self._fit_where(there := self.session.columns(qualified(catalog, table)))
        if self.file.appends:
            self.rows_before = self.session.count(qualified(catalog, table))
        if self._key:
            for each in self.session.columns(relation):
                if each.name in self._key:
                    require_spelling_kept(each, find_column(there, each.name, self._title), self._title)
            self._require_one_for_each_key(qualified(catalog, table), relation)
        staying = f"{self._where} is not true" if self.file.where else "true"
        self._require_one_spelling(relation, there, f"(from {qualified(catalog, table)} where {staying})")
        types = {c.name: find_column(there, c.name, self._title).type for c in self.session.columns(relation)}
        return self.fitted(relation, types, self._checks(catalog, table, {name.casefold() for name in types}))

    def _require_one_spelling(self, rows: str, there: Sequence[Column], staying: str) -> None:
        pickers = []
        for given in self.session.columns(rows):
            if picks_rows(given.name, self._key, self.file.where or ""):
                held = find_column(there, given.name, self._title)
                pickers.append(Picker(given, held, f"{identifier(given.name)}::varchar", held.kind == "text"))

        def held_values(names: Sequence[str], usual: str) -> str:
            test = "similar to" if usual == PLAIN_INTEGER else "like"
            unusual = f"{identifier(names[0])}::varchar not {test} {literal(usual)}" if usual else "true"
            return f"(select distinct {identifiers(names)} from {staying} where {unusual})"

        require_one_spelling(self.session, rows, pickers, held_values, self._title, bool(self._key))

    def _require_one_for_each_key(self, table: str, rows: str) -> None:
        """Both would be updated, and the labels would count one."""
        key = identifiers(self._key)
        twice = f"(select {key} from {table} group by all having count(*) > 1)"
        types = {name: find_column(self.session.columns(table), name, self._title).type for name in self._key}
        same = " and ".join(
            f"try_cast(given.{identifier(name)} as {kind}) = twice.{identifier(name)}"
            for name, kind in types.items()
        )
        if self.session.rows(f"select 1 from {twice} as twice semi join {rows} as given on {same} limit 1"):
            raise key_held_twice(self._title)

    def _checks(self, catalog: str, table: tuple[str, str], given: set[str]) -> list[tuple[str, str]]:
        """The table's constraints, as far as they rest on the columns given."""
        constraints = self.session.rows(
            "select constraint_type, constraint_column_names, expression from duckdb_constraints() where "
            f"(database_name, schema_name, table_name) = ({', '.join(map(literal, (catalog, *table)))})"
        )
        checks, keys = [], []
        for kind, names, expression in constraints:
            if not given.issuperset(name.casefold() for name in names):
                continue
            if kind == "NOT NULL":
                checks.append((f"{identifier(names[0])} is null", f"{names[0]} must not be empty."))
            elif kind == "CHECK":
                checks.append((f"not ({expression})", f"It breaks the check {expression}."))
            elif kind in ("PRIMARY KEY", "UNIQUE"):
                keys.append(names)
        refused = " or ".join([f"{REASON} is not null", *(f"({check}) is true" for check, _ in checks)])
        for names in keys:
            key = identifiers(names)
            filled = " and ".join(f"{identifier(name)} is not null" for name in names)
            taken = f"{ROW} > min({ROW}) filter (not ({refused})) over (partition by {key})"
            if self.file.appends or self.file.where:
                whole_key = f"struct_pack({key})"
                staying = "true" if self.file.appends else f"{self._where} is not true"
                held = f"select {whole_key} from {qualified(catalog, table)} where {staying}"
                taken += f" or {whole_key} in ({held})"
            checks.append((f"{filled} and ({taken})", f"Its key ({', '.join(names)}) is taken."))
        return checks

    @property
    def receipt(self) -> str:
        return self._token

    def publish(self) -> None:
        with file_errors(self.file.describe(), "write"), target_lock(self.path):
            if not self.exists:
                self.session.execute(f"attach {literal(self.whole)} as _blank (type duckdb); detach _blank")
                put_in_place(self.whole, self.path)
            with attached(self.session, self.path, writing=True) as catalog:
                statements = self._statements(catalog)
                self.session.execute("begin")
                try:
                    self.session.execute("; ".join([*statements, "commit"]))
                except BaseException as error:
                    with suppress(QueryError):
                        self.session.execute("rollback")
                    if isinstance(error, QueryError):
                        raise WorkbenchError(
                            f"{self.path.name} refused the rows for {self._name}: {error}"
                        ) from error
                    raise

    def _statements(self, catalog: str) -> list[str]:
        found = find_table(tables_in(self.session, catalog), self._name)
        place = found or split_name(self._name)
        table, receipts = qualified(catalog, place), qualified(catalog, _RECEIPTS)
        return [
            *(f"create schema if not exists {catalog}.{identifier(name)}" for name in (OWN_SCHEMA, place[0])),
            *([] if found else [f"create table {table} as from {self.load()} limit 0"]),
            *([f"delete from {table} where {self._where}"] if self.file.mode == "replace" else []),
            self._merge(table) if self._key else f"insert into {table} by name from {self.load()}",
            f"create table if not exists {receipts} (receipt varchar)",
            f"insert into {receipts} values ({literal(self._token)})",
        ]

    def _merge(self, table: str) -> str:
        others = [identifier(each.name) for each in self.columns() if each.name not in self._key]
        changes = ", ".join(f"{name} = given.{name}" for name in others)
        return (
            f"merge into {table} using {self.load()} as given using ({identifiers(self._key)}) "
            f"{changes and f'when matched then update set {changes}'} when not matched then insert by name"
        )


def has_receipt(session: Session, path: Path, receipt: str) -> bool:
    if not path.exists() or not path.stat().st_size:
        return False
    with target_lock(path), attached(session, path) as catalog:
        own = f"database_name = {literal(catalog)} and schema_name = {literal(OWN_SCHEMA)}"
        if not session.rows(f"select 1 from duckdb_tables() where {own}"):
            return False
        return bool(session.rows(f"from {qualified(catalog, _RECEIPTS)} where receipt = {literal(receipt)}"))
