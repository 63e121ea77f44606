"""Variants of a SELECT, which show its rows halfway: past its joins and filters, or before a LIMIT."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from workbench.engine.quoting import identifier
from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.clauses import as_sql, column_names, sources, tests
from workbench.explain.lineage.part import TAIL, Part, Source

PRESENT = "_workbench_present"


def parsed(sql: str) -> exp.Expr:
    return sqlglot.parse_one(sql, read="duckdb")


def qualified(source: Source, column: str) -> str:
    return f"{identifier(source.alias)}.{identifier(column)}"


@dataclass(frozen=True)
class FromWhere:
    """The FROM and the WHERE of a part, seen from the source whose rows go on."""

    part: Part
    source: Source
    first: exp.Expr
    joins: Sequence[exp.Join]
    where: Sequence[exp.Expr]

    @classmethod
    def of(cls, part: Part, source: Source, also: exp.Expr | None = None) -> "FromWhere":
        """`also` is a further test that a row must pass to count."""
        assert part.select
        nodes, joins = sources(part.select), part.select.args.get("joins") or []
        where = [part.inlined(test) for test in tests(part.select.args.get("where"))] + (
            [also] if also else []
        )
        is_inner = all(
            x.kind in ("", "INNER", "CROSS") and not (x.side or x.method or x.args.get("using"))
            for x in joins
        )
        in_order = source == part.sources[0] and all(x.args.get("on") for x in joins)
        if in_order or not is_inner or not all(each.feed for each in part.sources):
            return cls(part, source, nodes[0], joins, where)
        where += [test for join in joins for test in tests(join.args.get("on"))]
        return cls._outwards(
            part, source, dict(zip((x.alias for x in part.sources), nodes, strict=True)), where
        )

    @classmethod
    def _outwards(
        cls, part: Part, source: Source, nodes: dict[str, exp.Expr], where: list[exp.Expr]
    ) -> "FromWhere":
        """Inner joins in any order, or with their tests in the WHERE, become a chain from the source."""
        where = [*(each for test in where for each in _in_every_case(test)), *where]
        reads = [(test, {each.source.alias for each in part.used_by(test)}) for test in where]
        linking = [(test, used) for test, used in reads if len(used) > 1 and not test.find(exp.Query)]
        first, joined, joins = nodes.pop(source.alias), {source.alias}, []
        while nodes:
            ready = {x: [test for test, used in linking if used - joined == {x}] for x in nodes}
            alias = next((x for x in nodes if ready[x]), next(iter(nodes)))
            on = [test for test in ready[alias] if not isinstance(test, exp.Or)] or ready[alias]
            joins.append(exp.Join(this=nodes.pop(alias).copy(), on=exp.and_(*on or [exp.true()])))
            joined.add(alias)
            where = [test for test in where if all(test is not each for each in on)]
        return cls(part, source, first, joins, where)

    @property
    def is_whole(self) -> bool:
        return not (self.joins or self.where or self.part.unnests)

    @property
    def deciding(self) -> list[str]:
        """The source's columns on which it depends whether a row passes, and how often."""
        clauses = [self.first, *self.joins, *self.where, *map(self.part.inlined, self.part.unnests)]
        used = {
            folded(x.name)
            for each in clauses
            for column in each.find_all(exp.Column)
            for x in column.parts[-2:]
        }
        used.update(name for join in self.joins for name in column_names(join))
        bare = {folded(x.name) for each in clauses for x in each.find_all(exp.Column) if not x.table}
        takes_all = any(x.method == "NATURAL" for x in self.joins) or any(
            x.find(exp.Columns) for x in clauses
        )
        takes_all |= self.source.alias in bare - set(self.source.columns)
        return [name for name in self.source.columns if takes_all or name in used]

    def clauses(
        self, joins: int | None = None, where: Sequence[exp.Expr] | None = None, rows: str = ""
    ) -> str:
        """With only the first few `joins`, another `where`, or other `rows` in place of the source's."""
        nodes = [self.first, *self.joins[:joins]]
        tested = [f"({as_sql(test)})" for test in (self.where if where is None else where)]
        rows = rows or identifier(self.source.feed)
        if self.source.nullable:
            # The rows that an outer join makes up are not the source's.
            rows = f"(select *, true as {PRESENT} from {rows})"
            tested.append(qualified(self.source, PRESENT))
        texts = [reading(node, self.source, rows) for node in nodes]
        return f"from {' '.join(texts)} where {' and '.join(tested) or 'true'}"

    def query(self, cells: str, rows: str = "") -> str:
        """`cells` is a select list over the source's alias."""
        if not (unnests := self.part.unnests):
            return f"select {cells} {self.clauses(rows=rows)}"
        lists = (as_sql(self.part.inlined(each.unalias())) for each in unnests)
        cells += f", row({', '.join(lists)}) as _unnested"
        return f"select * exclude (_unnested) from (select {cells} {self.clauses(rows=rows)})"

    def outer_join_rows(self) -> str:
        """A query for the rows that an outer join makes without one of the source's."""
        others = (each for each in self.part.sources if each != self.source and not each.only_tested)
        cells = ", ".join(f"{identifier(each.alias)}.*" for each in others if each.alias)
        return f"select {cells or 1} {self.clauses()} is null"


def _in_every_case(test: exp.Expr) -> list[exp.Expr]:
    """Of `(a and b) or (a and c)`, that is `a`."""
    first, *others = map(tests, test.flatten()) if isinstance(test, exp.Or) else [[]]
    return [each for each in first if all(each in case for case in others)]


def reading(node: exp.Expr, source: Source, rows: str) -> str:
    """The SQL of a node, with the relation `rows` wherever it read the source."""
    marker = "_workbench_rows_here"
    copy = node.copy()
    own = (
        [copy.this]
        if isinstance(copy, exp.Join)
        else sources(copy)
        if isinstance(copy, exp.Select)
        else [copy]
    )
    for table in own:
        if isinstance(table, exp.Table) and folded(table.alias_or_name) == source.alias:
            table.set("alias", exp.TableAlias(this=exp.to_identifier(source.alias, quoted=True)))
            table.set("this", exp.to_identifier(marker))
    return as_sql(copy).replace(marker, rows)


def with_clauses(part: Part, kept: Collection[str] = (), extra: Sequence[str] = ()) -> exp.Select:
    """Its SELECT with only these of its last clauses, and with more items at the end of its select list."""
    assert part.select
    select = part.select.copy()
    for clause in set(TAIL).difference(kept):
        select.set(clause, None)
    if "limit" not in kept:
        select.set("offset", None)
        if "distinct" not in kept:
            select.set("order", None)
    for each in extra:
        select.append("expressions", parsed(each))
    return select
