"""Rewrites pivots, unpivots and correlated totals as groups, unions and joins, which can be traced."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.clauses import (
    WRITTEN,
    aggregates_in,
    as_sql,
    clauses_of,
    is_aggregate,
    own_nodes,
    sources,
    tests,
)

_RESULT = "the result"
"""A subquery's column, as a cause's sentence will name it."""


def without_pivot(pivot: exp.Pivot, feed: str, given: Sequence[str], made: Sequence[str]) -> exp.Expr:
    """`given` are the columns of `feed`, and `made` those of the result."""
    table = exp.table_(feed, quoted=True)
    table.meta[WRITTEN] = "its input"
    return (_as_union if pivot.unpivot else _as_groups)(pivot, table, given, made)


def _as_groups(pivot: exp.Pivot, table: exp.Table, _: Sequence[str], made: Sequence[str]) -> exp.Expr:
    fields, totals = (
        (pivot.expressions, pivot.args.get("using")) if pivot.this else (pivot.fields, pivot.expressions)
    )
    choices = [[field.this.eq(value.unalias()) for value in field.expressions] for field in fields]
    cells = []
    for chosen, total in product(product(*choices), totals or [exp.Count(this=exp.Star())]):
        cell = exp.paren(total.unalias())
        for call in aggregates_in(cell):
            call.replace(exp.Filter(this=call.copy(), expression=exp.Where(this=exp.and_(*chosen))))
        cells.append(cell.this)
    groups = [exp.column(name, quoted=True) for name in made[: len(made) - len(cells)]]
    named = (
        exp.alias_(cell, name, quoted=True) for cell, name in zip(cells, made[len(groups) :], strict=True)
    )
    return exp.select(*groups, *named).from_(table).group_by(*(each.copy() for each in groups))


def _as_union(pivot: exp.Pivot, table: exp.Table, given: Sequence[str], made: Sequence[str]) -> exp.Expr:
    *kept, heading, value = made
    stacked = [name for name in given if name not in kept]
    listed = pivot.expressions if pivot.this else pivot.fields[0].expressions
    if not all(isinstance(each, exp.Column | exp.Columns) for each in listed):
        raise UnsupportedError("An unpivot of anything but plain columns")
    arms: list[exp.Query] = []
    for name in stacked:
        column = exp.column(name, quoted=True)
        cells = [exp.Literal.string(name).as_(heading, quoted=True), column.as_(value, quoted=True)]
        arm = exp.select(*(exp.column(each, quoted=True) for each in kept), *cells).from_(table.copy())
        arms.append(arm if pivot.args.get("include_nulls") else arm.where(column.is_(exp.null()).not_()))
    return reduce(lambda left, right: exp.union(left, right, distinct=False), arms)


def joined_subqueries(select: exp.Select, build: Callable[[exp.Select, str], str | None]) -> exp.Select:
    """A total that the select list takes from a subquery for each row becomes a left join with its groups.

    `build` makes a part of the groups, if they can run alone.
    """
    if is_aggregate(select) or not sources(select):
        return select
    for item in select.selects:
        for node in list(own_nodes(item, exp.Subquery)):
            found = _grouped(node.this) if isinstance(node.this, exp.Select) and item.alias else None
            if not found or not (part := build(found[0], item.alias)):
                continue
            found_columns = [exp.column(each.alias, part, quoted=True) for each in found[0].selects]
            for star in [each for each in select.selects if isinstance(each, exp.Star)]:
                star.set("except_", [*(star.args.get("except_") or ()), *(x.copy() for x in found_columns)])
            on = (outer.eq(key.copy()) for key, outer in zip(found_columns, found[1], strict=False))
            select.append("joins", exp.Join(this=exp.table_(part), side="LEFT", on=exp.and_(*on)))
            total = exp.column(_RESULT, part, quoted=True)
            node.replace(exp.func("coalesce", total, "0") if found[0].selects[-1].find(exp.Count) else total)
    return select


def _grouped(inner: exp.Select) -> tuple[exp.Select, list[exp.Expr]] | None:
    """The subquery for all rows at once, and the outer columns that choose a group."""
    used = clauses_of(inner)
    if used - {"joins"} != {"expressions", "from_", "where"} or not isinstance(
        inner.selects[0].unalias(), exp.Sum | exp.Count | exp.Min | exp.Max | exp.Avg
    ):
        return None
    own = {"", *(folded(each.alias_or_name) for each in sources(inner))}
    keys, outer, rest = list[exp.Expr](), list[exp.Expr](), list[exp.Expr]()
    for test in tests(inner.args["where"]):
        sides = [test.this, test.expression] if isinstance(test, exp.EQ) else []
        foreign = [x for x in sides if isinstance(x, exp.Column) and folded(x.table) not in own]
        if len(foreign) == 1:
            outer.append(foreign[0].copy())
            keys.append(next(x for x in sides if x is not foreign[0]).copy())
        else:
            rest.append(test)
    named = [
        exp.alias_(key, as_sql(key) if key.text("table") else f"its {key.name or at}", quoted=True)
        for at, key in enumerate(keys)
    ]
    groups = inner.select(
        *named, exp.alias_(inner.selects[0].unalias(), _RESULT, quoted=True), append=False
    ).group_by(*keys)
    groups.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)
    return (groups, outer) if keys else None
