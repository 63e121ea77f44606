"""Collects the lines of a file that something speaks against as rows."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from workbench.connectors.files.layout.grid import FOOT_ROWS, Grid, Record, Run
from workbench.connectors.files.layout.signs import LABEL_COLUMNS, Looks, Sign
from workbench.errors import WorkbenchError

_MOST_GAPS = 2000
"""Enough to tell subtotals from missing values."""


class Suspects(dict[int, Sign]):
    """By line. It is filled as the rows pass through `watch`."""

    def __init__(self, looks: Looks) -> None:
        self.looks, self.grid = looks, looks.grid
        self.records: dict[int, Record] = {}
        self.above: dict[int, Record] = {}
        """The row before each suspect."""
        self.foot: list[Record] = []

    @property
    def matter(self) -> bool:
        """A list with unlabelled subtotals ends in one. Otherwise gaps are only values that are missing."""
        ends_in_one = any(record[0] in self for record in self.foot[-1:])
        return ends_in_one or any(sign is not Sign.GAPS for sign in self.values())

    def watch(self, rows: Iterable[Record | Run], whole: bool = True) -> Iterator[Record | Run]:
        """Each row is passed on once it has its sign. Unless they are the `whole` table, none is its foot."""
        if not self.grid.may_have_totals or self.grid.file.totals is False:
            yield from rows
            return
        last: deque[Record] = deque()
        above, gaps = None, 0
        for row in rows:
            while last and (len(last) == FOOT_ROWS or isinstance(row, Run)):
                record = last.popleft()
                if sign := self.looks.sign(record):
                    gaps += sign is Sign.GAPS
                    if sign is not Sign.GAPS or gaps <= _MOST_GAPS or self.grid.file.totals:
                        self._note(record, sign, above)
                yield (above := record)
            if isinstance(row, Run):
                yield row
            else:
                last.append(row)
        self.foot = list(last) if whole else []
        signs = self.looks.foot_signs(self.foot)
        for record in last:
            if sign := signs.get(record[0]) or self.looks.sign(record):
                self._note(record, sign, above)
            yield (above := record)

    def _note(self, record: Record, sign: Sign, above: Record | None) -> None:
        self[record[0]], self.records[record[0]] = sign, record
        self.above[record[0]] = above or (0, [None] * len(record[1]), None)


def steady_columns(rows: Sequence[Record]) -> dict[int, bool]:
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
    looks, count, foot = Looks(grid), 0, deque[Record](maxlen=FOOT_ROWS)
    for record in grid.all_records():
        foot.append(record)
        count += not record[2]
    last = list(foot)
    signs = looks.foot_signs(last)
    for record in last:
        if signs.get(record[0]) in (Sign.CALLED, Sign.COUNT, Sign.NOTE) and not looks.is_full_row(record):
            what = "a totals line" if signs[record[0]] is Sign.CALLED else "a note"
            raise WorkbenchError(
                f"Cannot append to {grid.path.name}: {grid.unit.lower()} {record[0]} is {what}. "
                "Remove it, or add totals=False if it is a row like the others."
            )
    return count
