"""DuckDB tables kept whole in the store, as Parquet."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import sqlalchemy as sa

from workbench.engine.quoting import literal
from workbench.review.model.job_run import Run
from workbench.review.store.transactions import Work
from workbench.store.tables.review import rosters

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

    from workbench.engine.session import Session


def pack(session: Session, query: str) -> bytes:
    path = session.scratch / f"{session.fresh_name('roster')}.parquet"
    session.execute(f"copy ({query}) to {literal(path)}")
    return path.read_bytes()


def keep(work: Work, name: str, content: bytes) -> None:
    work.execute(rosters.delete().filter_by(review_id=work.ledger.id, name=name))
    work.execute(rosters.insert().values(review_id=work.ledger.id, name=name, content=content))


def keep_all(work: Work, contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        keep(work, name, content)


def kept(work: Work, name: str) -> bytes | None:
    return work.execute(sa.select(rosters.c.content).filter_by(review_id=work.ledger.id, name=name)).scalar()


def name_of_run(run_id: int) -> str:
    return f"run {run_id}"


def name_of_deleted(run_id: int) -> str:
    return f"deleted in run {run_id}"


def of_run(work: Work, run: Run) -> ParquetFile:
    """Each record of the job run, as it was collected."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    return ParquetFile(pa.BufferReader(kept(work, name_of_run(run.id))))


def unpack(work: Work, session: Session, name: str, table: str, columns: str) -> None:
    """Makes the table, which is empty if nothing is kept under that name."""
    content = kept(work, name)
    session.execute(f"create or replace table {table} ({columns})")
    if content is not None:
        path = session.scratch / f"{session.fresh_name('roster')}.parquet"
        path.write_bytes(content)
        session.execute(f"insert into {table} by name from read_parquet({literal(path)})")
