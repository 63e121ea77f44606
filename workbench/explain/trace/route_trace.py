"""Takes one route through its stages, and keeps the causes that bear on its rules."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from workbench.audit.findings import Cause
from workbench.engine.quoting import identifier
from workbench.engine.session import QueryError
from workbench.engine.types import NUMERIC
from workbench.explain.diff.column_pairs import hash_of_columns
from workbench.explain.diff.sides import Side
from workbench.explain.diff.words import listed
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.bisection import worth_comparing
from workbench.explain.trace.carriers import Tracked
from workbench.explain.trace.common_origin import routes_from_one_origin
from workbench.explain.trace.context import Context, Traced
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.parts.changed_values import NOW, WAS, changed
from workbench.explain.trace.routes import Route
from workbench.explain.trace.stage_diff import StageDiff
from workbench.explain.trace.stages import Stage, walk

Effect = tuple[Decimal, ...]
"""On the total of each track that is counted or added up."""
_FLOAT_NOISE = Decimal("1e-11")

log = logging.getLogger("workbench")


def traced(context: Context) -> list[Traced]:
    lineage, route = context.lineage, context.route
    way = walk(lineage, context.measures, route)
    found = [
        each for name, taken in way.taken.items() for each in _other_column(context, name, taken, way.stages)
    ]
    chosen, noted = worth_comparing(context, way.stages), len(context.notes)
    for at, stage in enumerate(chosen):
        try:
            plain, factors = stage.unscaled(context.measures)
            own = StageDiff(context, plain, chosen[at + 1 :]).found()
            found += (each._replace(factors=factors) for each in own)
        except QueryError:
            # Its message may quote a row.
            log.debug("Could not compare a stage", exc_info=True)
            before, after = (listed([lineage.called(x) for x in end]) for end in (stage.before, stage.after))
            context.notes.append(f"The rows of {before} and {after} could not be compared.")
    # A note says that the two ends could not be compared row by row.
    is_settled = found and len(context.notes) == noted
    if (
        not (is_settled or route.selection)
        and not (way.stop or way.stages[0].is_step)
        and (both := routes_from_one_origin(lineage, route))
    ):
        del context.notes[noted:]
        return _from_one_origin(context, *both)
    if way.stop:
        context.notes.append(way.stop)
    effects = [_effect(context, each) for each in found] if route.only_adds else []
    if not (route.only_adds and _closes(context, effects)):
        for step in _not_repeatable(context, way.stages):
            is_foreign = (model := lineage.model(step)) and model.dialect != "duckdb"
            context.notes.append(
                f"The trace stops at {step}: run again{' in DuckDB' if is_foreign else ''}, its query gives "
                "other rows. If it keeps one row of several, order them so that there are no ties."
            )
            kept = [at for at, each in enumerate(found) if each.finding.cause.step != step]
            found, effects = [found[at] for at in kept], effects and [effects[at] for at in kept]
    if route.only_adds and not route.groups and all(x.gap is not None for x in route.balances.values()):
        found = _without_cancelled(found, effects, "Sum" in route.functions)
    if route.functions and route.functions <= {"CountDistinct", "Min", "Max"}:
        found = [x for x in found if x.finding.cause.kind != "doubled" and x.finding.cause.reason != "copy"]
    return list(_renumbered(found))


def _from_one_origin(context: Context, first: Route, second: Route) -> list[Traced]:
    """What happens on the way to the first end counts against the gap, unless it happens on both."""
    found = [
        traced(Context(context.lineage, context.measures, each, context.notes)) for each in (first, second)
    ]
    amounts = [[each.effect(context.session, 0) for each in own] for own in found]
    alike = Counter(amounts[0]) & Counter(amounts[1])
    kept = []
    for sign, own, effects in zip((-1, 1), found, amounts, strict=True):
        left = alike.copy()
        for each, amount in zip(own, effects, strict=True):
            left[amount] -= 1
            if left[amount] < 0:
                kept.append(each._replace(factors={0: sign * (each.factors or {}).get(0, Decimal(1))}))
    return list(_renumbered(kept))


def _renumbered(found: Sequence[Traced]) -> Iterator[Traced]:
    """A cause may speak of "2 more rows" only after one of its kind."""
    seen = set[tuple[str, str]]()
    for each in found:
        cause = each.finding.cause
        opening, more, _ = cause.plain_text.partition(f"{cause.rows:,} more ")
        is_first = more and "." not in opening and ":" not in opening and (cause.step, cause.kind) not in seen
        yield each.reworded(opening + more, f"{opening}{cause.rows:,} ") if is_first else each
        seen.add((cause.step, cause.kind))


def causes_between(
    lineage: Lineage, first: Sequence[str], last: str, column: str | None, wanted: Sequence[str]
) -> list[Cause]:
    """Those of the `wanted` kinds or reasons, for a rule that names no second object."""
    route = Route(lineage.in_order(first), (last,), [dict.fromkeys((*first, last), column)])
    causes = (each.finding.cause for each in traced(Context(lineage, Measures(lineage), route, [])))
    return [cause for cause in causes if cause.kind in wanted or cause.reason in wanted]


def _other_column(context: Context, name: str, taken: Tracked, stages: Sequence[Stage]) -> Iterator[Traced]:
    """Where the steps carry on something else than what the rule measures at its first side."""
    lineage, measured = context.lineage, [track[name] for track in context.route.tracks]
    carriers = (each for stage in stages for each in stage.carriers.items())
    reader, *more = (x for x, own in carriers if any(each.source.feed == name for each in own))
    subject = f"Step {lineage.step_of(reader)}" if more else lineage.title(reader)
    for at, (ours, theirs) in enumerate(zip(measured, taken, strict=True)):
        if not (ours and theirs) or ours == theirs:
            continue
        both = context.rows(name, [ours, theirs])
        was, now = both.columns[ours].name, both.columns[theirs].name
        query = f"select *, {identifier(was)} as {WAS}, {identifier(now)} as {NOW} from {both.side.relation}"
        opening = f"{lineage.title(reader)} changed {now} in "
        for each in changed(context, reader, query, at, context.rows(name, measured), now):
            said = f"{subject} takes {now} from {name}, where the rule has {was}. They differ in "
            yield each.reworded(opening, said)


def _effect(context: Context, each: Traced) -> Effect:
    route = context.route
    counts = {
        at: any(route.tracks[at][x] is None for x in route.upstream + route.downstream) for at in route.summed
    }
    return tuple(each.effect(context.session, at, counts[at]) for at in sorted(route.summed))


def _total(effects: Sequence[Effect]) -> Effect:
    return tuple(sum(amounts, Decimal(0)) for amounts in zip(*effects, strict=True))


def _closes(context: Context, effects: Sequence[Effect]) -> bool:
    route = context.route
    return _total(effects) == tuple(ends.gap for at, ends in sorted(route.balances.items()))


def _cancel(effects: Sequence[Effect]) -> bool:
    """Sums of floats cancel only up to their last digits."""
    columns = zip(*effects, strict=True)
    return all(
        abs(sum(amounts)) <= _FLOAT_NOISE * min(max(map(abs, amounts)), Decimal(10**7)) for amounts in columns
    )


def _has_no_amount(each: Traced) -> bool:
    """A measure that is neither a number nor text may have an effect, though none is known."""
    return each.finding.cause.expected or any(
        x and not x.kinds <= {*NUMERIC, "text"} for x in each.column_pairs
    )


def _without_cancelled(found: Sequence[Traced], effects: Sequence[Effect], has_sums: bool) -> list[Traced]:
    """Without what changes no total, and what a later part undoes, as when it removes a join's repeats."""
    live = [at for at, effect in enumerate(effects) if any(effect) or _has_no_amount(found[at])]

    def starts(at: int) -> bool:
        return found[at].finding.cause.kind in ("doubled", "in both", "changed", "added")

    spans = [live[first : last + 1] for first, last in combinations(range(len(live)), 2)]
    for span in (*map(list, combinations(live, 2)), *sorted(spans, key=len)):
        last = found[span[-1]].finding.cause
        undoes = last.kind in ("changed", "grouped") or (
            last.kind == "lost" and (has_sums or last.reason in ("copy", "same key"))
        )
        if set(span) <= set(live) and starts(span[0]) and undoes and _cancel([effects[at] for at in span]):
            live = [at for at in live if at not in span]
    return [found[at] for at in live or range(len(found))]


