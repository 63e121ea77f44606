"""The where= that the labels of a balance share, perhaps with other names for its columns."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from workbench.audit.points import Measurement
from workbench.engine.comparisons import exact_condition
from workbench.engine.queries import parse_select
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.clauses import as_sql
from workbench.explain.lineage.graph import Lineage


class Selection(NamedTuple):
    written: str
    template: exp.Expr
    """Its columns are named 0, 1 …"""
    columns: Mapping[str, Sequence[str]]
    """Their folded names at each object."""
    unselected: Sequence[Measurement]
    """The labels that cover all their object's rows."""

    @property
    def tracks(self) -> Iterator[dict[str, str]]:
        return (
            dict(zip(self.columns, names, strict=True)) for names in zip(*self.columns.values(), strict=True)
        )

    def left_out(self, columns: Sequence[Column]) -> str:
        """SQL that is true for the rows that it does not select."""

        def named(node: exp.Expr) -> exp.Expr:
            return (
                exp.column(columns[int(node.name)].name, quoted=True)
                if isinstance(node, exp.Column)
                else node
            )

        return f"({as_sql(self.template.transform(named))}) is not true"


def selecting(lineage: Lineage, label: Measurement) -> str:
    """A SELECT of its where=, as that was computed."""
    sql, evidence = f"select {label.where or 'true'}", lineage.evidence
    others = {name: evidence.columns(name) for name in parse_select(sql).tables if name in lineage.objects}
    return exact_condition(sql, evidence.columns(label.object), others, evidence.bound)


def shared_selection(lineage: Lineage, labels: Sequence[Measurement]) -> Selection | None:
    """None unless it is one condition, on columns that every one of the objects has."""
    try:
        parsed = {x.where: _parsed(selecting(lineage, x)) for x in labels if x.where}
    except sqlglot.errors.SqlglotError:
        return None
    written, (template, usual) = next(iter(parsed.items()))
    wheres = {each.object: each.where for each in labels}
    columns = {name: parsed[where][1] if where else usual for name, where in wheres.items()}
    is_shared = (
        all(other == template for other, _ in parsed.values())
        and all(wheres[each.object] == each.where for each in labels)
        and all(lineage.columns(name).keys() >= set(own) for name, own in columns.items())
    )
    if not is_shared or not usual or template.find(exp.Select):
        return None
    return Selection(" ".join(written.split()), template, columns, [x for x in labels if not x.where])


def _parsed(select: str) -> tuple[exp.Expr, list[str]]:
    tree = sqlglot.parse_one(select, read="duckdb").expressions[0].unnest()
    names = list(dict.fromkeys(folded(each.name) for each in tree.find_all(exp.Column)))

    def numbered(node: exp.Expr) -> exp.Expr:
        return exp.column(str(names.index(folded(node.name)))) if isinstance(node, exp.Column) else node

    return tree.transform(numbered), names
