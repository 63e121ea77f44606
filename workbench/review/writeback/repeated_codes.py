"""Write the codes of the remembered decisions that a new job run repeats, for the whole run at once.

Collecting has just compared these rows with the decisions, and sealed them as they will be with their codes.
So they are not read again: a row that is edited meanwhile does not fit its seal, and its entity is withheld.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from workbench.review.common.batches import fetch
from workbench.review.common.spool import spool
from workbench.review.model.job_run import Run
from workbench.review.staging.seals import fetched_seal
from workbench.review.store.outcomes import AS_COLLECTED
from workbench.review.store.transactions import Ledger
from workbench.store.tables.review import groups

if TYPE_CHECKING:
    from workbench.engine.session import Session


def write_repeated(ledger: Ledger, run: Run, session: Session, sealed: Sequence[str]) -> bool:
    """`session` has the run's `roster`. False, with nothing written, if the rows are not as expected."""
    if not session.count("roster where repeated is not null"):
        return True
    with ledger.read() as work:
        tables = ledger.tables(work.setup)
        changed = sa.select(groups.c.number).where(groups.c.run_id == run.id, ~AS_COLLECTED)
        others = spool(session, fetch(work.connection, changed))
    shape, codes = tables.shape, tables.names.outcome_codes
    batches = session.arrow(f"""
        select repeated, source, list(id) as ids, min(number) as first, max(number) as last,
               arg_min({{'id': id, 'seal': seal}}, number) as example
        from (select *, (row_number() over (partition by repeated, source order by number) - 1)
                        // {tables.longest_list} as batch
              from roster anti join (select cells[1]::bigint as number from {others}) using (number)
              where repeated is not null)
        group by repeated, source, batch""")
    with tables.write() as connection:
        for batch in (batches.slice(n, 1).to_pylist()[0] for n in range(len(batches))):
            # The range lets an index on the group number serve, where the ids have none.
            in_range = shape.as_number(shape.number).between(batch["first"], batch["last"])
            of_source = shape.in_run(run.job_run_id) & shape.is_from(batch["source"])
            code = {shape.code: shape.bound(shape.code, codes[batch["repeated"]])}
            rows = of_source, in_range, shape.is_among(shape.id, batch["ids"]), shape.is_blank(shape.code)
            count = connection.execute(shape.table.update().where(*rows).values(code)).rowcount
            # A column may show a code otherwise than it was given, as 1.00 for 1.
            record_id, expected = batch["example"].values()
            example = of_source, shape.numbered([batch["first"]]), shape.is_among(shape.id, [record_id])
            seal = connection.scalar(sa.select(fetched_seal(shape, sealed)).where(*example))
            if count != len(batch["ids"]) or seal != expected:
                connection.rollback()
                return False
    return True


def owe_repeated(ledger: Ledger, run: Run) -> None:
    """Puts them into the backlog, whose writes check each row."""
    with ledger.write() as work:
        repeated = groups.update().where(groups.c.run_id == run.id, AS_COLLECTED)
        work.execute(repeated.values(unwritten_since=run.collected_at))
