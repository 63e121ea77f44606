"""CSV and its kin."""

from __future__ import annotations

import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.connectors.files.csv_lines import framed_lines, is_framed, physical_lines, split_lines
from workbench.connectors.files.decoding import encoding_of, open_text
from workbench.connectors.files.grid import SAMPLE_ROWS, HeadedGrid, Line, Record
from workbench.connectors.files.header import filled, header_position
from workbench.connectors.files.numbers import readings
from workbench.connectors.files.paths import exactly, is_gzip
from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.connectors.file import File

_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_ONE_COLUMN = "\x1f"
_AS_UTF8 = ("utf-8", "utf-8-sig")
_JUDGED_LINES, _FOOT_BYTES = 60, 1 << 16
_OTHER_FORMATS = re.compile(r'\s*(<(\?xml|!doctype|html)|%PDF|\[?\s*\{\s*"[^"]*"\s*:|\[\s*$)', re.IGNORECASE)


class CsvGrid(HeadedGrid):
    def __init__(self, path: Path, file: File) -> None:
        super().__init__(path, file)
        self._recoded: Path | None = None
        self.encoding = encoding_of(path, file.encoding)
        with open_text(path, self.encoding) as text:
            lines = physical_lines(text, self.path.name)
            top = list(islice(lines, _JUDGED_LINES))
            if top and not self.file.delimiter and _OTHER_FORMATS.match(top[0]):
                raise WorkbenchError(f"{self.path.name} is not a CSV file: it starts with {top[0][:30]!r}.")
            self.newline = "".join(re.findall("\r?\n$|\r$", "".join(top[-2:-1] or top))) or "\n"
            told = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', top[0], re.IGNORECASE) if top else None
            self._told = bool(told)
            self.framed = self.file.delimiter in (None, "|") and is_framed(top)
            named = "|" if self.framed else self.file.delimiter
            self.delimiter = named or (told[1] if told else self._likeliest_delimiter(top))
            self._spaced = _has_space_after_each(top, self.delimiter)
            head = list(islice(self._split(chain(top, lines)), SAMPLE_ROWS + 100))
        self.notes = [_DELIMITERS.get(self.delimiter, f"fields parted by {self.delimiter!r}")]
        self.find_header(head)
        if self.delimiter == _ONE_COLUMN:
            self.notes[0] = "one column"
        if self.encoding not in _AS_UTF8:
            self.notes.append(re.sub("^CP(?=12)", "Windows-", self.encoding.upper()))

    def _split(self, lines: Iterator[str]) -> Iterator[Line]:
        if self.framed:
            return framed_lines(lines)
        return islice(split_lines(lines, self.delimiter, self._spaced), int(self._told), None)

    def _likeliest_delimiter(self, top: Sequence[str]) -> str:
        present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in top)]
        scores = {delimiter: self._score(top, delimiter) for delimiter in present}
        best = max(present, key=scores.__getitem__, default=_ONE_COLUMN)
        return best if present and scores[best][0] else _ONE_COLUMN

    def _score(self, top: Sequence[str], delimiter: str) -> tuple[int, float, bool, int]:
        """First, how surely it parts a header; then the share of rows that are as wide as that header."""
        rows = [line[:2] for line in split_lines(top, delimiter) if filled(line[1])]
        wanted = self.file.header
        if not isinstance(wanted, bool | None):
            rows = [row for row in rows if row[0] >= wanted]
        if not rows:
            return 0, 0, False, 0
        position = header_position(rows) if wanted is None else 0
        width, body = len(rows[position or 0][1]), [cells for _, cells in rows[(position or 0) + 1 :]]
        if position is None:
            # Rows that are parted alike under no clear header are a table, unless they are plain numbers.
            parted = [len(cells) for cells in body if not readings(delimiter.join(cells))]
            alike = len(parted) > 1 and len(set(parted)) == 1 and parted[0] > 1
            return int(alike or width > 1), 0, False, 0
        share = sum(len(cells) == width for cells in body) / len(body) if body else 1
        # "name" and then "Smith, John" is one column, not a title and a header.
        prose = position == 1 and len(rows[0][1]) == 1 and rows[1][0] == rows[0][0] + 1 and delimiter == ","
        prose = prose and " " not in rows[0][1][0] and all(cell[:1] == " " for cell in rows[1][1][1:])
        sure = 0 if width == 1 or prose or (position and share <= 0.5) else 2
        # Commas also stand in numbers and names, so any other delimiter that does as well wins.
        return sure, round(share, 1), delimiter != ",", width

    def under_header(self, lines: Iterable[Line]) -> Iterator[Record]:
        # Each page of a list has the header again.
        rows = (line for line in lines if line[1] != self.header) if self.framed else lines
        return super().under_header(rows)

    def lines(self) -> Iterator[Line]:
        with open_text(self.path, self.encoding) as text:
            yield from self._split(physical_lines(text, self.path.name))

    def direct(self, scratch: Path, cells: Sequence[str]) -> str | None:
        irregular = self._spaced or self.is_overflow or any(problem for _, _, problem in self.sample)
        irregular = irregular or self.framed
        if irregular or len(self.kept) < len(self.header) - 1 or self.kept != list(range(len(self.kept))):
            return None
        if self._recoded is None:
            self._recoded = self._as_utf8(scratch)
        columns = ", ".join(f"{cell}: 'varchar'" for cell in cells)
        return (
            f"read_csv({exactly(self._recoded)}, columns={{{columns}}}, delim={literal(self.delimiter)}, "
            "quote='\"', escape='\"', header=false, auto_detect=false, compression='none', "
            f"hive_partitioning=false, skip={int(self._recoded == self.path)})"
        )

    def _as_utf8(self, scratch: Path) -> Path:
        """The file itself if DuckDB can read it, with the header on line 1; else a copy of its rows."""
        header_lines = len(re.findall("\r\n|\r|\n", "".join(self.header)))
        if self.encoding in _AS_UTF8 and not is_gzip(self.path) and self.header_line + header_lines == 1:
            return self.path
        with (
            open_text(self.path, self.encoding) as text,
            scratch.open("w", encoding="utf-8", newline="") as copy,
        ):
            for _ in range(self.header_line + header_lines):
                text.readline()
            copy.write(text.read(1).lstrip("\ufeff"))
            shutil.copyfileobj(text, copy)
        return scratch

    def first_line(self, count: int) -> int | None:
        with open_text(self.path, self.encoding) as text:
            lines = sum(1 for _ in text)
        return self.header_line + 1 if lines == self.header_line + count else None

    def foot(self) -> list[Record]:
        if self.complete or self._recoded is None:
            return super().foot()
        with self._recoded.open("rb") as file:
            start = file.seek(max(0, self._recoded.stat().st_size - _FOOT_BYTES))
            end = io.StringIO(file.read().decode(errors="replace"), newline="").readlines()[bool(start) :]
        return list(self.under_header(split_lines(end, self.delimiter)))[-5:]


def _has_space_after_each(top: Sequence[str], delimiter: str) -> bool:
    """As in `id, name, amount` with rows to match: there the space belongs to the delimiter."""
    if not any(delimiter + " " in line for line in top):
        return False
    bare = (re.sub('"[^"]*"', "_", line).rstrip("\r\n") for line in top)
    later = [cell for line in bare if filled(cells := line.split(delimiter)) for cell in cells[1:] if cell]
    return bool(later) and all(cell.startswith(" ") for cell in later)
