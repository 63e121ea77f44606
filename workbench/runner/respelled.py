"""Stops a load that would store something other than what a file says, because of a type that was guessed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from workbench.connectors.contract import Reading, Staged, Target
from workbench.connectors.modes import picks_rows
from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.flows.parts import PlainObject, SqlStep

_AND_OR = re.compile(r"(?i)\b(?:and|or)\b")
_EQUALS = re.compile(r"(?i)(?<![<>!])=|\bin\b")
_POWER = r"'^[0-9][.,]?([0-9]*)[eE]\+([0-9]{1,3})$'"
_HAS_PLACES = "typeof(typed) similar to 'DECIMAL.*|DOUBLE' and regexp_matches(written, '[.,][0-9]')"
_HAS_OFFSET = r"regexp_matches(written, ':[0-9.]+\D*[-+][0:]*[1-9][0-9:]*$')"


class FileCells:
    """The cells that a target's rows come from, followed through steps by name, alias and value."""

    def __init__(
        self, rows: str, given: Sequence[Column], sources: Sequence[Reading], objects: Iterable[PlainObject]
    ) -> None:
        self._rows, self._given, self._sources = rows, given, sources
        self._aliases = [each.select.aliases for each in objects if isinstance(each, SqlStep)]

    def require_whole_keys(self, target: Target) -> None:
        key = [name.casefold() for name in getattr(target, "key", None) or ()]
        places, power = (f"regexp_extract(written, {_POWER}, {group})" for group in (1, 2))
        is_cut = f"length({places}) < try_cast({power} as integer)"
        where = getattr(target, "where", None) or ""
        equalities = " ".join(clause for clause in _AND_OR.split(where) if _EQUALS.search(clause))
        for column in self._given:
            if picks_rows(column.name.casefold(), key, where):
                for name, cell in self._found(column, self._rows, is_cut, declared=True):
                    raise WorkbenchError(
                        f"The key {name} has {cell!r}: a spreadsheet has cut that number short, and its last "
                        "digits are lost. Get the file as it was first exported."
                    )
            if column.kind != "integer" and picks_rows(column.name.casefold(), key, equalities):
                for name, cell in self._found(column, self._rows, _HAS_PLACES):
                    raise WorkbenchError(
                        f"The key {name} has {cell!r}. As numbers, codes such as 1.1 and 1.10 would replace "
                        f'each other. Read the file with types={{"{name}": "text"}}, or else "decimal".'
                    )

    def require_stored_as_written(self, staged: Staged, target: str) -> None:
        for column in (each for each in self._given if each.kind != "text"):
            if (held := _kind_in(staged, column)) == "text":
                test = f"written not in (select {identifier(column.name)}::varchar from _loaded)"
                problem = "is text, and would get {!r} spelt another way"
                remedy = '"text"} to keep it, or declare its type if that is meant'
            elif (column.kind, held) == ("instant", "timestamp") and staged.has_zones:
                test, problem = _HAS_OFFSET, "has no time zone, and would get {!r} in UTC"
                remedy = '"timestamp"}, and if UTC is not meant, convert it in a step with AT TIME ZONE'
            else:
                continue
            for name, cell in self._found(column, staged, test):
                if _kind_in(staged, column) == held:  # SQLite's types are sure only once the rows are read.
                    raise WorkbenchError(
                        f"The column {column.name} of {target} {problem.format(cell)}. "
                        f'Read the file with types={{"{name}": {remedy}.'
                    )

    def _found(
        self, column: Column, among: str | Staged, test: str, declared: bool = False
    ) -> Iterator[tuple[str, str]]:
        """A file's column, and a cell of it that passes the test and whose value is `among` those rows."""
        names, own = {column.name.casefold()}, identifier(column.name)
        while more := {each[name] for each in self._aliases for name in names & each.keys()} - names:
            names |= more
        for source in self._sources:
            for theirs in (each for each in source.columns() if each.name.casefold() in names):
                if cells := source.as_written(theirs.name, declared):
                    rows = among if isinstance(among, str) else among.load()
                    if cell := source.context.session.value(
                        f"with _loaded as (select {own} from {rows} where {own} is not null) "
                        f"select min(written) from {cells} where {test} "
                        f"and typed in (select try_cast({own} as {theirs.type}) from _loaded)"
                    ):
                        yield theirs.name, cell


def _kind_in(staged: Staged, column: Column) -> str:
    return next(
        (each.kind for each in staged.columns() if each.name.casefold() == column.name.casefold()), ""
    )
