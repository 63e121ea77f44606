"""One part of a step's query: a single SELECT or set operation, and where each of its columns comes from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import folded
from workbench.explain.lineage.clauses import aggregates_in, is_aggregate, own_nodes, sources

TAIL = ("having", "qualify", "distinct", "limit")
"""The clauses that remove rows after the columns have been computed, in the order in which they act."""


class Source(NamedTuple):
    """What a SELECT reads under one alias."""

    alias: str
    feed: str
    """An object or a part. Empty for anything else, such as a table function."""
    columns: Sequence[str]
    nullable: bool = False
    """An outer join may put NULLs in its place."""
    only_tested: bool = False
    """It is the right side of a semi or anti join."""


class Origin(NamedTuple):
    source: Source
    column: str


@dataclass(frozen=True)
class Part:
    name: str
    """The step's own name, for its last part."""
    step: str
    label: str
    """Such as a CTE's name. Empty if the step has no other part."""
    tree: exp.Expr
    """It reads the other parts by their views."""
    view: str
    columns: Sequence[Column]
    own_names: Sequence[str]
    """Of the columns, folded, before a list such as `totals(day, amount)` renames them."""
    feeds: Mapping[str, str]
    """The objects and parts that it reads, by their folded names."""
    columns_of: Callable[[str], Mapping[str, Column]]

    @property
    def select(self) -> exp.Select | None:
        return self.tree if isinstance(self.tree, exp.Select) and not self.is_recursive else None

    @property
    def is_recursive(self) -> bool:
        return bool(self.tree.args.get("with_"))

    @property
    def aggregates(self) -> bool:
        return bool(self.select and is_aggregate(self.select))

    @property
    def tail(self) -> list[str]:
        has = self.tree.args.get
        return [
            clause
            for clause in TAIL
            if self.select and (has(clause) or (clause == "limit" and has("offset")))
        ]

    @property
    def unnests(self) -> list[exp.Expr]:
        """The items of its select list that make several rows of one."""
        items = self.select.selects if self.select and not self.aggregates else ()
        return [each for each in items if any(own_nodes(each, exp.Explode, exp.Unnest))]

    @property
    def passes_all(self) -> bool:
        """Whether each row of its one input reaches the select list, once."""
        return not (self.tree.args.get("where") or self.tree.args.get("joins") or self.unnests)

    @property
    def is_steady(self) -> bool:
        """False if a second run might break ties in another way."""
        return not (self.aggregates or self.tail or self.tree.find(exp.Window))

    @cached_property
    def names(self) -> list[str]:
        return [folded(column.name) for column in self.columns]

    @cached_property
    def sources(self) -> list[Source]:
        """Of a set operation, the branches."""
        if not self.select:
            return [Source(name, feed, list(self.columns_of(feed))) for name, feed in self.feeds.items()]
        joins = self.select.args.get("joins") or []
        found = []
        for at, node in enumerate(sources(self.select)):
            feed = self.feeds.get(folded(node.name), "") if isinstance(node, exp.Table) else ""
            own = joins[at - 1] if at else exp.Join()
            nullable = own.side in ("LEFT", "FULL") or any(x.side in ("RIGHT", "FULL") for x in joins[at:])
            columns = list(self.columns_of(feed)) if feed else list(map(folded, node.alias_column_names))
            found.append(
                Source(folded(node.alias_or_name), feed, columns, nullable, own.kind in ("SEMI", "ANTI"))
            )
        return found

    @property
    def grouped_by(self) -> list[str]:
        """Those of its columns that name a group."""
        formulas = ((name, self.formula(name)) for name in self.names if self.aggregates)
        return [
            name
            for name, x in formulas
            if x and x.find(exp.Column) and not (aggregates_in(x) or x.find(exp.Window))
        ]

    def formula(self, name: str) -> exp.Expr | None:
        """The expression behind a column, where the SQL shows it."""
        return self._formulas.get(name)

    def origins(self, name: str) -> list[Origin]:
        """The columns of its inputs that this one is made from."""
        if not self.select:
            return list(self._stacked(name))
        if not (formula := self.formula(name)):
            return self.resolve(exp.column(self.own_names[self.names.index(name)]))
        return self.used_by(formula)

    def used_by(self, node: exp.Expr) -> list[Origin]:
        found = (origin for column in node.find_all(exp.Column) for origin in self.resolve(column))
        return list({(each.source.alias, each.column): each for each in found}.values())

    def copied_from(self, name: str) -> list[Origin]:
        """The same, if the column is a plain copy. A union gives one for each branch."""
        formula = self.formula(name)
        if self.select and not isinstance(formula, exp.Column):
            return []
        return [each for each in self.origins(name) if not formula or each.column == folded(formula.name)]

    def resolve(self, column: exp.Column) -> list[Origin]:
        """Several, for a column in USING. In `person.name`, the column may be `person`."""
        visible = [each for each in self.sources if not each.only_tested]
        first, *rest = (folded(each.name) for each in column.parts)
        named = [each for each in self.sources if rest and each.alias == first]
        name = rest[0] if named else first
        return [Origin(each, name) for each in named or visible if name in each.columns]

    def inlined(self, node: exp.Expr) -> exp.Expr:
        """A copy in which each use of an alias from the select list has become its expression."""
        aliases = {folded(x.alias): x.this for x in self.tree.expressions if isinstance(x, exp.Alias)}

        def inline(node: exp.Expr, entered: frozenset[str]) -> exp.Expr:
            copy = exp.paren(node)
            for column in list(own_nodes(copy, exp.Column)):
                name = folded(column.name)
                is_alias = name in aliases and name not in entered and not column.table
                if is_alias and not self.resolve(column):
                    inner = inline(aliases[name], entered | {name})
                    column.replace(exp.paren(inner) if isinstance(inner, exp.Binary) else inner)
            result: exp.Expr = copy.this.pop()
            return result

        return inline(node, frozenset([folded(node.parent.alias)] if node.parent else ()))

    def _stacked(self, name: str) -> Iterator[Origin]:
        if not isinstance(self.tree, exp.SetOperation):
            return
        at = self.names.index(name)
        for source in self.sources if isinstance(self.tree, exp.Union) else self.sources[:1]:
            own = self.own_names[at] if self.tree.args.get("by_name") else source.columns[at]
            if own in source.columns:
                yield Origin(source, own)

    @cached_property
    def _formulas(self) -> dict[str, exp.Expr]:
        """Items outside the stars are known by their places, and the rest by their names."""
        items = self.select.selects if self.select else []
        wide = [at for at, each in enumerate(items) if each.is_star or any(own_nodes(each, exp.Columns))]
        if not wide and len(items) == len(self.names):
            return {name: self.inlined(each.unalias()) for name, each in zip(self.names, items, strict=True)}
        placed: dict[int, exp.Expr] = {}
        if wide and not self.unnests:
            placed = dict(enumerate(items[: wide[0]]))
            last = items[wide[-1] + 1 :]
            placed |= dict(enumerate(last, len(self.names) - len(last)))
        named: dict[str, exp.Expr] = {}
        for each in items[wide[0] : wide[-1] + 1] if placed else items:
            named = self._named_by(each) | named
        found = (
            (name, placed.get(at) or named.get(self.own_names[at])) for at, name in enumerate(self.names)
        )
        return {name: self.inlined(each.unalias()) for name, each in found if each}

    def _named_by(self, item: exp.Expr) -> dict[str, exp.Expr]:
        if not item.is_star:
            return {} if item.find(exp.Columns) else {folded(item.alias_or_name): item}
        star, table = (item.this, folded(item.table)) if isinstance(item, exp.Column) else (item, "")
        left_out = {(folded(x.text("table")), folded(x.name)) for x in star.args.get("except_") or ()}
        using = {
            folded(x.name) for join in self.tree.args.get("joins") or () for x in join.args.get("using") or ()
        }
        named: dict[str, exp.Expr] = {
            name: exp.column(name, None if name in using and not table else source.alias, quoted=True)
            for source in reversed(self.sources)
            for name in source.columns
            if table in ("", source.alias)
            and not source.only_tested
            and not left_out & {("", name), (source.alias, name)}
        }
        for each in star.args.get("rename") or ():
            named.pop(folded(each.this.name), None)
            named[folded(each.alias)] = each.this
        return named | {folded(each.alias): each for each in star.args.get("replace") or ()}
