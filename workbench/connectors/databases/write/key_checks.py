"""Checks that a key, or the columns of where=, will find a table's old rows and no others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from workbench.connectors.databases.column_types import Declared, untyped
from workbench.connectors.databases.decimals import ANY_DECIMAL
from workbench.connectors.databases.read.stream import Part, fetched, stream
from workbench.connectors.databases.write.inserter import Inserter
from workbench.connectors.files.types.casts import changed_by_cast
from workbench.connectors.modes import require_spelling_kept
from workbench.connectors.spellings import PLAIN_INTEGER, Picker, require_one_spelling
from workbench.engine.quoting import identifier
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.errors import WorkbenchError


@dataclass
class KeyChecks:
    inserter: Inserter
    rows: str
    pairs: Sequence[tuple[Column, Declared]]
    """Each such column, as the rows and the table have it."""
    target: str

    def require_kept(self) -> None:
        """The table must not round a key or drop its zeros, and then update another key's row."""
        session, strict = self.inserter.context.session, self.inserter.database.strict_types
        for given, held in ((given, held.column) for given, held in self.pairs if held.type):
            require_spelling_kept(given, held, self.target)
            is_number = held.kind in NUMERIC
            converts = (is_number or held.kind in MOMENTS) if strict else is_number and given.kind == "text"
            may_change = converts and held.type not in (given.type, ANY_DECIMAL)
            if may_change and (value := changed_by_cast(session, self.rows, given, held)):
                raise self._changed(held.name, value)

    def require_fractions_kept(self) -> None:
        """For when the new rows are in, since only they show how much of a second a column keeps."""
        inserter, session = self.inserter, self.inserter.context.session
        for given, held in self.pairs if inserter.database.strict_types else ():
            if given.kind not in ("timestamp", "instant", "time") or held.column.kind == "text":
                continue
            name = identifier(given.name)
            fine = f"(select {name} as given from {self.rows} where microsecond({name}) % 1000000 <> 0)"
            if session.has_rows(fine):
                part = Part([held], inserter.where)
                stored = stream(session, inserter.database, inserter.place, [held], part).relation
                if value := session.value(f"select min(given)::varchar from ({fine} except from {stored})"):
                    raise self._changed(held.name, value)

    def _changed(self, name: str, value: str) -> WorkbenchError:
        return WorkbenchError(
            f"The key {name} of {self.target} would take {value!r} for another value. "
            "Change the column's type, or cast the key in a step if that is meant."
        )

    def require_one_spelling(self, is_key: bool) -> None:
        """For when the rows that are replaced have gone, and the new ones have not come."""
        database, pickers = self.inserter.database, []
        for given, held in self.pairs:
            is_lax = not (database.strict_types or {given.kind, held.column.kind} <= NUMERIC)
            written = f"({database.outgoing(given)})::varchar"
            pickers.append(Picker(given, held.column, written, is_lax or held.column.kind == "text"))
        session = self.inserter.context.session
        require_one_spelling(session, self.rows, pickers, self._held, self.target, is_key)

    def _held(self, names: Sequence[str], usual: str) -> str:
        database = self.inserter.database
        texts = [replace(held, type="VARCHAR") for _, held in self.pairs if held.name in names]
        columns = list(untyped(self.inserter.place, texts).columns)
        select, text = sa.select(*columns).distinct(), sa.cast(columns[0], sa.Text)
        if usual and database.matches_patterns:
            select = select.where(~(text.regexp_match(usual) if usual == PLAIN_INTEGER else text.like(usual)))
        result = database.connection.execute(select)
        return fetched(self.inserter.context.session, database, result, texts).relation

    def require_one_type(self) -> None:
        """For when the new rows are in. SQLite tells 1 from '1' in a column with no type."""
        inserter = self.inserter
        for _, held in self.pairs:
            if not held.type and inserter.database.mixes_types(inserter.place, held.name, inserter.where):
                raise WorkbenchError(
                    f"{self.target} writes {held.name} another way, so its old rows would "
                    "stay beside the new. Give it the table's type, with a cast in a step."
                )
