"""CSV and its kin."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from workbench.connectors.files.csv_lines import framed_lines, is_framed, physical_lines, split_lines
from workbench.connectors.files.decoding import encoding_of, open_text
from workbench.connectors.files.grid import HeadedGrid, Line, Record
from workbench.connectors.files.header import filled, header_position
from workbench.connectors.files.numbers import readings
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.connectors.file import File

_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_ONE_COLUMN = "\x1f"
_JUDGED_LINES = 60
_OTHER_FORMATS = re.compile(r'\s*(<(\?xml|!doctype|html)|%PDF|\[?\s*\{\s*"[^"]*"\s*:|\[\s*$)', re.IGNORECASE)


class _Score(NamedTuple):
    """How well a delimiter suits a file. Earlier fields count for more."""

    certainty: int
    """2: it parts a header. 1: it parts the rows, under no clear header. 0: neither."""
    share_of_rows_that_fit: float = 0
    is_no_comma: bool = False
    """Commas also stand in numbers and names, so any other delimiter that does as well wins."""
    width: int = 0


class CsvGrid(HeadedGrid):
    def __init__(self, path: Path, file: File) -> None:
        super().__init__(path, file)
        self.encoding = encoding_of(path, file.encoding)
        self.is_utf8 = self.encoding in ("utf-8", "utf-8-sig")
        self._empty: dict[int, int] = {}
        with open_text(path, self.encoding) as text:
            lines = physical_lines(text, path.name)
            top = list(islice(lines, _JUDGED_LINES))
            self._find_dialect(top)
            self.notes.append(_DELIMITERS.get(self.delimiter, f"fields parted by {self.delimiter!r}"))
            self.find_header(self._split(chain(top, lines)))
        if self.delimiter == _ONE_COLUMN:
            self.notes[0] = "one column"
        if not self.is_utf8:
            self.notes.append(re.sub("^CP(?=12)", "Windows-", self.encoding.upper()))

    def _find_dialect(self, top: Sequence[str]) -> None:
        first, given = top[0] if top else "", self.file.delimiter
        if not given and _OTHER_FORMATS.match(first):
            raise WorkbenchError(f"{self.path.name} is not a CSV file: it starts with {first[:30]!r}.")
        # The file's last line may have no end.
        ending = re.search("\r?\n$|\r$", top[-2] if len(top) > 1 else first)
        self.newline = ending[0] if ending else "\n"
        told = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', first, re.IGNORECASE)
        self._sep_lines = 1 if told else 0
        self.framed = given in (None, "|") and is_framed(top)
        self.delimiter = (
            "|" if self.framed else given or (told[1] if told else self._likeliest_delimiter(top))
        )
        self._spaced = _has_space_after_each(top, self.delimiter)

    def _split(self, lines: Iterator[str]) -> Iterator[Line]:
        if self.framed:
            return framed_lines(lines)
        return islice(split_lines(lines, self.delimiter, self._spaced, self._empty), self._sep_lines, None)

    def _likeliest_delimiter(self, top: Sequence[str]) -> str:
        present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in top)]
        scores = {delimiter: self._score(top, delimiter) for delimiter in present}
        best = max(present, key=scores.__getitem__, default=_ONE_COLUMN)
        return best if present and scores[best].certainty else _ONE_COLUMN

    def _score(self, top: Sequence[str], delimiter: str) -> _Score:
        rows = [line[:2] for line in split_lines(top, delimiter) if filled(line[1])]
        wanted = self.file.header
        if not isinstance(wanted, bool | None):
            rows = [row for row in rows if row[0] >= wanted]
        if not rows:
            return _Score(0)
        position = header_position(rows) if wanted is None else 0
        header, *body = (cells for _, cells in rows[position or 0 :])
        width = len(header)
        if position is None:
            # Rows that are parted alike under no clear header are a table, unless they are plain numbers.
            parted = [len(cells) for cells in body if not readings(delimiter.join(cells))]
            alike = len(parted) > 1 and len(set(parted)) == 1 and parted[0] > 1
            return _Score(1 if alike or width > 1 else 0)
        share = sum(len(cells) == width for cells in body) / len(body) if body else 1
        # "name" and then "Smith, John" is one column, not a title and a header.
        prose = position == 1 and len(rows[0][1]) == 1 and rows[1][0] == rows[0][0] + 1 and delimiter == ","
        prose = prose and " " not in rows[0][1][0] and all(cell[:1] == " " for cell in header[1:])
        certainty = 0 if width == 1 or prose or (position and share <= 0.5) else 2
        return _Score(certainty, round(share, 1), delimiter != ",", width)

    def under_header(self, lines: Iterable[Line]) -> Iterator[Record]:
        # Each page of a list has the header again.
        rows = (line for line in lines if line[1] != self.header) if self.framed else lines
        return super().under_header(rows)

    def lines(self) -> Iterator[Line]:
        with open_text(self.path, self.encoding) as text:
            yield from self._split(physical_lines(text, self.path.name))

    @property
    def empty_rows(self) -> int:
        """A blank line is no row at all, unless the file has one column."""
        fewest = 2 if len(self.header) > 1 else 0
        return sum(line > self.header_line and fields >= fewest for line, fields in self._empty.items())

    @property
    def lines_above_rows(self) -> int:
        breaks_in_header = len(re.findall("\r\n|\r|\n", "".join(self.header)))
        return max(self.header_line + breaks_in_header, self._sep_lines)

    @property
    def looks_regular(self) -> bool:
        """By its sample, DuckDB would find the same cells in it."""
        in_place = self.kept == list(range(len(self.kept))) and len(self.kept) >= len(self.header) - 1
        return in_place and not (self._spaced or self.framed or self.is_overflow or self.units_line)


def _has_space_after_each(top: Sequence[str], delimiter: str) -> bool:
    """As in `id, name, amount` with rows to match: there the space belongs to the delimiter."""
    if not any(delimiter + " " in line for line in top):
        return False
    bare = (re.sub('"[^"]*"', "_", line).rstrip("\r\n") for line in top)
    later = [cell for line in bare if filled(cells := line.split(delimiter)) for cell in cells[1:] if cell]
    return bool(later) and all(cell.startswith(" ") for cell in later)
