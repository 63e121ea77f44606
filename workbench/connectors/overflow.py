"""Error rows: into an overflow file, or else the run fails on the first."""

import itertools
import os
import shutil

from workbench.connectors.contract import Account, Context, ErrorRow
from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError

PLACE, REASON = "overflow_place", "overflow_reason"
"""The last two columns of an overflow file. The file reader leaves them out."""
_ROWS_SHOWN = 5


def write_overflow(
    context: Context, path: str | os.PathLike[str] | None, rows: str, where: str = ""
) -> Account:
    """`rows` is a relation of the error rows' own columns and then `PLACE` and `REASON`."""
    session = context.session
    first = session.rows(f"select columns(*)::varchar from {rows} limit {_ROWS_SHOWN}")
    if not first:
        return Account()
    shown = [ErrorRow(*row[-2:], ",".join(cell or "" for cell in row[:-2])) for row in first]
    if path is None:
        raise WorkbenchError(f"{where} {shown[0].place}: {shown[0].reason}")
    draft = session.scratch / f"{session.fresh_name('overflow')}.csv"
    count = session.value(f"copy (select * from {rows}) to {literal(draft)} (header)")
    if context.preview:
        return Account(rejected=count, error_rows=shown)
    wanted = context.folder / path
    for number in itertools.count(1):
        free = wanted if number == 1 else wanted.with_stem(f"{wanted.stem}-{number}")
        if not free.exists():
            break
    shutil.copy(draft, free)
    return Account(rejected=count, error_rows=shown, overflow=str(free))
