"""Takes the rows behind a cause or a failed check: a few as text, and all of them as a Parquet file."""

import glob
import logging
import re
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from workbench.audit.findings import MASK, Sample
from workbench.engine.canonical import shown_text
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import QueryError, Session
from workbench.engine.types import Column

SAMPLE_ROWS = 20
KEPT_ROWS = 100_000
ROWS_FOLDER = "rows"
"""In a session's scratch folder, and in a workspace."""
_LONGEST_CELL = 200
_NOT_IN_PARQUET = re.compile(r"HUGEINT|BIGNUM|UNION|INTERVAL|VARIANT|TIME WITH|TIMESTAMPTZ_NS|\bBIT\b")
"""Types that would lose digits in Parquet or be refused. They are kept as text."""

log = logging.getLogger("workbench")


class Cell(NamedTuple):
    heading: str
    sql: str
    column: Column
    hidden: bool = False


def cells_of(columns: Iterable[Column], hides: Callable[[str], bool]) -> list[Cell]:
    return [Cell(each.name, identifier(each.name), each, hides(each.name)) for each in columns]


def take_sample(session: Session, rows: str, cells: Sequence[Cell], keep: bool = True) -> Sample:
    """`rows` is a relation, and is evaluated once. Hidden values reach neither the text nor the file."""
    values = ", ".join(f"{literal(MASK) if x.hidden else x.sql} as c{at}" for at, x in enumerate(cells))
    taken = f"(select {values} from {rows} limit {KEPT_ROWS if keep else SAMPLE_ROWS})"
    if keep:
        taken = session.keep(f"from {taken}")
    texts = ", ".join(f"left({_text(f'c{at}', cell)}, {_LONGEST_CELL + 1})" for at, cell in enumerate(cells))
    found = session.rows(f"select {texts} from {taken} limit {SAMPLE_ROWS}")
    file, kept = _write(session, taken, cells) if keep else ("", 0)
    shown = tuple(tuple(map(_shortened, row)) for row in found)
    return Sample(tuple(cell.heading for cell in cells), shown, file, kept)


def overflow_sample(session: Session, path: str) -> Sample | None:
    """The error rows that this run wrote to an overflow file, which someone may mend or delete later."""
    options = """header = true, all_varchar = true, quote = '"', escape = '"', hive_partitioning = false"""
    rows = f"read_csv({literal(glob.escape(path))}, {options})"
    try:
        return take_sample(session, rows, cells_of(session.columns(rows), lambda _: False))
    except QueryError:
        return None


def _write(session: Session, table: str, cells: Sequence[Cell]) -> tuple[str, int]:
    """The file's name and its number of rows. A full disk must not cost the verdict or its causes."""
    path = session.scratch / ROWS_FOLDER / f"{uuid.uuid4().hex}.parquet"
    values = ", ".join(f"{_storable(session, table, f'c{at}', x)} as c{at}" for at, x in enumerate(cells))
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        return path.name, session.value(f"copy (select {values} from {table}) to {literal(path)}")
    except (OSError, QueryError):
        log.warning("Could not keep all the rows of a failure. Is the disk full?")
        return "", 0
    finally:
        session.drop(table)


def _storable(session: Session, table: str, name: str, cell: Cell) -> str:
    if cell.hidden or not _NOT_IN_PARQUET.search(cell.column.type):
        return name
    # DuckDB makes a HUGEINT of every sum of integers.
    fits = f"select count({name}) = count(try_cast({name} as bigint)) from {table}"
    return f"{name}::bigint" if cell.column.kind == "integer" and session.value(fits) else f"{name}::varchar"


def _text(name: str, cell: Cell) -> str:
    is_printed = cell.column.kind in ("float", "binary") and not cell.hidden
    return shown_text(name, cell.column) if is_printed else f"{name}::varchar"


def _shortened(text: str | None) -> str | None:
    return f"{text[:_LONGEST_CELL]}…" if text and len(text) > _LONGEST_CELL else text
