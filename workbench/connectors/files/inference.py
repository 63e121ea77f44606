"""The types of text columns: guessed from a sample, then corrected by the values that disagree."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import TYPE_CHECKING

from workbench.connectors.files.dates import ORDERS, date_form
from workbench.connectors.files.form import (
    PAD,
    PADDING,
    Evidence,
    Form,
    declared_type,
    matches,
    stray,
    text_form,
    unpadded,
)
from workbench.connectors.files.numbers import MARKS, number_form
from workbench.engine.quoting import literal
from workbench.engine.session import Session
from workbench.engine.types import NUMERIC, Column, find_column

if TYPE_CHECKING:
    from workbench.connectors.file import File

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
    quoted: bool = False
    """The format itself says that these are strings, so they are not numbers."""
    examples: dict[str, None] = field(default_factory=dict)
    form: Form = field(init=False)

    @property
    def agrees(self) -> str:
        if self.form.fits == "true":
            return "true"
        blank = f"{unpadded(self.cell)} = ''"
        return f"case when {self.cell} is null then true when {self.form.fits} then true else {blank} end"

    @property
    def complaint(self) -> str:
        """SQL: why the cell makes an error row, or NULL."""
        words = literal(f"' is not {self.form.noun} (column {self.name}).")
        return f"case when not {self.agrees} then '''' || left({self.cell}, 80) || {words} end"

    @property
    def total(self) -> str:
        """SQL for its sum, to compare with a totals line. A stray word does not hide that it adds up."""
        if Column(self.name, self.form.type).kind in NUMERIC:
            return f"sum(({self.form.value})::double)"
        return f"sum(try_cast({self.cell} as decimal(38, 6)))"

    def add(self, cells: Iterable[str | None]) -> None:
        self.examples |= dict.fromkeys(map(str.strip, filter(None, cells), repeat(PADDING)))
        self.examples.pop("", None)


def text_columns(names: Sequence[str], file: File) -> list[TextColumn]:
    known = [Column(name, "VARCHAR") for name in names]
    declared = {
        find_column(known, name, file.describe()).name: declared_type(kind)
        for name, kind in (file.types or {}).items()
    }
    return [TextColumn(name, f"c{n}", declared.get(name), file.decimal) for n, name in enumerate(names)]


class Inference:
    def __init__(
        self, columns: Sequence[TextColumn], dates: str | None, usual_mark: str | None = None
    ) -> None:
        self.columns, self._dates, self._usual_mark = columns, dates, usual_mark
        self.infer()

    def infer(self) -> None:
        for column in self.columns:
            column.form = self._form(column, None, None)
        mark, order = self._agreed(MARKS, self._usual_mark), self._agreed(ORDERS, None)
        for column in self.columns:
            if column.form.borrowed:
                column.form = self._form(column, mark, order)

    def _agreed(self, conventions: Collection[str], otherwise: str | None) -> str | None:
        shown = {column.form.convention for column in self.columns}.intersection(conventions)
        return otherwise if not shown else shown.pop() if len(shown) == 1 else None

    def _form(self, column: TextColumn, mark: str | None, order: str | None) -> Form:
        cell, declared, values = column.cell, column.declared, list(column.examples)
        if declared == "VARCHAR":
            return text_form(cell)
        if not values and not declared:
            return Form("VARCHAR", cell, "false")
        for kind, (usual, allowed, noun) in _WORDS.items():
            pattern = allowed if declared else usual
            if declared == kind or (not declared and all(map(re.compile(pattern).fullmatch, values))):
                value = f"try_cast({unpadded(cell)} as {kind})"
                return Form(kind, value, matches(cell, PAD + pattern + PAD), noun)
        as_dates = Evidence(cell, values, declared, self._dates, order)
        as_numbers = replace(as_dates, given=column.mark, hint=mark)
        if declared:
            form = date_form(as_dates) if declared in ("DATE", "TIMESTAMP") else number_form(as_numbers)
        else:
            form = date_form(as_dates) or (None if column.quoted else number_form(as_numbers))
        return form or text_form(cell)

    @property
    def sure(self) -> bool:
        return all(column.form.sure for column in self.columns)

    def needed_for(self, names: Collection[str]) -> list[TextColumn]:
        """The columns whose values decide the types of those named, and which rows are good."""
        folded = {name.strip().casefold() for name in names}
        needed = [column for column in self.columns if column.declared or column.name.casefold() in folded]
        return list(self.columns) if any(column.form.borrowed for column in needed) else needed

    def correct(self, session: Session, relation: str, names: Collection[str]) -> None:
        """Make the forms of the columns named true of every row. Each round is one scan."""
        while checked := [column for column in self.needed_for(names) if column.form.fits != "true"]:
            before = [column.form for column in self.columns]
            found = _disagreeing(session, relation, checked)
            if not found:
                return
            for position, *values in found:
                checked[position].add(values)
            self.infer()
            if before == [column.form for column in self.columns]:
                # What still disagrees is an error row of a declared type, and makes any other column text.
                for position, value, _ in found:
                    column = checked[position]
                    if not column.declared:
                        doubt = column.form.doubt or stray(value.strip(PADDING), "like the others", "text")
                        column.form = text_form(column.cell, doubt)
                return


def _disagreeing(
    session: Session, relation: str, columns: Sequence[TextColumn]
) -> list[tuple[int, str, str]]:
    """For each column, by its position, the least and greatest misfit of each shape."""
    cells = ", ".join(f"case when not {column.agrees} then {column.cell} end" for column in columns)
    shape = "regexp_replace(regexp_replace(cell, '[0-9]', '9', 'g'), '\\pL+', 'a', 'g')"
    return session.rows(
        f"select place, min(cell), max(cell) from (select unnest(range({len(columns)})) as place, "
        f"unnest(cells) as cell from (select [{cells}] as cells from {relation}) "
        f"where list_count(cells) > 0) where cell is not null group by place, {shape} "
        f"qualify row_number() over (partition by place order by count(*) desc, min(cell)) "
        f"<= {_SHAPES_FETCHED} order by all"
    )
