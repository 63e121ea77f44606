"""Follows the values of a key that repeat back to where they came to repeat."""

from collections.abc import Sequence

from workbench.audit.findings import Cause
from workbench.engine.quoting import identifier, identifiers
from workbench.explain.causes.join_causes import Link, how_often, named_values
from workbench.explain.causes.row_patterns import ROWS
from workbench.explain.diff.column_pairs import ColumnPair, folded, with_themselves
from workbench.explain.diff.words import Words
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.part import Part
from workbench.explain.lineage.partial_queries import FromWhere
from workbench.explain.trace.context import Context, cause_of, stale_cause
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.parts.lookups import Keys, how_it_repeats
from workbench.explain.trace.parts.moved_rows import lost_and_doubled
from workbench.explain.trace.route_trace import causes_between
from workbench.explain.trace.routes import Route


def repeat_causes(lineage: Lineage, name: str, columns: Sequence[str]) -> list[Cause]:
    """`columns` are the folded names of the key's columns."""
    on = with_themselves(lineage.columns(name)[each] for each in columns)
    names = identifiers(pair.name for pair in on)
    values = lineage.session.keep(
        f"select {names} from {lineage.relation(name)} group by all having count(*) > 1"
    )
    causes, waiting = list[Cause](), [Keys(name, on, values)]
    for keys in waiting:
        if not keys.found(lineage, 2):
            continue
        if lineage.is_stale(keys.name, [folded(pair.new.name) for pair in keys.on]):
            causes.append(stale_cause(keys.name))
            continue
        part = lineage.part(keys.name)
        earlier = [] if part and _sets_grain(lineage, part) else list(keys.earlier(lineage))
        if not part:
            earlier = [x for x in earlier if x.name in lineage.carriers(keys.name, lineage.objects)]
        repeating = [each for each in earlier if each.found(lineage, 2)]
        waiting += [each for each in repeating if each not in waiting]
        if own := _new_in(lineage, keys, repeating):
            causes += _doubled(lineage, keys, earlier) or [_cause(lineage, own)]
    return causes


def _sets_grain(lineage: Lineage, part: Part) -> bool:
    """It decides what one row stands for. A DISTINCT of whole rows does not."""
    given = sum(len(lineage.columns(feed)) for feed in part.feeds.values())
    return part.aggregates or ("distinct" in part.tail and len(part.columns) < given)


def _link(lineage: Lineage, keys: Keys) -> Link:
    return Link(keys.name, lineage.relation(keys.name), keys.on)


def _new_in(lineage: Lineage, keys: Keys, earlier: Sequence[Keys]) -> Keys | None:
    """The values that repeat here, and in none of the inputs."""
    tests = [
        f"{_link(lineage, keys).matches()} > 1",
        *(f"{_link(lineage, x).matches()} < 2" for x in earlier),
    ]
    values = lineage.session.keep(f"from {keys.values} as {ROWS} where {' and '.join(tests)}")
    return keys._replace(values=values) if lineage.session.count(values) else None


def _doubled(lineage: Lineage, keys: Keys, earlier: Sequence[Keys]) -> list[Cause]:
    """Where the rows themselves were doubled, as by a join."""
    part, feeds = lineage.part(keys.name), [each.name for each in earlier]
    if not part:
        return causes_between(lineage, feeds, keys.name, None, ["doubled"]) if feeds else []
    if not (part.select and feeds):
        return []
    source = next(each for each in part.sources if each.feed == feeds[0])
    context = Context(lineage, Measures(lineage), Route((), ()), [])
    found = lost_and_doubled(context, FromWhere.of(part, source), context.rows(source.feed, ()))
    return [each.finding.cause for each in found if each.finding.cause.kind == "doubled"]


def _cause(lineage: Lineage, keys: Keys) -> Cause:
    session = lineage.session
    here = Link("", keys.values, [ColumnPair(pair.new, pair.old) for pair in keys.on])
    names = ", ".join(identifier(pair.name) for pair in here.on)
    rows = session.keep(
        f"from {lineage.relation(keys.name)} as {ROWS} where {here.matches()} > 0 order by {names}"
    )
    values, total = named_values(session, rows, here.on, lineage.secrets)
    ((least, most),) = session.rows(
        f"select min(n), max(n) from (select count(*) as n from {rows} group by {names})"
    )
    times = how_often(least, most)
    has = f"{lineage.title(keys.name)} has " if lineage.inputs(keys.name) else f"{keys.name} arrived with "
    how = how_it_repeats(lineage, keys)
    words = Words.of(
        has, values, f" {times}{' each' if total > 1 and least == most else ''}.", how and f" It {how}."
    )
    return cause_of(lineage, keys.name, "repeated", "repeated key", words, rows, here.on[0].name)
