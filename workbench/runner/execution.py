"""A flow's objects in one DuckDB session. Each is computed when it is first needed, and once."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime

from msgspec.structs import replace as changed

from workbench.audit.checks import Check
from workbench.audit.dialects import NotPortable, dialect_named
from workbench.audit.labels import AuditPoint
from workbench.audit.points import Measurement, PointQuery, columns_used, invalid_label
from workbench.audit.rows import Rows
from workbench.audit.statistics.base import WrongType
from workbench.connectors.contract import Account, Context, Reading, Scan, Source, Staged, Target
from workbench.connectors.databases.read.remote import RemoteReading, remote_of
from workbench.connectors.file import File
from workbench.connectors.modes import refuse_guesses
from workbench.engine.comparisons import with_local_now
from workbench.engine.queries import parse_select
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import QueryError
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.flows.flow import Flow
from workbench.flows.parts import PlainObject, PythonStep, SourceObject, SqlStep, TargetObject
from workbench.progress import Progress
from workbench.runner.checks import measure_with_checks
from workbench.runner.currencies import with_currencies
from workbench.runner.failure import ObjectFailed
from workbench.runner.respelled import FileCells
from workbench.runner.set_aside import set_aside
from workbench.runner.steps.blanks import typed_for
from workbench.runner.steps.sql_steps import Shapes, SqlSteps, with_doubts
from workbench.runner.variables import Variables

_READS_CLOCK = re.compile(r"(?i)\b(current_|today|local|now|get_current_|transaction_)")


class Execution:
    """It is the `Evidence` that explanations use. In a preview, a target is only its input.

    Calls go one way: `measure` asks for a `reading` or a `relation`, which call `_open` and `_compute`.
    """

    def __init__(self, flow: Flow, context: Context, variables: Variables, progress: Progress) -> None:
        self.flow, self.objects = flow.flattened, flow.plain_objects
        self.context, self.session = replace(context, variables=variables.values), context.session
        self.variables, self.progress = variables, progress
        self.measurements: dict[str, Sequence[Measurement]] = {}
        self.counts: dict[str, int] = {}
        self.accounts: dict[str, Account] = {}
        self.staged: dict[str, Staged] = {}
        self.now: datetime | None = None
        """The run's start. A preview follows the clock."""
        self._before_overflow: dict[str, Rows] = {}
        self._readings: dict[str, Reading] = {}
        self._columns: dict[str, Sequence[Column]] = {}
        self._headings: dict[str, Sequence[Column]] = {}
        """Kept, since a pipeline asks for them after the execution is closed."""
        self._steps = SqlSteps(self.session)
        self._held = ExitStack()

    def close(self) -> None:
        self._held.close()

    @property
    def connectors(self) -> dict[str, Source | Target]:
        """Of the sources and the targets, with this run's paths."""
        return {
            name: self.variables.filled(each.source if isinstance(each, SourceObject) else each.target)
            for name, each in self.objects.items()
            if isinstance(each, SourceObject | TargetObject)
        }

    def adopt(self, name: str, reading: Reading) -> None:
        """The target holds these rows already, and is not written."""
        self._keep(name, reading)
        self.accounts[name] = reading.account()

    def reading(self, name: str) -> Reading | None:
        each = self.objects[name]
        if self._is_written(each):
            self.relation(each.inputs[0])
        return self._open(each)

    def opened(self, source: Source) -> Reading:
        reading = source.open(self.context)
        self._held.callback(reading.close)
        return reading

    def relation(self, name: str) -> str:
        for each in self._missing(name):
            self._compute(each)
        return identifier(name)

    def columns(self, name: str) -> Sequence[Column]:
        reading = None if name in self._columns else self.reading(name)
        if reading and (reading.types_known or name in self.accounts.keys() - self.staged):
            return reading.columns()
        self.relation(name)
        return self._columns[name]

    def headings(self, name: str) -> Sequence[Column]:
        """The columns, without reading a source's rows to be sure of their types."""
        if name not in self._columns and name not in self._headings and (reading := self.reading(name)):
            self._headings[name] = reading.columns()
        return self._columns.get(name) or self._headings.get(name) or self.columns(name)

    def count(self, name: str) -> int:
        if name not in self.counts:
            self.measure(AuditPoint(name, ()))
        return self.counts[name]

    def account(self, name: str) -> Account:
        self.count(name)
        return self.accounts.get(name, Account())

    def measure(self, point: AuditPoint) -> Sequence[Measurement]:
        name = point.object
        if name not in self.objects:
            return [invalid_label(label, f"the flow has no object {name}") for label in point.labels()]
        measured = measure_with_checks(self, point) if point.checks else self.scan(point)
        measured = with_currencies(measured, self.objects, self._readings)
        if point.statistics:
            self.measurements[name] = measured
        return measured

    def scan(self, point: AuditPoint, shortcuts: bool = True) -> Sequence[Measurement]:
        """One query, run where the data lives unless its rows are here already."""
        name, reading = point.object, self.reading(point.object)
        in_order = any(statistic.needs_order for statistic in point.statistics)
        if not reading or in_order or name in self.flow.overflow_checks:
            self.relation(name)
        self.progress.say(f"Auditing {name}")
        queries: list[PointQuery] = []

        def query(scan: Scan) -> str:
            forced = self._steps.unproven.get(name, ())
            queries.append(PointQuery(point, self.rows(name, scan), forced, shortcuts))
            return queries[-1].sql

        with self.naming_errors(name):
            try:
                if reading and name not in self._columns:
                    answer = reading.aggregate(query, columns_used(point, reading.columns()))
                    self.accounts[name] = reading.account()
                else:
                    answer = self.session.rows(query(Scan(identifier(name), self._columns[name])))
            except NotPortable:
                answer = self.session.rows(query(Scan(self.relation(name), self._columns[name])))
            except WrongType:
                relation = self.relation(name)
                answer = self.session.rows(
                    query(typed_for(self.session, point, relation, self._columns[name]))
                )
        self.counts[name], measured = queries[-1].read(answer, self.accounts.get(name, Account()).rejected)
        self._steps.unproven.pop(name, None)
        if unsure := queries[-1].unsure:
            again = iter(self.scan(replace(point, statistics=tuple(unsure)), shortcuts=False))
            return [
                changed(next(again), names=label.names) if label.statistic in unsure else each
                for label, each in zip(point.labels(), measured, strict=True)
            ]
        return measured

    def remote(self, name: str) -> RemoteReading | None:
        """The object's reading, while its rows are in a database that computes."""
        return None if name in self.flow.overflow_checks else remote_of(self.reading(name))

    def rows(self, name: str, scan: Scan | None = None) -> Rows:
        """As statistics and checks see them: here, or where the `scan` is."""
        scan = scan or Scan(self.relation(name), self._columns[name])
        dialect = dialect_named(scan.dialect)

        def other(written: str) -> Rows:
            theirs = self.flow.object(written).name
            if dialect.runs_any_sql:
                return self.rows(theirs)
            here, there = self.remote(name), self.reading(theirs)
            is_whole = theirs not in self.flow.overflow_checks
            if is_whole and here and isinstance(there, RemoteReading) and there.engine is here.engine:
                return self.rows(theirs, there.scan)
            raise NotPortable

        untyped = [
            each
            for each in self.flow.sources_of(name)
            if not (each.name in self._readings and self._readings[each.name].types_declared)
        ]
        inferred = any(isinstance(each.source, File) for each in untyped)
        now = self.now or datetime.now(UTC)
        return Rows(name, scan.relation, scan.columns, dialect, now, self.bound, other, not untyped, inferred)

    def rows_before_overflow(self, name: str) -> Rows:
        """With those that its checks have set aside."""
        self.relation(name)
        return self._before_overflow[name]

    def bound(self, sql: str) -> str:
        if _READS_CLOCK.search(sql):
            self.session.execute(self.variables.clock_sql)
            select = parse_select(sql)
            read = {table.casefold() for table in select.tables}
            inputs = [
                x for name, columns in self._columns.items() if name.casefold() in read for x in columns
            ]
            # A condition has no FROM, and has seen to this itself.
            if select.tree.get("from_table", {}).get("type") != "EMPTY":
                sql = with_local_now(select, inputs)
        known = (column for columns in self._columns.values() for column in columns)
        return self.variables.bound(sql, {each.name.casefold() for each in known if each.kind == "text"})

    def unlock(self) -> None:
        for staged in self.staged.values():
            staged.unlock()

    def verify(self) -> None:
        """Raises unless each step that was run can give all its rows, and no source has changed."""
        for name in list(self._steps.unproven):
            self.measure(AuditPoint(name, ()))
        for reading in self._readings.values():
            reading.verify()

    def _is_written(self, each: PlainObject) -> bool:
        return each.kind == "target" and not self.context.preview

    def _missing(self, name: str) -> list[PlainObject]:
        """The object and those that it is made from, if they are not computed yet; each after its inputs."""
        wanted, missing = {name}, []
        for each in reversed(list(self.objects.values())) if name not in self._columns else ():
            if each.name in wanted and each.name not in self._columns:
                # A pipeline's point has inputs, and yet brings its own rows.
                wanted.update(() if each.kind == "source" else each.inputs)
                missing.append(each)
        return missing[::-1]

    def _open(self, each: PlainObject) -> Reading | None:
        """Opens a source, or stages a target whose input is computed."""
        name = each.name
        if name in self._readings:
            return self._readings[name]
        with self.naming_errors(name):
            if isinstance(each, SourceObject):
                self._keep(name, self.variables.filled(each.source).open(self.context))
            elif isinstance(each, TargetObject) and self._is_written(each):
                self.progress.say(f"Writing {name}")
                target, rows = self.variables.filled(each.target), identifier(each.inputs[0])
                given, above = self._columns[each.inputs[0]], self.flow.sources_of(name)
                sources = [self._readings[one.name] for one in above if one.name in self._readings]
                cells = FileCells(rows, given, sources, self.objects.values())
                cells.require_whole_keys(target)
                self.staged[name] = target.stage(self.context, rows)
                self._keep(name, self.staged[name])
                refuse_guesses(rows, given, self.staged[name])
                cells.require_stored_as_written(self.staged[name], target.describe())
                self._steps.unproven.pop(each.inputs[0], None)
                self.accounts[name] = self.staged[name].account()
        return self._readings.get(name)

    def _compute(self, each: PlainObject) -> None:
        """Gives the object's rows its name in the session. Its inputs are computed."""
        if each.name in self._columns:  # A check of another object has computed it meanwhile.
            return
        if each.name in self._before_overflow:
            raise WorkbenchError(
                f"A check that sets rows of {each.name} aside reads an object made from them."
            )
        name, reading = each.name, self._open(each)
        inputs = {feed: self._columns[feed] for feed in each.inputs if not reading}
        self.progress.say(f"{'Reading' if reading else 'Running'} {name}")
        with self.naming_errors(name):
            if reading:
                self._expose(name, reading.load(), reading.columns())
                self.accounts[name] = reading.account()
            elif isinstance(each, SqlStep):
                typed = [feed for feed, opened in self._readings.items() if opened.types_declared]
                self._columns[name] = self._steps.run(each, self.bound(each.sql), inputs, typed)
            elif isinstance(each, PythonStep):
                self._call(each, inputs)
            else:
                self._expose(name, identifier(each.inputs[0]), inputs[each.inputs[0]])
            if name in self.flow.overflow_checks:
                self._set_aside(name)

    def overflow_checks(self, name: str) -> list[tuple[str, Check]]:
        """Each with its title, and with the variables written into its file's path."""
        return [
            (title, check.with_options(overflow=self.variables.in_path(str(check.overflow))))
            for title, check in self.flow.overflow_checks.get(name, ())
        ]

    def _set_aside(self, name: str) -> None:
        """Auditing never changes what is loaded, so this happens with auditing off too."""
        whole = Scan(self.session.keep(f"from {identifier(name)}"), self._columns.pop(name))
        is_view = self.session.rows(f"from duckdb_views() where view_name = {literal(name)} and temporary")
        self.session.execute(f"drop {'view' if is_view else 'table'} {identifier(name)}")
        self._steps.unproven.pop(name, None)
        own = self.rows(name, whole)
        rows = replace(
            own, other=lambda other: own if other.casefold() == name.casefold() else own.other(other)
        )
        self._before_overflow[name] = rows
        account = self.accounts.get(name, Account())
        others, self.accounts[name] = set_aside(self.context, rows, self.overflow_checks(name), account)
        self._expose(name, others, whole.columns)

    def _call(self, step: PythonStep, inputs: Shapes) -> None:
        from workbench.runner.steps.pivots import refuse_pivot
        from workbench.runner.steps.python_step import call_step

        result, self.accounts[step.name] = call_step(
            self.variables.filled(step), [*map(identifier, step.inputs)], self.context
        )
        self._held.callback(result.close)
        rows = result.load()
        if self.flow.sensitive_columns:
            refuse_pivot(
                step, result.columns(), inputs, self.flow.sensitive_columns, self._hides(), self.context
            )
        self._expose(step.name, rows, with_doubts(result.columns(), inputs))

    def _hides(self) -> Callable[[str], bool]:
        """Whether a column is masked, judged by the objects that are computed so far."""
        from workbench.explain.lineage.graph import Lineage

        so_far = copy(self)
        so_far.flow = replace(self.flow, objects=tuple(self.objects[name] for name in self._columns))
        lineage = Lineage(so_far)
        return lambda column: lineage.secrets.hides(column)

    def _keep(self, name: str, reading: Reading) -> None:
        self._held.callback(reading.close)
        self._readings[name] = reading

    def _expose(self, name: str, relation: str, columns: Sequence[Column]) -> None:
        self.session.execute(f"create temp view {identifier(name)} as select * from {relation}")
        self._columns[name] = columns

    @contextmanager
    def naming_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            kind, _, detail = str(error).partition(": ")
            culprit = self.objects[self._steps.first_broken_view(name, self.objects) or name]
            noun = culprit.kind.capitalize() if culprit.kind in ("source", "target") else "Step"
            raise ObjectFailed(f"{noun} {culprit.name}", kind, detail) from error
