"""The result of running a flow, as it is returned and as it is stored."""

import warnings
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec.structs import replace

from workbench.audit.findings import MASK, Cause, Explanation
from workbench.audit.points import Measurement
from workbench.audit.verdicts import Comparison, Verdict
from workbench.connectors.contract import ErrorRow
from workbench.display import Displayed
from workbench.errors import counted
from workbench.history.kept_rows import RowSet, find
from workbench.rules import Value

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["Passed", "Failed", "Information Collected", "Not Audited", "Error", "Running"]
Fate = Literal["", "untouched", "publishing", "published", "already published", "unknown"]
_FATES_IN_WORDS = {"untouched": "not published", "unknown": "not known whether published"}


class ObjectReport(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one source, step or target did."""

    name: str
    kind: Literal["source", "sql", "python", "target"]
    inputs: tuple[str, ...] = ()
    description: str = ""
    rows: int | None = None
    """Known at audit points, and for every object once a failure has been explained."""
    method: str = ""
    rejected: int = 0
    error_rows: tuple[ErrorRow, ...] = ()
    overflow: str | None = None
    fate: Fate = ""
    """What became of a target."""
    destination: dict[str, Any] = msgspec.field(default_factory=dict)
    receipt: str = ""
    """With `destination`, enough to ask the target after a kill whether it was published."""
    fingerprint: str = ""
    """Of the rows that an append was made from, so that a retry can tell that they are in already."""
    rows_before: int = 0
    """How many rows the append found in the target."""

    @property
    def summary(self) -> str:
        """Such as "200 rows read, 3 rejected; semicolons. Line 51: 'k.A.' is not a number."."""
        verb = {"source": " read", "target": " written"}.get(self.kind, "")
        counts = [] if self.rows is None else [f"{counted(self.rows, 'row')}{verb}"]
        if self.rejected:
            counts.append(f"{self.rejected:,} rejected")
        fate = _FATES_IN_WORDS.get(self.fate, self.fate)
        sentences = ["; ".join(filter(None, [", ".join(counts), self.method, fate]))]
        sentences += [f"{row.place}: {row.reason}" for row in self.error_rows[:1] if row.reason != MASK]
        return " ".join(f"{each[0].upper()}{each[1:].rstrip('.')}." for each in sentences if each)

    def without_rows(self) -> "ObjectReport":
        return replace(self, error_rows=tuple(ErrorRow(row.place, MASK) for row in self.error_rows))


class ActionReport(msgspec.Struct, frozen=True, omit_defaults=True):
    action: str
    result: Literal["done", "failed", "timed out", "held back", "not ready"]
    detail: str = ""


class Alert(msgspec.Struct, frozen=True):
    """An email or a notification, in the form in which another process can send it."""

    title: str
    entry: dict[str, Any]


class Acceptance(msgspec.Struct, frozen=True):
    """Someone's word that a failed run's figures were right, which puts them in the baseline."""

    by: str
    reason: str
    at: datetime


class Run(msgspec.Struct, Displayed, frozen=True, omit_defaults=True, kw_only=True, weakref=True):
    id: int
    """0 for a preview."""
    flow: str
    status: Status
    started_at: datetime
    finished_at: datetime | None = None
    definition: dict[str, Any] = msgspec.field(default_factory=dict)
    """The flow, as in its YAML."""
    variables: dict[str, str] = msgspec.field(default_factory=dict)
    day: str = ""
    """The date of its data, as ISO text, if a variable names one."""
    usual_day: str = ""
    """The day that the flow's defaults would have given."""
    fleeting: tuple[str, ...] = ()
    """The variables whose default is the time of day, which no other run has again."""
    objects: tuple[ObjectReport, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    explanation: Explanation | None = None
    actions: tuple[ActionReport, ...] = ()
    raised: bool = False
    error: str = ""
    plain_error: str = ""
    """The error without any row's values."""
    viewers: tuple[str, ...] = ()
    """Who may see row values on a dashboard."""
    accepted: Acceptance | None = None
    audited: bool = True
    alerts: tuple[Alert, ...] = ()
    """Those that are due if it ends badly, or is killed."""
    incident: int | None = None
    """The one that it opened or joined."""
    former_labels: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    folder: str = ""
    """Where its kept rows are. It is not stored, since a workspace may move."""

    @property
    def lasting_variables(self) -> dict[str, str]:
        return {name: text for name, text in self.variables.items() if name not in self.fleeting}

    @property
    def labels(self) -> dict[str, Value]:
        return {name: each.value for each in self.measurements for name in each.names}

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.fails]

    @property
    def checks(self) -> "pd.DataFrame":
        """A row a check. `failing` is missing for one that could not be computed."""
        import pandas as pd

        rows = [
            (check.object, each.title, check.rows, check.failing, each.result, check.dimension, each.detail)
            for each in self.verdicts
            if (check := each.check)
        ]
        names = ["object", "check", "rows", "failing", "result", "dimension", "detail"]
        return pd.DataFrame(rows, columns=names).astype({"rows": "Int64", "failing": "Int64"})

    @property
    def seconds(self) -> float | None:
        return (self.finished_at - self.started_at).total_seconds() if self.finished_at else None

    @property
    def trace(self) -> list[str]:
        """What `trace=True` logs."""
        return [
            *(f"{each.name}: {each.summary}" for each in self.objects if each.summary),
            *map(str, self.measurements),
            *map(str, self.verdicts),
        ]

    def explain(self) -> Explanation:
        if self.explanation is not None:
            return self.explanation
        note = "This run was not explained." if self.failures else "No rule failed."
        return Explanation(notes=(self.error or note,))

    @property
    def row_sets(self) -> list[RowSet]:
        """Whose rows can be asked for."""
        of_causes = [
            RowSet(str(number), f"{cause.step} {cause.kind}", cause.rows, cause.sample, cause)
            for number, cause in enumerate(self.explain().causes, 1)
            if cause.kind not in ("grouped", "columns", "trend", "empty") and cause.reason != "out of date"
        ]
        checks = ((each.title, each.check) for each in self.verdicts if each.check)
        computed = ((name, x) for name, x in checks if x.failing is not None and x.kind != "Columns")
        return of_causes + [RowSet(name, name, x.failing_rows, x.sample) for name, x in computed]

    def rows(self, of: Cause | str) -> "pd.DataFrame":
        """All the rows of a cause, or of the check with this name, as they were in this run."""
        chosen = find(self.row_sets, of)
        frame = chosen.frame(self.folder)
        if chosen.kept < chosen.total:
            warnings.warn(f"These are {chosen.extent}. No more were kept.", stacklevel=2)
        return frame

    def without_rows(self) -> "Run":
        """For an email, and for people who are not among the `viewers`."""
        return replace(
            self,
            objects=tuple(each.without_rows() for each in self.objects),
            # Left with `by`, a label would tell a rule that looks back that every group had been empty.
            measurements=tuple(replace(each, by=(), groups=()) for each in self.measurements),
            verdicts=tuple(map(_without_rows, self.verdicts)),
            explanation=self.explanation and self.explanation.without_rows(),
            # A script is given the rows, and what it said on failing may quote them.
            actions=tuple(
                replace(each, detail="") if each.action.startswith("Script") else each
                for each in self.actions
            ),
            error=self.plain_error,
        )

    def __eq__(self, other: object) -> bool:
        """It is the same run in a backup."""
        fields = (name for name in self.__struct_fields__ if name != "folder")
        return isinstance(other, Run) and all(getattr(self, x) == getattr(other, x) for x in fields)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.flow}: {self.status}>"

    def __str__(self) -> str:
        lines = [self.error] if self.error else []
        lines += [f"{each.name}: {each.summary}" for each in self.objects if each.summary]
        lines += [f"{each}" for each in self.measurements if not self.verdicts or each.invalid]
        for verdict in self.verdicts:
            since = f". Failing since run {verdict.failing_since}" if verdict.failing_since else ""
            lines.append(f"{verdict}{since}")
        lines += str(self.explanation or "").splitlines()
        lines += [f"{each.action}: {each.result}. {each.detail}".strip() for each in self.actions]
        return "\n  ".join([f"{self.flow}, run {self.id}: {self.status}", *lines])


def _without_rows(verdict: Verdict) -> Verdict:
    check = verdict.check and replace(verdict.check, sample=None)
    return replace(
        verdict, deciding=_unnamed(verdict.deciding), failed_groups=(), further_groups=(), check=check
    )


def _unnamed(comparison: Comparison) -> Comparison:
    return replace(comparison, group="the first") if comparison.group else comparison
