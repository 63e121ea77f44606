"""Works out which earlier points each point of a user's own pipeline was made from.

The order of the lines is the first guess. It gives way where the rules, the columns or the rows show a
lookup, a branch or a union, since a chain through those would report losses that never happened.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import (
    ColumnPair,
    Which,
    count_distinct,
    folded,
    hash_of,
    namesakes,
    with_themselves,
)
from workbench.flows.flow import Flow
from workbench.rules import signed_terms

_ROWS_TRIED = 50_000
_MOST_COLUMNS = 30


class Rows(NamedTuple):
    session: Session
    relation: Callable[[str], str | None]
    """None for a point whose rows should stay where they are."""


class _Overlap(NamedTuple):
    """Between a point and an earlier one."""

    found: frozenset[int]
    """The point's rows that the earlier one has."""
    likeness: tuple[int, int]
    """How many of them have the same measured values there, and how many columns mostly agree."""


class PointInputs:
    def __init__(self, flow: Flow, columns: Mapping[str, Sequence[Column]], rows: Rows | None = None) -> None:
        self._columns, self._rows = columns, rows
        self._names = {name: {folded(each.name) for each in own} for name, own in columns.items()}
        self._keys = {point.object: set(map(folded, point.key)) for point in flow.points}
        self._measured = {
            point.object: {folded(x) for each in point.statistics for x in each.column_names}
            for point in flow.points
        }
        self._balances = _balances(flow)

    def found(self, named: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """`named` are the inputs that the user gave."""
        order = list(self._columns)
        inputs: dict[str, tuple[str, ...]] = {}
        unproven, looked_up = set[str](), set[str]()
        lookups_of: dict[str, list[str]] = {}
        for at, name in enumerate(order):
            if name in named or not at:
                inputs[name] = named.get(name, ())
                continue
            if not (carriers := self._by_rows(name, order[:at])):
                carriers = self._by_columns(name, order[:at])
                unproven.add(name)
            lookups_of[name] = lookups = self._lookups(name, carriers, inputs)
            inputs[name] = (*carriers, *lookups)
            looked_up.update(lookups)
        in_rules = {name for sides in self._balances for side in sides for name in side}
        for at, name in enumerate(order):
            # A later join to some early lookup says nothing against this point's own inputs.
            passed_over = any(
                order.index(x) < at and (x in inputs[name][:1] or x not in lookups_of.get(later, ()))
                for later in order[at + 1 :]
                for x in inputs[later]
            )
            is_foreign = (name in unproven and passed_over) or name in looked_up - in_rules
            is_disproved = name in unproven and passed_over and self._can_read([name, *inputs[name]])
            if name not in named and is_foreign and (is_disproved or not self._resembles(name, inputs[name])):
                inputs[name] = ()
        return inputs

    def _can_read(self, names: Sequence[str]) -> bool:
        return self._rows is not None and all(map(self._rows.relation, names))

    def _resembles(self, name: str, inputs: Sequence[str]) -> bool:
        return any(2 * len(self._names[name] & self._names[x]) > len(self._names[x]) for x in inputs)

    def _by_columns(self, name: str, earlier: Sequence[str]) -> list[str]:
        """Points that a rule adds up are branches, and so not made from each other."""
        stage_sides = [
            (a, b) for one, other in self._balances for a, b in ((one, other), (other, one)) if name in a
        ]
        for _, others in stage_sides:
            if len(others) > 1 and earlier[-1] in others and others <= set(earlier):
                return [each for each in earlier if each in others]
        branches = {each for own, _ in stage_sides for each in own}
        is_after = any(others.intersection(earlier) for own, others in stage_sides if len(own) > 1)
        if branches.intersection(earlier):
            first = min(map(earlier.index, branches.intersection(earlier)))
            earlier = earlier[:first] if is_after else []
        telling = set[str]().union(*self._keys.values(), *self._measured.values())

        def likeness(other: str) -> tuple[int, int]:
            shared = self._names[name] & self._names[other]
            return len(shared & telling), len(shared)

        return [max(reversed(earlier), key=likeness)] if earlier else []

    def _lookups(self, name: str, carriers: list[str], inputs: Mapping[str, Sequence[str]]) -> list[str]:
        """Those that bring it columns, and those that nothing has read yet and it could be joined to."""
        upstream = list(carriers)
        for each in upstream:
            upstream += [feed for feed in inputs[each] if feed not in upstream]
        lacking = self._names[name].difference(*(self._names[each] for each in carriers))
        lookups = []
        for other in reversed([each for each in inputs if each not in carriers] if carriers else []):
            is_unread = other not in upstream and not any(other in feeds for feeds in inputs.values())
            is_apart = is_unread and not self._resembles(other, carriers)
            shared = self._names[name] & self._names[other]
            if lacking & shared or (is_apart and shared and not shared & self._measured[name]):
                lookups.append(other)
                lacking -= self._names[other]
        return lookups[::-1]

    def _by_rows(self, name: str, earlier: Sequence[str]) -> list[str]:
        """The latest points that together hold its rows. None, if the rows say nothing."""
        if not self._rows or len(self._columns) < 3 or not self._can_read([*earlier, name]):
            return []
        session, relation = self._rows
        tried = session.keep(
            f"from {relation(name)} using sample reservoir({_ROWS_TRIED} rows) repeatable (1)"
        )
        # A lookup may hold every name in a summary, but none of its amounts.
        with_amounts = [
            each for each in earlier if self._measured[each] or self._measured[name] & self._names[each]
        ]
        possible = with_amounts if self._measured[name] and with_amounts else earlier
        overlaps = {other: found for other in possible if (found := self._overlap(name, tried, other))}
        count = session.count(tried)
        session.drop(tried)

        def held(names: Sequence[str]) -> frozenset[int]:
            return frozenset[int]().union(*(overlaps[each].found for each in names))

        chosen: list[str] = []
        for other in reversed(overlaps):
            if not overlaps[other].found <= held(chosen):
                chosen = [*(each for each in chosen if not overlaps[each].found <= held([other])), other]
        if len(chosen) == 1:
            whole = [each for each in reversed(overlaps) if overlaps[each].found >= held(chosen)]
            chosen = [max(whole, key=lambda each: overlaps[each].likeness)]
        return chosen[::-1] if 2 * len(held(chosen)) >= count else []

    def _overlap(self, name: str, tried: str, other: str) -> _Overlap | None:
        assert self._rows
        session, relation = self._rows
        shared = namesakes(self._columns[other], self._columns[name])
        identity = self._identity(name, other, tried, shared)
        if not identity:
            return None
        shared = sorted(shared, key=lambda x: folded(x.name) not in self._measured[name])[:_MOST_COLUMNS]

        def value(pair: ColumnPair, which: Which) -> str:
            return hash_of([pair.hashed(which, f"{which}.{identifier(pair[which].name)}")])

        def known_by(which: Which) -> str:
            return hash_of(value(pair, which) for pair in identity)

        agreeing = ", ".join(f"bool_or({value(pair, 'old')} = {value(pair, 'new')})" for pair in shared)
        own = f"(select rowid as _row, * from {tried})"
        found = session.rows(
            f"select _row, {agreeing} from {own} as new join {relation(other)} as old "
            f"on {known_by('old')} = {known_by('new')} group by _row"
        )
        agree = [sum(row[at] for row in found) for at in range(1, len(shared) + 1)]
        mostly = sum(2 * count > len(found) for count in agree)
        if not found or 2 * mostly < len(shared):
            return None
        measured = sum(
            n for n, x in zip(agree, shared, strict=True) if folded(x.name) in self._measured[name]
        )
        return _Overlap(frozenset(row[0] for row in found), (measured, mostly))

    def _identity(self, name: str, other: str, tried: str, shared: list[ColumnPair]) -> list[ColumnPair]:
        """The first set of shared columns that tells the point's rows apart about as well as all its own."""
        assert self._rows
        plain = [x for x in shared if folded(x.name) not in self._measured[name] and "float" not in x.kinds]
        declared = [
            [pair for pair in shared if folded(pair.name) in key]
            for key in (self._keys[name], self._keys[other])
        ]
        choices = [x for x in (*declared, *([pair] for pair in plain[:_MOST_COLUMNS]), plain, shared) if x]
        own = with_themselves(self._columns[name])
        counts = ", ".join(count_distinct(each, "new") for each in (own, *choices))
        ((whole, *distinct),) = self._rows.session.rows(f"select {counts} from {tried}")
        for share in (0.95, 0.3):
            for choice, count in zip(choices, distinct, strict=True):
                if count >= share * whole and (share > 0.9 or choice in declared or choice == shared):
                    return choice
        return []


def _balances(flow: Flow) -> list[tuple[set[str], set[str]]]:
    """The points on the two sides of each balance in the rules."""
    points = {name.casefold(): label.object for label in flow.labels for name in label.names}
    found = []
    for balance in (each for rule in flow.rules for each in signed_terms(rule.expression)):
        terms = [*balance.left, *((name, -factor) for name, factor in balance.right)]
        known = [(points[name.casefold()], factor > 0) for name, factor in terms if name.casefold() in points]
        one, other = ({point for point, is_left in known if is_left == side} for side in (True, False))
        found.append((one - other, other - one))
    return found
