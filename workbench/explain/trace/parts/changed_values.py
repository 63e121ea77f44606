"""Finds the measured values that a part changes. One query gives each old value beside its new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from workbench.audit.findings import Cause
from workbench.engine.quoting import identifier, identifiers
from workbench.engine.types import NUMERIC, Column
from workbench.errors import counted
from workbench.explain.causes.finding import Finding
from workbench.explain.causes.step_facts import Condition
from workbench.explain.diff.column_pairs import ColumnPair, folded, with_themselves
from workbench.explain.diff.row_pairs import RowPairs
from workbench.explain.diff.sides import POSITION, Side, Sides
from workbench.explain.diff.words import Words, listed
from workbench.explain.lineage.clauses import aggregates_in, as_sql, as_written, column_names
from workbench.explain.lineage.formulas import bare, chosen_by, row_value
from workbench.explain.lineage.part import Part
from workbench.explain.lineage.partial_queries import PRESENT, FromWhere, qualified, reading, with_clauses
from workbench.explain.trace.carriers import Carrier, Tracked
from workbench.explain.trace.context import Context, Traced
from workbench.explain.trace.measures import formula as written_sum
from workbench.explain.trace.stage_rows import StageRows

WAS, NOW = '"old:_value"', '"new:_value"'
_FLOAT_NOISE = 1e-12


def changed(
    context: Context,
    name: str,
    query: str,
    at: int,
    old: StageRows,
    new: str,
    formula: Condition | None = None,
    noun: str = "row",
) -> Iterator[Traced]:
    """`query` has WAS, NOW and the columns that describe a row. `new` names the track's column."""
    session, route = context.session, context.route
    *described, was, now = session.columns(f"({query})")
    if route.only_adds and at in route.summed and {was.kind, now.kind} <= NUMERIC:
        same = f"coalesce({WAS}, 0) = coalesce({NOW}, 0)"
        if noun == "group" and "float" in (was.kind, now.kind):
            same += f" or abs({WAS} - {NOW}) <= {_FLOAT_NOISE} * abs({WAS})"
        blanked = ", ".join(f"if({same}, null, {each}) as {each}" for each in (WAS, NOW))
        query = f"select * replace ({blanked}), {WAS} as _was from ({query})"
    else:
        query = f"select *, {WAS} as _was from ({query})"
    differs = ColumnPair(Column("_value", was.type), Column("_value", now.type)).differs()
    if not session.has_rows(f"(from ({query}) where {differs})"):
        return
    table = session.keep(
        f"select row_number() over () as {POSITION.name}, *, {differs} as _differs from ({query})"
    )
    count, earlier = session.count(table), old.tracked[at] or "rows"
    earlier = old.columns[earlier].name if earlier in old.columns else earlier
    if noun == "group":
        earlier = new
    described = [each for each in described if folded(each.name) != folded(earlier)]
    named = {folded(each.name): each for each in described}
    names = list(named) if noun == "group" else context.key_of(old)
    key = [named[x] for x in names if x in named and x != folded(new)]
    if (
        not key
        or session.value(f"select count(distinct row({identifiers(x.name for x in key)})) from {table}")
        < count
    ):
        key = [*key, POSITION]
    values = ColumnPair(Column(earlier, was.type), Column(new, now.type))

    def side(columns: Sequence[Column], value: str, column: Column) -> Side:
        cells = f"select {identifiers(x.name for x in columns)}, {value} as {identifier(column.name)}"
        cells += f" from {table}"
        return Side(f"({cells})", [*columns, column], count, f"({cells} where _differs)")

    before, after = (
        side(list(dict.fromkeys([*key, *described])), "_was", values.old),
        side(key, NOW, values.new),
    )
    pairs = with_themselves(key)
    pairing = RowPairs(Sides(before, after, session, [*pairs, values], pairs, [values]))
    groups = [x if x in named and place in route.groups else None for place, x in enumerate(old.tracked)]
    ends = [
        StageRows(name, each, [*groups[:at], folded(x.name), *groups[at + 1 :]])
        for each, x in ((before, values.old), (after, values.new))
    ]
    ends[1] = replace(
        ends[1], tracked=[x if place == at else None for place, x in enumerate(ends[1].tracked)]
    )
    facts = replace(context.facts(name), noun=noun, formula=lambda _: formula)
    yield from context.causes(pairing, facts, ends[0], ends[1], by_old_rows=at not in route.groups)


