"""What a step's SQL suggests about its rows. These are leads: what is said is first checked in the data."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sqlglot
from sqlglot import exp

from workbench.explain.scene import Condition
from workbench.explain.traits import ROWS
from workbench.explain.twins import folded

Columns = Mapping[str, Collection[str]]
"""The folded names of a step's inputs, each with those of its columns."""
_UNREPEATABLE = (exp.Rand, exp.Uuid, exp.TableSample, exp.CurrentTimestamp, exp.CurrentTime, exp.Anonymous)


def _sql(node: exp.Expr) -> str:
    return node.sql("duckdb", comments=False)


@lru_cache(maxsize=256)
def shape_of(sql: str) -> "Shape | None":
    """None for SQL that DuckDB reads and sqlglot does not."""
    try:
        return Shape(sqlglot.parse_one(sql, read="duckdb").unnest())
    except sqlglot.errors.SqlglotError:
        return None


@dataclass(frozen=True)
class Shape:
    tree: exp.Expr

    def carriers(self, likeness: Mapping[str, int]) -> list[str]:
        """The inputs whose rows go on: of each arm of a union, the most like of those that it joins."""
        named = {folded(each.alias): each.this for each in self.tree.find_all(exp.CTE)}

        def within(node: exp.Expr, entered: frozenset[str]) -> list[str]:
            if isinstance(node, exp.Union):
                return within(node.this, entered) + within(node.expression, entered)
            if isinstance(node, exp.SetOperation | exp.Subquery):
                return within(node.this, entered)
            if isinstance(node, exp.Select):
                joined = filter(None, (within(each, entered) for each in _sources(node)))
                return max(joined, key=lambda names: likeness[names[0]], default=[])
            name = folded(node.name)
            if name in named and name not in entered:
                return within(named[name], entered | {name})
            return [name] if isinstance(node, exp.Table) and name in likeness else []

        return list(dict.fromkeys(within(self.tree, frozenset())))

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
            used = (folded(column.name) for expression in made for column in expression.find_all(exp.Column))
            found += [column for column in dict.fromkeys(used) if column not in found]
        return found[1:]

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
    def sieve(self) -> Condition | None:
        """Its HAVING or QUALIFY, if nothing else removes rows that have passed the joins and the WHERE."""
        parts = [
            part for part in ("having", "qualify", "limit", "offset", "distinct") if self.tree.args.get(part)
        ]
        if parts not in (["having"], ["qualify"]):
            return None
        test = self.tree.args[parts[0]].this
        columns = dict.fromkeys(folded(column.name) for column in test.find_all(exp.Column))
        return Condition("", _sql(test), tuple(columns))

    @property
    def aggregates(self) -> bool:
        return any(map(_aggregates, self.tree.find_all(exp.Select)))

    def _reading(self, carrier: str) -> Iterator[tuple[exp.Select, str]]:
        for select in self.tree.find_all(exp.Select):
            for source in _sources(select):
                if isinstance(source, exp.Table) and folded(source.name) == carrier:
                    yield select, folded(source.alias_or_name)

    def conditions(self, carrier: str, columns: Columns) -> Iterator[Condition]:
        for select, alias in self._reading(carrier):
            for test in _tests(select.args.get("where")):
                yield condition(test, alias, columns[carrier])

    def links(self, carrier: str, columns: Columns) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Each input that the carrier is matched with, and the columns that must be equal: its own first."""
        for select, alias in self._reading(carrier):
            tables = {folded(each.alias_or_name): folded(each.name) for each in select.find_all(exp.Table)}
            pairs: dict[str, list[tuple[str, str]]] = {}
            for one, other in _equalities(select):
                for own, theirs in ((one, other), (other, one)):
                    homes = [
                        table
                        for name, table in tables.items()
                        if name != alias and _may_be_of(theirs, name, columns.get(table, ()))
                    ]
                    if homes and _may_be_of(own, alias, columns[carrier]):
                        pairs.setdefault(homes[0], []).append((folded(own.name), folded(theirs.name)))
                        break
            yield from pairs.items()

    def _plainly_reading(self, carrier: str) -> tuple[exp.Select, exp.Table] | None:
        """One SELECT straight from the carrier, which gives the same rows if it is run again."""
        if (
            not isinstance(self.tree, exp.Select)
            or self.tree.args.get("with_")
            or self.tree.find(*_UNREPEATABLE)
        ):
            return None
        tables = [each for each in _sources(self.tree) if isinstance(each, exp.Table)]
        return next(((self.tree, each) for each in tables if folded(each.name) == carrier), None)

    def passing(self, carrier: str) -> str | None:
        """A query for the carrier's own rows, as its joins and its WHERE leave them."""
        if not (found := self._plainly_reading(carrier)):
            return None
        select, table = found
        kept = {part: select.args.get(part) for part in ("from_", "joins", "where")}
        star = exp.Column(this=exp.Star(), table=exp.to_identifier(table.alias_or_name, quoted=True))
        return _sql(
            exp.Select(expressions=[star], **{k: v for k, v in select.copy().args.items() if k in kept})
        )

    def regrouped(
        self, carrier: str, totals: Callable[[str], Mapping[int, str]]
    ) -> tuple[str, list[int]] | None:
        """Its groups with other totals in some places, and the places of the columns that name a group.

        `totals` takes the carrier's alias.
        """
        found = self._plainly_reading(carrier)
        if not found or not _aggregates(found[0]) or found[0].is_star:
            return None
        select, wanted = found[0].copy(), totals(found[1].alias_or_name)
        naming = [at for at, each in enumerate(select.selects) if not each.find(exp.AggFunc, exp.Window)]
        for at, each in enumerate(list(select.selects)):
            if at not in naming:
                each.replace(sqlglot.parse_one(wanted.get(at, "count(*)"), read="duckdb"))
        for part in ("having", "qualify", "order", "limit", "offset", "distinct"):
            select.set(part, None)
        return _sql(select), naming


