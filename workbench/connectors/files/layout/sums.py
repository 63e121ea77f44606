"""Adds up the rows between a file's suspect lines, in one query."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from workbench.connectors.files.layout.signs import Sign, mentions
from workbench.connectors.files.layout.suspects import Suspects
from workbench.connectors.files.types.column_parser import evaluate
from workbench.connectors.files.types.numbers import MARKS, amount_sql, marks_of
from workbench.engine.quoting import literal
from workbench.engine.session import Session

ALL, ROWS = "", -1
_MOST_GROUPS = 50


class Tally(dict[tuple[str, int], float]):
    """Sums by group and column. `ALL` is the group of every row, and the column `ROWS` counts them."""

    def __missing__(self, key: tuple[str, int]) -> float:
        return 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self | {key: self[key] + value for key, value in other.items()}) if other else self


class Sums:
    def __init__(
        self,
        session: Session,
        suspects: Suspects,
        relation: Callable[[Sequence[str], bool], str],
        broken: Sequence[int],
        last_row: int,
    ) -> None:
        """`relation` has the rows down to `last_row`, without the suspects and the `broken` lines."""
        self._suspects = suspects
        records = {line: suspects.records[line][1] for line in sorted(suspects)}
        self.columns = [n for n, kind in enumerate(suspects.model.kinds) if kind == "number"]
        self.amounts: dict[int, dict[int, float]] = {line: {} for line in records}
        """The amounts on each suspect line, by column."""
        self._marks = self._find_marks()
        for mark in MARKS:
            texts = {
                (line, n): text
                for line, cells in records.items()
                for n, text in enumerate(cells)
                if text and self._marks[n] == mark and marks_of(text, True)
            }
            values = (
                evaluate(session, amount_sql("cell", mark), "cell", list(texts.values())) if texts else []
            )
            for (line, n), value in zip(texts, values, strict=True):
                self.amounts[line][n] = float("inf") if value is None else value
        self.amounts = {line: dict(sorted(amounts.items())) for line, amounts in self.amounts.items()}
        self._above: dict[int, Tally] = defaultdict(Tally)
        self._add_up(session, relation, [line for line in records if line < last_row], list(records))
        for line in broken:
            self._above[[*records, 0][bisect(list(records), line)]][ALL, ROWS] += 1
        self.rows = int(sum(tally[ALL, ROWS] for tally in self._above.values()))

    def above(self, line: int) -> Tally:
        """Of the rows between that suspect and the one before. Line 0 is the end of the file."""
        return self._above[line]

    def of(self, line: int) -> Tally:
        own = {ROWS: 1.0, **self.amounts[line]}
        return Tally({(group, n): value for group in (ALL, *self.groups(line)) for n, value in own.items()})

    def groups(self, line: int) -> list[str]:
        """The groups of rows that the line names, such as a currency, each as "column=value"."""
        words = {
            word for cell in self._suspects.records[line][1] if cell for word in (cell.strip(), *cell.split())
        }
        return [
            f"{n}={value}"
            for n, values in self._grouping.items()
            for value in sorted(values & words)
            if not mentions(value)
        ]

    @cached_property
    def _grouping(self) -> dict[int, set[str]]:
        """The columns of words that have few values, some of them twice."""
        suspects = self._suspects
        rows = [
            cells
            for line, cells, _ in (*suspects.grid.sample, *suspects.foot)
            if suspects.get(line) is not Sign.CALLED
        ]
        columns = {
            n: {(cells[n] or "").strip() for cells in rows} - {""}
            for n, kind in enumerate(suspects.model.kinds)
            if kind == "word"
        }
        return {n: values for n, values in columns.items() if 1 < len(values) <= _MOST_GROUPS}

    def _find_marks(self) -> list[str]:
        """For each column, the decimal mark that its values show, or else the one that the others show."""
        grid = self._suspects.grid
        rows = [cells for _, cells, _ in (*grid.sample[:200], *self._suspects.foot)]
        shown = []
        for n in range(len(grid.names)):
            found = (marks[0] for cells in rows if len(marks := marks_of(cells[n] or "")) == 1)
            shown.append(grid.file.decimal or ("." if n in grid.point_columns else next(found, "")))
        usual = next((shown[n] for n in self.columns if shown[n]), "," if grid.delimiter == ";" else ".")
        return [mark or usual for mark in shown]

    def _add_up(
        self,
        session: Session,
        relation: Callable[[Sequence[str], bool], str],
        inner: Sequence[int],
        lines: Sequence[int],
    ) -> None:
        """`inner` are the suspects that have rows below them."""
        cells = [f"c{n}" for n in range(len(self._suspects.model.kinds))]
        rows, below = relation(cells, bool(inner)), [*lines, 0][len(inner)]
        end = str(below)
        if inner:
            ends = f"(select unnest(from_json('{list(inner)}', '[\"bigint\"]')) as next)"
            rows, end = f"{rows} asof left join {ends} on line < next", f"coalesce(next, {below})"
        named = {group for line in lines for group in self.groups(line)}
        keys = [
            f"{literal(f'{n}=')} || trim(c{n})"
            for n in sorted({int(group.partition("=")[0]) for group in named})
        ]
        sums = "".join(f", fsum({amount_sql(f'c{n}', self._marks[n])})" for n in self.columns)
        known = ", ".join(map(literal, named))
        groups = ", ".join(["''", *(f"case when {key} in ({known}) then {key} end" for key in keys)])
        for line, in_groups, *values in session.rows(
            f"select {end} + 0, [{groups}], count(*){sums} from {rows} group by all"
        ):
            for group in (each for each in in_groups if each is not None):
                for n, value in zip([ROWS, *self.columns], values, strict=True):
                    self._above[line][group, n] += value or 0
