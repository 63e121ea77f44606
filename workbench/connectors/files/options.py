"""The values that a file's options take, and the formats that have a use for them."""

import codecs
import os
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from workbench.connectors.files.paths import Format
from workbench.errors import WorkbenchError


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and str(value) != "" and "\0" not in str(value)


def _is_date_spelling(value: Any) -> bool:
    if value in ("dmy", "mdy"):
        return True
    # With no year, every date would fall in 1900.
    has_year = "%Y" in value or "%y" in value
    return has_year and bool(datetime.strptime(datetime(2026, 9, 25, tzinfo=UTC).strftime(value), value))


_VALID: dict[str, tuple[Callable[[Any], object], str]] = {
    "path": (_is_path, "a path or a glob"),
    "overflow": (_is_path, "the path of a CSV file"),
    "types": (lambda types: isinstance(types, Mapping), 'like {"amount": "decimal"}'),
    "encoding": (lambda name: "a".encode(codecs.lookup(name).name), 'a name such as "utf-8" or "cp1252"'),
    "sheet": (lambda sheet: isinstance(sheet, str | int), "a sheet's name or number"),
    "table": (lambda table: isinstance(table, str) and table, "a table's name"),
    "mode": (lambda mode: mode in ("replace", "append"), '"replace" or "append"'),
    "delimiter": (lambda mark: re.fullmatch('[^"\r\n\0]', mark), "one character"),
    "decimal": (lambda mark: mark in (".", ","), '"." or ","'),
    "dates": (_is_date_spelling, '"dmy", "mdy" or a format with a year, such as "%d/%m/%y"'),
    "header": (lambda line: line is False or (isinstance(line, int) and line > 0), "a line number or False"),
    "totals": (lambda totals: isinstance(totals, bool), "True or False"),
}
_FORMATS_OF: dict[str, tuple[Format, ...]] = {
    "encoding": ("csv", "jsonl"),
    "sheet": ("excel",),
    "table": ("duckdb",),
    "delimiter": ("csv",),
    "decimal": ("csv", "excel", "jsonl"),
    "dates": ("csv", "excel", "jsonl"),
    "header": ("csv", "excel"),
    "totals": ("csv", "excel"),
}


def check_values(options: Mapping[str, object]) -> None:
    if re.match(r"[\w+]{2,}://", str(options["path"])):
        # It may hold a password, so it is not repeated.
        raise WorkbenchError("A URL is not a file. Use wb.Table for a database, or fetch the file first.")
    for name, value in options.items():
        is_valid, wanted = _VALID[name]
        try:
            valid = (value is None and name != "path") or is_valid(value)
        except (LookupError, TypeError, ValueError, re.error):
            valid = False
        if not valid:
            raise WorkbenchError(f"A file's {name}= must be {wanted}, not {value!r}.")


def check_use(options: Mapping[str, object], kind: Format) -> None:
    """An option that the format has no use for is refused, never ignored."""
    for name, formats in _FORMATS_OF.items():
        if options[name] is not None and kind not in formats:
            raise WorkbenchError(f"{name}= does not apply to {options['path']}. Leave it out.")
