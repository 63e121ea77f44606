"""Cuts a route into stages, such that the gaps of the stages add up to the gap of the route."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from workbench.explain.diff.words import listed
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.carriers import CannotFollow, Carrier, Carriers, Tracked
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.routes import Route, Track


@dataclass(frozen=True)
class Stage:
    """One step or part, or the branches of a split, and the inputs whose rows they carry on."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    tracks: Sequence[Track]
    """The route's, in the same order, with these objects too."""
    is_step: bool = True
    """False where the flow does not say how the one became the other."""
    carriers: Mapping[str, Sequence[Carrier]] = field(default_factory=dict)
    """Of each of `after`."""

    def tracked(self, name: str) -> Tracked:
        return tuple(track[name] for track in self.tracks)

    def unscaled(self, measures: Measures) -> tuple["Stage", dict[int, Decimal]]:
        """Where a track is one column times the same factor throughout, the plain column and that factor."""
        tracks, factors = list(self.tracks), dict[int, Decimal]()
        for at, track in enumerate(self.tracks):
            terms = {x: list(measures.factors(track[x] or "").items()) for x in (*self.before, *self.after)}
            factor, *others = {own[0][1] if len(own) == 1 else Decimal(1) for own in terms.values()}
            if factor != 1 and not others:
                tracks[at], factors[at] = {**track, **{x: own[0][0] for x, own in terms.items()}}, factor
        if not factors:
            return self, factors
        plain = replace(self, tracks=tracks)
        carriers = {
            name: [Carrier(each.source, plain.tracked(each.source.feed)) for each in own]
            for name, own in self.carriers.items()
        }
        return replace(plain, carriers=carriers), factors


@dataclass
class Walk:
    stages: list[Stage]
    """In the order of the flow."""
    taken: dict[str, Tracked] = field(default_factory=dict)
    """What the steps take from each object of the rule's first side. The rule may measure something else."""
    stop: str = ""
    """A sentence, if the walk back did not reach that side."""


def walk(lineage: Lineage, measures: Measures, route: Route) -> Walk:
    """Where the steps do not lead from end to end, the ends are compared."""
    ends = Stage(route.upstream, route.downstream, route.tracks, is_step=False)
    return _Walker(lineage, measures, route).walked() or Walk([ends])


class _Walker:
    def __init__(self, lineage: Lineage, measures: Measures, route: Route) -> None:
        self._lineage, self._measures, self._route = lineage, measures, route
        self._carriers = Carriers(lineage, measures, route)
        self._tracked = {name: tuple(track[name] for track in route.tracks) for name in route.downstream}
        self._stages: list[Stage] = []

    def walked(self) -> Walk | None:
        lineage, upstream = self._lineage, self._route.upstream
        frontier, known = set(self._route.downstream), dict[str, list[Carrier]]()
        while waiting := frontier.difference(upstream):
            for name in lineage.in_order(waiting.difference(known)):
                try:
                    known[name] = self._carriers.of(name, self._tracked[name])
                except CannotFollow as reason:
                    return self._stopped(name, str(reason))
                if not known[name]:
                    is_read = name in lineage.ancestry and lineage.ancestry[name].intersection(upstream)
                    return (
                        self._stopped(name, f"it only looks {listed(upstream)} up")
                        if is_read and self._stages
                        else None
                    )
            feeds = {name: {each.source.feed for each in known[name]} for name in waiting}
            # With the latest input first, no other branch can still be on its way back to it.
            before = {lineage.in_order(set().union(*feeds.values()))[-1]}
            for _ in waiting:
                after = {name for name in waiting if feeds[name] & before}
                before = before.union(*(feeds[name] for name in after))
            carriers = {name: known.pop(name) for name in lineage.in_order(after)}
            self._add(before, carriers, before & frontier)
            for name in before & frontier:
                known.pop(name, None)
            frontier = frontier - after | before
        if frontier != set(upstream):
            return None
        return Walk(self._stages[::-1], {name: self._tracked[name] for name in upstream})

    def _add(self, before: set[str], carriers: dict[str, list[Carrier]], also: set[str]) -> None:
        """Branches that take different columns of one input, as in an unpivot, each take all of its rows."""
        lineage, ends = self._lineage, {name: self._tracked[name] for name in also}
        takers: dict[Tracked, list[str]] = {}
        for name, own in carriers.items():
            takers.setdefault(own[0].tracked, []).append(name)
        if len(before) > 1 or len(takers) == 1 or also:
            takers = {(): list(carriers)}
        for names in reversed(takers.values()):
            tracked = {x.source.feed: x.tracked for name in names for x in carriers[name]} | ends
            self._tracked |= tracked
            tracks = [
                {**track, **{name: self._tracked[name][at] for name in (*names, *tracked)}}
                for at, track in enumerate(self._route.tracks)
            ]
            theirs = {name: carriers[name] for name in names}
            self._stages.append(
                Stage(lineage.in_order(before), lineage.in_order({*names, *also}), tracks, True, theirs)
            )
        if len(takers) > 1:
            self._tracked[min(before)] = tuple(map(self._together, enumerate(zip(*takers, strict=True))))

    def _together(self, taken: tuple[int, tuple[str | None, ...]]) -> str | None:
        at, measures = taken
        if at not in self._route.summed or not all(measures):
            return measures[0]
        factors = (self._measures.factors(each) for each in dict.fromkeys(measures) if each)
        return self._measures.of(term for each in factors for term in each.items())

    def _stopped(self, name: str, reason: str) -> Walk:
        lineage = self._lineage
        stop = (
            f"The trace went back as far as {lineage.called(name)}, and cannot go on to "
            f"{listed(self._route.upstream)}: {reason}. Put an audit point nearer to it."
        )
        return Walk(self._stages[::-1], stop=stop)
