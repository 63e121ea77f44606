"""Recognises the retry of a run that broke after it had appended, so that no rows go in twice."""

import hashlib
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
from workbench.runner.appended_rows import find_appended
from workbench.runner.execution import Execution
from workbench.runner.site import Site

_VERSION = f"{duckdb.__version__}/2"
"""DuckDB's hash() changes between its releases, so only digests of one version can be compared."""


class Retries:
    """A fingerprint is the version, a digest of the target's place and sources, and one of each column.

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
        digests = [_digest(pair)[:12] for pair in zip(columns, totals, strict=True)]
        self.fingerprints[name] = " ".join([_VERSION, self._sources(execution, name), *digests])
        if not (earlier := self._earlier_append(name, target)):
            return
        run, report = earlier
        # A column such as now() differs between the two runs, so the rows are looked for by the others.
        steady = [column for column, each in zip(columns, digests, strict=True) if each in report.fingerprint]
        found = find_appended(execution.context, target, relation, steady, report)
        if found is None:
            return
        (rows, held), wanted = found, count - report.rejected
        if held >= wanted:
            self.appended[name] = report
            execution.adopt(name, rows)
        elif not self._append_again:
            raise WorkbenchError(
                f"Run {run.id} appended {counted(wanted, 'row')} to {name} before it broke, and {held:,} of "
                "them can be found there now. Once none is there, run with append_again=True "
                "or --append-again."
            )

    def _earlier_append(self, name: str, target: Target) -> tuple[Run, ObjectReport] | None:
        records = self._site.records
        digest = self.fingerprints[name].split()[1]
        doubted = None
        for run in records.broken_while_publishing(self._run.flow):
            for report in (each for each in run.objects if each.fingerprint):
                version, earlier_digest, *_ = report.fingerprint.split()
                if earlier_digest == digest and not records.loaded_after(run, mentioning=digest):
                    fate = self._fate(run, report, target)
                    if fate in ("published", "already published"):
                        return run, report
                    doubted = run if fate in ("publishing", "unknown") else doubted
                incomparable = version != _VERSION and report.description == target.describe()
                if incomparable and report.fate != "untouched" and not records.loaded_after(run):
                    doubted = run
        if doubted and not self._append_again:
            raise WorkbenchError(
                f"Run {doubted.id} did not end well, and may have appended these rows to {name}. "
                "Look at the target; if they are missing, run with append_again=True or --append-again."
            )
        return None

    def _fate(self, run: Run, report: ObjectReport, target: Target) -> str:
        # A run that is still listed as running is another machine's, and may be alive.
        return report.fate if run.status == "Running" else self._site.recovery.fate(run, report, target)

    def _sources(self, execution: Execution, name: str) -> str:
        """A digest of what the load is made from. It leaves out the steps' results, which may hold now()."""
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
        return _digest(facts)


def _digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _place(target: object, folder: Path) -> object:
    """A table's database is left out, as a retry may spell its URL another way. The rows are looked for."""
    if isinstance(target, FileOptions):
        part = str(target.table or target.sheet).casefold().removeprefix("main.")
        return str(locate(folder, target.path).resolve()), part
    return target.bare_name if isinstance(target, TableOptions) else repr(target)
