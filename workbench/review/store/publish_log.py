"""The log's line for a published job run, which may commit in another database than the log.

It is noted before the job run commits. After a kill, the next publish or collect moves it into the log.
"""

from datetime import datetime

import msgspec
import sqlalchemy as sa

from workbench.review.store import snapshots
from workbench.review.store.transactions import Ledger, Work

_NAME = "unlogged publish"


class Note(msgspec.Struct, frozen=True):
    user: str | None
    job_run_id: int | str
    records: int
    deleted: int
    made_at: datetime


def keep_note(work: Work, note: Note) -> None:
    snapshots.keep(work, _NAME, msgspec.json.encode(note))


def log_note(work: Work, note: Note) -> None:
    """Once, though the publisher and a collect may both try."""
    if _note(work) == note:
        gone = f", {note.deleted:,} deleted" * bool(note.deleted)
        summary = f"Job run {note.job_run_id}: {note.records:,} records{gone}."
        work.log(work.entry(note.user, "publish", after=summary) | {"made_at": note.made_at})
        snapshots.keep(work, _NAME, b"")


def log_if_committed(ledger: Ledger) -> None:
    with ledger.read() as work:
        note, tables = _note(work), ledger.tables(work.setup)
    if note is None:
        return
    shape = tables.fresh_shape()
    with tables.read() as connection:
        is_ready = str(note.job_run_id) in map(str, shape.ready_runs(connection))
        # If it never committed, another matcher may have taken its number.
        size = sa.select(sa.func.count()).select_from(shape.table).where(shape.in_run(note.job_run_id))
        is_ours = is_ready and connection.scalar(size) == note.records
    if is_ours:
        with ledger.write() as work:
            log_note(work, note)


def _note(work: Work) -> Note | None:
    content = snapshots.kept(work, _NAME)
    return msgspec.json.decode(content, type=Note) if content else None
