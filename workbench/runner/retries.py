"""Recognises the retry of a run that broke after it had appended, so that no rows go in twice."""

import hashlib
import re
from pathlib import Path

import duckdb

from workbench.connectors.contract import Target
from workbench.connectors.databases.options import TableOptions
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import locate
from workbench.engine.quoting import identifier
from workbench.errors import WorkbenchError, counted
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, hash_of
from workbench.flows.parts import SourceObject, TargetObject
from workbench.history.run import ObjectReport, Run
from workbench.runner.destinations import part_of
from workbench.runner.execution import Execution
from workbench.runner.site import Site

_VERSION = f"{duckdb.__version__}/3"
"""DuckDB's hash() changes between its releases, so only digests of one version can be compared."""


class Retries:
    """A fingerprint is the version, three digests of the load, and one of each column.

    A broken run's append is waiting for a retry until a run with the same digest has ended well.
    """

    def __init__(self, run: Run, site: Site, append_again: bool) -> None:
        self._run, self._site, self._append_again = run, site, append_again
        self.fingerprints: dict[str, str] = {}
        self.appended: dict[str, ObjectReport] = {}
        """The targets that hold this run's rows already, each with the report of the run that wrote them."""

    def check(self, execution: Execution, name: str) -> None:
        """For each target that appends, before any is staged."""
        target, feed = execution.connectors[name], execution.objects[name].inputs[0]
        assert isinstance(target, Target)
        relation = execution.relation(feed)
        columns = [each.name for each in execution.columns(feed)]
        sums = ", ".join(f"sum(hash({identifier(column)}))" for column in columns)
        with execution.naming_errors(name):
            ((count, *totals),) = execution.session.rows(f"select count(*), {sums} from {relation}")
        if not count:
            return
        digests = [_digest(pair)[:12] for pair in zip(columns, totals, strict=True)]
        self.fingerprints[name] = " ".join([_VERSION, *self._marks(execution, name, digests), *digests])
        if not (earlier := self._earlier_append(execution, name, target)):
            return
        from workbench.runner.appended_rows import find_appended

        run, report = earlier
        if report.fingerprint.split()[1] != self.fingerprints[name].split()[1]:
            if find_appended(execution.context, target, relation, [], report):
                raise WorkbenchError(
                    f"Run {run.id} appended to {name} before it broke, and the flow, its sources or its "
                    "variables have changed since. If this is a new load, or once that run's rows are "
                    "taken out, run with append_again=True or --append-again."
                )
            return
        # A column such as now() differs between the two runs, so the rows are looked for by the others.
        steady = [column for column, each in zip(columns, digests, strict=True) if each in report.fingerprint]
        found = find_appended(execution.context, target, relation, steady, report)
        if found is None:
            return
        (rows, held), wanted = found, count - report.rejected
        if report.rejected and execution.session.count(rows.load()) > wanted:
            if not self._append_again:
                raise WorkbenchError(
                    f"Run {run.id} appended to {name} before it broke, and its rows cannot be told from "
                    "older ones there. Take them out, and run with append_again=True or --append-again."
                )
        elif held >= wanted:
            self.appended[name] = report
            execution.adopt(name, rows)
        elif not self._append_again:
            raise WorkbenchError(
                f"Run {run.id} appended {counted(wanted, 'row')} to {name} before it broke, and {held:,} of "
                "them can be found there for sure; others may be gone, changed or moved. Once none is there, "
                "run with append_again=True or --append-again."
            )

    def _earlier_append(
        self, execution: Execution, name: str, target: Target
    ) -> tuple[Run, ObjectReport] | None:
        """From the same sources if there is one. Else from others, which may be mended or a new day's."""
        records = self._site.records
        marks = self.fingerprints[name].split()[1:4]
        # A table of the same name in another database shares some of the digests.
        tables = {
            key: each.bare_name
            for key, each in execution.connectors.items()
            if isinstance(each, TableOptions)
        }
        twins = {other for other in tables if other != name and tables[other] == tables.get(name)}
        doubted = changed = None
        for run in records.broken_while_publishing(self._run.flow):
            for report in (each for each in run.objects if each.fingerprint and each.name not in twins):
                version, *earlier = report.fingerprint.split()
                mark = next((each for each in marks if each in earlier), None)
                if mark and not records.loaded_after(run, mentioning=mark):
                    fate = self._fate(run, report, target)
                    if fate in ("published", "already published"):
                        if mark == marks[0]:
                            return run, report
                        changed = run, report
                    doubted = run if fate in ("publishing", "unknown") else doubted
                incomparable = version != _VERSION and report.description == target.describe()
                if incomparable and report.fate != "untouched" and not records.loaded_after(run):
                    doubted = run
        if doubted and not self._append_again:
            raise WorkbenchError(
                f"Run {doubted.id} did not end well, and may have appended these rows to {name}. "
                "Look at the target; if they are missing, run with append_again=True or --append-again."
            )
        return None if self._append_again else changed

    def _fate(self, run: Run, report: ObjectReport, target: Target) -> str:
        # A run that is still listed as running is another machine's, and may be alive.
        return report.fate if run.status == "Running" else self._site.recovery.fate(run, report, target)

    def _marks(self, execution: Execution, name: str, columns: list[str]) -> list[str]:
        """A digest of what the load is made from. It leaves out the steps' results, which may hold now().

        Then two that a changed retry may share: of its day and the variables in use, and of its rows.
        """
        upstream = [name]
        facts: list[object] = [sorted(self._run.lasting_variables.items())]
        for current in upstream:
            each = execution.objects[current]
            upstream += [feed for feed in each.inputs if feed not in upstream]
            if isinstance(each, TargetObject):
                facts.append(_place(execution.connectors[current], execution.context.folder))
            elif not isinstance(each, SourceObject):
                facts.append(each.describe())
            if not each.inputs:
                relation = execution.relation(current)
                pairs = (ColumnPair(column, column) for column in execution.columns(current))
                row = hash_of(pair.hashed(BOTH[0]) for pair in pairs)
                facts.append(execution.session.rows(f"select count(*), sum({row}) from {relation}"))
        text = " ".join(repr(execution.objects[each]) for each in upstream).casefold()
        used = sorted(
            (variable.casefold(), value)
            for variable, value in self._run.lasting_variables.items()
            if re.search(rf"\b{re.escape(variable.casefold().removeprefix('$'))}\b", text)
        )
        target = execution.connectors[name]
        facts.append(target.describe().casefold() if isinstance(target, TableOptions) else "")
        place = _place(target, execution.context.folder)
        return [_digest(facts), _digest([place, self._run.day, used]), _digest([place, columns])]


def _digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _place(target: object, folder: Path) -> object:
    """A table's database is left out, as a retry may spell its URL another way. It is then asked about."""
    if isinstance(target, FileOptions):
        path = locate(folder, target.path).resolve()
        return str(path), part_of(target, path) or f"sheet{target.sheet or 1}"  # As a new workbook names it.
    return target.bare_name if isinstance(target, TableOptions) else repr(target)
