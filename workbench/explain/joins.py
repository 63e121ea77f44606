"""Joins on more than equal columns of two inputs. They are run again one by one, to see what each does."""

from collections.abc import Iterator, Mapping, Sequence

from sqlglot import exp

from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.explain.clauses import as_sql, column_names, may_be_of, sources, tests
from workbench.explain.scene import Condition, Join
from workbench.explain.traits import ROWS
from workbench.explain.twins import Twin, folded, hash_of
from workbench.explain.words import listed


class Joins:
    """Of a SELECT that reads, under `alias`, an input with these `columns`. `ctes` is its step's WITH."""

    def __init__(
        self, select: exp.Select, alias: str, columns: Mapping[str, Column], ctes: exp.With | None
    ) -> None:
        self._select, self._alias, self._columns, self._ctes = select, alias, columns, ctes
        self._joins: list[exp.Join] = select.args.get("joins") or []
        self._where = tests(select.args.get("where"))
        used = {name for clause in (*self._joins, *self._where) for name in column_names(clause)}
        natural = any(join.method for join in self._joins)
        self._twins = [Twin(column, column) for name, column in columns.items() if natural or name in used]

    def __iter__(self) -> Iterator[Join]:
        first = [folded(each.alias_or_name) for each in sources(self._select)].index(self._alias)
        for at, join in list(enumerate(self._joins))[first:]:
            if self._is_plain(join) or join.kind == "ANTI":
                continue
            before, after = self._hashes(at), self._hashes(at + 1)
            signed = f"select *, 1 as n from ({after}) union all select *, -1 from ({before})"
            tables = listed(list(dict.fromkeys(table.name for table in join.this.find_all(exp.Table))))
            on = list(map(as_sql, [join.args["on"]] if join.args.get("on") else join.args.get("using") or ()))
            written = f"on {listed(on)}" if on else "as written"
            yield Join(
                tables if isinstance(join.this, exp.Table) else f"the subquery of {tables or 'the step'}",
                Condition(self._survives(before, after), written, (), column_names(join)),
                f"{self._hash(ROWS)} in (select hash from ({signed}) group by hash having sum(n) > 0)",
            )

    def conditions(self) -> Iterator[Condition]:
        """The parts of the WHERE that test what was looked up."""
        for test in self._where if self._joins else ():
            if not all(map(self._is_own, test.find_all(exp.Column))):
                joined, passing = (self._hashes(len(self._joins), each) for each in ([], [test]))
                yield Condition(self._survives(joined, passing), as_sql(test), (), column_names(test))

    def _is_own(self, column: exp.Expr) -> bool:
        return isinstance(column, exp.Column) and may_be_of(column, self._alias, self._columns)

    def _is_plain(self, join: exp.Join) -> bool:
        """A Link says more of such a join, and sooner."""
        ctes = {folded(each.alias) for each in self._ctes.expressions} if self._ctes else ()
        return (
            isinstance(join.this, exp.Table)
            and folded(join.this.name) not in ctes
            and all(folded(name.name) in self._columns for name in join.args.get("using") or ())
            and all(
                isinstance(test, exp.EQ)
                and all(isinstance(side, exp.Column) for side in test.iter_expressions())
                and any(map(self._is_own, test.iter_expressions()))
                for test in tests(join.args.get("on"))
            )
        )

    def _hash(self, alias: str) -> str:
        return hash_of(x.hashed("old", f"{identifier(alias)}.{identifier(x.name)}") for x in self._twins)

    def _hashes(self, joins: int, where: Sequence[exp.Expr] = ()) -> str:
        """A query for the rows that the first few joins give."""
        clauses = [self._select.args["from_"], *self._joins[:joins]]
        text = f"select {self._hash(self._alias)} as hash {' '.join(map(as_sql, clauses))}"
        text += "".join(f" where {as_sql(test)}" for test in where)
        return f"{as_sql(self._ctes)} {text}" if self._ctes else text

    def _survives(self, before: str, after: str) -> str:
        return f"{self._hash(ROWS)} not in (({before}) except ({after}))"
