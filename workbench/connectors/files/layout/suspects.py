"""Collects the lines of a file that may be no rows, each with its `Sign`."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from workbench.connectors.files.layout.grid import FOOT_ROWS, Grid, RawRows, Record
from workbench.connectors.files.layout.signs import LABEL_COLUMNS, RowModel, Sign
from workbench.errors import WorkbenchError

_MOST_GAPS = 2000
"""Enough to tell subtotals from missing values."""


class Suspects(dict[int, Sign]):
    """By line. It is filled as the rows pass through `watch`."""

    def __init__(self, model: RowModel) -> None:
        self.model, self.grid = model, model.grid
        self.records: dict[int, Record] = {}
        self.above: dict[int, Record] = {}
        """The row before each suspect."""
        self.foot: list[Record] = []

    @property
    def need_testing(self) -> bool:
        """A list with unlabelled subtotals ends in one. Otherwise gaps are only values that are missing."""
        ends_in_one = any(record[0] in self for record in self.foot[-1:])
        return ends_in_one or any(sign is not Sign.GAPS for sign in self.values())

    def watch(self, rows: Iterable[Record | RawRows], whole: bool = True) -> Iterator[Record | RawRows]:
        """Passes the rows on, noting the suspects. Only the `whole` table has last lines to test."""
        if not self.grid.may_have_totals or self.grid.file.totals is False:
            yield from rows
            return
        last: deque[Record] = deque()
        above, gaps = None, 0
        for row in rows:
            while last and (len(last) == FOOT_ROWS or isinstance(row, RawRows)):
                record = last.popleft()
                if sign := self.model.sign(record):
                    gaps += sign is Sign.GAPS
                    if sign is not Sign.GAPS or gaps <= _MOST_GAPS or self.grid.file.totals:
                        self._note(record, sign, above)
                yield (above := record)
            if isinstance(row, RawRows):
                yield row
            else:
                last.append(row)
        self.foot = list(last) if whole else []
        signs = self.model.foot_signs(self.foot)
        for record in last:
            if sign := signs.get(record[0]) or self.model.sign(record):
                self._note(record, sign, above)
            yield (above := record)

    def _note(self, record: Record, sign: Sign, above: Record | None) -> None:
        self[record[0]], self.records[record[0]] = sign, record
        self.above[record[0]] = above or (0, [None] * len(record[1]), None)


def filled_columns(rows: Sequence[Record]) -> dict[int, bool]:
    """The first columns that these rows never leave blank, and whether they always start with a digit."""
    columns = zip(*(cells[:8] for _, cells, problem in rows if not problem), strict=True)
    return {
        n: max(texts)[0] <= "9"
        for n, cells in enumerate(columns)
        if min(texts := [cell or "" for cell in cells]) >= "0"
    }


def label_columns(steady: dict[int, bool], width: int) -> list[int]:
    """Those of the first columns that may hold words."""
    return [n for n in range(min(LABEL_COLUMNS, width)) if not steady.get(n)]


def rows_to_append_to(grid: Grid) -> int:
    """How many there are. Raises at a totals line or a note, which rows appended below it would hide."""
    model, count, foot = RowModel(grid), 0, deque[Record](maxlen=FOOT_ROWS)
    for record in grid.all_records():
        foot.append(record)
        count += not record[2]
    last = list(foot)
    signs = model.foot_signs(last)
    for record in last:
        if signs.get(record[0]) in (Sign.CALLED, Sign.COUNT, Sign.NOTE) and not model.is_full_row(record):
            what = "a totals line" if signs[record[0]] is Sign.CALLED else "a note"
            raise WorkbenchError(
                f"Cannot append to {grid.path.name}: {grid.unit.lower()} {record[0]} is {what}. "
                "Remove it, or add totals=False if it is a row like the others."
            )
    return count
