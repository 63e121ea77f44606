"""Recognises a summary from its rows alone, where no SQL says so, and sums its groups again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, NUMERIC, Column
from workbench.explain.diff.column_pairs import (
    BOTH,
    ColumnPair,
    Which,
    as_decimal,
    count_distinct,
    folded,
    hash_of,
    hash_of_columns,
)
from workbench.explain.diff.sides import BRANCH, Side
from workbench.explain.trace.stage_rows import StageRows

_MOST_COLUMNS = 20
_PERIODS = {
    "moment": (
        *(f"date_trunc('{unit}', {{0}})::date" for unit in ("day", "week", "month", "quarter", "year")),
        "last_day({0})",
        "(date_trunc('week', {0}) + interval 6 day)::date",
        "last_day(date_trunc('quarter', {0}) + interval 2 month)",
        "make_date(year({0}), 12, 31)",
    ),
    "text": (
        "strftime({0}, '%Y-%m')",
        "strftime({0}, '%Y-%m-%d')",
        "strftime({0}, '%Y')",
        "year({0}) || 'Q' || quarter({0})",
    ),
    "integer": ("year({0})", "month({0})"),
}
"""What groups of dates are commonly named by, for each kind of name."""


class Groups(NamedTuple):
    expected: StageRows
    """What the totals should be. Its columns have the names that they have in the summary."""
    by: Sequence[str]
    actual: StageRows
    """The summary summed in the same way, since only some of its keys may be known."""


class _Key(NamedTuple):
    """A column of the summary, and what it is over the detailed rows."""

    pair: ColumnPair
    sql: str
    share: float
    """Of the detailed rows whose value the summary has."""

    def hashed(self, which: Which) -> str:
        return self.pair.hashed(which, f"({self.sql})" if which == "old" else "")


def groups_in_data(
    session: Session, old: StageRows, new: StageRows, summed: Sequence[int]
) -> tuple[StageRows, Groups] | None:
    """The rows that went into the summary, and their groups. None if `new` is no summary of `old`."""
    if not 0 < new.side.count < old.side.count:
        return None
    return _Summary(session, old, new, summed).found()


class _Summary:
    def __init__(self, session: Session, old: StageRows, new: StageRows, summed: Sequence[int]) -> None:
        self.session, self.old, self.new = session, old, new
        pairs = ((new.tracked[at], old.tracked[at]) for at in summed)
        totals = {later: old.columns[earlier] if earlier else None for later, earlier in pairs if later}
        self.totals = {
            name: column
            for name, column in totals.items()
            if (not column or column.kind in NUMERIC) and new.columns[name].kind in NUMERIC
        }
        """Each column of totals, with the column that it adds up or None if it counts rows."""
        self.by_group = any(name and name not in totals for name in new.tracked)
        self.free = [each for name, each in new.columns.items() if name not in totals and name != BRANCH]

    def found(self) -> tuple[StageRows, Groups] | None:
        keys = [key for column in self.free[:_MOST_COLUMNS] if (key := self._key(column))]
        by = self._grouping(keys)
        if not self._is_summary(by, keys):
            return None
        rows = self._summed_rows(by)
        names = [folded(key.pair.new.name) for key in by]
        cells = [f"{key.sql} as {identifier(key.pair.new.name)}" for key in by]
        expected = self._totalled(rows.side.relation, cells, self.totals)
        own = {name: self.new.columns[name] for name in self.totals}
        actual = self._totalled(self.new.side.relation, [identifier(x.pair.new.name) for x in by], own)
        if self.totals and not self.by_group and self._totals_agree(rows):
            actual = expected  # Groups were renamed or merged, which costs no sum anything.
        return rows, Groups(expected, names, actual)

    def _key(self, column: Column) -> _Key | None:
        """The column or period of the detailed rows from which most of this column's values are drawn."""
        best = None
        for sql in self._origins(column):
            (old,) = self.session.columns(f"(select {sql} as value from {self.old.side.relation})")
            key = _Key(ColumnPair(old, column), sql, 0)
            ((own, drawn, known, rows),) = self.session.rows(
                "select count(new_rows), count(old_rows + new_rows), count(old_rows), "
                f"sum(if(new_rows > 0, old_rows, 0)) from {self._sums([key], self.old.side.relation)}"
            )
            is_namesake = sql.casefold() == identifier(column.name).casefold()
            # A count of 10 is among the ids from 1 to 100 by chance.
            if drawn and 2 * drawn >= own and (is_namesake or 2 * drawn >= known):
                key = key._replace(share=rows / self.old.side.count)
                best = key if not best or key.share > best.share else best
                if key.share > 0.9:
                    break
        return best

    def _origins(self, column: Column) -> Iterator[str]:
        namesake = self.old.columns.get(folded(column.name))
        if namesake:
            yield identifier(namesake.name)
        gone = [x for name, x in self.old.columns.items() if name not in self.new.columns and name != BRANCH]
        family = "moment" if column.kind in MOMENTS else column.kind
        for other in [namesake] if namesake else gone[:_MOST_COLUMNS]:
            if other.kind in MOMENTS:
                yield from (each.format(identifier(other.name)) for each in _PERIODS.get(family, ()))
            if not namesake and other.kind == column.kind != "float" and other not in self.totals.values():
                yield identifier(other.name)

    def _grouping(self, keys: list[_Key]) -> list[_Key]:
        """The keys that the summary is grouped by. A column such as max(day) looks like a key, and is none.

        Any part of the true keys will do, since both sides are summed by it.
        """
        by_share = sorted(keys, key=lambda key: key.share < 0.9 and 1 - key.share)
        likely = self._until_unique([key for key in by_share if key.share >= 0.5])
        choices = [likely, self._until_unique(keys), *([key] for key in keys if key.share < 0.5)]
        return max(choices, key=lambda by: self._tally(by)[1] if by else 0)

    def _until_unique(self, keys: list[_Key]) -> list[_Key]:
        return next((keys[:n] for n in range(1, len(keys)) if self._is_unique(keys[:n])), keys)

    def _is_unique(self, by: Sequence[_Key]) -> bool:
        groups = f"select count(distinct {_group(by, 'new')}) from {self.new.side.relation}"
        return bool(self.session.value(groups) == self.new.side.count)

    def _measure(self, which: Which) -> str:
        """What the first total takes from a row, as a float, which is good enough to recognise it."""
        for name, column in self.totals.items():
            own = column if which == "old" else self.new.columns[name]
            return f"coalesce({identifier(own.name)}::double, 0)" if own else "1"
        return "null::double"

    def _sums(self, by: Sequence[_Key], rows: str) -> str:
        """For each group: its rows and their sum on each side, and a gap that is 0 if the sums agree."""
        old, new = (
            f"(select {_group(by, which)} as _group, count(*) as n, fsum({self._measure(which)}) as total, "
            f"sum(abs({self._measure(which)})) as size from {relation} group by 1) as {which}"
            for which, relation in zip(BOTH, (rows, self.new.side.relation), strict=True)
        )
        return f"""(select _group, old.n as old_rows, new.n as new_rows, 1e-12 * old.size as noise,
            if(abs(old.total - new.total) <= noise, 0, coalesce(old.total, 0) - coalesce(new.total, 0)) as gap
            from {old} full join {new} using (_group))"""

    def _tally(self, by: Sequence[_Key]) -> tuple[int, int, float]:
        """The groups that have fewer rows than before, those of them whose sums agree, and the rows a row."""
        ((merged, agreeing, ratio),) = self.session.rows(
            "select count_if(old_rows > new_rows), count_if(old_rows > new_rows and gap = 0 and noise > 0), "
            f"sum(old_rows) / sum(new_rows) from {self._sums(by, self.old.side.relation)} "
            "where old_rows > 0 and new_rows > 0"
        )
        return merged or 0, agreeing or 0, ratio or 0

    def _is_summary(self, by: Sequence[_Key], keys: Sequence[_Key]) -> bool:
        """Rows that were only filtered, or whose repeats were dropped, are still the rows that they were."""
        namesakes = [
            ColumnPair(self.old.columns[name], column)
            for name, column in self.new.columns.items()
            if name in self.old.columns and name not in self.totals and name != BRANCH
        ]
        measured = [ColumnPair(old, self.new.columns[name]) for name, old in self.totals.items() if old]
        copies = self._found_in_old([*namesakes, *measured])
        merged, agreeing, ratio = self._tally(by)
        if agreeing and 2 * agreeing >= merged and (not measured or copies < self.new.side.count):
            return True
        known = {key.pair.new for key in keys}
        unaccounted = [
            each for each in self.free if each not in known and each.kind not in ("float", "decimal")
        ]
        names = [*by, *(_Key(ColumnPair(each, each), "", 0) for each in unaccounted)]
        if ratio < 1.5 or not self._is_unique(names):
            return False
        if 2 * copies >= self.new.side.count and measured:
            return False
        # Unless the groups have names from the rows, one id is enough: the step may change other columns.
        alone = [] if by and self._is_unique(by) else [[pair] for pair in namesakes[:_MOST_COLUMNS]]
        if namesakes and any(map(self._identify_old_rows, [namesakes, *alone])):
            return False
        has_fewer_columns = self.old.columns.keys() - self.new.columns.keys() - {BRANCH}
        return bool(has_fewer_columns or 2 * copies < self.new.side.count)

    def _identify_old_rows(self, pairs: Sequence[ColumnPair]) -> bool:
        distinct = self.session.value(f"select {count_distinct(pairs, 'old')} from {self.old.side.relation}")
        return distinct >= 0.9 * self.old.side.count and 2 * self._found_in_old(pairs) >= self.new.side.count

    def _found_in_old(self, pairs: Sequence[ColumnPair]) -> int:
        old, new = (hash_of(pair.hashed(which) for pair in pairs) for which in ("old", "new"))
        return self.session.count(
            f"(from {self.new.side.relation} where {new} in (select {old} from {self.old.side.relation}))"
        )

    def _totals_agree(self, rows: StageRows) -> bool:
        for name, column in self.totals.items():
            old = f"(select {_sum(column)} from {rows.side.relation})"
            new = f"(select {_sum(self.new.columns[name])} from {self.new.side.relation})"
            if not self.session.value(f"select {old} is not distinct from {new}"):
                return False
        return True

    def _summed_rows(self, by: Sequence[_Key]) -> StageRows:
        """Without the rows that are shown to be in no total: those of absent groups, or of a filter."""
        session, whole = self.session, self.old.side.relation
        if not self.totals or self._totals_agree(self.old):
            return self.old
        sums = session.keep(f"from {self._sums(by, whole)}")
        ((absent, strange, unequal, higher),) = session.rows(
            "select count_if(new_rows is null), count_if(old_rows is null and gap <> 0), "
            f"count_if(gap <> 0 and old_rows > 0 and new_rows > 0), count_if(gap < 0) from {sums}"
        )
        kept = f"{_group(by, 'old')} in (select _group from {sums} where new_rows > 0)"
        if strange:
            return self.old  # The rows of an absent group may be in one with another name.
        if unequal and (left_out := self._filter(by, sums, kept)):
            kept += f" and ({left_out}) is not true"
        elif not absent or higher:
            return self.old
        rows = session.keep(f"from {whole} where {kept}")
        return replace(self.old, side=Side(rows, self.old.side.columns, session.count(rows)))

    def _filter(self, by: Sequence[_Key], sums: str, kept: str) -> str | None:
        """A test for rows whose amounts are exactly the gap of every group, if no other rows' are."""
        session, measure = self.session, self._measure("old")
        gaps = [
            gap for (gap,) in session.rows(f"select gap from {sums} where gap <> 0 and new_rows > 0 limit 3")
        ]
        # A few small figures would be met by chance.
        if sum(len(f"{abs(gap):.9g}".replace(".", "").strip("0")) for gap in gaps) < 4:
            return None
        tests = list(self._filters())
        left_out = ", ".join(f"fsum(if({test}, {measure}, 0)) as t{at}" for at, test in enumerate(tests))
        fit = ", ".join(f"bool_and(abs(t{at} - gap) <= noise)" for at in range(len(tests)))
        (fits,) = session.rows(
            f"select {fit} from (select {_group(by, 'old')} as _group, {left_out} "
            f"from {self.old.side.relation} where {kept} group by 1) join {sums} using (_group)"
        )
        fitting = [test for test, holds in zip(tests, fits, strict=True) if holds]
        alike = " and ".join(f"(({test}) is true) = (({fitting[0]}) is true)" for test in fitting)
        is_one = fitting and session.value(
            f"select bool_and({measure} = 0 or {alike}) from {self.old.side.relation} where {kept}"
        )
        return fitting[0] if is_one else None

    def _filters(self) -> Iterator[str]:
        yield f"{self._measure('old')} < 0"
        for column in self.old.side.columns[: 2 * _MOST_COLUMNS]:
            name = identifier(column.name)
            yield f"{name} is null"
            value = hash_of_columns([column])
            common = self.session.rows(f"select distinct {value} from {self.old.side.relation} limit 32")
            for (each,) in sorted(common) if len(common) <= 31 else ():
                yield from (f"{value} = {each}", f"{value} <> {each}")

    def _totalled(self, rows: str, keys: list[str], totals: Mapping[str, Column | None]) -> StageRows:
        cells = [
            *keys,
            *(f"{_sum(x)} as {identifier(self.new.columns[name].name)}" for name, x in totals.items()),
        ]
        by = f" group by {', '.join(map(str, range(1, len(keys) + 1)))}" if keys else ""
        table = self.session.keep(f"select {', '.join(cells) or 'count(*)'} from {rows}{by}")
        side = Side.of(self.session, table)
        names = {folded(column.name) for column in side.columns}
        return StageRows(self.new.name, side, [name if name in names else None for name in self.new.tracked])


def _group(by: Sequence[_Key], which: Which) -> str:
    return hash_of(key.hashed(which) for key in by)


def _sum(column: Column | None) -> str:
    """As for the statistic, the sum of no values is 0."""
    if column is None:
        return "count(*)"
    sql = identifier(column.name)
    if column.kind == "float":
        return f"coalesce(sum({as_decimal(sql, column)}), 0)::varchar::double"
    return f"coalesce(sum({sql}), 0)"
