"""Error rows: into an overflow file, or else the run fails on the first."""

import os
import re
import shutil
from pathlib import Path

from workbench.connectors.contract import Account, Context, ErrorRow
from workbench.connectors.files.paths import SUFFIXES, file_errors, is_gzip, locate, suffix_of
from workbench.engine.quoting import identifier, literal
from workbench.errors import WorkbenchError

PLACE, REASON = "overflow_place", "overflow_reason"
"""The last two columns of an overflow file. The file reader leaves them out."""
FORMULA = r"^'* *[=+\-@\t\r]"
"""Text that a spreadsheet would run, unless it is a `SIGNED_NUMBER`. An apostrophe before it stops that."""
SIGNED_NUMBER = r"[-+][0-9.,]*"
_ESCAPED = re.compile(f"'{FORMULA[1:]}")
_ROWS_SHOWN = 5


def write_overflow(
    context: Context, path: str | os.PathLike[str] | None, rows: str, where: str = "", delimiter: str = ","
) -> Account:
    """`rows` is a relation of the error rows' own columns and then `PLACE` and `REASON`."""
    session = context.session
    first = session.rows(f"select columns(*)::varchar from {rows} limit {_ROWS_SHOWN}")
    if not first:
        return Account()
    shown = [ErrorRow(row[-2], row[-1], ",".join(cell or "" for cell in row[:-2])) for row in first]
    if path is None:
        place = shown[0].place
        place = f"{where.rstrip(',:')}, {place[:1].lower()}{place[1:]}" if where else place
        raise WorkbenchError(
            f"{place}: {shown[0].reason.rstrip('.')}. "
            "Mend it, or add overflow= to set such rows aside and go on."
        )
    draft = session.scratch / f"{session.fresh_name('overflow')}.csv"
    cells = ", ".join(
        f"{_escaped_sql(c.name)} as {identifier(escaped(c.name))}" for c in session.columns(rows)
    )
    delimiter = delimiter if delimiter.isprintable() or delimiter == "\t" else ";"
    count = session.value(
        f"copy (select {cells} from {rows}) to {literal(draft)} (header, delimiter {literal(delimiter)})"
    )
    kept = None if context.preview else str(_keep(draft, locate(context.folder, os.fspath(path))))
    return Account(rejected=count, error_rows=shown, overflow=kept)


def is_overflow_of(wanted: Path, path: Path) -> bool:
    """Is `path` a file that some run wrote for the overflow file `wanted`?"""
    numbered = re.fullmatch(f"{re.escape(wanted.stem)}(-[0-9]+)?{re.escape(wanted.suffix)}", path.name)
    return bool(numbered) and path.parent.resolve() == wanted.parent.resolve()


def unescaped(cell: str) -> str:
    return cell[1:] if _ESCAPED.match(cell) else cell


def escaped(text: str) -> str:
    return f"'{text}" if re.match(FORMULA, text) and not re.fullmatch(SIGNED_NUMBER, text) else text


def _escaped_sql(name: str) -> str:
    text = f"{identifier(name)}::varchar"
    risky = f"regexp_matches({text}, {literal(FORMULA)}) and not regexp_full_match({text}, '{SIGNED_NUMBER}')"
    return f"case when {risky} then '''' || {text} else {text} end"


def _keep(draft: Path, wanted: Path) -> Path:
    """An earlier file may be half mended, so a later run takes the next free name."""
    if is_gzip(wanted) or SUFFIXES.get(suffix_of(wanted) or ".csv") != "csv":
        raise WorkbenchError(f"An overflow file is CSV. Give {wanted.name} the ending .csv.")
    with file_errors(wanted, "write"):
        wanted.parent.mkdir(parents=True, exist_ok=True)
        path = _claim(wanted)
        try:
            with path.open("wb") as kept, draft.open("rb") as rows:
                shutil.copyfileobj(rows, kept)
                kept.flush()
                os.fsync(kept.fileno())
        except BaseException:
            path.unlink()
            raise
    return path


def _claim(wanted: Path) -> Path:
    path, number = wanted, 1
    while True:
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            number += 1
            path = wanted.with_stem(f"{wanted.stem}-{number}")
        else:
            return path
