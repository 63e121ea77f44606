"""What the comparison of two databases found, table by table."""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from workbench.calls import public
from workbench.display import Displayed
from workbench.engine.session import Session
from workbench.errors import WorkbenchError, counted, unknown
from workbench.explain.diff.words import listed
from workbench.explain.diff_result import Diff
from workbench.explain.migration.names import paired

if TYPE_CHECKING:
    import pandas as pd

COUNTS = ("same", "changed", "missing", "extra", "duplicated")


@dataclass(frozen=True)
class TableResult:
    table: str
    target: str
    """Its name there."""
    diff: Diff | None = None
    only_in: str = ""
    error: str = ""
    losses: tuple[str, ...] = ()
    """What its new types cannot hold. They do not make it unequal."""

    @property
    def equal(self) -> bool:
        return self.diff is not None and self.diff.equal

    @property
    def summary(self) -> str:
        if self.diff:
            return self.diff.summary
        return f"Only in the {self.only_in}." if self.only_in else f"Not compared: {self.error}"

    @property
    def findings(self) -> list[str]:
        diff = self.diff
        return [*(cause.text for cause in diff.causes), *diff.notes, *self.losses] if diff else []

    @property
    def rank(self) -> tuple[object, ...]:
        """The worst comes first."""
        rows = sum(self.diff.counts[kind] for kind in COUNTS[1:]) if self.diff else 0
        return self.equal, not self.error, not self.only_in, -rows, not self.losses, self.table.casefold()

    def plain(self) -> dict[str, Any]:
        counts = {kind: self.diff.counts[kind] if self.diff else None for kind in COUNTS}
        key = ", ".join(self.diff.key) if self.diff else ""
        return {"table": self.table, "equal": self.equal, **counts, "key": key, "summary": self.summary}


@public
class DiffAll(Displayed):
    """`found["orders"]` is that table's diff."""

    def __init__(
        self,
        source: str,
        target: str,
        results: Sequence[TableResult],
        skipped: Sequence[str],
        shared: SharedSession,
    ) -> None:
        self.source, self.target, self.skipped, self.at = source, target, tuple(skipped), datetime.now(UTC)
        self.results = tuple(sorted(results, key=lambda each: each.rank))
        self._shared = shared

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for each in self.results:
            if each.diff:
                each.diff.close()
        self._shared.close()

    @property
    def equal(self) -> bool:
        """Every table is on both sides, could be read, and is equal."""
        return all(each.equal for each in self.results)

    @property
    def tables(self) -> pd.DataFrame:
        """A row a table, the worst first. One that was not compared has no counts."""
        import pandas as pd

        return pd.DataFrame([each.plain() for each in self.results]).astype(dict.fromkeys(COUNTS, "Int64"))

    def __getitem__(self, table: str) -> Diff:
        for names in ({x.table: x for x in self.results}, {x.target: x for x in self.results}):
            if found := paired([table], names):
                result = names[found[table]]
                if not result.diff:
                    raise WorkbenchError(f"{result.table} has no diff. {result.summary}")
                return result.diff
        raise unknown("table", table, [each.table for each in self.results])

    @property
    def summary(self) -> str:
        results = self.results
        parts = {
            "different": sum(bool(each.diff) and not each.equal for each in results),
            "only in the source": sum(each.only_in == "source" for each in results),
            "only in the target": sum(each.only_in == "target" for each in results),
            "not compared": sum(bool(each.error) for each in results),
            "the same": sum(each.equal for each in results),
        }
        said = f"{counted(len(results), 'table')}: {listed([f'{n:,} {x}' for x, n in parts.items() if n])}."
        if losses := sum(len(each.losses) for each in results):
            said += f" In {counted(losses, 'column')} the new type holds less."
        return said + (f" Skipped: {listed(self.skipped)}." if self.skipped else "")

    def __repr__(self) -> str:
        return f"<Diff of {self.source} and {self.target}: {self.summary}>"

    def __str__(self) -> str:
        lines = [self.summary]
        for each in self.results:
            if not each.equal or each.losses:
                lines += [f"{each.table}: {each.summary}", *(f"  {line}" for line in each.findings)]
        return "\n".join(lines)

    def save_excel(self, path: str | os.PathLike[str]) -> None:
        """For sign-off: the tables, the findings, and a sheet of the first differing rows of each table."""
        from workbench.explain.migration.workbook import write_workbook

        write_workbook(self, path)


class SharedSession:
    """Closes the session once no table's diff is left, for one may outlive the whole result."""

    def __init__(self, session: Session) -> None:
        self.close = weakref.finalize(self, session.close)

    def hold(self) -> None:
        """Does nothing. As a diff's `on_close`, it keeps this object alive until that diff is closed."""
