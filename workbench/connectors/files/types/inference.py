"""The types of text columns: guessed from a sample, then corrected by the values that disagree."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat

from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.types.column_parser import (
    PAD,
    PADDING,
    ColumnParser,
    Doubt,
    Evidence,
    declared_type,
    matches,
    stray,
    text_parser,
    unpadded,
)
from workbench.connectors.files.types.dates import ORDERS, date_parser
from workbench.connectors.files.types.numbers import (
    ADD_DECIMAL,
    MARKS,
    few_plain_numbers,
    mixed_currencies,
    number_parser,
)
from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.engine.types import NUMERIC, Column, find_column

_WORDS = {
    "BOOLEAN": ("(?i:true|false)", "(?i:true|false|yes|no|[tfyn01])", "true or false"),
    "TIME": (
        "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.][0-9]{1,6})?",
        "(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]{1,6})?)?",
        "a time of day",
    ),
}
_SHAPES_FETCHED = 500


@dataclass(eq=False)
class TextColumn:
    name: str
    cell: str
    """SQL for its text."""
    declared: str | None = None
    mark: str | None = None
    """The decimal mark, where an option or the format fixes it."""
    unclear: str = ""
    """A text such as 1,234 among a sheet's own fractions."""
    quoted: bool = False
    """The format itself says that these are strings, so they are not numbers."""
    goes_by_shape: bool = False
    """No option could make a date or a boolean of a plain number, so one value of each shape will do."""
    formats: dict[str, str] = field(default_factory=dict)
    """The currencies that a sheet's number formats show, each with a value."""
    examples: dict[str, None] = field(default_factory=dict)
    parser: ColumnParser = field(init=False)

    @property
    def agrees(self) -> str:
        if self.parser.fits == "true":
            return "true"
        blank = f"{unpadded(self.cell)} = ''"
        return f"case when {self.cell} is null then true when {self.parser.fits} then true else {blank} end"

    @property
    def complaint(self) -> str:
        """SQL: why the cell makes an error row, or NULL."""
        words = literal(f"' is not {self.parser.noun} (column {self.name}).")
        return f"case when not {self.agrees} then '''' || left({self.cell}, 80) || {words} end"

    def add(self, cells: Iterable[str | None]) -> None:
        values = list(filter(None, cells))
        if self.goes_by_shape:
            values = few_plain_numbers(values)
        self.examples |= dict.fromkeys(map(str.strip, values, repeat(PADDING)))
        self.examples.pop("", None)


def text_columns(names: Sequence[str], file: FileOptions) -> list[TextColumn]:
    known = [Column(name, "VARCHAR") for name in names]
    declared = {
        find_column(known, name, file.describe()).name: declared_type(kind)
        for name, kind in (file.types or {}).items()
    }
    return [
        TextColumn(
            name,
            f"c{n}",
            declared.get(name),
            file.decimal,
            goes_by_shape=not (name in declared or file.dates),
        )
        for n, name in enumerate(names)
    ]


class Inference:
    def __init__(
        self,
        session: Session,
        columns: Sequence[TextColumn],
        file: FileOptions,
        usual_mark: str | None = None,
    ) -> None:
        self._session, self.columns, self._file, self._usual_mark = session, columns, file, usual_mark
        self.infer()

    def infer(self) -> None:
        for column in self.columns:
            column.parser = self._parser(column, None, None)
        mark, order = self._agreed(MARKS, self._usual_mark), self._agreed(ORDERS, None)
        for column in self.columns:
            if column.parser.borrowed:
                column.parser = self._parser(column, mark, order)

    def _agreed(self, conventions: Collection[str], otherwise: str | None) -> str | None:
        shown = {column.parser.convention for column in self.columns}.intersection(conventions)
        return otherwise if not shown else shown.pop() if len(shown) == 1 else None

    def _parser(self, column: TextColumn, mark: str | None, order: str | None) -> ColumnParser:
        cell, declared, values = column.cell, column.declared, list(column.examples)
        if declared == "VARCHAR":
            return text_parser(cell)
        if not values and not declared:
            return ColumnParser("VARCHAR", cell, "false")
        for kind, (usual, allowed, noun) in _WORDS.items():
            pattern = allowed if declared else usual
            if declared == kind or (not declared and all(map(re.compile(pattern).fullmatch, values))):
                value = f"try_cast({unpadded(cell)} as {kind})"
                return ColumnParser(kind, value, matches(cell, PAD + pattern + PAD), noun)
        if column.unclear:
            return text_parser(
                cell, Doubt(column.unclear, "is text with an unclear decimal mark", ADD_DECIMAL)
            )
        as_dates = Evidence(
            self._session, cell, values, declared, self._file.dates, order, self._file.negative
        )
        as_numbers = replace(as_dates, given=column.mark, hint=mark)
        if declared:
            parser = date_parser(as_dates) if declared in ("DATE", "TIMESTAMP") else number_parser(as_numbers)
        else:
            parser = date_parser(as_dates) or (None if column.quoted else number_parser(as_numbers))
        if parser and column.formats and Column("", parser.type).kind in NUMERIC:
            if not declared and (doubt := mixed_currencies(column.formats)):
                return text_parser(cell, doubt)
            return replace(parser, currency=" and ".join(sorted(column.formats)))
        if parser and column.mark and not self._file.decimal:
            # The point of a sheet's own numbers is no sign of how people wrote those that are text.
            parser = replace(parser, convention="")
        return parser or text_parser(cell)

    def needed_for(self, names: Collection[str]) -> list[TextColumn]:
        """The columns whose values decide the types of those named, and which rows are good."""
        folded = {name.strip().casefold() for name in names}
        needed = [column for column in self.columns if column.declared or column.name.casefold() in folded]
        return list(self.columns) if any(column.parser.borrowed for column in needed) else needed

    def correct(self, relation: str, names: Collection[str]) -> None:
        """Make the parsers of the columns named true of every row. Each round is one scan."""
        while checked := [column for column in self.needed_for(names) if column.parser.fits != "true"]:
            before = [column.parser for column in self.columns]
            found = _misfits(self._session, relation, checked)
            if not found:
                return
            for position, *values in found:
                checked[position].add(values)
            self.infer()
            if before == [column.parser for column in self.columns]:
                # What still disagrees is an error row of a declared type, and makes any other column text.
                for position, value, _ in found:
                    column = checked[position]
                    if not column.declared:
                        doubt = column.parser.doubt or stray(value.strip(PADDING), "like the others", "text")
                        column.parser = text_parser(column.cell, doubt)
                return


def _misfits(session: Session, relation: str, columns: Sequence[TextColumn]) -> list[tuple[int, str, str]]:
    """For each column, by its position, the least and greatest misfit of each shape."""
    cells = ", ".join(f"case when not {column.agrees} then {column.cell} end" for column in columns)
    shape = "regexp_replace(regexp_replace(cell, '[0-9]', '9', 'g'), '\\p{Ll}+|\\pL{4,}', 'a', 'g')"
    return session.rows(
        f"select place, min(cell), max(cell) from (select unnest(range({len(columns)})) as place, "
        f"unnest(cells) as cell from (select [{cells}] as cells from {relation}) "
        f"where list_count(cells) > 0) where cell is not null group by place, {shape} "
        f"qualify row_number() over (partition by place order by count(*) desc, min(cell)) "
        f"<= {_SHAPES_FETCHED} order by all"
    )
