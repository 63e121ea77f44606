"""Reads a step's SQL as a whole, for the names that it defines and the columns that they are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sqlglot
from sqlglot import exp

from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.clauses import is_aggregate

_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank)
_UNREPEATABLE = (exp.Rand, exp.Uuid, exp.TableSample)


@lru_cache(maxsize=256)
def parse_step(sql: str) -> "StepSql | None":
    """None for SQL that DuckDB reads and sqlglot does not."""
    try:
        return step_from_tree(sqlglot.parse_one(sql, read="duckdb").unnest())
    except sqlglot.errors.SqlglotError:
        return None


def step_from_tree(tree: exp.Expr) -> "StepSql":
    for select in list(tree.find_all(exp.Select)):
        # In a query that starts with FROM, sqlglot hangs the joins on the first table.
        if (first := select.args.get("from_")) and (joins := first.this.args.pop("joins", None)):
            select.set("joins", [*joins, *(select.args.get("joins") or ())])
    return StepSql(tree)


@dataclass(frozen=True)
class StepSql:
    tree: exp.Expr

    @cached_property
    def definitions(self) -> list[tuple[str, exp.Expr]]:
        """Each name that it gives to an expression, also by position in a union."""
        found = [(folded(each.alias), each.this) for each in self.tree.find_all(exp.Alias)]
        for union in self.tree.find_all(exp.Union):
            if not union.args.get("by_name") and isinstance(later := union.expression.unnest(), exp.Query):
                pairs = zip(union.selects, later.selects, strict=False)
                found += [(folded(first.alias_or_name), each.unalias()) for first, each in pairs]
        return found

    def origins(self, name: str) -> list[str]:
        """The columns that this one is made from, the nearest first."""
        found = [folded(name)]
        for each in found:
            made = (expression for alias, expression in self.definitions if alias == each)
            used = (column for expression in made for column in self._columns_in(expression))
            found += [column for column in dict.fromkeys(used) if column not in found]
        return found[1:]

    def _columns_in(self, expression: exp.Expr) -> Iterator[str]:
        """A name before a dot is a column too, as in person.name and name.upper(), unless it is a table."""
        for name in expression.find_all(exp.Identifier):
            is_table = name.arg_key == "table" and folded(name.name) in self._tables
            if isinstance(name.parent, exp.Column | exp.Dot) and not is_table:
                yield folded(name.name)

    @cached_property
    def _tables(self) -> set[str]:
        return {folded(each.name) for each in self.tree.find_all(exp.Table, exp.TableAlias)}

    @property
    def renames(self) -> dict[str, str]:
        return {alias: folded(each.name) for alias, each in self.definitions if isinstance(each, exp.Column)}

    @property
    def limit(self) -> int | None:
        limit = self.tree.args.get("limit")
        return int(limit.expression.name) if limit and limit.expression and limit.expression.is_int else None

    @property
    def made_anew(self) -> set[str]:
        """Columns that owe nothing to an input's column of the same name, such as a new row number."""
        selects = self.tree.selects if isinstance(self.tree, exp.Select) else ()
        names = {folded(each.alias): each for each in selects if each.alias}
        return {
            name
            for name, each in names.items()
            if each.find(exp.Window) or all(folded(used.name) != name for used in each.find_all(exp.Column))
        }

    @property
    def partitions(self) -> list[tuple[str, ...]]:
        """The columns by which it ranks rows or keeps one of several."""
        ranks = (each for each in self.tree.find_all(exp.Window) if isinstance(each.this, _RANKS))
        lists = [each.args.get("partition_by") for each in ranks]
        lists += [on.expressions for each in self.tree.find_all(exp.Distinct) if (on := each.args.get("on"))]
        plain = (each for each in lists if each and all(isinstance(x, exp.Column) for x in each))
        return [tuple(folded(column.name) for column in each) for each in plain]

    @property
    def names_by_position(self) -> bool:
        """Whether a column may get another's name with no alias to show it."""
        stacks = any(each.is_star and not each.args.get("by_name") for each in self.tree.find_all(exp.Union))
        lists_names = any(each.columns for each in self.tree.find_all(exp.TableAlias))
        return stacks or lists_names or bool(self.tree.find(exp.Pivot, exp.Columns))

    @property
    def of_whole_rows(self) -> set[str]:
        """The names that it gives to expressions which take columns without naming them."""
        return {
            alias
            for alias, each in self.definitions
            for found in each.find_all(exp.Star, exp.Columns, exp.PositionalColumn)
            if not isinstance(found.parent, exp.Count)
        }

    @cached_property
    def equated(self) -> list[set[str]]:
        """The columns that each test of equality holds against each other."""
        found = [set(self._columns_in(test)) for test in self.tree.find_all(exp.EQ, exp.NullSafeEQ)]
        for test in self.tree.find_all(exp.In):
            others = query.unnest().selects if (query := test.args.get("query")) else test.expressions
            found.append({column for each in (test.this, *others) for column in self._columns_in(each)})
        return found

    @property
    def aggregates(self) -> bool:
        return any(map(is_aggregate, self.tree.find_all(exp.Select)))

    @property
    def is_repeatable(self) -> bool:
        return not self.tree.find(*_UNREPEATABLE)
