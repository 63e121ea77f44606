"""Follows the keys that a join misses or finds twice back to where they went missing or came to repeat."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sqlglot import exp

from workbench.engine.quoting import identifier
from workbench.explain.causes.join_causes import Link
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, folded
from workbench.explain.diff.words import listed
from workbench.explain.lineage.graph import Lineage


class Keys(NamedTuple):
    """Some values of a key, and its columns at one object or part."""

    name: str
    on: Sequence[ColumnPair]
    """The old columns are those of `values`."""
    values: str

    def found(self, lineage: Lineage, times: int = 1) -> int:
        """How many of the values it has at least so many times."""
        cells = [
            [pair.comparable(which, f"{alias}.{identifier(pair[which].name)}") for pair in self.on]
            for which, alias in zip(BOTH, ("_values", "_there"), strict=True)
        ]
        equal = " and ".join(f"{own} = {other}" for own, other in zip(*cells, strict=True))
        joined = f"{self.values} as _values join {lineage.relation(self.name)} as _there on {equal}"
        return lineage.session.count(
            f"(select 1 from {joined} group by {', '.join(cells[0])} having count(*) >= {times})"
        )

    def earlier(self, lineage: Lineage) -> Iterator["Keys"]:
        """At each input from which all its columns are copied."""
        origins = [lineage.copied_from(self.name, folded(pair.new.name)) for pair in self.on]
        for source in (each.source for each in origins[0]):
            own = [x.column for each in origins for x in each if x.source == source]
            if len(own) == len(self.on):
                columns = lineage.columns(source.feed)
                on = [ColumnPair(pair.old, columns[name]) for pair, name in zip(self.on, own, strict=True)]
                yield Keys(source.feed, on, self.values)


def link_to(lineage: Lineage, feed: str, on: Sequence[ColumnPair], reader: str) -> Link:
    step = lineage.step_of(reader)
    return Link(
        lineage.called(feed, step), lineage.relation(feed), on, partial(_origin, lineage, feed, on, step)
    )


def _origin(
    lineage: Lineage, feed: str, on: Sequence[ColumnPair], step: str, repeats: bool, values: str
) -> str:
    """A sentence that holds no row's values, or none if there is nothing to add."""
    keys = Keys(feed, on, lineage.session.keep(f"from {values}"))
    total = lineage.session.count(keys.values)
    return _repeating(lineage, keys, total, step) if repeats else _missing(lineage, keys, total, step)


def _first_repeats(lineage: Lineage, keys: Keys, total: int) -> Keys:
    """The earliest place at which all the `total` values repeat."""
    while not ((part := lineage.part(keys.name)) and part.aggregates):
        earlier = next((each for each in keys.earlier(lineage) if each.found(lineage, 2) == total), None)
        if not earlier:
            break
        keys = earlier
    return keys


def how_it_repeats(lineage: Lineage, keys: Keys) -> str:
    """What a part does, if its SQL shows why the values that repeat in it did not repeat before."""
    part, names = lineage.part(keys.name), [folded(pair.new.name) for pair in keys.on]
    if part and set(part.grouped_by) > set(names):
        by, key = ([lineage.columns(keys.name)[x].name for x in each] for each in (part.grouped_by, names))
        return f"groups by {listed(by)}, and not by {listed(key)} alone"
    earlier = list(keys.earlier(lineage))
    if not part or part.aggregates or not earlier or any(each.found(lineage, 2) for each in earlier):
        return ""
    if isinstance(part.tree, exp.Union):
        return "has the same value from several branches"
    return "multiplies rows in a join" if part.tree.args.get("joins") else ""


def _repeating(lineage: Lineage, keys: Keys, total: int, step: str) -> str:
    first = _first_repeats(lineage, keys, total)
    called, how = lineage.called(first.name, step), how_it_repeats(lineage, first)
    if how:
        return f"The repeats arise in {called}, which {how}."
    return "" if first is keys else f"The repeats are already in {called}."


def _in_an_object(lineage: Lineage, keys: Keys, found: int) -> Keys:
    """The nearest object that has as many of the values, which is easier to name than a part."""
    here = keys
    while here.name not in lineage.objects and len(earlier := list(here.earlier(lineage))) == 1:
        here = earlier[0]
    return here if here.found(lineage) == found else keys


def _missing(lineage: Lineage, keys: Keys, total: int, step: str) -> str:
    it, start = "it" if total == 1 else "them", keys
    if lineage.session.count(f"(from {keys.values} where columns(*) notnull)") < total:
        return ""  # NULL matches nothing, whoever has it.
    while len(earlier := list(keys.earlier(lineage))) == 1:
        if found := earlier[0].found(lineage):
            had, left = (
                lineage.called(x.name, step) for x in (_in_an_object(lineage, earlier[0], found), keys)
            )
            some = (
                ("It is" if total == 1 else "They are")
                if found == total
                else f"Of these values, {found:,} {'is' if found == 1 else 'are'}"
            )
            return f"{some} in {had}, but not in {left}."
        keys = earlier[0]
    return (
        f"{keys.name} does not have {it} either."
        if keys is not start and keys.name in lineage.objects
        else ""
    )
