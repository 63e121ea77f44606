"""Auditing someone's own pipeline: one line a point, and the same rules, actions and history."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from types import TracebackType
from typing import Any, Self

from workbench.audit.checks import Check
from workbench.audit.labels import AuditPoint
from workbench.audit.points import Measurement
from workbench.audit.statistics import Statistic
from workbench.calls import public
from workbench.connectors.databases.read.remote import remote_of
from workbench.connectors.frame import library_of
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.flows.flow import Flow
from workbench.flows.validate import Names, as_names
from workbench.history.run import Run
from workbench.progress import Progress
from workbench.runner.execution import Execution
from workbench.runner.preflight import check_sensitive
from workbench.runner.runner import Runner
from workbench.runner.site import RunOptions, Site, check_options
from workbench.runner.variables import Variables

_FETCHED_ROWS = 100_000


@public
class Pipeline:
    """The rules are checked when the `with` block ends. `run` is then the recorded run."""

    def __init__(self, name: str, site: Site, options: RunOptions) -> None:
        check_options(options)
        self.flow = Flow(name)
        self.run: Run | None = None
        self._site, self._options = site, options
        self._taken: dict[str, Execution] = {}
        self._columns: dict[str, Sequence[Column]] = {}
        self._inputs: dict[str, tuple[str, ...]] = {}
        self._inside_block = False

    def point(
        self,
        name: str,
        data: Any,
        *statistics: Statistic,
        key: Names | None = None,
        by: Names | None = None,
        inputs: Names | None = None,
    ) -> Any:
        """Measure `data` as it is now, and hand it back. `inputs` are the points that it was made from."""
        feeds = tuple(dict.fromkeys(self.flow.object(each).name for each in as_names(inputs)))
        self._update(self.flow.source(name, data).audit(name, *statistics, key=key, by=by))
        if inputs is not None:
            self._inputs[name] = feeds
        # A pandas frame is kept as a snapshot. Anything else may change before the block ends.
        if self._options.get("audit", True) and library_of(data) not in ("pandas", "pyarrow"):
            self._taken[name] = self._measure_now(self.flow.points[-1])
        return data

    def check(self, name: str, *checks: Check | Sequence[Check]) -> None:
        """Check the rows of an earlier point. A file or a table is read again for that."""
        self._update(self.flow.check(name, *checks))
        point = next(each for each in self.flow.points if each.object == self.flow.object(name).name)
        if then := self._taken.get(point.object):
            now, earlier = (
                self._measure_now(point).measurements[point.object],
                then.measurements[point.object],
            )
            if any(each not in now for each in earlier):
                raise WorkbenchError(
                    f"{name} has changed since its point. Give the checks to point() itself."
                )
            then.measurements[point.object] = now

    def _measure_now(self, point: AuditPoint) -> Execution:
        with Session(memory_limit=self._site.settings.memory_limit) as session:
            context, variables = (
                self._site.context(self.flow, session),
                Variables(self._options.get("variables")),
            )
            with closing(Execution(self.flow, context, variables, Progress(False))) as execution:
                execution.now = self._options.get("at")
                self._columns[point.object] = execution.headings(point.object)
                execution.measure(point)
                execution.verify()
        return execution

    def rule(self, text: str, **options: Any) -> None:
        self._update(self.flow.rule(text, **options))

    def on_failure(self, *actions: Any, raise_exception: bool | None = None) -> None:
        self._update(self.flow.on_failure(*actions, raise_exception=raise_exception))

    def expected(self, *, every_hours: float) -> None:
        self._update(self.flow.expected(every_hours=every_hours))

    def sensitive(self, *columns: str) -> None:
        self._update(self.flow.sensitive(*columns))

    def _update(self, flow: Flow) -> None:
        if not self._inside_block:
            raise WorkbenchError("Nothing would check this. Put it inside `with ws.audit(name) as audit:`.")
        if flow.overflow_checks:
            raise WorkbenchError("overflow= cannot take rows out of your own pipeline. Use it in a wb.Flow.")
        self.flow = flow

    def __enter__(self) -> Self:
        self._inside_block = True
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._inside_block = False
        running = _PipelineRunner(
            self.flow, self._site, self._options, self._taken, self._columns, self._inputs, error
        )
        try:
            running.go()
        except WorkbenchError:
            if error is None:
                raise
        finally:
            self.run = running.run


class _PipelineRunner(Runner):
    def __init__(
        self,
        flow: Flow,
        site: Site,
        options: RunOptions,
        taken: dict[str, Execution],
        columns: Mapping[str, Sequence[Column]],
        inputs: Mapping[str, tuple[str, ...]],
        error: BaseException | None,
    ) -> None:
        super().__init__(flow, site, options)
        self._taken, self._columns, self._inputs, self._error = taken, columns, inputs, error

    def measurements(self, execution: Execution) -> Sequence[Measurement]:
        if self._error is not None:
            raise WorkbenchError(
                f"The pipeline stopped with {type(self._error).__name__}: {str(self._error)!r}"
            )
        self._restore_counts(execution)
        check_sensitive(execution, self._taken)
        self._link(execution, read_rows=False)
        return [
            each
            for point in (execution.flow.points if self.audited else ())
            for each in (
                self._taken[point.object].measurements[point.object]
                if point.object in self._taken
                else execution.measure(point)
            )
        ]

    def can_explain(self, execution: Execution) -> bool:
        """Only while the files and tables still give the labels that they gave."""
        points = [point for point in execution.flow.points if point.object in self._taken]
        execution.context = replace(execution.context, preview=True)
        try:
            same = super().can_explain(execution) and all(
                execution.measure(point) == self._taken[point.object].measurements[point.object]
                for point in points
            )
            if same:
                self._link(execution, read_rows=True)
        except WorkbenchError:
            same = False
        self._restore_counts(execution)
        return same

    def _link(self, execution: Execution, read_rows: bool) -> None:
        """Gives each point its inputs. Rows are read for that only once there is a failure to place."""
        from workbench.explain.lineage.point_inputs import PointInputs, Rows

        def relation(name: str) -> str | None:
            is_large = remote_of(execution.reading(name)) and execution.count(name) > _FETCHED_ROWS
            return None if is_large else execution.relation(name)

        columns = {
            name: execution.columns(name)
            if read_rows
            else self._columns.get(name) or execution.headings(name)
            for name in execution.objects
        }
        rows = Rows(execution.session, relation) if read_rows else None
        inputs = PointInputs(self.flow, columns, rows).found(self._inputs)
        for point in self.flow.points:
            # A narrow table that a check looks keys up in is not where the point's rows came from.
            looked_up = {other.casefold() for check in point.checks for other in check.other_objects}
            width = len(columns[point.object])
            if point.object not in self._inputs:
                inputs[point.object] = tuple(
                    feed
                    for feed in inputs[point.object]
                    if feed.casefold() not in looked_up or 2 * len(columns[feed]) > width
                )
        objects = tuple(replace(each, inputs=inputs[each.name]) for each in self.flow.objects)
        self.flow = replace(self.flow, objects=objects)
        execution.flow, execution.objects = self.flow.flattened, self.flow.plain_objects

    def _restore_counts(self, execution: Execution) -> None:
        for name, then in self._taken.items():
            execution.counts[name], execution.accounts[name] = then.counts[name], then.accounts[name]
