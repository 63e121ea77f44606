"""Finds the rows that a part's joins, filters and last clauses lose or multiply."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from workbench.engine.quoting import identifier, identifiers
from workbench.errors import counted
from workbench.explain.causes.step_facts import Condition
from workbench.explain.diff.column_pairs import ColumnPair, exact_text, folded
from workbench.explain.diff.row_pairs import RowPairs
from workbench.explain.diff.sides import Side, Sides
from workbench.explain.diff.words import Words, listed, they
from workbench.explain.lineage.clauses import aggregates_in, as_sql, as_written, column_names, tests
from workbench.explain.lineage.part import Part
from workbench.explain.lineage.partial_queries import FromWhere, qualified, with_clauses
from workbench.explain.lineage.step_sql import StepSql
from workbench.explain.trace.context import Context, Traced
from workbench.explain.trace.stage_facts import declared_drops, facts_of_part
from workbench.explain.trace.stage_rows import StageRows


def passing_rows(context: Context, passing: FromWhere, old: StageRows) -> StageRows:
    """The source's own rows, each as often as it passes."""
    if passing.is_whole:
        return old
    relation = f"({passing.query(_own_cells(context, passing))})"
    if not context.lineage.is_large(passing.part.name):
        relation = context.session.keep(f"from {relation}")
    return context.rows(old.name, old.tracked, Side.of(context.session, relation))


def _own_cells(context: Context, passing: FromWhere) -> str:
    columns = context.lineage.columns(passing.source.feed).values()
    return ", ".join(qualified(passing.source, each.name) for each in columns)


def lost_and_doubled(context: Context, passing: FromWhere, old: StageRows) -> Iterator[Traced]:
    """Whether a row passes depends only on the deciding columns, so only those are compared at first."""
    if passing.is_whole:
        return
    session, name = context.session, passing.part.name
    deciding = [old.columns[each] for each in passing.deciding or passing.source.columns[:1]]
    cells = _own_cells(context, passing)
    if passing.joins or passing.part.unnests:
        values = [
            exact_text(x) if each.type == "VARCHAR" else x
            for each in deciding
            for x in [identifier(each.name)]
        ]
        listing = ", ".join(f"{value} as _value_{at}" for at, value in enumerate(values))
        own = ", ".join(qualified(passing.source, each.name) for each in deciding)
        both = f"select {listing}, -1 as _n from {old.side.relation} "
        both += f"union all select {listing}, 1 from ({passing.query(own)})"
        unequal = session.keep(
            f"select * exclude (_n), sum(_n) as _gained from ({both}) group by all having _gained <> 0"
        )
        if not session.count(unequal):
            return
        same = " and ".join(f"{value} is not distinct from _value_{at}" for at, value in enumerate(values))
        suspects = session.keep(f"from {context.lineage.relation(old.name)} semi join {unequal} on {same}")
    else:
        failing = exp.paren(exp.and_(*passing.where)).is_(exp.true()).not_()
        suspects = session.keep(f"select {cells} {passing.clauses(where=[failing])}")
    if not (count := session.count(suspects)):
        return
    own_columns = list(context.lineage.columns(old.name).values())

    def with_measures(relation: str) -> str:
        return context.rows(old.name, old.tracked, Side(relation, own_columns, 0)).side.relation

    passed = session.keep(f"from {with_measures(f'({passing.query(cells, suspects)})')}")
    before = replace(old.side, suspects=with_measures(suspects))
    after = Side(
        with_measures(f"({passing.query(cells)})"),
        old.side.columns,
        old.side.count - count + session.count(passed),
        passed,
    )
    shared = {each: ColumnPair(each, each) for each in old.side.columns}
    key = [shared[x] for x in dict.fromkeys([*map(old.columns.__getitem__, context.key_of(old)), *deciding])]
    pairing = RowPairs(Sides(before, after, session, list(shared.values()), key, list(shared.values())))
    facts = facts_of_part(context, passing, old.side, suspects)
    clause = _clause(passing)
    yield from (context.placed(each, name, clause) for each in context.causes(pairing, facts, old, old))


