"""Finds, for one step or part, the input whose rows go on and what the measured columns were called there."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from sqlglot import exp

from workbench.engine.types import NUMERIC
from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.formulas import added_up, scale_of
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.part import Origin, Part, Source
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.routes import Route

Tracked = tuple[str | None, ...]
"""A measure for each of the route's tracks."""
Terms = list[tuple[Origin, Decimal]]


class Carrier(NamedTuple):
    source: Source
    tracked: Tracked


class Reach(NamedTuple):
    """The column of the rule's first side from which a later column is made."""

    column: str
    factor: Decimal
    """As the rule counts that column."""
    totals: int
    """How often it is grouped or computed on the way. The straightest way is the one to follow."""
    scale: Fraction = Fraction(1)
    """By which the SQL on the way multiplies it."""


class CannotFollow(Exception):
    """A measured column cannot be followed further back."""


class Carriers:
    def __init__(self, lineage: Lineage, measures: Measures, route: Route) -> None:
        self._lineage, self._measures, self._route = lineage, measures, route
        self._reach = cache(self._reached)

    def of(self, name: str, tracked: Tracked) -> list[Carrier]:
        """Empty if none of the rows of the rule's first side go on into it."""
        lineage, part = self._lineage, self._lineage.part(name)
        if part and part.is_recursive:
            raise CannotFollow("it is recursive")
        if part and part.select:
            chosen = self._of_select(part, tracked)
        else:
            feeds = lineage.carriers(name, self._route.upstream)
            chosen = [Source(folded(feed), feed, list(lineage.columns(feed))) for feed in feeds]
        formulas = [
            part.formula(x) for each in tracked if part and each for x in self._measures.factors(each)
        ]
        if not chosen and any(each and each.find(exp.Query) for each in formulas):
            raise CannotFollow("the value comes from a subquery in its select list")
        found = [
            Carrier(
                each, tuple(self._earlier(name, each, at, x, len(chosen)) for at, x in enumerate(tracked))
            )
            for each in chosen
        ]
        for source, earlier in found:
            for column in (
                x
                for at in self._route.summed
                if earlier[at]
                for x in self._measures.factors(earlier[at] or "")
            ):
                if lineage.columns(source.feed)[column].kind == "other":
                    raise CannotFollow(f"the value is packed in {column}")
        return found

    def _of_select(self, part: Part, tracked: Tracked) -> list[Source]:
        likeliest = self._lineage.likeliest(part, self._route.upstream)
        for at, measure in enumerate(tracked):
            if not measure or at not in self._route.summed or len(likeliest) < 2:
                continue
            if terms := self._terms(part.name, at, measure):
                return [each for each in likeliest if any(origin.source == each for origin, _ in terms)]
            if reaching := self._reaching(part.name, at, measure):
                straightest = min(reach.totals for _, reach in reaching)
                best = [origin.source for origin, reach in reaching if reach.totals == straightest]
                return [each for each in likeliest if each in best][:1]
        return likeliest[:1]

    def _origins(self, name: str, column: str) -> list[Origin]:
        lineage, part = self._lineage, self._lineage.part(name)
        if part:
            return [each for each in part.origins(column) if each.source.feed and not each.source.only_tested]
        step_sql = lineage.step_sql(name)
        named = (column, *(step_sql.origins(column) if step_sql else ()))
        return [origin for each in named for origin in lineage.copied_from(name, each)]

    def _reached(self, name: str, at: int, column: str) -> Reach | None:
        lineage, track = self._lineage, self._route.tracks[at]
        if name in self._route.upstream:
            factor = self._measures.factors(track[name] or "").get(column)
            return None if factor is None else Reach(column, factor, 0)
        if not lineage.ancestry[name].intersection(self._route.upstream):
            return None
        part, origins = lineage.part(name), self._origins(name, column)
        if not (part or origins):
            # Nothing says how it was made, so it may be any column renamed.
            feeds = lineage.carriers(name, self._route.upstream)
            found = [self._reach(feed, at, each) for feed in feeds for each in lineage.columns(feed)]
        else:
            found = [self._reach(each.source.feed, at, each.column) for each in origins]
        best = min(filter(None, found), key=lambda each: each.totals, default=None)
        cost = 0 if lineage.copied_from(name, column) else 10 if part and part.aggregates else 1
        return best and best._replace(
            totals=best.totals + cost, scale=best.scale * scale_of(part.formula(column) if part else None)
        )

    def _reaching(self, name: str, at: int, measure: str) -> list[tuple[Origin, Reach]]:
        origins = (
            origin for column in self._measures.factors(measure) for origin in self._origins(name, column)
        )
        return [(x, reach) for x in origins if (reach := self._reach(x.source.feed, at, x.column))]

    def _terms(self, name: str, at: int, measure: str) -> Terms | None:
        """The measure as a sum of input columns, if it is made of copies, or of sums of measured columns."""
        part, found = self._lineage.part(name), Terms()
        for column, factor in self._measures.factors(measure).items():
            if copies := self._lineage.copied_from(name, column):
                found += [(each, factor) for each in (copies[:1] if part and part.select else copies)]
                continue
            formula = part and at in self._route.summed and part.formula(column)
            if not (part and formula and (terms := added_up(formula))):
                return None
            for each, own in terms:
                origins = [x for x in part.resolve(each)[:1] if x.source.feed]
                counts = not any(self._route.tracks[at][end] for end in self._route.upstream)
                if not origins or not (counts or self._reach(origins[0].source.feed, at, origins[0].column)):
                    return None
                found.append((origins[0], factor * own))
        return found

    def _earlier(self, name: str, source: Source, at: int, measure: str | None, carriers: int) -> str | None:
        lineage, route, feed = self._lineage, self._route, source.feed
        if not measure:
            return None
        part, at_start = (
            lineage.part(name),
            [route.tracks[at][x] for x in route.upstream if x in lineage.ancestry[feed]],
        )
        if feed in route.upstream and not (part and any(at_start)):
            return route.tracks[at][feed]
        terms = self._terms(name, at, measure) or []
        own = [(origin.column, factor) for origin, factor in terms if origin.source.alias == source.alias]
        # A copy of some other column, while the measured one is at hand, is a change that this part makes.
        is_other = not any(self._reach(feed, at, x) for x, _ in own) and any(
            self._reach(feed, at, x) for x in source.columns
        )
        if (
            own
            and not (part and is_other)
            and (len(own) == len(terms) or carriers > 1 or not (part and part.select))
        ):
            earlier = self._measures.of(own)
            return earlier if part else self._rescaled(name, measure, feed, at, earlier)
        if not any(at_start):
            return None
        reaching = [
            (x.column, reach)
            for x, reach in self._reaching(name, at, measure)
            if x.source.alias == source.alias
        ]
        reaching = reaching or [(x, reach) for x in source.columns if (reach := self._reach(feed, at, x))]
        if not part and not terms:
            # Code that cannot be read most likely renamed the column that its input's point adds up.
            sums = {
                folded(x.columns[0])
                for x in lineage.evidence.measurements.get(feed, ())
                if x.function == "Sum"
            }
            reaching = [each for each in reaching if each[0] in sums] or reaching
        straightest: dict[str, tuple[str, Decimal]] = {}
        for column, reach in sorted(reaching, key=lambda each: each[1].totals):
            straightest.setdefault(reach.column, (column, reach.factor))
        if not straightest:
            if at in route.groups:
                return None
            raise CannotFollow(f"{measure} is not made from {next(filter(None, at_start))} there")
        factors = self._measures.factors(measure)
        if len(factors) == 1 == len(straightest) and feed not in route.upstream:
            ((column, _),), ((later, factor),) = straightest.values(), factors.items()
            here, there = self._reach(name, at, later), self._reach(feed, at, column)
            if here and there and here.scale != there.scale and Fraction(factor) * here.scale == here.factor:
                # The changes of unit on the way come to what the rule expects, so this one is meant.
                unit = Fraction(there.factor) / there.scale
                if not 10**12 % unit.denominator:
                    return self._measures.of([(column, Decimal(unit.numerator) / unit.denominator)])
            return self._rescaled(name, measure, feed, at, self._measures.of([(column, factor)]))
        return self._measures.of(straightest.values())

    def _rescaled(self, name: str, measure: str, feed: str, at: int, earlier: str) -> str:
        """Where the rule's sides differ in sign or scale, the totals show if this step made the change."""
        factors = self._measures.factors(earlier)
        reaches = {column: self._reach(feed, at, column) for column in factors}
        other = self._measures.of((x, reach.factor if reach else factors[x]) for x, reach in reaches.items())
        if other == earlier or not _are_numbers(self._lineage, feed, factors):
            return earlier
        total = self._measures.total(name, measure)
        return min((earlier, other), key=lambda each: abs(self._measures.total(feed, each) - total))


def _are_numbers(lineage: Lineage, name: str, columns: Mapping[str, object] | Sequence[str]) -> bool:
    return all(lineage.columns(name)[column].kind in NUMERIC for column in columns)
