"""Follows a column's NULLs back to where they arose: a source, an outer join or a formula."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from workbench.audit.findings import Cause
from workbench.engine.quoting import identifier
from workbench.errors import counted
from workbench.explain.causes.join_causes import Link, unmatched
from workbench.explain.causes.row_patterns import Contrast
from workbench.explain.diff.words import Words, they
from workbench.explain.lineage.clauses import as_sql
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.part import Origin, Part
from workbench.explain.lineage.partial_queries import FromWhere, qualified, with_clauses
from workbench.explain.trace.context import cause_of, how_computed, stale_cause
from workbench.explain.trace.parts.joins import Joins
from workbench.explain.trace.route_trace import causes_between
from workbench.explain.trace.stage_facts import by_shared_names


def null_causes(lineage: Lineage, name: str, column: str) -> list[Cause]:
    """`column` is a folded name. NULLs that a filter keeps from coming this far are left out."""
    causes, waiting = list[Cause](), [(name, column)]
    for name, column in waiting:
        own = identifier(lineage.columns(name)[column].name)
        if not lineage.session.has_rows(f"(from {lineage.relation(name)} where {own} is null)"):
            continue
        part = lineage.part(name)
        if lineage.is_stale(name, [column]):
            causes.append(stale_cause(name))
            continue
        if part and part.select:
            origins = [each for each in part.origins(column) if each.source.feed]
            causes += _made_by_sql(lineage, part, column, origins)
            origins = [each for each in origins if _nulls_pass(lineage, part, each)]
        elif part:
            origins = lineage.copied_from(name, column)
        else:
            carriers = lineage.carriers(name, lineage.objects)
            origins = [each for each in lineage.copied_from(name, column) if each.source.feed in carriers]
            causes += _without_sql(lineage, name, column, carriers, bool(origins))
        waiting += [x for each in origins if (x := (each.source.feed, each.column)) not in waiting]
    return causes


def _nulls_pass(lineage: Lineage, part: Part, origin: Origin) -> bool:
    cell = qualified(origin.source, origin.column)
    passing = FromWhere.of(part, origin.source)
    return lineage.session.has_rows(f"(select 1 {passing.clauses()} and {cell} is null)")


def _made_by_sql(lineage: Lineage, part: Part, column: str, origins: Sequence[Origin]) -> Iterator[Cause]:
    session, own, formula = lineage.session, lineage.columns(part.name)[column].name, part.formula(column)
    lineage.prepare(part)
    has_fallback = formula and len(origins) > 1 and formula.key == "coalesce"
    for source in {each.source.alias: each.source for each in origins if each.source.nullable}.values():
        rows = session.keep(FromWhere.of(part, source).outer_join_rows())
        if (
            (count := session.count(rows))
            and not has_fallback
            and not (part.aggregates and column not in part.grouped_by)
        ):
            link = Joins(lineage, FromWhere.of(part, part.sources[0])).link_with(source)
            other = lineage.called(source.feed, part.step)
            said = link and _unmatched(lineage, rows, count, link)
            opening = f"{lineage.title(part.name, 'join')} left {own} NULL in {counted(count, 'row')}. "
            words = Words.of(opening, said or f"{they(count, 'has', 'have')} no match in {other}.")
            yield cause_of(lineage, part.name, "null", "no match", words, rows, own)
    if not formula or part.copied_from(column):
        return
    given = " and ".join(f"{qualified(x.source, x.column)} notnull" for x in origins if not part.aggregates)
    names = ", ".join(identifier(each.name) for each in part.columns)
    computed = f"({as_sql(with_clauses(part, (), [given or 'true']))}) as computed({names}, _given)"
    rows = session.keep(f"select {names} from {computed} where {identifier(own)} is null and _given")
    if count := session.count(rows):
        how = how_computed(lineage, own, formula)
        what = counted(count, "group" if part.aggregates else "row")
        words = Words.of(f"{lineage.title(part.name)} made {own} NULL in {what}: it is computed ", how, ".")
        yield cause_of(lineage, part.name, "null", "became NULL", words, rows, own)


def _unmatched(lineage: Lineage, rows: str, count: int, link: Link, others: str = "") -> Words | None:
    """If all the rows have no match, and none of the `others`."""
    contrast = Contrast(
        lineage.session, rows, count, others, 0, lineage.session.columns(rows), lineage.secrets
    )
    trait = unmatched(contrast, link)
    holds = contrast.matches(rows, [trait.test]) == [count] and not (
        others and contrast.matches(others, [trait.test])[0]
    )
    return trait.words(count, rows) if holds else None


def _without_sql(
    lineage: Lineage, name: str, column: str, carriers: Sequence[str], is_given: bool
) -> list[Cause]:
    if is_given:
        return causes_between(lineage, carriers, name, column, ["became NULL"])
    own, relation = lineage.columns(name)[column].name, lineage.relation(name)
    rows, others = (f"(from {relation} where {identifier(own)} is {x}null)" for x in ("", "not "))
    count = lineage.session.count(rows)
    words = Words.of(f"{name} {'has' if carriers else 'arrived with'} {own} NULL in {counted(count, 'row')}.")
    for link in by_shared_names(lineage, name, lineage.columns(name), carriers):
        link = replace(link, on=[pair for pair in link.on if pair.name != own])
        if link.on and (said := _unmatched(lineage, rows, count, link, others)):
            return [cause_of(lineage, name, "null", "no match", Words.of(words, " ", said), rows, own)]
    return [cause_of(lineage, name, "null", "null", words, rows, own)]
