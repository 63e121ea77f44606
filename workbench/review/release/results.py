"""What comes out of a review: released rows, entities, decisions, figures and the log."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from workbench.review.model.settings import Setup
from workbench.review.release.figures import Figures, figures
from workbench.review.store import decided_pairs as pairs
from workbench.review.store.transactions import Ledger, Work
from workbench.store.tables.review import groups, log

if TYPE_CHECKING:
    import pandas as pd

    from workbench.connectors.contract import Context, Reading
    from workbench.review.release.changes import Changes


class Results:
    """The reading half of `Review`. `by`, if given, must be an administrator."""

    def __init__(self, ledger: Ledger, by: str | None = None) -> None:
        self._ledger, self._by = ledger, by

    @contextmanager
    def _work(self, *, write: bool = False) -> Iterator[Work]:
        with self._ledger.write() if write else self._ledger.read() as work:
            self._ledger.home.accounts.check_administrator(work.connection, self._by)
            yield work

    def _allowed(self) -> Setup:
        with self._work() as work:
            return work.setup

    def outcomes(self, job_run_id: object = None) -> pd.DataFrame:
        """Every staging row, with `outcome` (master, merged, alone or waiting) and `entity_id`."""
        from workbench.review.release.outcomes import outcomes

        self._allowed()
        return outcomes(self._ledger, job_run_id)

    def released(self, job_run_id: object = None) -> pd.DataFrame:
        """The staging rows that the load may take now."""
        rows = self.outcomes(job_run_id)
        return rows[rows["outcome"] != "waiting"].reset_index(drop=True)

    def source(self, job_run_id: object = None, *, waiting: bool = False) -> LiveSource:
        """The released rows, and if asked the waiting ones too, as they are each time a flow runs."""
        what = f"the {'rows' if waiting else 'released rows'} of the review {self._ledger.name}"
        return LiveSource(partial(self.outcomes if waiting else self.released, job_run_id), what)

    def best_records(self, job_run_id: object = None) -> pd.DataFrame:
        """A row for each released entity, now or in one job run. `<field>_from` is each value's origin."""
        from workbench.review.release.best_records import best_records

        self._allowed()
        return best_records(self._ledger, job_run_id)

    def changes(self, since: int | None = None) -> Changes:
        """What a load must apply since it was given this mark, or everything, and its next mark."""
        from workbench.review.release.changes import changes

        self._allowed()
        return changes(self._ledger, since)

    def cross_reference(self) -> pd.DataFrame:
        """Each source record's entity and surviving record, and whether it is retired."""
        from workbench.review.release.outcomes import cross_reference

        self._allowed()
        return cross_reference(self._ledger)

    def entity_events(self) -> pd.DataFrame:
        """Each merge and split of entities: `from_entity_id` went into, or gave rise to, `entity_id`."""
        from workbench.review.release.outcomes import entity_events

        self._allowed()
        return entity_events(self._ledger)

    def decisions(self) -> pd.DataFrame:
        """The newest final decision on each pair of records, for `wb.match(decisions=...)`."""
        with self._ledger.session("decisions") as session:
            with self._work() as work:
                pairs.read_memory(work, session)
            return pairs.newest_decisions(session)

    def figures(self) -> Figures:
        with self._work() as work:
            return figures(work)

    def log(self) -> pd.DataFrame:
        from workbench.review.model.frames import Columns

        told = [log.c[name] for name in ("made_at", "user_name", "action", "before", "after", "why")]
        query = sa.select(log.c.run_id, groups.c.number, *told).outerjoin(
            groups, groups.c.id == log.c.group_id
        )
        with self._work() as work:
            rows = [
                (at, user, action, run_id and work.run(run_id).job_run_id, number, *rest)
                for run_id, number, at, user, action, *rest in work.execute(
                    query.where(log.c.review_id == self._ledger.id).order_by(log.c.id)
                ).all()
            ]
        return Columns([rows]).frame(
            ["at", "user", "action", "job_run_id", "group", "before", "after", "why"]
        )

    def export_log(self, path: str | os.PathLike[str]) -> None:
        """To a .csv or .xlsx file."""
        from workbench.connectors.export import export

        export(self._log_for(Path(path).suffix[1:].lower()), path)

    def log_bytes(self, kind: str) -> bytes:
        from workbench.connectors.export import export_bytes

        return export_bytes(self._log_for(kind), kind)

    def _log_for(self, kind: str) -> pd.DataFrame:
        """Excel has no times with a zone or microseconds, and would get them as text."""
        rows = self.log()
        return (
            rows.assign(at=rows["at"].dt.tz_convert(None).dt.floor("s"), time_zone="UTC")
            if kind == "xlsx"
            else rows
        )


@dataclass(frozen=True)
class LiveSource:
    read: Callable[[], pd.DataFrame]
    what: str

    def describe(self) -> str:
        return self.what

    def open(self, context: Context) -> Reading:
        from workbench.connectors.frame import Frame

        return Frame(self.read()).open(context)
