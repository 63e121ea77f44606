"""A deleted record's id that comes again for someone else inherits neither its entity nor its corrections."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from workbench.review.common.spool import spool_keys
from workbench.review.model.job_run import Run
from workbench.review.model.placeholders import is_placeholder
from workbench.review.model.record import Key, label, read_record
from workbench.review.store.corrections import add_correction, in_force, read_corrections
from workbench.review.store.transactions import Ledger
from workbench.review.writeback.live_rows import rows_of

if TYPE_CHECKING:
    from workbench.engine.session import Session

Values = Mapping[str, str]


def identities_in_both(
    ledger: Ledger, run: Run, other_id: int, keys: list[Key]
) -> dict[Key, tuple[Values, Values]]:
    """The identifying values of the records whose rows are in both job runs."""
    with ledger.read() as work:
        setup, other = work.setup, work.run(other_id)
    columns = [name for name in setup.identifying_among(run.columns) if name in other.columns]
    ours, theirs = (
        {
            key: read_record(row, each.columns, setup.names.master_rank).identity(columns)
            for key, row in rows_of(ledger.tables(setup), each, set(keys)).items()
        }
        for each in (run, other)
    )
    return {key: (ours[key], theirs[key]) for key in ours if key in theirs}


def forget_reused(ledger: Ledger, session: Session, run: Run) -> None:
    """Takes them out of `xref`, so that `fresh` has them as new records."""
    returned = session.rows(f"""
        select xref.run_id, list((source, id))
        from xref join retired using (source, id) semi join fresh using (source, id)
        where xref.run_id > 0 and retired.run_id > xref.run_id and retired.run_id < {run.id} group by all""")
    reused = [
        key
        for last_run, keys in returned
        for key, values in identities_in_both(ledger, run, last_run, keys).items()
        if _are_strangers(*values)
    ]
    if not reused:
        return
    session.execute(f"create or replace table reused as from {spool_keys(session, reused)}")
    heirs = session.rows("""
        select source, id, heir from reused join xref using (source, id) left join (
            select entity_id, arg_max((source, id), survivor) as heir
            from records anti join reused using (source, id) group by all) using (entity_id)""")
    with ledger.write() as work:
        stored = read_corrections(work)
        for source, record_id, heir in heirs:
            key = source, record_id
            why = f"{label(key)} was deleted, and is someone else in job run {run.job_run_id}."
            for field, row in in_force(stored, [key]).items():
                add_correction(work, key, field, None, None, why)
                work.log(work.entry(None, "correct", before=f"{field} of {label(key)}: {row.value}", why=why))
                # The entity that it leaves keeps the correction.
                if heir and field not in in_force(stored, [heir]):
                    add_correction(work, heir, field, row.value, row.made_by, row.why)
    session.execute("""
        delete from xref where (source, id) in (select (source, id) from reused);
        update fresh set held = null, led = null where (source, id) in (select (source, id) from reused)""")


def _are_strangers(one: Values, other: Values) -> bool:
    """Strangers may share a title or a town, while someone who moved or married keeps more than that."""
    pairs = ([values[name].strip().casefold() for values in (one, other)] for name in one)
    same = [a == b for a, b in pairs if a and b and not (is_placeholder(a) or is_placeholder(b))]
    return len(same) >= 3 and 4 * sum(same) <= len(same)
