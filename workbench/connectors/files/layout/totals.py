"""Decides which suspect lines are no rows.

A line is left out only on proof: the format marks it, or it is called a total and every amount in it is a
sum of rows above. It is kept if it reads as an ordinary row. Otherwise an error asks for totals=.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.connectors.files.layout.header import filled
from workbench.connectors.files.layout.signs import ROW_COUNT, Sign
from workbench.connectors.files.layout.sums import ALL, ROWS, Sums, Tally
from workbench.connectors.files.layout.suspects import Suspects
from workbench.errors import WorkbenchError, counted

_MARKED = (Sign.NOTE, Sign.COUNT)
_LABELLED = (Sign.CALLED, Sign.MENTIONED)


@dataclass
class _Fit:
    """How a line's amounts compare with a span of rows."""

    rows: int = 0
    sums: int = 0
    """How many of its amounts, other than 0, are sums of those rows."""
    counts: bool = False
    """One of its amounts is their number."""
    miss: float = 0
    """By how much another amount is off."""
    column: int = 0
    expected: float = 0
    group: str | None = ALL
    """Whose sum is `expected`. None if that is the number of rows."""

    @property
    def is_whole(self) -> bool:
        return bool(self.rows) and not self.miss


class Totals:
    def __init__(self, suspects: Suspects, sums: Sums) -> None:
        self._grid, self._suspects, self._sums = suspects.grid, suspects, sums
        self._signs = dict(sorted(suspects.items()))
        self._foot = [record for record in suspects.foot if self._signs.get(record[0]) not in _MARKED]
        self._last = self._foot[-1][0] if self._foot else 0
        self._disagreeing: set[int] = set()
        self._fit_suspects(set())
        if chance := self._chance_sums():
            self._fit_suspects(chance)

    def left_out(self) -> tuple[set[int], list[str]]:
        """The lines, and their description for the report. Raises if one is unclear, unless totals=True."""
        unclear, is_told = dict(reversed(list(self._unclear()))), self._grid.file.totals
        if unclear and not is_told:
            line = min(unclear)
            is_inner = sum(record[0] > line for record in self._foot) > 1
            advice = (
                "Rows may be missing or changed: get the file again. If it is whole, add"
                if line in self._disagreeing
                else "Add"
            )
            raise WorkbenchError(
                f"{self._grid.place(line)} can be a {'subtotal' if is_inner else 'totals line'} or a row "
                f"like the others: it {unclear[line]}. "
                f"{advice} totals=True to leave such lines out unchecked, or totals=False to keep them."
            )
        notes = {line for line, sign in self._signs.items() if sign in _MARKED}
        totals = self._whole | unclear.keys() or ({self._last} & self._signs.keys() if is_told else set())
        if not is_told:
            self._check_counts(self._sums.rows + len(self._signs.keys() - totals - notes))
        words = [
            f"{one} on {self._grid.unit.lower()} {min(lines)}"
            if len(lines) == 1
            else counted(len(lines), f"{one} line")
            for lines, one in ((totals, "totals"), (notes, "note"))
            if lines
        ]
        if self._disagreeing:
            line = max(self._disagreeing)
            words[0] += f" ({'it' if len(totals) == 1 else 'one'} {unclear[line]})"
        return totals | notes, words

    def _fit_suspects(self, rows: set[int]) -> None:
        """Fits each suspect, except those taken for `rows`, to the rows since the start or a total."""
        self._fits: dict[int, _Fit] = {}
        self._whole: set[int] = set()
        self._totals_above: set[int] = set()
        """The lines that add up the rows below them."""
        running, starts = Tally(), [Tally()]
        heading: tuple[int, Tally] | None = None
        for line, sign in [*self._signs.items(), (0, Sign.CALLED)]:
            running += self._sums.above(line)
            if heading and sign in _LABELLED:
                below = self._fit(heading[0], running, heading[1])
                self._totals_above |= {heading[0]} if below.is_whole and below.rows > 1 else set()
                heading = None
            if not line or sign in _MARKED:
                continue
            is_no_total = line in rows or sign is Sign.UNLIKE
            self._fits[line] = fit = _Fit() if is_no_total else self._best_fit(line, running, starts)
            if (fit.is_whole and (fit.sums or sign is Sign.CALLED)) or self._is_total_of_no_rows(line):
                self._whole.add(line)
            if line in self._whole or sign is Sign.UNLIKE or self._is_called_and_no_row(line):
                if running is not starts[-1]:
                    starts.append(running)
            else:
                running += self._sums.of(line)
            if sign in _LABELLED and line not in self._whole:
                heading = line, running

    def _best_fit(self, line: int, running: Tally, starts: list[Tally]) -> _Fit:
        fits = []
        for start in reversed(starts):
            if (fit := self._fit(line, running, start)).is_whole:
                return fit
            fits.append(fit)
        return min(fits, key=lambda fit: (not fit.rows, -fit.sums, fit.miss))

    def _fit(self, line: int, end: Tally, start: Tally) -> _Fit:
        _, cells, problem = self._suspects.records[line]
        amounts, groups = self._sums.amounts[line], [ALL, *self._sums.groups(line)]
        count = {group: int(end[group, ROWS] - start[group, ROWS]) for group in groups}
        fit = _Fit(count[ALL] if amounts else 0)
        # A trailer record has a layout of its own.
        is_trailer = bool(problem) or not amounts.keys() <= set(self._sums.columns)
        for column, amount in amounts.items():
            # A first column of numbers is mostly a key, and 1 + 2 = 3.
            is_key = not column and self._signs[line] is not Sign.CALLED
            columns = self._sums.columns if is_trailer else [] if is_key else [column]
            sums = {end[group, n] - start[group, n]: group for group in reversed(groups) for n in columns}
            may_count = (is_trailer or not column) and (not sums or (cells[column] or "").strip().isdigit())
            nearest = min([*sums, count[ALL]] if may_count else sums, key=lambda total: abs(total - amount))
            if nearest in sums and _same(amount, nearest, cells[column]):
                fit.sums, fit.rows = fit.sums + bool(amount), min(fit.rows, count[sums[nearest]])
                continue
            # A count that takes in the header and the trailer would look like two lost rows.
            is_count = amount == count[ALL] and (is_trailer or not column)
            fit.counts |= is_count
            # Left of its amounts, a subtotal may repeat the number of its group.
            is_repeated = (
                not fit.sums
                and column < max(amounts)
                and cells[column] == self._suspects.above[line][1][column]
            )
            if not (is_count or is_repeated):
                fit.miss, fit.column, fit.expected = abs(amount - nearest), column, nearest
                fit.group = sums.get(nearest)
        return fit

    def _chance_sums(self) -> set[int]:
        """The lines that add up only by chance, as in a ledger where each second row repeats the first."""
        unlabelled = sorted(line for line in self._whole if self._signs[line] not in _LABELLED)
        strong = {
            line for line in self._whole if self._fits[line].rows > 1 or self._signs[line] is Sign.CALLED
        }
        with_gaps = Counter(self._signs.values())[Sign.GAPS]
        chance: set[int] = set()
        if len(strong.intersection(unlabelled)) < 2 or len(unlabelled) < 0.75 * with_gaps:
            for line in unlabelled:
                above = self._suspects.above[line][0]
                if not (line == self._last and line in strong) and (
                    above in chance or above not in self._whole
                ):
                    chance.add(line)
        return chance if strong - chance else self._whole

    def _unclear(self) -> Iterator[tuple[int, str]]:
        """The lines that are neither proven totals nor plainly rows, each with the reason."""
        proven: set[int] = set()
        model = self._suspects.model
        has_subtotals = any(line < self._last and self._signs[line] is Sign.MENTIONED for line in self._whole)
        for line, fit in self._fits.items():
            sign, record = self._signs[line], self._suspects.records[line]
            gaps = model.has_gaps(record)
            # SAP marks only the first of its totals for each currency.
            goes_on = gaps and self._suspects.above[line][0] in proven
            is_labelled = sign is Sign.CALLED or (sign is Sign.MENTIONED and gaps)
            in_its_place = line == self._last or goes_on or (has_subtotals and gaps)
            is_nameless = sign is Sign.MISFIT or not record[1][0]
            partly_adds_up = fit.sums and fit.rows > (1 if is_labelled or is_nameless else 3)
            if line in self._whole and (is_labelled or goes_on):
                proven.add(line)
            elif line in self._whole or line in self._totals_above:
                yield line, "holds the sum of other rows"
            elif sign is Sign.UNLIKE:
                yield line, "is laid out unlike them"
            elif not (fit.sums or fit.counts) and model.differs_only_in_key(record):
                continue
            elif (
                self._is_called_and_no_row(line)
                or (is_labelled and in_its_place)
                or (line == self._last and sign is Sign.MENTIONED and model.reads_as_total(record))
                or (partly_adds_up and (sign in _LABELLED or line == self._last))
                or (goes_on and (self._grid.framed or line == self._last))
            ):
                yield line, self._disagreement(line, fit)
        if len(proven) == 1 and self._foot[0][0] <= (total := min(proven)):
            # Such as the average below the total.
            for record in self._foot:
                if record[0] > total and record[0] not in self._whole and not model.is_full_row(record):
                    yield record[0], "stands below the total"

    def _is_called_and_no_row(self, line: int) -> bool:
        """A supplier may be called Total."""
        return self._signs[line] is Sign.CALLED and not self._suspects.model.is_full_row(
            self._suspects.records[line]
        )

    def _is_total_of_no_rows(self, line: int) -> bool:
        is_zero = set(self._sums.amounts[line].values()) == {0}
        return is_zero and not self._sums.rows and self._is_called_and_no_row(line)

    def _disagreement(self, line: int, fit: _Fit) -> str:
        if fit.is_whole:
            return "holds the sum of other rows"
        if not fit.miss or (not fit.rows and self._sums.rows):
            return "is called a total, but is no sum of the rows above"
        self._disagreeing.add(line)
        amount = self._sums.amounts[line][fit.column]
        if (
            fit.rows > 2
            and amount
            and line == self._last
            and any(_same(amount * n, fit.expected) for n in (2, 3))
        ):
            raise WorkbenchError(
                f"{self._grid.place(line)} is a total, and the rows above add up to a multiple of it: "
                "they hold subtotals that look like other rows. Export it without them."
            )
        text = (self._suspects.records[line][1][fit.column] or "").strip()
        places = 0 if text.isdigit() and float(fit.expected).is_integer() else _places(text)
        gives = f"gives {amount:,.{places}f}"
        if fit.group is None:
            return f"{gives}, and has {counted(int(fit.expected), 'row')} above it"
        of = f" with {fit.group.partition('=')[2]!r}" if fit.group else ""
        return f"{gives}, and the rows above{of} come to {fit.expected:,.{places}f}"

    def _check_counts(self, rows: int) -> None:
        for line in (line for line, sign in self._signs.items() if sign is Sign.COUNT):
            found = ROW_COUNT.fullmatch(" ".join(filled(self._suspects.records[line][1])))
            if found and (stated := int(found[1] or found[2])) != rows:
                raise WorkbenchError(
                    f"{self._grid.place(line)} counts {counted(stated, 'row')}, and the file has {rows:,}. "
                    "Export it again, or add totals=True to leave that line out."
                )


def _same(amount: float, total: float, written: str | None = None) -> bool:
    """To half a cent, to the last of more places that are `written`, or to the digits that a float has."""
    return abs(amount - total) <= 0.5 / 10.0 ** _places(written or "") + abs(amount) / 1e14


def _places(written: str) -> int:
    return max([2, *map(len, re.findall(r"[.,]([0-9]+)[^0-9]*$", written))])
