"""Splits delimited text into numbered lines of cells, and goes on past broken lines."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from io import StringIO

from workbench.connectors.files.layout.grid import BLANK, Line, RawRows
from workbench.connectors.files.limits import LONGEST_LINE

_QUOTES = re.compile('("")|"')
_BACKSLASH = "A quote has a backslash before it, as Spark and MySQL write by default. CSV doubles it."


def split_lines(
    lines: Iterable[str | RawRows],
    delimiter: str,
    spaced: bool = False,
    quotes: bool | None = None,
    empty: dict[int, int] | None = None,
    on_line_break: Callable[[int, Sequence[str], Sequence[str]], None] | None = None,
) -> Iterator[Line | RawRows]:
    """An open quote breaks only its own line, not those that it would swallow.

    Empty rows are left out, and noted in `empty`: how many fields each has, by its number.
    A `RawRows` is passed on unparsed, unless it lies inside a quoted field.
    """
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    source = iter(lines)
    taken: list[str] = []
    returned: deque[str] = deque()
    raw: list[RawRows] = []

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(source, "")):
            if isinstance(line, RawRows):
                if not taken:
                    raw.append(line)
                    return
                returned.extend(StringIO(line.text, newline=""))
                continue
            taken.append(line)
            if '"' in line and (' "' in line or '" ' in line) and quotes is not False:
                # Only a quoted field goes on to a second line.
                line = _unpadded(line, delimiter) if len(taken) == 1 else _unpadded(f'"{line}', delimiter)[1:]
            yield line

    number, quote = 1, None if quotes is False else '"'
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, quotechar=quote, skipinitialspace=spaced, strict=True
            ):
                if on_line_break and len(taken) > 1:
                    on_line_break(number, taken, cells)
                # No spreadsheet quotes an empty cell, so a row with a quote in it was meant.
                if cells and (cells[0].strip(BLANK) or "".join(cells).strip(BLANK) or '"' in taken[0]):
                    yield number, cells, None
                elif empty is not None:
                    empty[number] = len(cells)
                number += len(taken)
                taken.clear()
        except csv.Error:
            problem = _BACKSLASH if '\\"' in taken[0] else "A quote is not closed where its field ends."
            yield number, taken[0].rstrip("\r\n").split(delimiter), problem
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()
        else:
            if not raw:
                return
            run = raw.pop()
            yield RawRows(run.text, run.count, number)
            number += run.count


def parsed(lines: Iterable[Line | RawRows]) -> Iterator[Line]:
    return (line for line in lines if not isinstance(line, RawRows))


def _unpadded(line: str, delimiter: str) -> str:
    """Spaces beside quotes, as DuckDB takes them. It has no option for this, so Python must follow it.

    One space before a quoted field is dropped, and any after it. Quoted pieces between spaces are joined.
    """
    is_padded = line.startswith(' "') or f'{delimiter} "' in line or _padding_after(delimiter).search(line)
    if delimiter == " " or not is_padded:
        return line
    mark = re.escape(delimiter)
    field = rf'(?<![^{mark}]) ?"((?:[^"]++|" *")*+)("|\Z) *(?![^{mark}\r\n])'
    return re.sub(field, lambda found: '"' + _QUOTES.sub(r"\1", found[1]) + found[2], line)


@cache
def _padding_after(delimiter: str) -> re.Pattern[str]:
    return re.compile(rf'" +(?![^{re.escape(delimiter)}"\r\n])')


def lines_taken(cells: Sequence[str | None]) -> int:
    return 1 + len(re.findall("\r\n|\r|\n", " ".join(filter(None, cells))))
