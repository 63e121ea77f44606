"""A file's rows as text, under its header."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.connectors.files.header import (
    check_names,
    filled,
    gives_units,
    header_position,
    looks_like_data,
)
from workbench.connectors.overflow import PLACE, REASON, unescaped
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.connectors.file import File

SAMPLE_ROWS = 2000
Line = tuple[int, list[str], str | None]
"""Its number, its cells, and why it is broken."""
Record = tuple[int, Sequence[str | None], str | None]
"""The same, with one cell for each column."""


class Grid(ABC):
    unit = "Line"
    delimiter = ","
    empty_is_null = True
    may_have_totals = True
    pointed: Collection[int] = ()
    """Columns whose numbers the format itself writes with a decimal point."""
    quoted: Collection[int] = ()
    """Columns that the format itself marks as strings."""
    summing_lines: Collection[int] = ()
    """Lines on which a formula adds up the cells above it."""
    names: list[str]
    sample: list[Record]

    def __init__(self, path: Path, file: File) -> None:
        self.path, self.file = path, file
        self.notes: list[str] = []

    @property
    def complete(self) -> bool:
        """The sample is all of it."""
        return len(self.sample) < SAMPLE_ROWS

    @property
    def is_at_hand(self) -> bool:
        """Going through every row costs little more."""
        return self.complete

    @abstractmethod
    def records(self) -> Iterator[Record]: ...

    def all_records(self) -> Iterable[Record]:
        return self.sample if self.complete else self.records()

    def direct(self, scratch: Path, cells: Sequence[str]) -> str | None:
        """A relation in which DuckDB parses the file, if it may be regular. It fails where it is not."""
        return None

    def first_line(self, count: int) -> int | None:
        """After `direct`: the line of the first of its `count` rows, if each row is the next line."""
        return None

    def header_cell(self, position: int) -> str:
        """A column's name as the file spells it."""
        return self.names[position]

    def foot(self) -> list[Record]:
        """The last few rows. Known for a complete sample, and after `direct`."""
        return self.sample[-5:]


class HeadedGrid(Grid):
    """Lines of cells, among which the header has to be found."""

    @abstractmethod
    def lines(self) -> Iterator[Line]:
        """Every line that is not blank."""

    def find_header(self, head: Sequence[Line]) -> None:
        """`head` is the start of `lines`, with some more than a sample."""
        head = list(dropwhile(lambda line: not filled(line[1]), head))
        if not head:
            raise WorkbenchError(f"{self.path.name} is empty: it has not even a header. Export it again.")
        position = self._header_position(head)
        body = head[position + 1 :]
        self.header_line, self.header, problem = head[position] if position >= 0 else (0, [], None)
        where = f"{self.path.name}, {self.unit.lower()} {self.header_line}"
        if problem:
            raise WorkbenchError(f"{where}: {problem} Mend the header.")
        if self.file.header is None and looks_like_data(self.header, [cells for _, cells, _ in body[:5]]):
            raise WorkbenchError(
                f"{where} can be a row of data or the header. "
                f"Add header=False if the columns have no names, or else header={self.header_line}."
            )
        if position < 0:
            self.header = [""] * len(body[0][1])
        elif position:
            self.notes.append(f"header on {self.unit.lower()} {self.header_line}")
        self._choose_columns(body)
        check_names(self.names, where)
        has_units = (
            body and filled(body[0][1]) and gives_units(body[0][1], [cells for _, cells, _ in body[1:6]])
        )
        self._units_line = body[0][0] if has_units and len(self.names) > 1 else 0
        self.sample = list(islice(self._marking_units(body), SAMPLE_ROWS))

    def _header_position(self, head: Sequence[Line]) -> int:
        wanted, numbers = self.file.header, [line[0] for line in head]
        if isinstance(wanted, bool):
            return 0 if wanted else -1
        if wanted is not None and wanted not in numbers:
            raise WorkbenchError(
                f"{self.path.name} has nothing on {self.unit.lower()} {wanted}. Mend header=."
            )
        position = numbers.index(wanted) if wanted else header_position([line[:2] for line in head[:100]])
        if position is None:
            raise WorkbenchError(
                f"Cannot tell which {self.unit.lower()} of {self.path.name} names the columns. "
                "Add header= with its number, or header=False."
            )
        return position

    def _choose_columns(self, body: Sequence[Line]) -> None:
        names = [" ".join(cell.strip().splitlines()) for cell in self.header]
        self.is_overflow = filled(names)[-2:] == [PLACE, REASON]
        names = list(map(unescaped, names)) if self.is_overflow else names
        self.ignored = [names.index(PLACE), names.index(REASON)] if self.is_overflow else []
        whole = [cells for _, cells, _ in body if len(cells) == len(names)]
        self.kept = [
            position
            for position, name in enumerate(names)
            if position not in self.ignored
            and (name or self.file.header is False or any(cells[position].strip() for cells in whole))
        ]
        self.names = [names[position] or f"column_{position + 1}" for position in self.kept]

    def header_cell(self, position: int) -> str:
        return self.header[self.kept[position]]

    def records(self) -> Iterator[Record]:
        return self._marking_units(line for line in self.lines() if line[0] > self.header_line)

    def _marking_units(self, body: Iterable[Line]) -> Iterator[Record]:
        records = self.under_header(body)
        if self._units_line:
            records = chain([(*next(records)[:2], "It holds units, not values.")], records)
        return records

    def under_header(self, lines: Iterable[Line]) -> Iterator[Record]:
        header, width = self.header, len(self.header)
        plain = len(self.kept) == width
        for line in lines:
            number, cells, problem = line
            if cells == [""] and width > 1:
                continue
            if plain and len(cells) == width and cells[-1] != header[-1]:
                yield line
                continue
            problem = problem or self._problem(cells)
            if len(cells) > width and filled(cells[width:]) and plain:
                cells = [*cells[: width - 1], self.delimiter.join(cells[width - 1 :])]
            row = [cells[position] if position < len(cells) else "" for position in self.kept]
            yield number, list(map(unescaped, row)) if self.is_overflow else row, problem

    def _problem(self, cells: list[str]) -> str | None:
        width = len(self.header)
        if len(cells) <= self.kept[-1] or filled(cells[width:]):
            return f"It has {len(cells)} field{'s' * (len(cells) != 1)}, and the header has {width}."
        if self.header_line and filled([cells[0].lstrip("\ufeff"), *cells[1:]]) == filled(self.header):
            return "It repeats the header."
        if len(self.kept) + len(self.ignored) < width:
            unnamed = (cell for n, cell in enumerate(cells) if n not in self.kept and n not in self.ignored)
            if strays := filled(list(unnamed)):
                return f"'{strays[0][:80]}' stands in a column that has no name."
        return None
