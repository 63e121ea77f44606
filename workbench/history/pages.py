"""A flow's history a page at a time, without pandas: rules by runs, and a label's trend."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import chain, count
from typing import NamedTuple

import sqlalchemy as sa

from workbench.history import days, renames
from workbench.rules.trends import usual_range
from workbench.store.database import plain_sql_on
from workbench.store.tables.history import run_labels, run_verdicts, runs

IN_BASELINE = sa.literal_column(days.IN_BASELINE, sa.Boolean)
_NAMING = (runs.c.id, run_labels.c.label, run_labels.c.short_label, run_labels.c.formerly)
_NUMBERS = ("int", "Decimal")
_FIRST = ("$Count_", "$Sum_", "$Avg_")
"""The labels that say most come first, and those of checks and checksums after them."""


class RunHead(NamedTuple):
    id: int
    status: str
    started_at: datetime
    accepted: bool


@dataclass(frozen=True)
class RunPage:
    flow: str
    runs: Sequence[RunHead]
    """Oldest first."""
    older: int
    newer: int
    """How many of the flow's runs lie on either side."""
    rules: dict[str, dict[int, tuple[str, str]]]
    """The result and the detail of each rule, by run."""
    labels: dict[str, str]
    """The short name of each label that is a number, by its long one."""


class TrendPoint(NamedTuple):
    run: RunHead
    value: int | Decimal
    usual: tuple[int | Decimal, int | Decimal] | None
    """What `unusual()` would allow, from the good runs before this one's data."""


def free_title(title: str, taken: Container[str]) -> str:
    """Two rules of one run may share a name, and neither may hide the other."""
    return next(each for each in chain([title], (f"{title} ({n})" for n in count(2))) if each not in taken)


def flow_names(connection: sa.Connection) -> list[str]:
    """The one that ran last comes first."""
    by_newest = sa.select(runs.c.flow).group_by(runs.c.flow).order_by(sa.func.max(runs.c.id).desc())
    return list(connection.scalars(by_newest))


def run_page(connection: sa.Connection, flow: str, size: int, skip: int, around: int | None) -> RunPage:
    of_flow = runs.c.flow == flow
    total = connection.scalar(sa.select(sa.func.count()).where(of_flow)) or 0
    if around is not None:
        later = connection.scalar(sa.select(sa.func.count()).where(of_flow, runs.c.id > around)) or 0
        skip = later - size // 2
    skip = max(0, min(skip, total - size))
    newest = sa.select(*(runs.c[name] for name in RunHead._fields)).where(of_flow).order_by(runs.c.id.desc())
    heads = [RunHead(*row) for row in connection.execute(newest.limit(size).offset(skip))][::-1]
    numbers = [head.id for head in heads]

    rules: dict[str, dict[int, tuple[str, str]]] = {}
    titles: dict[int, set[str]] = {number: set() for number in numbers}
    verdicts = sa.select(run_verdicts).where(run_verdicts.c.run_id.in_(numbers))
    for row in connection.execute(verdicts.order_by(run_verdicts.c.run_id.desc(), run_verdicts.c.position)):
        title = free_title(row.rule, titles[row.run_id])
        titles[row.run_id].add(title)
        rules.setdefault(title, {})[row.run_id] = (row.result, row.detail)

    labels = (
        sa.select(run_labels.c.label, sa.func.max(run_labels.c.short_label))
        .where(run_labels.c.run_id.in_(numbers), run_labels.c.kind.in_(_NUMBERS))
        .group_by(run_labels.c.label)
    )
    found = [(not label.startswith(_FIRST), label, short) for label, short in connection.execute(labels)]
    renamed = sa.select(run_labels.c.label, run_labels.c.formerly).where(
        run_labels.c.run_id.in_(numbers[-1:])
    )
    newest_labels = dict(connection.execute(renamed).all())
    gone = {name for names in newest_labels.values() for name in (names or "").split()} - newest_labels.keys()
    names = {label: short for _, label, short in sorted(found) if gone.isdisjoint((label, short))}
    return RunPage(flow, heads, total - skip - len(heads), skip, rules, names)


def is_named(names: Sequence[str]) -> sa.ColumnElement[bool]:
    return run_labels.c.label.in_(names) | run_labels.c.short_label.in_(names)


def label_names(connection: sa.Connection, flow: str | None, label: str) -> list[str]:
    """Its former names in the flow's newest run that has it, oldest first, and then this one."""
    query = sa.select(run_labels.c.formerly).join(runs).where(runs.c.flow == flow, is_named([label]))
    return [*(connection.scalar(query.order_by(runs.c.id.desc()).limit(1)) or "").split(), label]


def trend(connection: sa.Connection, page: RunPage, label: str) -> list[TrendPoint]:
    """A point for each run of the page in which the label, given by its long name, is a number."""
    names = label_names(connection, page.flow, label)
    loads = days.Loads(plain_sql_on(connection), page.flow)
    placing = sa.select(runs.c.id, runs.c.started_at, runs.c.day, runs.c.other_variables)
    own = {
        number: days.Load(time, day or "", others or "")
        for number, time, day, others in connection.execute(placing.where(_among(x.id for x in page.runs)))
    }
    earlier = {number: loads.before(load) for number, load in own.items()}
    query = sa.select(*_NAMING, run_labels.c.kind, run_labels.c.value).join(run_labels)
    query = query.where(
        _among(chain(own, *earlier.values())), is_named(names), run_labels.c.kind.in_(_NUMBERS)
    )
    values = {
        number: int(Decimal(text)) if kind == "int" else Decimal(text)
        for number, *_, kind, text in renames.one_for_each_run(connection.execute(query), names)
    }
    points = []
    for head in (each for each in page.runs if each.id in values):
        load, times = own[head.id], earlier[head.id]
        when = days.noon_of(load.day) if load.day else load.started_at.astimezone()
        baseline = [(time, values[at]) for at, time in times.items() if at in values and at < head.id]
        points.append(TrendPoint(head, values[head.id], usual_range(baseline, when)))
    return points


def _among(numbers: Iterable[int]) -> sa.ColumnElement[bool]:
    """Written out, as there may be more than a statement can bind."""
    return runs.c.id.in_(sa.bindparam(None, sorted(set(numbers)), expanding=True, literal_execute=True))
