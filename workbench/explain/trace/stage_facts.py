"""Gathers the conditions and joins of a step or a part, for the search for causes.

A hypothesis that the rows which enter it cannot be tested for is dropped.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import sqlglot
from sqlglot import exp

from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column
from workbench.explain.causes.join_causes import Link
from workbench.explain.causes.row_patterns import ROWS
from workbench.explain.causes.step_facts import Condition, StepFacts
from workbench.explain.diff.column_pairs import ColumnPair, folded
from workbench.explain.diff.sides import Side
from workbench.explain.diff.words import listed
from workbench.explain.lineage.clauses import condition
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.partial_queries import FromWhere
from workbench.explain.lineage.step_sql import StepSql
from workbench.explain.trace.context import Context
from workbench.explain.trace.data_links import links_in_data
from workbench.explain.trace.parts.joins import Joins
from workbench.explain.trace.parts.lookups import link_to


def facts_of_part(context: Context, passing: FromWhere, old: Side, suspects: str = "") -> StepFacts:
    """`suspects` is a table of the only rows that may be lost or repeated."""
    lineage, part, source = context.lineage, passing.part, passing.source
    conditions = [condition(test, source.alias, source.columns) for test in passing.where]
    facts = replace(
        context.facts(part.name, lineage.called(source.feed, part.step)),
        conditions=[each for each in conditions if _binds(context.session, old, each)],
        partitions=list(_ranked_by(lineage, passing)),
        drops=declared_drops(context, part.step, old, quietly=bool(part.label)),
    )
    if old.columns[: len(source.columns)] != list(lineage.columns(source.feed).values()):
        return facts
    joins = Joins(lineage, passing, suspects)
    with suppress(QueryError):
        facts = replace(facts, joins=list(joins), conditions=[*facts.conditions, *joins.conditions()])
    return replace(facts, links=list(joins.of_subqueries()))


def _ranked_by(lineage: Lineage, passing: FromWhere) -> Iterator[Sequence[str]]:
    """The partitions of the ranks that it tests, as in `where row_number = 1`."""
    earlier = lineage.part(passing.source.feed)
    for name in passing.deciding if earlier else ():
        if earlier and (formula := earlier.formula(name)) and formula.find(exp.Window):
            yield from (x for x in StepSql(formula).partitions if set(x) <= set(passing.source.columns))


def facts_without_sql(context: Context, name: str, before: Sequence[str], old: Side) -> StepFacts:
    lineage = context.lineage
    facts = context.facts(name, listed([lineage.called(each) for each in before]))
    if name in before:
        return facts
    links = list(by_shared_names(lineage, name, {folded(each.name): each for each in old.columns}, before))
    links += [
        x
        for feed in lineage.inputs(name)
        if feed not in before
        for x in links_in_data(lineage, old, name, feed)
    ]
    if lineage.why_not_followed(name):
        facts = replace(facts, title="")  # It may hold rows of earlier runs, so its code is not blamed.
    return replace(
        facts,
        title=f"The step from {facts.before} to {name}" if lineage.is_point(name) else facts.title,
        links=links,
        feeds=list(by_shared_names(lineage, name, lineage.columns(name), before)),
        drops=declared_drops(context, name, old),
        rejected=lineage.evidence.account(name).rejected
        - (
            lineage.as_made(name).count - lineage.count(name)
            if name in lineage.evidence.flow.overflow_checks
            else 0
        ),
    )


def by_shared_names(
    lineage: Lineage, name: str, ours: Mapping[str, Column], carriers: Sequence[str]
) -> Iterator[Link]:
    """With each input that is no carrier, as pandas merges by default."""
    for feed in lineage.inputs(name):
        on = [
            ColumnPair(ours[each], column) for each, column in lineage.columns(feed).items() if each in ours
        ]
        if on and feed not in carriers:
            yield link_to(lineage, feed, on, name)


def declared_drops(context: Context, step: str, old: Side, quietly: bool = False) -> Condition | None:
    """`quietly` is for a part, since the condition may be meant for another one."""
    lineage = context.lineage
    if not (written := getattr(lineage.objects[step], "drops", None)):
        return None
    with suppress(sqlglot.errors.SqlglotError):
        bound = lineage.evidence.bound(f"select {written}").removeprefix("select ")
        for feed in lineage.objects[step].inputs:
            test = condition(bound, folded(feed), [folded(each.name) for each in old.columns])
            if _binds(context.session, old, test):
                return replace(test, written=" ".join(written.split()))
    if not quietly:
        context.notes.append(
            f"drops= of {step} was not used: it is not a condition on the rows of its input."
        )
    return None


def _binds(session: Session, old: Side, test: Condition) -> bool:
    try:
        session.columns(f"(select 1 from {old.relation} as {ROWS} where {test.sql})")
    except QueryError:
        return False
    return True
