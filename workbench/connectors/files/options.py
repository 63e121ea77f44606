"""A file's options, the values that they take, and the formats that they apply to."""

import codecs
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from workbench.connectors.files.paths import Format, check_name, is_url
from workbench.connectors.files.types.column_parser import declared_type
from workbench.connectors.modes import MODES, Key, checked_key
from workbench.errors import WorkbenchError


@dataclass(frozen=True)
class FileOptions:
    path: str | os.PathLike[str]
    _: KW_ONLY
    types: Mapping[str, str] | None = None
    """By column: text, integer, decimal, decimal(18,2), float, boolean, date, time or timestamp."""
    overflow: str | os.PathLike[str] | None = None
    """A CSV file for the error rows. Without one, the first of them is an error."""
    encoding: str | None = None
    sheet: str | int | None = None
    """Its name, or its number from 1."""
    table: str | None = None
    mode: str | None = None
    """Of a target: "replace" or "append", or for a DuckDB table "upsert"."""
    where: str | None = None
    """Of a DuckDB table: only the rows that meet this condition are replaced."""
    key: Key = None
    """The column or columns by which a DuckDB table is upserted."""
    delimiter: str | None = None
    decimal: str | None = None
    """The decimal mark: "." or ","."""
    dates: str | None = None
    """"dmy", "mdy", or a format such as "%d/%m/%y"."""
    header: int | bool | None = None
    """The number of the line that names the columns, or False if none does."""
    totals: bool | None = None
    """Whether the lines that may be totals are left out."""
    quotes: bool | None = None
    """False if quotes in a text file are plain characters."""
    escapes: bool | None = None
    """Whether a backslash in a text file starts an escape, as in MySQL's exports."""
    negative: str | None = None
    """Which of "CR" and "DR" after an amount makes it negative."""

    def __post_init__(self) -> None:
        _check_values(vars(self))
        object.__setattr__(self, "key", checked_key(self.mode, self.where, self.key))
        for option in ("path", "overflow"):
            if path := getattr(self, option):
                check_name(Path(path))
                object.__setattr__(self, option, os.fspath(path))
        if self.types is not None:
            object.__setattr__(self, "types", {str(name): kind for name, kind in self.types.items()})
            for kind in self.types.values():
                declared_type(kind)

    def describe(self) -> str:
        return str(self.path)

    @property
    def appends(self) -> bool:
        return self.mode == "append"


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
    "mode": (lambda mode: mode in MODES, '"replace", "append" or "upsert"'),
    "where": (lambda where: isinstance(where, str), "a SQL condition"),
    "key": (bool, "a column's name, or a list of them"),
    "delimiter": (lambda mark: re.fullmatch('[^"\r\n\0]', mark), "one character"),
    "decimal": (lambda mark: mark in (".", ","), '"." or ","'),
    "dates": (_is_date_spelling, '"dmy", "mdy" or a format with a year, such as "%d/%m/%y"'),
    "header": (lambda line: line is False or (isinstance(line, int) and line > 0), "a line number or False"),
    "totals": (lambda totals: isinstance(totals, bool), "True or False"),
    "quotes": (lambda quotes: isinstance(quotes, bool), "True or False"),
    "escapes": (lambda escapes: isinstance(escapes, bool), "True or False"),
    "negative": (lambda side: side in ("CR", "DR"), '"CR" or "DR"'),
}
_FORMATS_OF: dict[str, tuple[Format, ...]] = {
    "encoding": ("csv", "jsonl"),
    "sheet": ("excel",),
    "table": ("duckdb",),
    "where": ("duckdb",),
    "key": ("duckdb",),
    "delimiter": ("csv",),
    "quotes": ("csv",),
    "escapes": ("csv",),
    "negative": ("csv", "excel", "jsonl"),
    "decimal": ("csv", "excel", "jsonl"),
    "dates": ("csv", "excel", "jsonl"),
    "header": ("csv", "excel"),
    "totals": ("csv", "excel"),
}


def _check_values(options: Mapping[str, object]) -> None:
    # A URL may hold a password, so it is not repeated.
    if re.match(r"[\w+]{2,}://", path := str(options["path"])) and not is_url(path):
        raise WorkbenchError(
            "A file's URL must start with s3://, gs:// or abfs://. For a database, use wb.Table."
        )
    if is_url(path) and re.search(r"^\w+://[^/]*:.*@|\?\w+=[^/]*$", path):
        raise WorkbenchError("A file's URL takes no password or options. Set them in the environment.")
    if is_url(options["overflow"]):
        raise WorkbenchError("An overflow file is a local file. Give overflow= a path.")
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
            remedy = "Load a DuckDB file or a wb.Table" if name in ("key", "where") else "Leave it out"
            raise WorkbenchError(f"{name}= does not apply to {options['path']}. {remedy}.")
