"""Runs a part's joins again one by one, to see which of them loses or repeats a row."""

from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.explain.causes.join_causes import Link
from workbench.explain.causes.row_patterns import ROWS
from workbench.explain.causes.step_facts import Condition, Join
from workbench.explain.diff.column_pairs import ColumnPair, folded, hash_of_columns
from workbench.explain.diff.words import Words, listed
from workbench.explain.lineage.clauses import as_written, clauses_of, column_names, sources, tests
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.part import Origin, Source
from workbench.explain.lineage.partial_queries import FromWhere, qualified
from workbench.explain.trace.parts.lookups import link_to


class Joins:
    """`rows` is a table of the source's rows to try, if the others are known to pass once."""

    def __init__(self, lineage: Lineage, passing: FromWhere, rows: str = "") -> None:
        self._lineage, self._passing, self._rows, self._part = lineage, passing, rows, passing.part
        columns = lineage.columns(passing.source.feed)
        self._deciding = [columns[name] for name in passing.deciding]
        named = {each.alias: each for each in self._part.sources}
        self._sources = [
            named[folded(x.alias_or_name)] for x in (passing.first, *(x.this for x in passing.joins))
        ]

    def __iter__(self) -> Iterator[Join]:
        passing = self._passing
        place = self._sources.index(passing.source)
        for at in range(max(place - 1, 0), len(passing.joins)):
            join, joins_itself = passing.joins[at], at + 1 == place
            others = self._sources[:place] if joins_itself else [self._sources[at + 1]]
            # Without the WHERE, such a join would pair every row with every other.
            if isinstance(join.this, exp.Table) and not clauses_of(join) & {"on", "using", "method"}:
                continue
            before = self._rows_tried() if joins_itself else self._hashes(at)
            link, origins = (join.kind != "ANTI" and self._link(at, others)) or (None, [])
            keys = partial(self._keys, None if joins_itself else at, origins)
            yield Join(*self._tests(before, self._hashes(at + 1)), *self._words(join, others), link, keys)
        if self._part.unnests:
            after = passing.query(f"{self._hash(passing.source.alias)} as hash", self._rows)
            tests = self._tests(self._hashes(len(passing.joins), passing.where), after)
            yield Join(*tests, *_of_unnests(self._part.unnests))

    def _tests(self, before: str, after: str) -> tuple[str, str]:
        changes = self._changes(before, after)
        return self._survives(changes), f"{self._hash(ROWS)} in (select hash from {changes} where kept)"

    def _words(self, join: exp.Join, others: Sequence[Source]) -> tuple[Words, Words]:
        if join.this.find(exp.Unnest, exp.Explode):
            return _of_unnests([join.this])
        names = [
            self._lineage.called(x.feed, self._part.step) if x.feed else x.alias or "a subquery"
            for x in others
        ]
        names = [f"the join of {listed(names)}"] if len(names) > 1 else names
        on = [join.args["on"]] if join.args.get("on") else join.args.get("using") or ()
        on = [each for each in on if each != exp.true()]
        test = Condition("", f"on {listed(list(map(as_written, on)))}", (), column_names(join))
        how = Words.of(" when joined ", test.quoted(self._lineage.secrets)) if on else ""
        return (
            Words.of(f"{'a' if join.kind == 'ANTI' else 'no'} match in {listed(names)}", how),
            Words.of(f"a row has more than one match in {listed(names)}", how),
        )

    def link_with(self, source: Source) -> Link | None:
        at = self._sources.index(source) - 1
        found = self._link(at, [source]) if at >= 0 else None
        return found[0] if found else None

    def _link(self, at: int, others: Sequence[Source]) -> tuple[Link, list[Origin]] | None:
        """For a join on nothing but equal columns, with the columns on the side of the rows."""
        join, earlier, added = self._passing.joins[at], self._sources[: at + 1], self._sources[at + 1]
        names = [folded(each.name) for each in join.args.get("using") or ()]
        if join.method == "NATURAL":
            names = [name for name in added.columns if any(name in each.columns for each in earlier)]
        pairs = [
            [*[Origin(x, name) for x in earlier if name in x.columns][:1], Origin(added, name)]
            for name in names
        ]
        for test in tests(join.args.get("on")):
            sides = (test.this, test.expression) if isinstance(test, exp.EQ) else ()
            found = [x for each in sides if isinstance(each, exp.Column) for x in self._resolved(each)[:1]]
            pairs.append(sorted(found, key=lambda each: each.source == added))
        if added == self._passing.source:
            pairs = [each[::-1] for each in pairs]
        is_plain = all(len(x) == 2 and x[0].source.feed and x[0].source != x[1].source for x in pairs)
        if not (pairs and is_plain and join.method in ("", "NATURAL")):
            return None
        other, *more = {theirs.source.alias: theirs.source for _, theirs in pairs}.values()
        if more or other not in others or not other.feed:
            return None
        on = [ColumnPair(self._column(own), self._column(theirs)) for own, theirs in pairs]
        if len({pair.name for pair in on}) < len(on):
            return None
        return link_to(self._lineage, other.feed, on, self._part.name), [own for own, _ in pairs]

    def _resolved(self, column: exp.Column) -> list[Origin]:
        named = [x for x in self._sources if folded(column.table) in ("", x.alias)]
        return [Origin(each, folded(column.name)) for each in named if folded(column.name) in each.columns]

    def _keys(self, joins: int | None, origins: Sequence[Origin], rows: str) -> str:
        """What these rows bring to a join, which they may have from an earlier one."""
        passing = self._passing
        if joins is None or all(each.source == passing.source for each in origins):
            return rows
        names = [self._lineage.columns(each.source.feed)[each.column].name for each in origins]
        cells = ", ".join(qualified(each.source, name) for each, name in zip(origins, names, strict=True))
        own = ", ".join(map(identifier, passing.source.columns))
        return f"(select {cells} {passing.clauses(joins, (), f'(select {own} from {rows})')})"

    def conditions(self) -> Iterator[Condition]:
        """The parts of the WHERE that test what was looked up."""
        passing = self._passing
        for test in passing.where if passing.joins else ():
            if any(
                each.source != passing.source for each in self._part.used_by(test)
            ) or not self._part.used_by(test):
                changes = self._changes(*(self._hashes(len(passing.joins), x) for x in ((), [test])))
                yield Condition(self._survives(changes), as_written(test), (), column_names(test))

    def of_subqueries(self) -> Iterator[Link]:
        """For `id in (select id from other)`."""
        lineage, source = self._lineage, self._passing.source
        for test in self._passing.where:
            query = test.args.get("query") if isinstance(test, exp.In) else None
            inner = query and query.unnest()
            if not isinstance(inner, exp.Select) or clauses_of(inner) - {"distinct"} != {
                "expressions",
                "from_",
            }:
                continue
            feed, theirs = self._part.feeds.get(folded(sources(inner)[0].name)), inner.selects[0]
            own = self._part.resolve(test.this)[:1] if isinstance(test.this, exp.Column) else []
            column = (
                feed and isinstance(theirs, exp.Column) and lineage.columns(feed).get(folded(theirs.name))
            )
            if feed and column and own and own[0].source == source:
                yield link_to(lineage, feed, [ColumnPair(self._column(own[0]), column)], self._part.name)

    def _column(self, origin: Origin) -> Column:
        return self._lineage.columns(origin.source.feed)[origin.column]

    def _hash(self, alias: str) -> str:
        return hash_of_columns(self._deciding, identifier(alias))

    def _rows_tried(self) -> str:
        rows = self._rows or identifier(self._passing.source.feed)
        return f"select {self._hash(ROWS)} as hash from {rows} as {ROWS}"

    def _hashes(self, joins: int, where: Sequence[exp.Expr] = ()) -> str:
        """A query for the rows that the first few joins give."""
        clauses = self._passing.clauses(joins, where, self._rows)
        return f"select {self._hash(self._passing.source.alias)} as hash {clauses}"

    def _changes(self, before: str, after: str) -> str:
        """A table of the hashes that vanish, and of those that are `kept` and multiply."""
        return self._lineage.session.keep(
            f"select hash, max(n) > 0 as kept from (select *, -1 as n from ({before}) "
            f"union all select *, 1 from ({after})) group by hash "
            "having min(n) < 0 and (not kept or sum(n) > 0)"
        )

    def _survives(self, changes: str) -> str:
        return f"{self._hash(ROWS)} not in (select hash from {changes} where not kept)"


def _of_unnests(nodes: Sequence[exp.Expr]) -> tuple[Words, Words]:
    lists = listed([name for node in nodes for name in column_names(node)]) or "its list"
    return Words.of(f"nothing to unnest in {lists}"), Words.of(f"it makes a row of each item in {lists}")
