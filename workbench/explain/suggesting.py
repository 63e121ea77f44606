"""From a flow and its data on a good day: the balances that hold, each over the longest stretch."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cache, reduce
from itertools import combinations, islice, product

from workbench.audit.labels import AuditPoint
from workbench.audit.measure import EXACT
from workbench.audit.points import PointQuery
from workbench.audit.statistics import Checksum, Count, Statistic, Sum
from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.explain.lineage import Lineage
from workbench.explain.pairing import Pairing
from workbench.explain.routes import Route, total
from workbench.explain.sides import Sides
from workbench.explain.suggestion import Suggestion, Suggestions, Term
from workbench.explain.twins import folded, namesakes
from workbench.explain.walking import stages
from workbench.explain.words import counted, listed
from workbench.flows.evidence import Evidence
from workbench.flows.flow import Flow

Objects = tuple[str, ...]
_MOST_BRANCHES_MIXED = 8
_NO_AMOUNT = re.compile(r"(?i:(^|[\W_])(id|no|nr|num|year|month|day|zip)|key|code|number)$|[a-z]I[Dd]$")


def suggest(evidence: Evidence, flow: Flow) -> Suggestions:
    """`flow` is the evidence's own, as its author wrote it."""
    search = _Search(Lineage(evidence))
    own = {each.name for each in flow.objects}
    held = [
        each
        for ends in dict.fromkeys(search.ends())
        if own.issuperset(ends[0] + ends[1])
        for each in search.holding(*ends)
    ]
    longest = [suggestion for suggestion, stretch in held if not any(stretch < other for _, other in held)]
    written = (each.written_for(flow) for each in longest)
    return Suggestions(each for each in written if not each.is_in(flow))


class _Search:
    def __init__(self, lineage: Lineage) -> None:
        self.lineage, self.evidence = lineage, lineage.evidence
        self.sums = cache(self._sums)

    def ends(self) -> Iterator[tuple[Objects, Objects]]:
        """Pairs of objects, and the ends of splits and of unions."""
        lineage, objects = self.lineage, self.lineage.objects
        sources = [name for name, each in objects.items() if not each.inputs]
        last = [name for name in objects if not any(name in each.inputs for each in objects.values())]
        for first, second in combinations(objects, 2):
            if first in lineage.ancestry[second] or (
                second in last and second in sources and first in last + sources
            ):
                yield (first,), (second,)
        for name, each in objects.items():
            later = [other for other in objects if name in lineage.ancestry[other] and other != name]
            for ends in ([x for x in later if name in objects[x].inputs], [x for x in later if x in last]):
                sizes = range(2, len(ends) + 1) if len(ends) <= _MOST_BRANCHES_MIXED else [len(ends)]
                yield from (((name,), branches) for size in sizes for branches in combinations(ends, size))
            stacked = lineage.in_order(lineage.carriers(name, each.inputs))
            for parts in (stacked, lineage.in_order(lineage.ancestry[name].intersection(sources))):
                if len(parts) > 1:
                    yield from ((parts, (end,)) for end in (name, *later))

    def _sums(self, name: str) -> Mapping[str, Decimal]:
        columns = self.evidence.columns(name)
        amounts = [each.name for each in columns if Sum.suits(each) and not _NO_AMOUNT.search(each.name)]
        query = PointQuery(
            AuditPoint(name, tuple(map(Sum, amounts))), self.evidence.relation(name), columns, "duckdb"
        )
        _, labels = query.read(self.evidence.session.rows(query.sql), 0)
        return {each.columns[0]: value for each in labels if (value := total([each]))}

    def holding(self, upstream: Objects, downstream: Objects) -> Iterator[tuple[Suggestion, set[object]]]:
        """Each with its stretch: the objects and columns that it spans."""
        both = upstream + downstream
        rows = [sum(map(self.evidence.count, end)) for end in (upstream, downstream)]
        verb = f"{' + '.join(upstream)} and {' + '.join(downstream)} both have"
        found: list[tuple[list[Statistic], str]] = []
        if rows[0] == rows[1] > 0:
            same = len(both) == 2 and self._same_rows(*both)
            said = (
                f"{listed(both)} hold the same {counted(rows[0], 'row')}."
                if same
                else f"{verb} {counted(rows[0], 'row')}."
            )
            found.append(([Checksum() if same else Count()] * len(both), said))
        for (earlier, amount), (later, other) in product(*map(self._joint_sums, (upstream, downstream))):
            if amount == other:
                sums: list[Statistic] = [Sum(earlier if name in upstream else later) for name in both]
                hidden = self.lineage.secrets.hides(earlier, later)
                where = listed(list(dict.fromkeys([earlier, later])))
                found.append((sums, f"{verb} {'the same total' if hidden else f'{amount:,f}'} in {where}."))
        for statistics, reason in found:
            if stretch := self._stretch(upstream, downstream, statistics):
                terms = [Term(*each) for each in zip(both, statistics, strict=True)]
                sides = tuple(terms[: len(upstream)]), tuple(terms[len(upstream) :])
                yield Suggestion(*sides, reason, self._key(upstream, both)), stretch

    def _joint_sums(self, names: Objects) -> list[tuple[str, Decimal]]:
        sums = [self.sums(name) for name in names]
        everywhere = (column for column in sums[0] if all(column in each for each in sums))
        return [(column, reduce(EXACT.add, (each[column] for each in sums))) for column in everywhere]

    def _stretch(self, upstream: Objects, downstream: Objects, statistics: list[Statistic]) -> set[object]:
        """Empty where the figures agree though the flow does not lead from the one to the other."""
        both = upstream + downstream
        columns = [next(map(folded, each.column_names), None) for each in statistics]
        walked = stages(self.lineage, Route(upstream, downstream, [dict(zip(both, columns, strict=True))]))
        if not walked[0].is_step:
            old, new = (self.evidence.columns(name) for name in (both[0], both[-1]))
            is_copy = len(both) == 2 and 2 * len(namesakes(old, new)) > len(old) and columns[0] == columns[-1]
            if not is_copy or self.lineage.objects[both[-1]].inputs:
                return set()
        return set(walked[0].tracks[0].items())

    def _same_rows(self, first: str, second: str) -> bool:
        old, new = self.lineage.side(first), self.lineage.side(second)
        twins = [twin for twin in namesakes(old.columns, new.columns) if twin.checksums_alike]
        if not len(twins) == len(old.columns) == len(new.columns):
            return False
        return not Pairing(Sides(self.evidence.session, old, new, twins, twins, twins)).counts

    def _key(self, upstream: Objects, both: Objects) -> tuple[str, ...]:
        """The first column that all have, and that is unique in each."""
        shared: list[Column] = [
            column
            for name, column in self.lineage.columns(upstream[0]).items()
            if column.kind in ("integer", "text") and all(name in self.lineage.columns(each) for each in both)
        ]
        unique = (
            column.name for column in shared if all(self._is_unique(name, column.name) for name in both)
        )
        return tuple(islice(unique, 1))

    def _is_unique(self, name: str, column: str) -> bool:
        query = f"select count(distinct {identifier(column)}) = count(*) from {self.evidence.relation(name)}"
        return bool(self.evidence.session.value(query))
