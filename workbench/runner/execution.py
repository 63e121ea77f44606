"""A flow's objects in one DuckDB session. Each is computed when it is first needed, and once."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from workbench.audit.labels import AuditPoint
from workbench.audit.points import Measurement, PointQuery, columns_used, invalid_label
from workbench.audit.statistics.base import WrongType
from workbench.connectors.contract import Account, Context, Reading, Scan, Staged
from workbench.engine.quoting import identifier
from workbench.engine.session import QueryError
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.flows.flow import Flow
from workbench.flows.parts import PythonStep, SourceObject, SqlStep, TargetObject
from workbench.progress import Progress
from workbench.runner.blanks import blank_columns, untyping
from workbench.runner.failure import ObjectFailed
from workbench.runner.variables import Variables

_DEEPEST_VIEW, _FEW_ROWS = 4, 20_000


class Execution:
    """It is the `Evidence` that explanations use. In a preview, a target is only its input."""

    def __init__(self, flow: Flow, context: Context, variables: Variables, progress: Progress) -> None:
        self.flow, self.objects = flow.flattened, flow.plain_objects
        self.context, self.session = context, context.session
        self._variables, self.progress = variables, progress
        self.measurements: dict[str, Sequence[Measurement]] = {}
        self.counts: dict[str, int] = {}
        self.accounts: dict[str, Account] = {}
        self.staged: dict[str, Staged] = {}
        self.skipped: set[str] = set()
        """Targets that an earlier run published. Like a preview's, they are only their input."""
        self._readings: dict[str, Reading] = {}
        self._columns: dict[str, Sequence[Column]] = {}
        self._blanks: dict[str, list[str]] = {}
        self._depths: dict[str, int] = {}
        self._unproven: dict[str, list[str]] = {}
        """Steps that are views and that no query has computed whole yet, with the columns that could fail."""
        self._open = ExitStack()

    def close(self) -> None:
        self._open.close()

    def reading(self, name: str) -> Reading | None:
        each = self.objects[name]
        if name in self._readings:
            return self._readings[name]
        if isinstance(each, SourceObject):
            with self._blaming(name):
                return self._keep(name, each.source.open(self.context))
        if isinstance(each, TargetObject) and not self.context.preview and name not in self.skipped:
            rows = self.relation(each.inputs[0])
            self.progress.say(f"Writing {name}")
            with self._blaming(name):
                self.staged[name] = each.target.stage(self.context, rows)
            self._unproven.pop(each.inputs[0], None)
            self._keep(name, self.staged[name])
            self.accounts[name] = self.staged[name].account()
        return self._readings.get(name)

    def relation(self, name: str) -> str:
        if name not in self._columns:
            each = self.objects[name]
            reading = self.reading(name)
            inputs = [] if reading else [self.relation(feed) for feed in each.inputs]
            self.progress.say(f"{'Reading' if reading else 'Running'} {name}")
            with self._blaming(name):
                if isinstance(each, SqlStep):
                    self._columns[name] = self._run_sql(each)
                elif isinstance(each, PythonStep):
                    from workbench.runner.pivots import refuse_pivot
                    from workbench.runner.python_step import call_step

                    reading, self.accounts[name] = call_step(each, inputs, self.context)
                    self._open.callback(reading.close)
                    rows = reading.load()
                    if self.flow.sensitive_columns:
                        refuse_pivot(each, reading.columns(), self._columns, self.flow, self.context)
                    self._expose(name, rows, self._with_doubts(reading.columns(), each.inputs))
                elif reading:
                    self._expose(name, reading.load(), reading.columns())
                    self.accounts[name] = reading.account()
                else:
                    self._expose(name, inputs[0], self._columns[each.inputs[0]])
        return identifier(name)

    def columns(self, name: str) -> Sequence[Column]:
        reading = None if name in self._columns else self.reading(name)
        if reading and (reading.types_known or name in self.accounts):
            return reading.columns()
        self.relation(name)
        return self._columns[name]

    def headings(self, name: str) -> Sequence[Column]:
        """The columns, without reading a source's rows to be sure of their types."""
        return reading.columns() if (reading := self.reading(name)) else self.columns(name)

    def count(self, name: str) -> int:
        if name not in self.counts:
            self.measure(AuditPoint(name, ()))
        return self.counts[name]

    def account(self, name: str) -> Account:
        self.count(name)
        return self.accounts.get(name, Account())

    def measure(self, point: AuditPoint) -> Sequence[Measurement]:
        """One query, run where the data lives unless its rows are here already."""
        name = point.object
        if name not in self.objects:
            return [invalid_label(label, f"the flow has no object {name}") for label in point.labels()]
        reading = self.reading(name)
        if not reading or any(statistic.needs_order for statistic in point.statistics):
            self.relation(name)
        self.progress.say(f"Auditing {name}")
        queries: list[PointQuery] = []

        def query(scan: Scan) -> str:
            forced = self._unproven.get(name, ())
            queries.append(PointQuery(point, scan.relation, scan.columns, scan.dialect, forced))
            return queries[-1].sql

        with self._blaming(name):
            try:
                if reading and name not in self._columns:
                    answer = reading.aggregate(query, columns_used(point, reading.columns()))
                    self.accounts[name] = reading.account()
                else:
                    answer = self.session.rows(query(Scan(identifier(name), self._columns[name])))
            except WrongType:
                relation = self.relation(name)
                answer = self.session.rows(query(self._retyped(point, relation)))
        self.counts[name], measured = queries[-1].read(answer, self.accounts.get(name, Account()).rejected)
        self._unproven.pop(name, None)
        if point.statistics:
            self.measurements[name] = measured
        return measured

    def bound(self, sql: str) -> str:
        known = (column for columns in self._columns.values() for column in columns)
        return self._variables.bound(sql, {each.name.casefold() for each in known if each.kind == "text"})

    def verify(self) -> None:
        """Raises unless each step that was run can give all its rows, and no source has changed."""
        for name in list(self._unproven):
            self.measure(AuditPoint(name, ()))
        for reading in self._readings.values():
            reading.verify()

    def _keep(self, name: str, reading: Reading) -> Reading:
        self._open.callback(reading.close)
        self._readings[name] = reading
        return reading

    def _expose(self, name: str, relation: str, columns: Sequence[Column]) -> None:
        self.session.execute(f"create temp view {identifier(name)} as select * from {relation}")
        self._columns[name] = columns

    def _run_sql(self, step: SqlStep) -> Sequence[Column]:
        """A step that might give other rows a second time is stored, so its labels describe the load."""
        doubted = [column for feed in step.inputs for column in self._columns[feed] if column.doubt]
        _raise_doubt(step, doubted, step.select.interpreted_columns)
        try:
            kind = "temp view" if step.select.is_steady and not self._cuts_chain(step) else "table"
            blanks = {feed: self._blank_columns(feed) for feed in step.inputs}
            rows, self._blanks[step.name] = untyping(self.session, self.bound(step.sql), blanks)
            self.session.execute(f"create {kind} {identifier(step.name)} as select * from {rows}")
        except QueryError as error:
            if "VARCHAR" in str(error) or "Conversion" in str(error):
                _raise_doubt(step, doubted, step.select.columns)
            raise
        columns = self.session.columns(identifier(step.name))
        if kind == "temp view":
            self._unproven[step.name] = self._fallible(step, columns)
        return self._with_doubts(columns, step.inputs, step.select.aliases)

    def _fallible(self, step: SqlStep, columns: Sequence[Column]) -> list[str]:
        """The step's columns but for the copies of its inputs', whose types no UNION has changed."""
        computed = step.select.computed_columns
        given = [{(each.name, each.type) for each in self._columns[feed]} for feed in step.inputs]
        return [
            column.name
            for column in columns
            if computed is None
            or column.name.casefold() in computed
            or any((column.name, column.type) not in feed for feed in given)
        ]

    def _cuts_chain(self, step: SqlStep) -> bool:
        """Each query binds every view below it again, which costs more than storing a few rows."""
        depth = 1 + max((self._depths.get(feed, 0) for feed in step.inputs), default=0)
        cuts = depth > _DEEPEST_VIEW and all(
            self.session.count(f"(from {identifier(feed)} limit {_FEW_ROWS})") < _FEW_ROWS
            for feed in step.inputs
        )
        self._depths[step.name] = depth if depth <= _DEEPEST_VIEW else 0
        return cuts

    def _blank_columns(self, name: str) -> list[str]:
        reading = self._readings.get(name)
        if name not in self._blanks and not (reading and reading.types_declared):
            self._blanks[name] = blank_columns(self.session, identifier(name), self._columns[name])
        return self._blanks.get(name, [])

    def _with_doubts(
        self, columns: Sequence[Column], inputs: Sequence[str], aliases: Mapping[str, str] | None = None
    ) -> Sequence[Column]:
        given = (column for feed in inputs for column in self._columns[feed])
        doubts = {column.name.casefold(): column.doubt for column in given if column.doubt}
        doubts |= {alias: doubts[name] for alias, name in (aliases or {}).items() if name in doubts}
        return [
            replace(column, doubt=doubts[column.name.casefold()])
            if column.kind == "text" and column.name.casefold() in doubts
            else column
            for column in columns
        ]

    def _retyped(self, point: AuditPoint, relation: str) -> Scan:
        """A column with no values shows no type, so it is given one that its statistics can take."""
        columns = self._columns[point.object]
        used = columns_used(point, columns)
        untyped = [column for column in columns if column.name in used and column.kind in ("text", "other")]
        counts = ", ".join(["0", *(f"count({identifier(column.name)})" for column in untyped)])
        (filled,) = self.session.rows(f"select {counts} from {relation}")
        dated = " ".join(point.by).casefold()
        retyped = {
            column: Column(column.name, "DATE" if f"({column.name.casefold()})" in dated else "BIGINT")
            for column, count in zip(untyped, filled[1:], strict=True)
            if not count
        }
        blanks = ", ".join(f"null::{each.type} as {identifier(each.name)}" for each in retyped.values())
        return Scan(
            f"(select * replace ({blanks}) from {relation})" if blanks else relation,
            [retyped.get(column, column) for column in columns],
        )

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            kind, _, detail = str(error).partition(": ")
            culprit = self.objects[self._first_broken_view(name) or name]
            noun = culprit.kind.capitalize() if culprit.kind in ("source", "target") else "Step"
            raise ObjectFailed(f"{noun} {culprit.name}", kind, detail) from error

    def _first_broken_view(self, name: str) -> str | None:
        """A view's errors surface only in whatever reads it."""
        for feed in self.objects[name].inputs:
            step = self.objects[feed]
            if isinstance(step, SqlStep) and step.select.is_steady and feed in self._columns:
                try:
                    self.session.rows(f"select max(hash(each_row)) from {identifier(feed)} as each_row")
                except QueryError:
                    return self._first_broken_view(feed) or feed
        return None


def _raise_doubt(step: SqlStep, doubted: Sequence[Column], names: set[str]) -> None:
    for column in doubted:
        if column.name.casefold() in names:
            raise WorkbenchError(f'Step {step.name}: {column.doubt} For text, use the type "text".')
