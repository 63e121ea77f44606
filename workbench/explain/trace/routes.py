"""Reads from the failed rules which objects and columns they hold against each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from workbench.audit.labels import COUNT_ERROR, split_period
from workbench.audit.measure import EXACT
from workbench.audit.points import Figure, Group, Measurement
from workbench.audit.verdicts import Verdict, group_name
from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.selections import Selection, shared_selection
from workbench.rules import Balance, parse, signed_terms

Track = Mapping[str, str | None]
"""The name of one measure at each object. None stands for the count of rows."""
_ADDING = ("Count", "Sum")


class Term(NamedTuple):
    label: Measurement
    factor: Decimal = Decimal(1)


class Ends(NamedTuple):
    """The two sides of one balance."""

    first: Sequence[Term]
    last: Sequence[Term]

    @property
    def labels(self) -> list[Measurement]:
        return [term.label for end in self for term in end]

    @property
    def gap(self) -> Decimal | None:
        start, end = map(total, self)
        return None if start is None or end is None else EXACT.subtract(end, start)


@dataclass
class Route:
    """The rows of `upstream` are meant to be those of `downstream`."""

    upstream: tuple[str, ...]
    downstream: tuple[str, ...]
    tracks: list[Track] = field(default_factory=list)
    summed: set[int] = field(default_factory=set)
    """The places of the tracks that are counted or added up."""
    groups: list[int] = field(default_factory=list)
    """The places of those by which a rule was checked, or else of those in its `selection`."""
    selection: Selection | None = None
    balances: dict[int, Ends] = field(default_factory=dict)
    """By the place of the first track of each."""
    functions: set[str] = field(default_factory=set)
    by: tuple[str, ...] = ()
    passed: set[Group] | None = None
    """The groups in which every rule held, if all are checked in the same groups."""
    allowing_errors: set[str] = field(default_factory=set)
    """The objects whose error rows the rules allow for."""

    def follow(self, track: Track) -> int:
        if track not in self.tracks:
            self.tracks.append(track)
        return self.tracks.index(track)

    @property
    def only_adds(self) -> bool:
        """Whether nothing but counts and sums is held against each other."""
        return bool(self.functions) and self.functions.issubset(_ADDING)

    @property
    def only_sums(self) -> bool:
        return self.functions == {"Sum"}


def total(
    terms: Sequence[Term], figure: Callable[[Measurement], Figure] = lambda x: x.total
) -> Decimal | None:
    values = [(figure(label).exact.value, factor) for label, factor in terms]
    numbers = [EXACT.multiply(Decimal(x), factor) for x, factor in values if isinstance(x, int | Decimal)]
    return reduce(EXACT.add, numbers) if len(numbers) == len(values) else None


def labels_of(lineage: Lineage) -> dict[str, Measurement]:
    """By each of their names, case-folded."""
    measured = (each for labels in lineage.evidence.measurements.values() for each in labels)
    return {name.casefold(): each for each in measured for name in each.names if not each.invalid}


class Routes:
    def __init__(self, lineage: Lineage, measures: Measures) -> None:
        self._lineage, self._measures, self._labels = lineage, measures, labels_of(lineage)
        self._routes: dict[object, Route] = {}

    def __iter__(self) -> Iterator[Route]:
        return iter(self._routes.values())

    def add(self, verdict: Verdict, errors: set[str]) -> bool:
        """False if it holds no balance that failed. `errors` are the objects whose error rows it counts."""
        balances = [ends for each in signed_terms(parse(verdict.rule)) if (ends := self._ends(each))]
        unequal = [ends for ends in balances if verdict.groups_failed or not _holds(ends)]
        for ends in unequal:
            self._follow(ends, verdict).allowing_errors |= errors
        return bool(unequal)

    def _ends(self, balance: Balance) -> Ends | None:
        written = [(x, factor, sign) for sign, end in zip((1, -1), balance, strict=True) for x, factor in end]
        named = [(self._labels[name.casefold()], factor * sign, sign) for name, factor, sign in written]
        named = [each for each in named if each[0].function != COUNT_ERROR]
        labels, factors = [each[0] for each in named], _as_decimals([each[1] for each in named])
        functions, objects = {each.function for each in labels}, {each.object for each in labels}
        alike = len(functions) == 1 or functions == set(_ADDING)
        if not alike or not factors or len({max(len(each.columns), 1) for each in labels}) != 1:
            return None
        if any(each.where for each in labels) and not shared_selection(self._lineage, labels):
            return None
        terms = list(map(Term, labels, factors))
        by_sign = {term.label.object: term.factor > 0 for term in reversed(terms)}
        by_side = {label.object: sign > 0 for label, _, sign in reversed(named)}
        sides = self._by_descent(objects) if functions == {"Sum"} else None
        earliest = min(objects, key=self._lineage.place.__getitem__)
        by_object = {name: name == earliest for name in objects}
        sides = sides or next((x for x in (by_sign, by_side) if len(set(x.values())) > 1), by_object)
        first = [term for term in terms if sides[term.label.object] == sides[earliest]]
        sign = 1 if first[0].factor > 0 else -1
        ends = Ends(
            [Term(label, sign * factor) for label, factor in first],
            [Term(x.label, -sign * x.factor) for x in terms if x not in first],
        )
        summing = [term.label.object for end in ends for term in end if term.label.function == "Sum"]
        others = [term for end in ends for term in end if term.label.function != "Sum"]
        is_plain = all(x.factor == 1 and x.label.object not in summing for x in others)
        return (
            ends if ends.last and is_plain and len({x.label.object for x in others}) == len(others) else None
        )

    def _by_descent(self, objects: set[str]) -> dict[str, bool] | None:
        """For `$Sum_NET = $Sum_SALES - $Sum_RETURNS`, where NET is made of the other two."""
        lineage = self._lineage
        last = lineage.in_order(objects)[-1]
        rest, seen, waiting = objects - {last}, set[str](), [last]
        while waiting and len(rest) > 1:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                part = None if name in rest else lineage.part(name)
                feeds = [x.feed for x in part.sources if x.feed and not x.only_tested] if part else ()
                waiting += feeds if part or name in rest else lineage.inputs(name)
        return {name: name == last for name in objects} if len(rest) > 1 and rest <= seen else None

    def _follow(self, ends: Ends, verdict: Verdict) -> Route:
        upstream, downstream = (self._lineage.in_order({x.label.object for x in end}) for end in ends)
        wheres = frozenset((each.object, each.where) for each in ends.labels if each.where)
        route = self._routes.setdefault((upstream, downstream, wheres), Route(upstream, downstream))
        labels, is_first = ends.labels, not route.tracks
        route.functions.update(each.function for each in labels)
        places = [route.follow(self._track(ends, at)) for at in range(max(len(labels[0].columns), 1))]
        if labels[0].function in (*_ADDING, "Avg"):
            route.summed.add(places[0])
        if places[0] not in route.balances or labels[0].function == "Sum":
            route.balances[places[0]] = ends
        if labels[0].function == "Rows":
            everywhere = [self._lineage.columns(each.object) for each in labels]
            for column in everywhere[0]:
                if all(column in columns for columns in everywhere):
                    route.follow({each.object: column for each in labels})
        if wheres and (selection := shared_selection(self._lineage, labels)):
            route.selection, route.groups = selection, list(map(route.follow, selection.tracks))
            return route
        by = labels[0].by[: min(len(each.by) for each in labels)] if verdict.groups_failed else ()
        groups = [route.follow({x.object: self._grouping(x, at) for x in labels}) for at in range(len(by))]
        if is_first:
            route.by, route.groups, route.passed = by, groups, _passed(ends, verdict) if by else None
        elif route.passed and by == route.by:
            route.passed &= _passed(ends, verdict)
        else:
            route.passed, route.groups = None, list(dict.fromkeys([*route.groups, *groups]))
        return route

    def _track(self, ends: Ends, place: int) -> Track:
        terms: dict[str, list[tuple[str, Decimal]]] = {}
        for label, factor in (*ends.first, *ends.last):
            terms.setdefault(label.object, []).extend(
                (folded(x), factor) for x in label.columns[place : place + 1]
            )
        return {name: self._measures.of(own) if own else None for name, own in terms.items()}

    def _grouping(self, label: Measurement, place: int) -> str:
        written = folded(label.by[place])
        return written if written in self._lineage.columns(label.object) else split_period(written)[0]


def _as_decimals(factors: Sequence[Fraction]) -> list[Decimal] | None:
    """`a = b / 1.19` has no exact factor as it stands, and is read as `1.19 * a = b`."""
    for unit in (Fraction(1), *map(abs, factors)):
        scaled = [each / unit for each in factors]
        if not any(10**12 % each.denominator for each in scaled):
            return [Decimal(each.numerator) / each.denominator for each in scaled]
    return None


def _passed(ends: Ends, verdict: Verdict) -> set[Group]:
    by, failed = ends.labels[0].by, verdict.failed_names
    return {
        group for label in ends.labels for group, _ in label.groups if group_name(by, group) not in failed
    }


def _holds(ends: Ends) -> bool:
    if any(each.unknown for each in ends.labels) or len({each.covers for each in ends.labels}) > 1:
        return False
    if ends.gap is None:
        return [x.label.value for x in ends.first] == [x.label.value for x in ends.last]
    return not ends.gap