class PartValues:
    """Of a SELECT. A total is taken in two halves: what each row adds to it, and what is made of the sum."""

    def __init__(self, context: Context, part: Part, carriers: Sequence[Carrier], tracked: Tracked) -> None:
        self._context, self._part, self._carriers, self._tracked = context, part, carriers, tracked
        self._source, self._measures = carriers[0].source, context.measures
        self._columns = dict(zip(part.names, part.columns, strict=True))
        self.counted_if = self._counted_if()
        """If its sums take only some rows, as in a pivot: the test that a row must pass."""

    def _formulas(self, at: int) -> list[tuple[exp.Expr | None, str]]:
        factors = self._measures.factors(self._tracked[at] or "")
        return [(self._part.formula(column), f"{factor:f}") for column, factor in factors.items()]

    def _counted_if(self) -> exp.Expr | None:
        found: dict[str, exp.Expr] = {}
        for at in self._context.route.summed if self._part.aggregates and len(self._carriers) == 1 else ():
            earlier, tests = self._carriers[0].tracked[at], list[exp.Expr]()

            def is_measured(node: exp.Expr, earlier: str | None = earlier) -> bool:
                if not earlier:
                    return node.is_int and node.to_py() == 1
                return isinstance(node, exp.Column) and self._part.resolve(node)[:1] == [
                    (self._source, earlier)
                ]

            for formula, factor in self._formulas(at):
                value = formula and row_value(formula)
                if not (value and factor == "1" and (own := chosen_by(value, is_measured))):
                    return None
                tests += own
            found[as_sql(exp.or_(*tests))] = exp.or_(*tests)
        return next(iter(found.values())) if len(found) == 1 else None

    def found(self) -> Iterator[Traced]:
        route = self._context.route
        for at, later in enumerate(self._tracked):
            earlier = [each.tracked[at] for each in self._carriers]
            if not later or not (any(earlier) or at in route.summed):
                continue
            if not self._part.aggregates:
                yield from () if self._only_copies(at) else self._in_rows(at, later)
            else:
                yield from self._in_groups(at, later)
        counts_rows = any(self._tracked[at] is None for at in route.summed)
        if self._part.aggregates and counts_rows:
            yield from self._grouped()
        if (
            self._part.aggregates
            and route.summed
            and self._part.tree.find(exp.Rollup, exp.Cube, exp.GroupingSets)
        ):
            yield from self._subtotals()

    def _only_copies(self, at: int) -> bool:
        terms = []
        for column, factor in self._measures.factors(self._tracked[at] or "").items():
            if [each.source for each in self._part.copied_from(column)] != [self._source]:
                return False
            terms.append((self._part.copied_from(column)[0].column, factor))
        return self._measures.of(terms) == self._carriers[0].tracked[at]

    def _was(self, at: int) -> str:
        lineage, terms = self._context.lineage, []
        for source, tracked in self._carriers:
            if measure := tracked[at]:
                cells = {
                    name: (qualified(source, x.name), x) for name, x in lineage.columns(source.feed).items()
                }
                terms.append(self._measures.sql(measure, cells.__getitem__))
        return " + ".join(f"coalesce({each}, 0)" for each in terms) if len(terms) > 1 else (*terms, "1")[0]

    def _now(self, later: str) -> str:
        """Over the select list's columns, named by their places."""
        return self._measures.sql(later, lambda x: (f"_out_{self._part.names.index(x)}", self._columns[x]))

    def _described(self, at: int) -> Mapping[str, str]:
        """The source's columns, and those that the value takes from other sources."""
        lineage, part = self._context.lineage, self._part
        used = [each for formula, _ in self._formulas(at) if formula for each in part.used_by(formula)]
        own = [(self._source, name) for name in self._source.columns]
        found: dict[str, tuple[str, str]] = {}
        for source, name in (*own, *(each for each in used if each.source.feed)):
            column = lineage.columns(source.feed)[name].name
            found.setdefault(name, (column, qualified(source, column)))
        return dict(found.values())

    def _beside(self, extra: Sequence[str], marked: bool = False) -> str:
        """The select list's columns as _out_0 and so on, then the extra ones as _extra_0 and so on."""
        names = [
            *(f"_out_{x}" for x in range(len(self._part.names))),
            *(f"_extra_{x}" for x in range(len(extra))),
        ]
        rows = identifier(self._source.feed)
        rows = f"(select *, true as {PRESENT} from {rows})" if marked else rows
        query = reading(with_clauses(self._part, (), extra), self._source, rows)
        return f"({query}) as beside({', '.join(names)})"

    def _old(self) -> StageRows:
        return self._context.rows(self._source.feed, self._carriers[0].tracked)

    def _name(self, later: str) -> str:
        """Without an alias, a column is named after its SQL, and the old name reads better."""
        name = self._columns[later].name if later in self._columns else later
        is_unnamed = "(" in name and name not in [each.alias for each in self._part.tree.expressions]
        return (is_unnamed and self._carriers[0].tracked[self._tracked.index(later)]) or name

    def _written(self, at: int, formulas: Sequence[exp.Expr | None]) -> Condition | None:
        known = [each for each in formulas if each]
        if len(known) < len(formulas):
            return None
        factors = self._measures.factors(self._tracked[at] or "").values()
        texts = [as_written(x) if list(factors) == [1] else f"({as_written(x)})" for x in known]
        return Condition(
            "",
            written_sum(zip(texts, factors, strict=True)),
            tuple(dict.fromkeys(x for each in known for x in column_names(each))),
        )

    def _in_rows(self, at: int, later: str) -> Iterator[Traced]:
        described = self._described(at)
        cells = "".join(f"_extra_{place} as {identifier(name)}, " for place, name in enumerate(described, 1))
        beside = self._beside([self._was(at), *described.values()])
        query = f"select {cells}_extra_0 as {WAS}, {self._now(later)} as {NOW} from {beside}"
        written = self._written(at, [formula for formula, _ in self._formulas(at)])
        return changed(self._context, self._part.name, query, at, self._old(), self._name(later), written)

    def _in_groups(self, at: int, later: str) -> Iterator[Traced]:
        context, part, formulas = self._context, self._part, self._formulas(at)
        is_summed, counts = at in context.route.summed, not any(each.tracked[at] for each in self._carriers)
        values = [x and (row_value(x) if is_summed else None if aggregates_in(x) else x) for x, _ in formulas]
        adds = f"{qualified(self._source, PRESENT)}::int" if counts else self._was(at)
        if all(values) and not counts:
            texts = [
                (f"({as_sql(value)})", factor)
                for value, (_, factor) in zip(values, formulas, strict=True)
                if value
            ]
            now = (
                " + ".join(f"coalesce({x}, 0) * {factor}" for x, factor in texts)
                if len(texts) > 1
                else texts[0][0] + ("" if texts[0][1] == "1" else f" * {texts[0][1]}")
            )
            only = values[0] and bare(values[0])
            is_copy = isinstance(only, exp.Column) and [(x.source, x.column) for x in part.resolve(only)] == [
                (self._source, self._carriers[0].tracked[at])
            ]
            if not (is_copy and [factor for _, factor in formulas] == ["1"] and len(self._carriers) == 1):
                cells = "".join(f"{sql} as {identifier(name)}, " for name, sql in self._described(at).items())
                clauses = FromWhere.of(part, self._source._replace(nullable=False), self.counted_if).clauses()
                query = f"select {cells}{adds} as {WAS}, {now} as {NOW} {clauses}"
                yield from changed(
                    context, part.name, query, at, self._old(), self._name(later), self._written(at, values)
                )
            adds = now
            if all(x and isinstance(bare(x), exp.Sum) for x, _ in formulas):
                return
        if not is_summed:
            if not all(values):
                context.notes.append(
                    f"{context.lineage.title(part.name)} makes one {self._name(later)} of each group."
                )
            return
        only_if = f" filter (where {as_sql(self.counted_if)})" if self.counted_if else ""
        cells = "".join(
            f"_out_{part.names.index(x)} as {identifier(self._columns[x].name)}, " for x in part.grouped_by
        )
        beside = self._beside([f"sum({adds}){only_if}"], counts)
        query = f"select {cells}_extra_0 as {WAS}, {self._now(later)} as {NOW} from {beside}"
        groups = StageRows(part.name, Side("", part.columns, 0), self._tracked)
        written = self._written(at, [formula for formula, _ in formulas])
        yield from changed(context, part.name, query, at, groups, self._name(later), written, "group")

    def _grouped(self) -> Iterator[Traced]:
        context, part = self._context, self._part
        rows = context.session.count(
            f"(select 1 {FromWhere.of(part, self._source._replace(nullable=False)).clauses()})"
        )
        groups = context.session.count(f"({as_sql(with_clauses(part))})")
        if rows != groups:
            by = listed([self._columns[name].name for name in part.grouped_by])
            yield grouped(context.lineage.title(part.name), part.step, rows, groups, by)

    def _subtotals(self) -> Iterator[Traced]:
        context, part = self._context, self._part
        used = dict.fromkeys(map(as_sql, part.tree.args["group"].find_all(exp.Column)))
        cells = ", ".join(f"_out_{at} as {identifier(each.name)}" for at, each in enumerate(part.columns))
        levels = context.session.keep("from " + self._beside([f"grouping({', '.join(used)})"]))
        table = context.session.keep(
            f"select {cells} from {levels} where _extra_0 > (select min(_extra_0) from {levels})"
        )
        if count := context.session.count(table):
            text = f"{context.lineage.title(part.name)} added {counted(count, 'row')} of subtotals."
            text += " A Sum adds those in too."
            rows = context.rows(part.name, self._tracked, Side(table, part.columns, count))
            yield context.moved(part.name, "added", "subtotals", Words.of(text), rows)._replace(rows_gained=0)


def grouped(title: str, step: str, rows: int, groups: int, by: str) -> Traced:
    text = (
        f"{title} groups {counted(rows, 'row')} into {groups:,}{by and f' by {by}'}, so the counts are not "
        "meant to be equal. Compare a Sum instead."
    )
    return Traced(Finding(Cause(step, "grouped", rows, text, text, "grouped")), (), groups - rows)