def _clause(passing: FromWhere) -> str:
    """The one that must be at fault, if there is but one."""
    unnests = passing.part.unnests or any(isinstance(join.this, exp.Unnest) for join in passing.joins)
    joins = [join for join in passing.joins if not isinstance(join.this, exp.Unnest)]
    own = len(tests(passing.part.tree.args.get("where")))
    filters = passing.where and not passing.part.label.startswith(("the pivot", "the unpivot"))
    if len(passing.where) > own and not joins:
        return "sum" if filters and not own else ""
    found = [name for name, has in (("unnest", unnests), ("join", joins), ("filter", filters)) if has]
    return found[0] if len(found) == 1 else ""


def outer_join_rows(context: Context, passing: FromWhere, tracks: int) -> Iterator[Traced]:
    """The rows that an outer join adds for those of its other side that find no match."""
    session, lineage, part = context.session, context.lineage, passing.part
    table = session.keep(passing.outer_join_rows())
    if count := session.count(table):
        own = lineage.called(passing.source.feed, part.step)
        others = [lineage.called(x.feed, part.step) for x in part.sources if x.feed and x != passing.source]
        words = Words.of(
            f"{lineage.title(part.name, 'join')} added {counted(count, 'row')}. ",
            they(count, "comes", "come"),
            f" from {listed(others) or 'its other side'}, with no match in {own}.",
        )
        rows = StageRows(part.name, Side(table, session.columns(table), count), [None] * tracks)
        yield context.moved(part.name, "added", "outer join", words, rows)


def _before_last_clauses(context: Context, part: Part, kept: Sequence[str] = ()) -> Side:
    query = (
        f"from ({as_sql(with_clauses(part, kept))}) as computed({identifiers(x.name for x in part.columns)})"
    )
    return Side.of(context.session, context.session.keep(query))


def removed_by_last_clauses(context: Context, part: Part, output: StageRows) -> Iterator[Traced]:
    """By HAVING, QUALIFY, DISTINCT and LIMIT, one after the other."""
    sides = [
        *(_before_last_clauses(context, part, part.tail[:at]) for at in range(len(part.tail))),
        output.side,
    ]
    steady = [name for name in part.names if _is_steady(part, name)]
    for clause, before, after in zip(part.tail, sides, sides[1:], strict=False):
        if before.count == after.count:
            continue
        old, new = (context.rows(part.name, output.tracked, side) for side in (before, after))
        shared = [ColumnPair(old.columns[name], new.columns[name]) for name in steady]
        pairing = (
            RowPairs(Sides(old.side, new.side, context.session, shared, shared, shared)) if shared else None
        )
        if not pairing or pairing.counts["added"] or pairing.counts["doubled"]:
            context.notes.append(
                f"{context.lineage.title(part.name, clause.upper())} keeps {counted(after.count, 'row')} of "
                f"{before.count:,}. They could not be told apart from the others."
            )
            continue
        node, step_sql = part.tree.args.get(clause), StepSql(part.tree)
        facts = replace(
            context.facts(part.name),
            noun="group" if part.aggregates else "row",
            late_filter=Condition("", as_written(node.this), column_names(node.this))
            if node and clause in ("having", "qualify")
            else None,
            limit=step_sql.limit if clause == "limit" else None,
            partitions=[
                x for x in step_sql.partitions if clause in ("qualify", "distinct") and _are_copies(part, x)
            ],
            drops=declared_drops(context, part.step, old.side, quietly=True),
        )
        yield from (
            context.placed(x, part.name, clause.upper()) for x in context.causes(pairing, facts, old, new)
        )


def _are_copies(part: Part, names: Sequence[str]) -> bool:
    return all(name in part.names and name in [x.column for x in part.copied_from(name)] for name in names)


def _is_steady(part: Part, name: str) -> bool:
    """Ties and the order of additions may give a column other values in a second run."""
    formula = part.formula(name)
    if not formula:
        return True
    calls, column = aggregates_in(formula), part.columns[part.names.index(folded(name))]
    is_exact = column.kind != "float" and all(
        isinstance(x, exp.Sum | exp.Count | exp.Min | exp.Max) for x in calls
    )
    return not formula.find(exp.Window) and (not calls or is_exact)
