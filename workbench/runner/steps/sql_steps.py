"""Makes each SQL step a view or a table, and tracks which views have yet to give all their rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from workbench.engine.quoting import identifier
from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.flows.parts import PlainObject, SqlStep
from workbench.runner.steps.blanks import blank_columns, with_untyped_blanks

Shapes = Mapping[str, Sequence[Column]]
"""Columns by object."""
_DEEPEST_VIEW, _FEW_CELLS = 6, 3_000_000


class SqlSteps:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._blanks: dict[str, list[str]] = {}
        self._depths: dict[str, int] = {}
        self.unproven: dict[str, list[str]] = {}
        """Steps that are views and that no query has computed whole yet, with the columns that could fail."""

    def run(self, step: SqlStep, sql: str, inputs: Shapes, typed: Collection[str]) -> Sequence[Column]:
        """`sql` has the variables written in. The inputs in `typed` declare their types.

        A step that might give other rows a second time is stored, so its labels describe the load.
        """
        doubted = [column for columns in inputs.values() for column in columns if column.doubt]
        _raise_doubt(step, doubted, step.select.interpreted_columns)
        try:
            kind = "temp view" if step.select.is_steady and not self._cuts_chain(step, inputs) else "table"
            blanks = {feed: self._blank_columns(feed, inputs[feed]) for feed in inputs if feed not in typed}
            rows, self._blanks[step.name] = with_untyped_blanks(self._session, sql, blanks)
            self._session.execute(f"create {kind} {identifier(step.name)} as select * from {rows}")
        except QueryError as error:
            if "VARCHAR" in str(error) or "Conversion" in str(error):
                _raise_doubt(step, doubted, step.select.columns)
            raise
        columns = self._session.columns(identifier(step.name))
        if kind == "temp view":
            self.unproven[step.name] = _fallible(step, columns, inputs)
        return with_doubts(columns, inputs, step.select.aliases)

    def first_broken_view(self, name: str, objects: Mapping[str, PlainObject]) -> str | None:
        """A view's errors surface only in whatever reads it."""
        for feed in objects[name].inputs:
            step = objects[feed]
            if isinstance(step, SqlStep) and step.select.is_steady and feed in self._blanks:
                try:
                    self._session.rows(f"select max(hash(each_row)) from {identifier(feed)} as each_row")
                except QueryError:
                    return self.first_broken_view(feed, objects) or feed
        return None

    def _cuts_chain(self, step: SqlStep, inputs: Shapes) -> bool:
        """Each query binds every view below it again, which costs more than storing a few rows."""
        depth = 1 + max((self._depths.get(feed, 0) for feed in step.inputs), default=0)
        few = {feed: _FEW_CELLS // len(columns) for feed, columns in inputs.items()}
        cuts = depth > _DEEPEST_VIEW and all(
            self._session.count(f"(from {identifier(feed)} limit {rows})") < rows
            for feed, rows in few.items()
        )
        self._depths[step.name] = depth if depth <= _DEEPEST_VIEW else 0
        return cuts

    def _blank_columns(self, name: str, columns: Sequence[Column]) -> list[str]:
        if name not in self._blanks:
            self._blanks[name] = blank_columns(self._session, identifier(name), columns)
        return self._blanks[name]


def with_doubts(
    columns: Sequence[Column], inputs: Shapes, aliases: Mapping[str, str] | None = None
) -> Sequence[Column]:
    """A step's text columns, each with the doubt of the input column that it copies."""
    given = (column for shape in inputs.values() for column in shape)
    doubts = {column.name.casefold(): column.doubt for column in given if column.doubt}
    while renamed := {a: doubts[b] for a, b in (aliases or {}).items() if b in doubts and a not in doubts}:
        doubts |= renamed
    return [
        replace(column, doubt=doubts[column.name.casefold()])
        if column.kind == "text" and column.name.casefold() in doubts
        else column
        for column in columns
    ]


def _fallible(step: SqlStep, columns: Sequence[Column], inputs: Shapes) -> list[str]:
    """The step's columns but for the copies of its inputs', whose types no UNION has changed."""
    computed = step.select.computed_columns
    given = [{(each.name, each.type) for each in shape} for shape in inputs.values()]
    return [
        column.name
        for column in columns
        if computed is None
        or column.name.casefold() in computed
        or any((column.name, column.type) not in feed for feed in given)
    ]


def _raise_doubt(step: SqlStep, doubted: Sequence[Column], names: set[str]) -> None:
    for column in doubted:
        if column.name.casefold() in names:
            raise WorkbenchError(f'Step {step.name}: {column.doubt} For text, use the type "text".')
