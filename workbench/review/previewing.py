"""How many groups a range of scores would send to review."""

from collections.abc import Sequence

from workbench.review import intake
from workbench.review.intake import Preview
from workbench.review.ledger import Home
from workbench.review.run_reader import RunReader
from workbench.review.setup import checked_scores
from workbench.review.tables import StagingTables


def preview(
    home: Home, tables: StagingTables, scores: tuple[float, float], collected: Sequence[int | str] = ()
) -> Preview:
    """Of the job runs that are ready and not yet collected."""
    low, high = checked_scores(scores)
    shape = tables.fresh_shape()
    with tables.read() as connection:
        runs = [name for name in shape.ready_runs(connection) if str(name) not in map(str, collected)]
    found = [Preview()]
    with home.session("preview") as session:
        for job_run_id in runs:
            RunReader(session, tables, job_run_id, columns=[]).read()
            intake.classify(session, tables.names, low, high)
            found.append(intake.preview(session))
    return Preview(*map(sum, zip(*found, strict=True)))
