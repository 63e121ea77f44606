"""The errors that end a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError, without_quoted

if TYPE_CHECKING:
    from workbench.history.run import Run

_MOST_LISTED = 20


class AuditFailed(WorkbenchError):
    """A rule failed or could not be checked. `run` is the recorded run."""

    def __init__(self, run: Run) -> None:
        first, *others = run.failures
        lines = [f"The audit of {run.flow} failed in run {run.id}. {first}"]
        lines += [f"Also {verdict}" for verdict in others[:_MOST_LISTED]]
        if len(others) > _MOST_LISTED:
            lines.append(f"And {len(others) - _MOST_LISTED} more rules.")
        lines += [cause.plain_text for cause in run.explain().causes[:3]]
        super().__init__("\n".join(lines))
        self.run = run

    def __reduce__(self) -> tuple[type[AuditFailed], tuple[Run]]:
        return type(self), (self.run,)


class ObjectFailed(WorkbenchError):
    """An object broke with a message from DuckDB or the user's code, which may hold row values anywhere."""

    def __init__(self, where: str, kind: str, detail: str) -> None:
        super().__init__(f"{where} failed: {kind}: {detail}" if detail else f"{where} failed: {kind}")
        self.plain = f"{where} failed: {kind}."

    def __reduce__(self) -> tuple[type[WorkbenchError], tuple[str], dict[str, object]]:
        """So that it can come back from another process."""
        return WorkbenchError, (str(self),), {"run": self.run}


def without_values(error: BaseException) -> str:
    if isinstance(error, WorkbenchError) and error.plain:
        return error.plain
    if isinstance(error, WorkbenchError | OSError):
        return without_quoted(str(error))
    return type(error).__name__
