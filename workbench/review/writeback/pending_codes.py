"""The pending code, which tells a load that a row is under review or withheld."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from workbench.review.model.job_run import Run
from workbench.review.staging.tables import StagingTables


def mark_pending(
    tables: StagingTables,
    run: Run,
    pending: str | int,
    numbers: Sequence[int],
    malformed: Sequence[sa.Row[Any]],
) -> None:
    shape = tables.fresh_shape()
    mark = (
        shape.table.update()
        .where(shape.in_run(run.job_run_id))
        .values({shape.code: shape.bound(shape.code, pending)})
    )
    in_group = (shape.as_number(shape.score) >= run.low) | shape.is_master()
    with tables.write() as connection:
        for batch in tables.batches(numbers):
            connection.execute(mark.where(shape.numbered(batch), in_group))
        for batch in tables.batches([problem.number for problem in malformed if problem.number]):
            connection.execute(mark.where(shape.numbered_as(batch)))
        loose = [problem for problem in malformed if not problem.number]
        for source in {problem.source for problem in loose}:
            ids = [problem.record_id for problem in loose if problem.source == source]
            for batch in tables.batches([name for name in ids if name]):
                connection.execute(mark.where(shape.is_from(source), shape.is_among(shape.id, batch)))
        if any(not problem.record_id for problem in loose):
            connection.execute(mark.where(shape.is_blank(shape.id), shape.is_blank(shape.number)))
