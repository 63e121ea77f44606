"""Give seals to a job run that was collected in store format 0003."""

from __future__ import annotations

from workbench.review.common.batches import batches, fetch
from workbench.review.common.spool import cell, spool
from workbench.review.model.job_run import Run
from workbench.review.model.record import ID, RANK, SOURCE, to_json
from workbench.review.staging.seals import fetched_seal
from workbench.review.store import snapshots
from workbench.review.store.outcomes import BROKEN, SAME_VERSION, decided_outcomes, load_roster
from workbench.review.store.transactions import Ledger
from workbench.review.writeback.result_codes import CodeWriter
from workbench.store.tables.review import groups, job_runs


def seal_old_run(ledger: Ledger, run: Run) -> list[str]:
    """Gives the sealed columns. Rows that are gone, or that show an edit, get no seal and stay withheld."""
    with ledger.session("upgrade") as session:
        with ledger.read() as work:
            setup, name = work.setup, snapshots.name_of_run(run.id)
            load_roster(work, session, run)
            written = groups.select().filter_by(run_id=run.id, state="done", unwritten_since=None)
            done = work.execute(written).all()
        tables, sealed = ledger.tables(setup), setup.identifying_among(run.columns)
        seals: dict[int, list[str | None]] = {}
        shape = tables.fresh_shape()
        query = shape.select(()).add_columns(fetched_seal(shape, sealed))
        with tables.read() as connection:
            rows = spool(
                session, fetch(connection, query.where(shape.in_run(run.job_run_id), ~shape.is_plain()))
            )
            for some in batches(done, 20_000):
                writer = CodeWriter(tables, connection, setup, run)
                writer.plan(some)
                seals |= {id: its for id, its in writer.seals(sealed).items() if id not in writer.out_of_line}
        session.execute(f"""
            update roster set seal = '{BROKEN}' where number is not null;
            update roster set seal = cells[7] from {rows}
            where id = {cell(ID)} and source = {cell(SOURCE)}
              and number is not distinct from try_cast(cells[3] as decimal(38, 0))
              and (number is null or (rank, score) is not distinct from
                                     (trim({cell(RANK)}), try_cast(cells[5] as double)))""")
        roster = snapshots.pack(session, "from roster order by rowid")
    with ledger.write() as work:
        snapshots.keep(work, name, roster)
        for row in done:
            outcomes = to_json(decided_outcomes(row, seals.get(row.id, ())))
            work.execute(SAME_VERSION, {"group": row.id, "seen": row.version, "outcomes": outcomes})
        work.execute(job_runs.update().filter_by(id=run.id).values(sealed_columns=to_json(sealed)))
    return sealed
