"""One run of a flow at a time, and the clearing up after one that was killed."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from workbench.connectors.contract import Context, Target
from workbench.engine.session import Session
from workbench.errors import WorkbenchError
from workbench.history.records import Records
from workbench.history.run import Fate, ObjectReport, Run
from workbench.settings import Datastore

_FATES: dict[bool | None, Fate] = {True: "published", False: "untouched", None: "unknown"}
_KILLED = "The run was stopped before it ended."


class Recovery:
    """A flow's lock dies with its process, so whoever gets it knows that the unfinished runs are dead."""

    def __init__(self, records: Records, workspace: Path, datastores: Mapping[str, str | Datastore]) -> None:
        self._records, self._workspace, self._datastores = records, workspace, datastores

    @contextmanager
    def turn(self, flow: str, wait: bool, targets: Mapping[str, Target]) -> Iterator[Path]:
        """Holds the flow's lock, and gives a scratch folder whose name marks the run as this workspace's."""
        home = self._home(flow)
        # Whoever looks at the history holds the second lock for a moment, and must not pass for a run.
        try:
            turn = FileLock(f"{home}.run.lock").acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise WorkbenchError(
                f"{flow} is running already, and it appends. Wait for that run to end."
            ) from None
        with turn, FileLock(f"{home}.lock"):
            self._settle(flow, targets)
            scratch = home / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
            scratch.mkdir(parents=True)
            yield scratch

    def settle_all(self) -> None:
        for flow in {flow for _, flow, _ in self._records.unfinished()}:
            with suppress(Timeout), FileLock(f"{self._home(flow)}.lock", timeout=0):
                self._settle(flow, {})

    def _home(self, flow: str) -> Path:
        return self._workspace / "running" / hashlib.sha256(flow.encode()).hexdigest()[:16]

    def _settle(self, flow: str, targets: Mapping[str, Target]) -> None:
        home = self._home(flow)
        for number, owner, token in self._records.unfinished():
            # In a shared store, the run may be another machine's, and alive.
            if owner == flow and (self._records.store.is_sqlite or (home / token).exists()):
                run = replace(self._records.get(number), status="Error", error=_KILLED, plain_error=_KILLED)
                self._records.save(replace(self.settled(run, targets), finished_at=datetime.now(UTC)))
        shutil.rmtree(home, ignore_errors=True)

    def settled(self, run: Run, targets: Mapping[str, Target]) -> Run:
        """The run, with each target that it was publishing asked whether that happened."""
        reports = (replace(each, fate=self.fate(run, each, targets.get(each.name))) for each in run.objects)
        return replace(run, objects=tuple(reports))

    def fate(self, run: Run, report: ObjectReport, target: Target | None) -> Fate:
        """`target` is that of the flow at hand, which may hold a password that the record does not."""
        if report.fate not in ("publishing", "unknown"):
            return report.fate
        from workbench.connectors.inputs import as_target
        from workbench.flows.from_yaml import connector
        from workbench.flows.to_yaml import connector_options

        try:
            if target is None or connector_options(target) != report.destination:
                target = as_target(connector(report.destination, report.name))
            with Session() as session:
                context = Context(
                    session, Path(run.definition["folder"]), self._datastores, workspace=self._workspace
                )
                return _FATES[target.settle(context, report.receipt)]
        except (WorkbenchError, OSError):
            return "unknown"
