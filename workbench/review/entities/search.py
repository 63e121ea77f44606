"""Find records by any of their values, whatever the case, accents and punctuation, and despite typos."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError
from workbench.review.common.batches import fetch
from workbench.review.common.spool import cell, spool
from workbench.review.entities.search_words import SearchWords
from workbench.review.model.record import ID, SOURCE, Key, read_record
from workbench.review.release.entity_ids import EntityBook
from workbench.review.staging.seals import values_text
from workbench.review.writeback.live_rows import rows_of
from workbench.store.plain_sql import storable
from workbench.store.tables.review import job_runs

_MOST_WORDS, _LONGEST = 10, 500
_BATCH = 2000


class Hit(NamedTuple):
    entity_id: int | None
    """None for a record that has waited for review ever since it came."""
    source: str
    id: str
    job_run_id: int | str
    values: dict[str, Any]
    exact: bool
    """False for a record that is only similar: it has a word spelled otherwise, or lacks one."""

    @property
    def key(self) -> Key:
        return self.source, self.id


def search(book: EntityBook, text: str, limit: int) -> list[Hit]:
    """The nearest records first, by their ids and the columns that reviewers see. None is retired."""
    words = re.split(r"[\s,;]+", storable(text).strip())
    if not any(words) or len(words) > _MOST_WORDS or len(text) > _LONGEST:
        raise WorkbenchError(f"Search for 1 to {_MOST_WORDS} words, of up to {_LONGEST} characters in all.")
    wanted, session = SearchWords(words), book.unpack()
    with book.ledger.read() as work:
        setup, tables = work.setup, book.ledger.tables(work.setup)
        unfinished = sa.select(job_runs.c.id).filter_by(review_id=book.ledger.id, finished=False)
        ids = {
            *work.execute(unfinished).scalars(),
            *(id for (id,) in session.rows("select distinct run_id from xref")),
        }
        runs = {run.id: run for run in work.runs if run.id in ids}
    shape = tables.shape
    query = sa.select(shape.id, shape.source, values_text(shape, setup.shown_among(shape.data)))
    with tables.read() as connection:
        batches = (
            [(*rows[at][:2], run.id, distance) for at, distance in wanted.distances(rows)]
            for run in runs.values()
            for rows in fetch(connection, query.where(shape.in_run(run.job_run_id)), _BATCH)
        )
        found = spool(session, batches)
    session.execute(f"""
        create or replace table hits as
        select {cell(SOURCE)} as source, {cell(ID)} as id, max(cells[3]::int) as found_in,
               arg_max(cells[4]::int, cells[3]::int) as distance
            from {found} group by all""")
    hits = session.rows(f"""
        select entity_id, source, id, found_in, distance
        from hits left join xref using (source, id) left join retired using (source, id)
        where found_in >= coalesce(greatest(xref.run_id, retired.run_id), 0)
        order by distance > 0, list_contains([{", ".join(map(literal, words))}], id) desc,
                 distance, entity_id, source, id limit {limit}""")
    values = {}
    for run in (runs[id] for id in {hit[3] for hit in hits}):
        for key, row in rows_of(tables, run, {hit[1:3] for hit in hits if hit[3] == run.id}).items():
            record = read_record(row, run.columns, setup.names.master_rank)
            values[key] = {name: record.values[name] for name in setup.shown_among(run.columns)}
    return [
        Hit(entity_id, source, id, runs[run_id].job_run_id, values.get((source, id), {}), not distance)
        for entity_id, source, id, run_id, distance in hits
    ]
