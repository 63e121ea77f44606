"""From what a user asks of a diff to the columns that are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal, InvalidOperation

from workbench.engine.types import NUMERIC, Column, find_column
from workbench.errors import WorkbenchError, unknown
from workbench.explain.twins import MOMENTS, Twin, folded, namesakes
from workbench.explain.words import Secrets

Allowance = float | Decimal | str | timedelta
Tolerance = Allowance | Mapping[str, Allowance] | None


@dataclass(frozen=True)
class Options:
    key: Sequence[str]
    columns: Mapping[str, str]
    ignore: Sequence[str]
    tolerance: Tolerance
    sensitive: Sequence[str]


class Choice:
    """Options may name a column as either side does."""

    def __init__(self, options: Options, old: Sequence[Column], new: Sequence[Column]) -> None:
        if not isinstance(options.columns, Mapping):
            raise WorkbenchError(
                'columns= takes the target\'s names by the source\'s, as in {"amount": "net"}.'
            )
        self._options, self._columns = options, [*old, *new]
        mapped = [
            Twin(find_column(old, ours, "the source"), find_column(new, theirs, "the target"))
            for ours, theirs in options.columns.items()
        ]
        if len({twin.new for twin in mapped}) < len(mapped):
            raise WorkbenchError("columns= maps two of the source's columns to one of the target's.")
        free = [each for each in old if all(each != twin.old for twin in mapped)]
        twins = mapped + namesakes(free, [each for each in new if all(each != twin.new for twin in mapped)])
        self._twins = sorted(twins, key=lambda twin: old.index(twin.old))
        self.key = list(dict.fromkeys(self._twin(name, "key") for name in options.key))
        ignored = self._names(options.ignore)
        self.compared = self.key + [
            twin
            for twin in self._twins
            if twin not in self.key and ignored.isdisjoint([folded(twin.name), folded(twin.new.name)])
        ]
        if not self.compared:
            raise WorkbenchError(
                'The source and the target have no column to compare. Pair them with columns={"old": "new"}.'
            )
        self.compared = self.key + self._tolerant(self.compared[len(self.key) :])
        self.only_in_source, self.only_in_target = (
            tuple(each.name for each in columns if each not in paired and folded(each.name) not in ignored)
            for columns, paired in ((old, [twin.old for twin in twins]), (new, [twin.new for twin in twins]))
        )
        self.secrets = Secrets(self._names(options.sensitive)).on_both_sides(twins)

    def _names(self, given: Sequence[str]) -> set[str]:
        return {folded(find_column(self._columns, name, "the source or the target").name) for name in given}

    def _twin(self, name: str, option: str) -> Twin:
        for which in ("old", "new"):
            for twin in self._twins:
                if folded(twin[which].name) == folded(name):
                    return twin
        if any(folded(column.name) == folded(name) for column in self._columns):
            raise WorkbenchError(f"{option}= names {name}, which only one side has. Pair it with columns=.")
        raise unknown("column", name, [twin.name for twin in self._twins], "the source or the target")

    def _tolerant(self, twins: list[Twin]) -> list[Twin]:
        """One tolerance for all is for decimals and floats, or for times: never for codes and counts."""
        tolerance = self._options.tolerance
        if tolerance is None:
            return twins
        if not self.key:
            raise WorkbenchError("A tolerance needs a key=, to say which rows belong together.")
        if not isinstance(tolerance, Mapping):
            allowed = _allowance(tolerance)
            kinds = MOMENTS if isinstance(allowed, timedelta) else {"decimal", "float"}
            return [
                replace(twin, tolerance=allowed) if twin.kinds & kinds and _suits(twin, allowed) else twin
                for twin in twins
            ]
        named = {self._twin(name, "tolerance"): _allowance(each) for name, each in tolerance.items()}
        for twin, allowed in named.items():
            if twin in self.key or not _suits(twin, allowed):
                raise WorkbenchError(
                    f"{twin.name} cannot take that tolerance. "
                    "Numbers take a number, times take a timedelta, and a key takes none."
                )
        return [replace(twin, tolerance=named.get(twin)) for twin in twins]


def _suits(twin: Twin, allowed: Decimal | timedelta) -> bool:
    if isinstance(allowed, timedelta):
        return twin.kinds <= MOMENTS
    return bool(twin.kinds & NUMERIC) and twin.kinds <= NUMERIC | {"text"}


def _allowance(given: Allowance) -> Decimal | timedelta:
    try:
        allowed = given if isinstance(given, timedelta) else Decimal(str(given))
        if allowed == abs(allowed) and (isinstance(allowed, timedelta) or allowed.is_finite()):
            return allowed
    except InvalidOperation:
        pass
    raise WorkbenchError(f"A tolerance is a number or a timedelta, and not negative; {given!r} is none.")
