"""Reads a dbt model's compiled SQL as a query over the flow's objects."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from sqlglot import exp
from sqlglot.errors import SqlglotError

from workbench.engine.session import Session
from workbench.engine.translate import as_duckdb
from workbench.explain.diff.column_pairs import BOTH, folded, hash_of, namesakes
from workbench.explain.diff.sides import Side
from workbench.explain.lineage.clauses import WRITTEN
from workbench.explain.lineage.step_sql import StepSql, step_from_tree


@lru_cache(maxsize=1024)
def parse_model(sql: str, dialect: str, relations: Sequence[str], inputs: Sequence[str]) -> StepSql | None:
    """`relations` are the `inputs` as the SQL names them."""
    try:
        tree = as_duckdb(sql, dialect).unnest()
        objects = {
            _place(exp.to_table(x, dialect=dialect)): name for x, name in zip(relations, inputs, strict=True)
        }
    except SqlglotError:
        return None
    # dbt writes each ephemeral model into the queries that read it. Here it is an object of its own.
    for cte in list(tree.find_all(exp.CTE)):
        if ("", folded(cte.alias)) in objects:
            clause = cte.parent
            cte.pop()
            if clause and not clause.expressions:
                clause.pop()
    for table in tree.find_all(exp.Table):
        if name := objects.get(_place(table)):
            table.meta[WRITTEN] = f"{name} AS {table.alias}" if table.alias else name
            if not table.alias:
                table.set("alias", exp.TableAlias(this=table.this.copy()))
            table.set("this", exp.to_identifier(name, quoted=True))
            table.set("db", None)
            table.set("catalog", None)
    return step_from_tree(tree)


def are_alike(session: Session, one: Side, other: Side, columns: Collection[str]) -> bool:
    """Whether they have the same rows, as far as these columns go."""
    pairs = [each for each in namesakes(one.columns, other.columns) if folded(each.name) in columns]
    first, second = (
        session.rows(f"select count(*), sum({hash_of(x.hashed(which) for x in pairs)}) from {side.relation}")
        for which, side in zip(BOTH, (one, other), strict=True)
    )
    return first == second


def _place(table: exp.Table) -> tuple[str, str]:
    return folded(table.db), folded(table.name)
