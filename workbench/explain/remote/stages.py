"""Narrows the two ends of a stage, where one of them lives in another engine."""

from collections.abc import Sequence

from workbench.connectors.contract import Scan
from workbench.connectors.databases.remote import remote_of
from workbench.explain.lineage import Lineage
from workbench.explain.remote.ranges import Ranges, Rows
from workbench.explain.sides import Side
from workbench.explain.twins import Twin, folded, namesakes
from workbench.explain.walking import Stage

_FEWEST_ROWS = 100_000
"""Fewer are quickly fetched, and then every column can be searched for a cause."""


def narrowed_ends(lineage: Lineage, stage: Stage, notes: list[str]) -> dict[str, Side]:
    """The ends that leave equal rows out. For any other, the evidence gives the whole relation."""
    evidence, names = lineage.evidence, (*stage.before, *stage.after)
    remotes = {name: remote_of(evidence.reading(name)) for name in names}
    if len(stage.before) != 1 or len(set(names)) != 2 or not any(remotes.values()):
        return {}
    sides: list[Rows] = [
        remotes[name] or Scan(evidence.relation(name), evidence.columns(name)) for name in names
    ]
    old, new = ({folded(column.name): column for column in evidence.columns(name)} for name in names)

    def paired(earlier: Sequence[str | None], later: Sequence[str | None]) -> list[Twin]:
        pairs = zip(earlier, later, strict=False)
        return [
            Twin(old[folded(a)], new[folded(b)])
            for a, b in pairs
            if a and b and folded(a) in old and folded(b) in new
        ]

    keys = {point.object: point.key for point in evidence.flow.points}
    first, last = (keys.get(name, ()) for name in names)
    key = paired(first or last, last if len(last) == len(first) else first or last)
    tracked = paired(*([track[name] for track in stage.tracks] for name in names))
    compared = list(dict.fromkeys([*key, *tracked, *namesakes([*old.values()], [*new.values()])]))
    found = Ranges(evidence.session, sides[0], sides[1], key, compared).narrowed(_FEWEST_ROWS)
    if not found:
        return {}
    notes += found.notes
    return {
        name: Side(scan.relation, scan.columns, evidence.session.count(scan.relation))
        for name, scan in zip(names, (found.old, found.new), strict=True)
        if found.unseen
    }