def _not_repeatable(context: Context, stages: Sequence[Stage]) -> Iterator[str]:
    """The steps whose parts, run again, do not give the rows that the step gave in this run."""
    lineage, session = context.lineage, context.session
    tracked = {
        name: stage.tracked(name) for stage in stages for name in stage.carriers if name in lineage.objects
    }
    for name, measures in tracked.items():
        part = lineage.part(name)
        if not part or not (
            part.label or lineage.model(name) or (not part.tail and (part.aggregates or not part.passes_all))
        ):
            continue
        real = context.rows(name, measures, lineage.as_made(name))
        again = context.rows(name, measures, Side(lineage.rerun(part), part.columns, 0))
        columns = [real.columns[each] for each in measures if each]
        totals = [
            f"sum({identifier(x.name)}::double)" if x.kind in NUMERIC else f"sum({hash_of_columns([x])})"
            for x in columns
        ]
        first, second = (
            session.rows(f"select {', '.join(['count(*)', *totals])} from {x.side.relation}")[0]
            for x in (real, again)
        )
        if not all(
            repr(a) == repr(b)
            or a == b
            or (isinstance(a, float) and b is not None and abs(a - b) <= 1e-9 * abs(a))
            for a, b in zip(first, second, strict=True)
        ):
            yield name
