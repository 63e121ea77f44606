"""Which columns of a flow may hold the values of its sensitive ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.engine.types import NUMERIC
from workbench.explain.twins import MOMENTS, Twin
from workbench.flows.parts import PythonStep, SqlStep

if TYPE_CHECKING:
    from workbench.explain.lineage import Lineage


def with_relatives(lineage: Lineage, sensitive: set[str]) -> set[str]:
    """The sensitive columns, what they are made from, and what is made from either. All names are folded."""
    names = set(sensitive)
    steps = [
        name for name, each in lineage.objects.items() if names and isinstance(each, SqlStep | PythonStep)
    ]
    for step in reversed(steps):
        names |= _earlier(lineage, step, names)
    for step in steps:
        if names & _given(lineage, step):
            names |= _later(lineage, step, names)
    return names


def _given(lineage: Lineage, step: str) -> set[str]:
    return {column for columns in lineage.input_columns(step).values() for column in columns}


def _earlier(lineage: Lineage, step: str, names: set[str]) -> set[str]:
    """Where the step does not say how it made a column, any that it left out may be the same one renamed."""
    shape, given, made = lineage.shape(step), _given(lineage, step), lineage.columns(step).keys()
    defined = {alias for alias, _ in shape.definitions} if shape else set()
    origins = {origin for name in names & defined if shape for origin in shape.origins(name)}
    return origins | (given - made if names & (made - given - defined) else set())


def _later(lineage: Lineage, step: str, names: set[str]) -> set[str]:
    shape, given = lineage.shape(step), _given(lineage, step)
    defined = {alias for alias, _ in shape.definitions} if shape else set()
    unexplained = lineage.columns(step).keys() - given - defined
    if not shape:
        return unexplained | set(_overwritten(lineage, step, names))
    # A name that is no column stands for a whole row, or for a column that was renamed by its position.
    tainted = (
        names | shape.of_whole_rows | {x for each in defined for x in shape.origins(each)} - given - defined
    )
    made = {alias for alias in defined if tainted.intersection([alias, *shape.origins(alias)])}
    return unexplained | made | (set(_stacked(lineage, step, names)) if shape.stacks_by_position else set())


def _stacked(lineage: Lineage, step: str, names: set[str]) -> Iterator[str]:
    made = list(lineage.columns(step))
    for columns in lineage.input_columns(step).values():
        if len(columns) == len(made):
            yield from (later for earlier, later in zip(columns, made, strict=True) if earlier in names)


def _overwritten(lineage: Lineage, step: str, names: set[str]) -> Iterator[str]:
    """Columns with values that they did not have before, of a kind that could hold a sensitive one."""
    evidence = lineage.evidence
    given = [
        (feed, name, column)
        for feed in lineage.objects[step].inputs
        for name, column in lineage.columns(feed).items()
    ]
    kinds = {column.kind for _, name, column in given if name in names}
    harmless = {"boolean"}.union(*(family for family in (NUMERIC, MOMENTS) if not family & kinds))
    for name, column in lineage.columns(step).items():
        twins = {feed: Twin(earlier, column) for feed, own, earlier in given if own == name}
        if name in names or column.kind in harmless or not twins:
            continue
        strangers = (
            f"(select {twin.comparable('new')} as _new from {evidence.relation(step)} where _new notnull "
            f"except select {twin.comparable('old')} from {evidence.relation(feed)})"
            for feed, twin in twins.items()
        )
        if all(map(evidence.session.count, strangers)):
            yield name