def condition(test: exp.Expr | str, alias: str, columns: Collection[str]) -> Condition:
    """A test of one input's rows, rewritten to see them under the alias ROWS."""
    parsed = sqlglot.parse_one(test, read="duckdb") if isinstance(test, str) else test
    copy, used = exp.paren(parsed), []
    for column in copy.find_all(exp.Column):
        if _may_be_of(column, alias, columns) and (column.table or not column.parent_select):
            column.set("table", exp.to_identifier(ROWS))
            used.append(folded(column.name))
    return Condition(_sql(copy), test if isinstance(test, str) else _sql(test), tuple(dict.fromkeys(used)))


def _may_be_of(column: exp.Column, alias: str, columns: Collection[str]) -> bool:
    return folded(column.table) in ("", alias) and folded(column.name) in columns


def _sources(select: exp.Select) -> list[exp.Expr]:
    return [each.this for each in (select.args.get("from_"), *select.args.get("joins", ())) if each]


def _aggregates(select: exp.Select) -> bool:
    calls = (call for each in select.selects for call in each.find_all(exp.AggFunc))
    return any(call.find_ancestor(exp.Window, exp.Select) is select for call in calls)


def _tests(clause: exp.Expr | None) -> list[exp.Expr]:
    """The parts that AND joins."""
    test = clause and (clause.this if isinstance(clause, exp.Where) else clause).unnest()
    if isinstance(test, exp.And):
        return _tests(test.this) + _tests(test.expression)
    return [test] if test else []


def _equalities(select: exp.Select) -> Iterator[tuple[exp.Column, exp.Column]]:
    joins = select.args.get("joins", ())
    for join in joins:
        for name in join.args.get("using", ()):
            yield exp.column(name.name), exp.column(name.name, join.this.alias_or_name)
    for clause in (select.args.get("where"), *(join.args.get("on") for join in joins)):
        for test in _tests(clause):
            query = test.args.get("query") if isinstance(test, exp.In) else None
            other = (
                query.unnest().selects[0] if query else test.expression if isinstance(test, exp.EQ) else None
            )
            if isinstance(test.this, exp.Column) and isinstance(other, exp.Column):
                yield test.this, other
