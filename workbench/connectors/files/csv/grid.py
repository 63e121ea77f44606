"""Reads a text file as rows of text: delimited, framed by bars, or of fixed width."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from io import StringIO
from itertools import chain, groupby, islice
from pathlib import Path

from workbench.connectors.files.csv.backslashes import QUOTE, Backslashes
from workbench.connectors.files.csv.delimiters import DELIMITERS, ONE_COLUMN, likeliest_delimiter
from workbench.connectors.files.csv.lines import lines_taken, parsed, split_lines
from workbench.connectors.files.csv.plain_lines import can_pass_raw, with_raw_rows
from workbench.connectors.files.csv.printed import column_starts, fixed_width_lines, framed_lines, is_framed
from workbench.connectors.files.decoding import encoding_of, open_text, text_blocks
from workbench.connectors.files.layout.grid import HeadedGrid, Line, RawRows, Record
from workbench.connectors.files.layout.header import filled, kind_of
from workbench.connectors.files.layout.signs import RowModel
from workbench.connectors.files.options import FileOptions
from workbench.errors import WorkbenchError

_JUDGED_LINES = 60
_OTHER_FORMATS = re.compile(r'\s*(<(\?xml|!doctype|html)|%PDF|\[?\s*\{\s*"[^"]*"\s*:|\[\s*$)', re.IGNORECASE)


class CsvGrid(HeadedGrid):
    def __init__(self, path: Path, file: FileOptions, whole: bool = False, ask: bool = True) -> None:
        """Unless `whole`, only the start of a large file is searched for escapes."""
        super().__init__(path, file)
        self.encoding = encoding_of(path, file.encoding)
        self.is_utf8 = self.encoding in ("utf-8", "utf-8-sig")
        self._empty: dict[int, int] = {}
        self.rule_line = 0
        self._backslashes = Backslashes(path, self.encoding, file, file.delimiter or "".join(DELIMITERS))
        self.escaped = self._backslashes.find(whole=False)
        self._find_dialect(list(islice(self._physical_lines(), _JUDGED_LINES)))
        self._backslashes = Backslashes(path, self.encoding, file, self.delimiter)
        self._is_searched = whole or path.stat().st_size < 1 << 20
        self.escaped = self._backslashes.find(self._is_searched, ask)
        self.notes.append(
            "fixed width"
            if self.column_starts
            else DELIMITERS.get(self.delimiter, f"fields parted by {self.delimiter!r}")
        )
        self.find_header(parsed(self._split(self._physical_lines())))
        if self.unnamed and not self.complete:
            names = self.names
            self.choose_columns(
                line for line in parsed(self._raw_or_parsed_lines()) if line[0] > self.lines_above_rows
            )
            self.sample = (
                self.sample if names == self.names else list(islice(self.records(), len(self.sample)))
            )
        if self.delimiter == ONE_COLUMN and not self.column_starts:
            self.notes[0] = "one column"
        if self.escaped:
            self.notes.append(self.escaped)
        if not self.is_utf8:
            self.notes.append(re.sub("^CP(?=12)", "Windows-", self.encoding.upper()))

    @cached_property
    def has_later_escapes(self) -> bool:
        return not self._is_searched and self._backslashes.find(whole=True) != self.escaped

    def _find_dialect(self, top: Sequence[str]) -> None:
        first, given = top[0] if top else "", self.file.delimiter
        if "\0" in first:
            raise WorkbenchError(
                f"{self.path.name} is not a text file. Give it the ending of its real format, "
                'or name its encoding, such as encoding="utf-16-le".'
            )
        if not given and _OTHER_FORMATS.match(first):
            raise WorkbenchError(f"{self.path.name} is not a CSV file: it starts with {first[:30]!r}.")
        # The file's last line may have no end.
        ending = re.search("\r?\n$|\r$", top[-2] if len(top) > 1 else first)
        self.newline = ending[0] if ending else "\n"
        told = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', first, re.IGNORECASE)
        self._sep_lines = 1 if told else 0
        self.framed = given in (None, "|") and is_framed(top)
        self.delimiter = (
            "|"
            if self.framed
            else given or (told[1] if told else likeliest_delimiter(top, self.path.name, self.file.header))
        )
        self.column_starts = [] if given or told or self.framed else self._find_starts(top)
        self.delimiter = ONE_COLUMN if self.column_starts else self.delimiter
        self._has_padding = _has_space_after_each(top, self.delimiter)

    def _find_starts(self, top: Sequence[str]) -> list[int]:
        """Commas in the amounts of a table of fixed width do not part its header."""
        header = max(top[:5], key=lambda line: len(re.findall(r"\S  +\S", line)), default="")
        return [] if self.delimiter in header else column_starts(top)

    def _physical_lines(self) -> Iterator[str]:
        with open_text(self.path, self.encoding) as text:
            for block in text_blocks(text, self.path.name, first_size=1 << 18):
                yield from StringIO(self._backslashes.unescaped(block, self.escaped), newline="")

    def _split(self, lines: Iterable[str | RawRows]) -> Iterator[Line | RawRows]:
        if self.framed or self.column_starts:
            texts = (line for line in lines if isinstance(line, str))
            return (
                fixed_width_lines(texts, self.column_starts)
                if self.column_starts
                else framed_lines(texts, self.path.name, self.file.header)
            )
        check = self._refuse_stray_quotes if self.file.quotes is None else None
        split = split_lines(lines, self.delimiter, self._has_padding, self.file.quotes, self._empty, check)
        if self.escaped:
            split = (
                (number, [cell.replace(QUOTE, '"') for cell in cells], why)
                for number, cells, why in parsed(split)
            )
        return islice(split, self._sep_lines, None)

    @property
    def stray_quote_pattern(self) -> str:
        """What a field matches if two stray quotes may have made it of several rows."""
        mark = re.escape(self.delimiter) + ("[^ ]" if self.delimiter in ",;" else "")
        return f"(?s){mark}.*[\r\n]|[\r\n].*{mark}"

    def _refuse_stray_quotes(self, number: int, lines: Sequence[str], cells: Sequence[str]) -> None:
        """Asks if each line that the row spans would be a row too, were quotes plain characters."""
        rows = [line.replace('"', "").rstrip("\r\n").split(self.delimiter) for line in lines]
        alike = len(set(map(len, rows))) == 1 and all(
            len(set(map(kind_of, filled(texts)))) < 2 for texts in zip(*rows, strict=True)
        )
        if alike and any(re.search(self.stray_quote_pattern, cell) for cell in cells):
            raise WorkbenchError(
                f"{self.place(number)}: a quote runs on to line {number + len(lines) - 1}, and each of "
                "those lines can be a row. Add quotes=False if quotes are plain characters, or quotes=True."
            )

    def under_header(self, lines: Iterable[Line]) -> Iterator[Record]:
        if self.rule_line:
            # The tools that underline a header pad the values, and sqlcmd writes NULL for none.
            lines = (
                (number, ["" if (text := cell.strip()) == "NULL" else text for cell in cells], why)
                for number, cells, why in lines
            )
        return super().under_header(lines)

    def lines(self) -> Iterator[Line]:
        return parsed(self._split(self._physical_lines()))

    def _raw_or_parsed_lines(self) -> Iterator[Line | RawRows]:
        model = RowModel(self)
        if not (self.is_regular and can_pass_raw(model, len(self.header))):
            yield from self.lines()
            return
        with open_text(self.path, self.encoding) as text:
            top = [
                text.readline().lstrip("\ufeff"),
                *islice(iter(text.readline, ""), self.lines_above_rows + 1),
            ]
            blocks = text_blocks(text, self.path.name)
            yield from self._split(chain(top, with_raw_rows(model, blocks, len(self.header), self.newline)))

    def rows(self) -> Iterator[Record | RawRows]:
        if self.complete:
            yield from self.sample
            return
        for is_raw, group in groupby(self._raw_or_parsed_lines(), lambda line: isinstance(line, RawRows)):
            yield from (
                group
                if is_raw
                else self.under_header(line for line in parsed(group) if line[0] > self.lines_above_rows)
            )

    @property
    def raw_format(self) -> tuple[int, str, str, str]:
        return (
            (len(self.header), self.delimiter, self.newline, '"')
            if self.is_regular and not self.complete
            else super().raw_format
        )

    def height(self, cells: Sequence[str | None]) -> int:
        return lines_taken(cells)

    @property
    def empty_rows(self) -> int:
        """A blank line is no row at all, unless the file has one column."""
        fewest = 2 if len(self.header) > 1 else 0
        return sum(line > self.header_line and fields >= fewest for line, fields in self._empty.items())

    @property
    def lines_above_rows(self) -> int:
        return max(self.header_line + self.height(self.header) - 1, self._sep_lines, self.rule_line)

    @property
    def is_regular(self) -> bool:
        """To judge by the sample, DuckDB would split its lines as Python does."""
        plain_quotes = self.file.quotes is not False and not self.escaped
        in_place = self.kept == list(range(len(self.kept))) and plain_quotes
        return in_place and not (
            self._has_padding or self.framed or self.column_starts or self.is_overflow or self.rule_line
        )


def _has_space_after_each(top: Sequence[str], delimiter: str) -> bool:
    """As in `id, name, amount` with rows to match: there the space belongs to the delimiter."""
    if not any(delimiter + " " in line for line in top):
        return False
    bare = (re.sub('"[^"]*"', "_", line).rstrip("\r\n") for line in top)
    later = [cell for line in bare if filled(cells := line.split(delimiter)) for cell in cells[1:] if cell]
    return bool(later) and all(cell.startswith(" ") for cell in later)
