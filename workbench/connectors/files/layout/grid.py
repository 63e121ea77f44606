"""A file's rows as text, under its header."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile, islice
from pathlib import Path

from workbench.connectors.files.layout.header import (
    distinct_names,
    filled,
    header_position,
    is_rule,
    looks_like_data,
    second_header,
)
from workbench.connectors.files.layout.name_words import may_be_a_record
from workbench.connectors.files.options import FileOptions
from workbench.connectors.overflow import PLACE, REASON, unescaped
from workbench.errors import WorkbenchError, counted

FOOT_ROWS = 30
"""The last lines, among which trailers and notes are looked for."""
BLANK = " \t\0\x1a"
"""What an empty row may hold. Old programs fill the end of a file with NUL or Ctrl-Z."""
_JUDGED_ROWS = 100
Line = tuple[int, Sequence[str], str | None]
"""Its number, its cells, and why it is broken."""
Record = tuple[int, Sequence[str | None], str | None]
"""The same, with one cell for each column."""


@dataclass(frozen=True)
class RawRows:
    """Lines that are known to be whole rows, left for DuckDB to parse."""

    text: str
    count: int
    line: int = 0


def sample_size(width: int) -> int:
    """In rows. A wide file gives fewer, since each cell costs time in Python."""
    return min(2000, max(200, 200_000 // width))


class Grid(ABC):
    unit = "Line"
    delimiter = ","
    framed = False
    may_have_totals = True
    point_columns: Mapping[int, str] = {}
    """Columns whose numbers the format writes with a point, each with any text such as 1,234 among them."""
    quoted: Collection[int] = ()
    """Columns that the format itself marks as strings."""
    currencies: Mapping[int, dict[str, str]] = {}
    """By column, the currencies that its cells are formatted in, each with a value."""
    summing_lines: Collection[int] = ()
    """Lines on which a formula adds up the cells above it."""
    names: list[str]
    sample: list[Record]
    sample_size: int

    def __init__(self, path: Path, file: FileOptions) -> None:
        self.path, self.file = path, file
        self.notes: list[str] = []
        self.skipped: list[str] = []
        """Descriptions of the titles and the sheets that are not read."""

    @property
    def complete(self) -> bool:
        """The sample holds the whole file."""
        return len(self.sample) < self.sample_size

    @cached_property
    def has_later_escapes(self) -> bool:
        """The whole file shows backslash escapes that its start did not."""
        return False

    @abstractmethod
    def records(self) -> Iterator[Record]: ...

    def require_header(self) -> None:  # noqa: B027
        """Raises if the names may be a first record. It is not called where they are known elsewhere."""

    def all_records(self) -> Iterable[Record]:
        return self.sample if self.complete else self.records()

    def rows(self) -> Iterable[Record | RawRows]:
        """Like `all_records`, but lines that are known to be rows may come unparsed."""
        return self.all_records()

    @property
    def raw_format(self) -> tuple[int, str, str, str]:
        """Of its `RawRows`: the number of fields, the delimiter, the line end and the quote."""
        return len(self.names), ",", "\n", '"'

    def cell_sql(self, cell: str) -> str:
        """SQL for the text of a field in the `raw_format`."""
        return cell

    @property
    def empty_rows(self) -> int:
        """How many were skipped below the header. Known once every record has been read."""
        return 0

    def height(self, cells: Sequence[str | None]) -> int:
        """How many line numbers a row takes up."""
        return 1

    def place(self, line: int) -> str:
        return f"{self.path.name}, {self.unit.lower()} {line}"


class HeadedGrid(Grid):
    """Lines of cells, among which the header has to be found."""

    @abstractmethod
    def lines(self) -> Iterator[Line]:
        """Every line that is not an empty row."""

    def find_header(self, lines: Iterator[Line], judged: int = 0) -> None:
        """Also takes the sample. An unnamed column counts if it, or the first `judged` rows, have a value."""
        head = self._head(lines, judged)
        position = self._header_position(head)
        body = head[position + 1 :]
        self.header_line, self.header, problem = head[position] if position >= 0 else (0, [], None)
        where = self.place(self.header_line)
        if problem:
            raise WorkbenchError(f"{where}: {problem} Mend the header.")
        self.rule_line = body.pop(0)[0] if body and position >= 0 and self._underlines(body[0][1]) else 0
        if position > 0:
            self.skipped.append(f"{counted(position, self.unit.lower())} above the header")
        if (
            self.file.header is None
            and not self.rule_line
            and looks_like_data(self.header, [cells for _, cells, _ in body[:50]])
        ):
            raise self._header_or_row()
        if position < 0:
            self.header = [""] * len(body[0][1])
        elif position or (self.file.header and self.header_line > 1):
            self.notes.append(f"header on {self.unit.lower()} {self.header_line}")
        self.choose_columns(body)
        first, *below = (cells for _, cells, _ in body[:6] or [(0, [""], None)])
        may_be_one = len(self.names) > 1 and filled(first) and self.file.totals is not False
        why = second_header(first, below) if may_be_one and filled(first) != filled(self.header) else None
        self.second_header = {body[0][0]: why} if why else {}
        self.sample = list(islice(self.under_header(chain(body, lines)), self.sample_size))

    def require_header(self) -> None:
        is_shown = self.file.header is not None or self.file.types or self.rule_line or self.framed
        rows = [cells for _, cells, problem in self.sample[:100] if not problem or len(cells) == 1]
        if not is_shown and may_be_a_record([self.header[n] for n in self.kept], rows):
            raise self._header_or_row()

    def _header_or_row(self) -> WorkbenchError:
        return WorkbenchError(
            f"{self.place(self.header_line)} can be a row of data or the header. "
            f"Add header=False if the columns have no names, or else header={self.header_line}."
        )

    def _underlines(self, cells: Sequence[str]) -> bool:
        """As sqlcmd, psql and SQL*Plus underline the header."""
        return is_rule(cells) and (len(cells) == 1 or any(len(cell.strip()) > 1 for cell in cells))

    def _head(self, lines: Iterator[Line], judged: int) -> list[Line]:
        """From the first line that has a value, or from the one that header= names."""
        start = self.file.header or 0
        lines = dropwhile(lambda line: line[0] < start or not filled(line[1]), lines)
        head = list(islice(lines, _JUDGED_ROWS))
        self.sample_size = sample_size(max((len(cells) for _, cells, _ in head), default=1))
        head += islice(lines, max(judged, self.sample_size))
        if start and start is not True and not (head and head[0][0] == start):
            raise WorkbenchError(
                f"{self.path.name} has nothing on {self.unit.lower()} {start}. Mend header=."
            )
        if not head:
            raise WorkbenchError(f"{self.path.name} is empty: it has not even a header. Export it again.")
        return head

    def _header_position(self, head: Sequence[Line]) -> int:
        """-1 if there is none."""
        if self.file.header is not None:
            return 0 if self.file.header else -1
        places = [place for place, line in enumerate(head[:_JUDGED_ROWS]) if filled(line[1])]
        position = header_position([head[place][:2] for place in places], self.height)
        if position is None:
            raise WorkbenchError(
                f"Cannot tell which {self.unit.lower()} of {self.path.name} names the columns. "
                "Add header= with its number, or header=False."
            )
        return places[position]

    def choose_columns(self, body: Iterable[Line]) -> None:
        """A column with no name counts if one of these lines has a value in it."""
        names = [" ".join(cell.strip().splitlines()) for cell in self.header]
        self.is_overflow = filled(names)[-2:] == [PLACE, REASON]
        names = list(map(unescaped, names)) if self.is_overflow else names
        self.ignored = [names.index(PLACE), names.index(REASON)] if self.is_overflow else []
        empty = {n for n, name in enumerate(names) if not name and self.file.header is not False}
        for _, cells, _ in body if empty else ():
            if len(cells) == len(names):
                empty -= {n for n in empty if cells[n].strip()}
        self.unnamed = empty
        self.kept = [n for n in range(len(names)) if n not in empty and n not in self.ignored]
        self.names = distinct_names(
            [names[n] or f"column_{n + 1}" for n in self.kept], self.place(self.header_line)
        )

    def records(self) -> Iterator[Record]:
        above = max(self.header_line, self.rule_line)
        return self.under_header(line for line in self.lines() if line[0] > above)

    def under_header(self, lines: Iterable[Line]) -> Iterator[Record]:
        header, width = self.header, len(self.header)
        plain = len(self.kept) == width
        for line in lines:
            number, cells, problem = line
            if self.rule_line and (filled(cells) == filled(header) or self._underlines(cells)):
                continue  # Each page has them again.
            if number in self.second_header:
                problem = self.second_header[number]
            if len(cells) == 1 < width and not cells[0].strip(" \t"):
                continue
            if plain and len(cells) == width and cells[-1] != header[-1] and not problem:
                yield line
                continue
            problem = problem or self._problem(cells)
            if len(cells) > width and filled(cells[width:]) and plain:
                cells = [*cells[: width - 1], self.delimiter.join(cells[width - 1 :])]
            row = [cells[position] if position < len(cells) else "" for position in self.kept]
            yield number, list(map(unescaped, row)) if self.is_overflow else row, problem

    def _problem(self, cells: Sequence[str]) -> str | None:
        width = len(self.header)
        if len(cells) <= self.kept[-1] or filled(cells[width:]):
            return f"It has {counted(len(cells), 'field')}, and the header has {width}."
        if self.header_line and filled([cells[0].lstrip("\ufeff"), *cells[1:]]) == filled(self.header):
            return "It repeats the header."
        return None
