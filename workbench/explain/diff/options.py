"""Turns the options of a diff into the columns that are compared."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal, InvalidOperation

from workbench.engine.currencies import differ
from workbench.engine.types import MOMENTS, NUMERIC, Column, find_column
from workbench.errors import WorkbenchError, unknown
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, folded, namesakes
from workbench.explain.diff.words import Secrets

Allowance = float | Decimal | str | timedelta
Tolerance = Allowance | Mapping[str, Allowance] | None


@dataclass(frozen=True)
class Options:
    key: Sequence[str]
    columns: Mapping[str, str]
    ignore: Sequence[str]
    tolerance: Tolerance
    sensitive: Sequence[str]


class ComparedColumns:
    """Options may name a column as either side does."""

    def __init__(self, options: Options, old: Sequence[Column], new: Sequence[Column]) -> None:
        if not isinstance(options.columns, Mapping):
            raise WorkbenchError(
                'columns= takes the target\'s names by the source\'s, as in {"amount": "net"}.'
            )
        self._options, self._columns = options, [*old, *new]
        mapped = [
            ColumnPair(find_column(old, ours, "the source"), find_column(new, theirs, "the target"))
            for ours, theirs in options.columns.items()
        ]
        if len({pair.new for pair in mapped}) < len(mapped):
            raise WorkbenchError("columns= maps two of the source's columns to one of the target's.")
        taken = [{pair[which] for pair in mapped} for which in BOTH]
        pairs = mapped + namesakes(
            [x for x in old if x not in taken[0]], [x for x in new if x not in taken[1]]
        )
        places = {column: at for at, column in enumerate(old)}
        self._column_pairs = sorted(pairs, key=lambda pair: places[pair.old])
        self.key = list(dict.fromkeys(self._pair(name, "key") for name in options.key))
        ignored = self._names(options.ignore)
        self.compared = self.key + [
            pair
            for pair in self._column_pairs
            if pair not in self.key and ignored.isdisjoint([folded(pair.name), folded(pair.new.name)])
        ]
        if not self.compared:
            raise WorkbenchError(
                'The source and the target have no column to compare. Pair them with columns={"old": "new"}.'
            )
        self.compared = self.key + self._tolerant(self.compared[len(self.key) :])
        for pair in self.compared:
            if differ(pair.old.currency, pair.new.currency):
                raise WorkbenchError(
                    f"{pair.name} is in {pair.old.currency} in the source and in {pair.new.currency} in the "
                    "target. Convert one side, or leave it out with ignore=."
                )
        self.only_in_source, self.only_in_target = (
            tuple(each.name for each in columns if each not in paired and folded(each.name) not in ignored)
            for columns, paired in ((old, {pair.old for pair in pairs}), (new, {pair.new for pair in pairs}))
        )
        self.secrets = Secrets(self._names(options.sensitive)).on_both_sides(pairs)

    def _names(self, given: Sequence[str]) -> set[str]:
        return {folded(find_column(self._columns, name, "the source or the target").name) for name in given}

    def _pair(self, name: str, option: str) -> ColumnPair:
        for which in ("old", "new"):
            for pair in self._column_pairs:
                if folded(pair[which].name) == folded(name):
                    return pair
        if any(folded(column.name) == folded(name) for column in self._columns):
            raise WorkbenchError(f"{option}= names {name}, which only one side has. Pair it with columns=.")
        raise unknown("column", name, [pair.name for pair in self._column_pairs], "the source or the target")

    def _tolerant(self, column_pairs: list[ColumnPair]) -> list[ColumnPair]:
        """One tolerance for all is for decimals and floats, or for times: never for codes and counts."""
        tolerance = self._options.tolerance
        if tolerance is None:
            return column_pairs
        if not self.key:
            raise WorkbenchError("A tolerance needs a key=, to say which rows belong together.")
        if not isinstance(tolerance, Mapping):
            allowed = _allowance(tolerance)
            kinds = MOMENTS if isinstance(allowed, timedelta) else {"decimal", "float"}
            return [
                replace(pair, tolerance=allowed)
                if _is_measure(pair, kinds) and _suits(pair, allowed)
                else pair
                for pair in column_pairs
            ]
        named = {self._pair(name, "tolerance"): _allowance(each) for name, each in tolerance.items()}
        for pair, allowed in named.items():
            if pair in self.key or not _suits(pair, allowed):
                raise WorkbenchError(
                    f"{pair.name} cannot take that tolerance. "
                    "Numbers take a number, times take a timedelta, and a key takes none."
                )
        return [replace(pair, tolerance=named.get(pair)) for pair in column_pairs]


def _is_measure(pair: ColumnPair, kinds: Collection[str]) -> bool:
    """One stray word leaves a column of decimals as text."""
    return any(
        each.kind in kinds or ("decimal" in kinds and "not a number" in each.doubt)
        for each in (pair.old, pair.new)
    )


def _suits(pair: ColumnPair, allowed: Decimal | timedelta) -> bool:
    if isinstance(allowed, timedelta):
        return pair.kinds <= MOMENTS
    has_numbers = pair.kinds & NUMERIC or pair.old.doubt or pair.new.doubt
    return bool(has_numbers) and pair.kinds <= NUMERIC | {"text"}


def written_tolerance(given: float | str | Mapping[str, float | str] | None) -> Tolerance:
    """On the command line and in YAML, 2s is a tolerance for times."""

    def read(amount: float | str) -> Allowance:
        seconds = re.fullmatch(r"(\d{1,9}(\.\d+)?)s", str(amount))
        return timedelta(seconds=float(seconds[1])) if seconds else amount

    if isinstance(given, Mapping):
        return {name: read(amount) for name, amount in given.items()}
    return None if given is None else read(given)


def _allowance(given: Allowance) -> Decimal | timedelta:
    try:
        allowed = given if isinstance(given, timedelta) else Decimal(str(given))
        if allowed == abs(allowed) and (isinstance(allowed, timedelta) or allowed.is_finite()):
            return allowed
    except InvalidOperation:
        pass
    raise WorkbenchError(f"A tolerance is a number or a timedelta, and not negative; {given!r} is none.")
