"""Delimited text as numbered lines of cells, whatever its line ends, going on past broken lines."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TextIO

from workbench.connectors.files.grid import Line
from workbench.connectors.files.limits import LONGEST_LINE
from workbench.errors import WorkbenchError


def physical_lines(text: TextIO, name: str) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LINE:
            raise WorkbenchError(
                f"{name}, line {number} is longer than the limit of {LONGEST_LINE:,} characters. "
                "Check that the file is what its name says."
            )
        yield line if number > 1 else line.lstrip("\ufeff")


def split_lines(lines: Iterable[str], delimiter: str, spaced: bool = False) -> Iterator[Line]:
    """Blank lines are left out. An open quote breaks only its own line, not those that it would swallow."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    source = iter(lines)
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := (returned.popleft() if returned else next(source, "")):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=spaced, strict=True):
                if cells and (cells[0].strip(" \t") or "".join(cells).strip(" \t")):
                    yield number, cells, None
                number += len(taken)
                taken.clear()
        except csv.Error:
            yield (
                number,
                taken[0].rstrip("\r\n").split(delimiter),
                "A quote is not closed where its field ends.",
            )
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()
        else:
            return
