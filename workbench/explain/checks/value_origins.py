"""Follows the values that fail a check back, through the steps that keep them, to where they first appear."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from workbench.audit.dialects.duckdb import DIALECT
from workbench.engine.quoting import identifier
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import folded
from workbench.explain.diff.words import Words
from workbench.explain.lineage.clauses import as_sql
from workbench.explain.lineage.graph import Lineage
from workbench.explain.lineage.part import Origin, Part
from workbench.explain.lineage.partial_queries import qualified, with_clauses
from workbench.explain.trace.context import how_computed, out_of_date

_MOST_TRIED = 8


class Placed(NamedTuple):
    step: str
    rows: int
    words: Words


class _Values(NamedTuple):
    """Failing values at an object or a part."""

    name: str
    columns: tuple[str, ...]
    table: str
    """Each value once, as the texts v0, v1 …, with n for the failing rows that have it."""


def value_origins(
    lineage: Lineage, name: str, failing: str, judged: Sequence[Column], total: int
) -> Iterator[Placed]:
    session, start = lineage.session, tuple(folded(column.name) for column in judged)
    table = session.keep(_counted(failing, judged))
    waiting = [_Values(name, start, table)] if session.count(table) else []
    arrived: dict[str, list[_Values]] = {}
    for here in waiting:
        if lineage.is_stale(here.name, here.columns):
            yield Placed(here.name, total, Words.of(out_of_date(here.name)))
            continue
        if not (lineage.inputs(here.name) or lineage.part(here.name)):
            arrived.setdefault(here.name, []).append(here)
            continue
        earlier = [found for feed in _copies(lineage, here) if (found := _given(lineage, here, *feed))]
        earlier += _left_unchanged(lineage, here)
        waiting += earlier
        keys = ", ".join(f"v{at}" for at in range(len(start)))
        inherited = "".join(f" except select {keys}, n from {each.table}" for each in earlier)
        if rows := session.value(f"select sum(n) from (select {keys}, n from {here.table}{inherited})"):
            yield Placed(lineage.step_of(here.name), rows, _sentence(lineage, here, rows, total))
    # A source may have brought the values in several columns, or by several ways.
    for source, ways in arrived.items():
        rows = session.value(f"select sum(n) from ({' union '.join(f'from {each.table}' for each in ways)})")
        yield Placed(lineage.step_of(source), rows, _sentence(lineage, ways[0], rows, total))


def _counted(relation: str, columns: Sequence[Column]) -> str:
    texts = (f"{DIALECT.canonical(DIALECT.name(x), x)} as v{at}" for at, x in enumerate(columns))
    return f"select {', '.join(texts)}, count(*) as n from {relation} group by all"


def _copies(lineage: Lineage, here: _Values) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each input that all the columns are copied from, with their names there."""
    origins = [{x.source.alias: x for x in lineage.copied_from(here.name, column)} for column in here.columns]
    for alias, first in origins[0].items():
        if all(alias in each for each in origins):
            yield first.source.feed, tuple(each[alias].column for each in origins)


def _given(lineage: Lineage, here: _Values, feed: str, columns: tuple[str, ...]) -> _Values | None:
    def values(name: str, relation: str, names: Sequence[str]) -> str:
        return f"({_counted(relation, [lineage.columns(name)[each] for each in names])})"

    def same(other: str) -> str:
        return " and ".join(f"bad.v{at} is not distinct from {other}.v{at}" for at in range(len(columns)))

    query = (
        f"select bad.* from {here.table} as bad join {values(feed, lineage.relation(feed), columns)} as given"
    )
    query += f" on {same('given')}"
    if not lineage.part(here.name):
        # With no SQL to show that the column is a copy, a value that has become commoner was made here.
        own = values(here.name, lineage.as_made(here.name).relation, here.columns)
        query += f" join {own} as own on {same('own')} where own.n <= given.n"
    table = lineage.session.keep(query)
    return _Values(feed, columns, table) if lineage.session.count(table) else None


def _left_unchanged(lineage: Lineage, here: _Values) -> Iterator[_Values]:
    """The values that a formula, such as a coalesce or a trim, only passed on."""
    part = lineage.part(here.name)
    if not (part and part.select) or part.aggregates or all(map(part.copied_from, here.columns)):
        return
    lineage.prepare(part)
    own = [lineage.columns(here.name)[column] for column in here.columns]
    keys, givens = ([f"{prefix}{at}" for at in range(len(own))] for prefix in ("v", "_given"))
    names = ", ".join([*(identifier(each.name) for each in part.columns), *givens])
    for origins in islice(product(*(_passable(part, column) for column in here.columns)), _MOST_TRIED):
        if len({each.source.alias for each in origins}) > 1:
            continue
        feed, cells = origins[0].source.feed, [qualified(each.source, each.column) for each in origins]
        after = [DIALECT.canonical(DIALECT.name(column), column) for column in own]
        before = map(DIALECT.canonical, givens, (lineage.columns(feed)[each.column] for each in origins))
        unchanged = " and ".join(map("{} is not distinct from {}".format, after, before))
        computed = f"({as_sql(with_clauses(part, (), cells))}) as computed({names})"
        same = f"(select {', '.join(after)} from {computed} group by all having bool_and({unchanged}))"
        listed = ", ".join(keys)
        table = lineage.session.keep(f"from {here.table} semi join {same} as same({listed}) using ({listed})")
        if lineage.session.count(table):
            yield _Values(feed, tuple(each.column for each in origins), table)


def _passable(part: Part, column: str) -> list[Origin]:
    """In a product of two columns, either may equal the result by chance."""
    origins, formula = [each for each in part.origins(column) if each.source.feed], part.formula(column)
    picks_one = len(origins) == 1 or (formula and formula.key in ("coalesce", "case", "if"))
    return [each for each in origins if picks_one or each.column == column]


def _sentence(lineage: Lineage, here: _Values, rows: int, total: int) -> Words:
    name, part = here.name, lineage.part(here.name)
    own = [lineage.columns(name)[column].name for column in here.columns]
    values = ("that value" if len(own) == 1 else "those values") if total == 1 else "these values"
    values = values if rows == total else f"the values of {rows:,} of them"
    if not lineage.inputs(name) and not part:
        return Words.of(f"{name} arrived with {values}.")
    if not part and not any(_copies(lineage, here)):
        return Words.of(f"{lineage.title(name)} is the first to have {values}.")
    if not part:
        return Words.of(f"{lineage.title(name)} gave more rows with {values} than it was given.")
    computed = [
        (shown, formula)
        for shown, column in zip(own, here.columns, strict=True)
        if not part.copied_from(column) and (formula := part.formula(column))
    ]
    if not computed:
        return Words.of(f"{lineage.title(name)} is the first to have {values} in one row.")
    shown, formula = computed[0]
    how = how_computed(lineage, shown, formula)
    return Words.of(f"{lineage.title(name)} made {values}: {shown} is computed ", how, ".")
