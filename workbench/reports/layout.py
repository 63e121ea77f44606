"""Places a flow's objects in columns from left to right, with a free lane for each long arrow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean

Slot = tuple[str, int]
"""An object in its own column, or its arrow passing through a later one."""


@dataclass(frozen=True)
class Layout:
    column: dict[str, int]
    height: dict[Slot, float]
    """In rows from the top."""


def lay_out(inputs: Mapping[str, Sequence[str]]) -> Layout:
    """`inputs` lists each object after those that feed it."""
    column: dict[str, int] = {}
    for name, feeds in inputs.items():
        column[name] = max((column[feed] + 1 for feed in feeds), default=0)
    for name, feeds in inputs.items():
        if not feeds:
            column[name] = min((column[user] - 1 for user in inputs if name in inputs[user]), default=0)

    before: dict[Slot, set[Slot]] = {(name, at): set() for name, at in column.items()}
    for name, feeds in inputs.items():
        for feed in feeds:
            path = [*((feed, at) for at in range(column[feed], column[name])), (name, column[name])]
            for earlier, later in pairwise(path):
                before.setdefault(later, set()).add(earlier)

    height: dict[Slot, float] = {}
    for at in sorted(set(column.values())):
        slots = [slot for slot in before if slot[1] == at]
        wished = {slot: mean(height[each] for each in before[slot]) for slot in slots if before[slot]}
        placed = _spread(wished)
        for source in (slot for slot in slots if slot not in wished):
            # Just below what it is joined to, so that its arrow crosses no other.
            joined = [
                placed[each] for feeds in before.values() if source in feeds for each in feeds & placed.keys()
            ]
            above = max(joined or placed.values(), default=-1)
            placed = {slot: rows + (rows > above) for slot, rows in placed.items()} | {source: above + 1}
        height |= placed
    top = min(height.values(), default=0)
    return Layout(column, {slot: rows - top for slot, rows in height.items()})


def _spread(wished: Mapping[Slot, float]) -> dict[Slot, float]:
    """Each as near its wish as it can be with a row to itself: crowded neighbours move as one block."""
    blocks: list[list[Slot]] = []

    def top(block: list[Slot]) -> float:
        return mean(wished[slot] - place for place, slot in enumerate(block))

    for slot in sorted(wished, key=wished.__getitem__):
        blocks.append([slot])
        while len(blocks) > 1 and top(blocks[-2]) + len(blocks[-2]) > top(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    return {slot: top(block) + place for block in blocks for place, slot in enumerate(block)}
