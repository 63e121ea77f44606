"""A file, or a glob of files, as a source or a target."""

from __future__ import annotations

import codecs
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from workbench.connectors.contract import Context, Reading, Staged
from workbench.connectors.files.form import declared_type
from workbench.connectors.files.opening import open_file
from workbench.connectors.files.paths import Format, format_of, locate, suffix_of
from workbench.errors import WorkbenchError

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


@dataclass(frozen=True)
class File:
    """The ending of the name gives the format. The options settle what the file itself leaves open."""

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
    """Of a target: "replace" or "append"."""
    delimiter: str | None = None
    decimal: str | None = None
    """The decimal mark: "." or ","."""
    dates: str | None = None
    """"dmy", "mdy", or a format such as "%d/%m/%y"."""
    header: int | bool | None = None
    """The number of the line that names the columns, or False if none does."""
    totals: bool | None = None
    """Whether the last row is a totals line, to be left out."""

    def __post_init__(self) -> None:
        for name, value, valid, wanted in self._checks():
            if not valid and (value is not None or name == "path"):
                raise WorkbenchError(f"A file's {name}= must be {wanted}, not {value!r}.")
        object.__setattr__(self, "path", os.fspath(self.path))
        if self.overflow is not None:
            object.__setattr__(self, "overflow", os.fspath(self.overflow))
        if self.types is not None:
            object.__setattr__(self, "types", {str(name): kind for name, kind in self.types.items()})
            for kind in self.types.values():
                declared_type(kind)

    def _checks(self) -> list[tuple[str, object, bool, str]]:
        mark, dates, header = self.delimiter, self.dates, self.header
        return [
            ("path", self.path, _is_path(self.path), "a path or a glob"),
            ("overflow", self.overflow, _is_path(self.overflow), "the path of a CSV file"),
            ("types", self.types, isinstance(self.types, Mapping), 'like {"amount": "decimal"}'),
            ("encoding", self.encoding, _is_encoding(self.encoding), 'a name such as "utf-8" or "cp1252"'),
            ("sheet", self.sheet, isinstance(self.sheet, str | int), "a sheet's name or number"),
            ("table", self.table, isinstance(self.table, str) and self.table != "", "a table's name"),
            ("mode", self.mode, self.mode in ("replace", "append"), '"replace" or "append"'),
            (
                "delimiter",
                mark,
                isinstance(mark, str) and len(mark) == 1 and mark not in '"\r\n\0',
                "one character",
            ),
            ("decimal", self.decimal, self.decimal in (".", ","), '"." or ","'),
            ("dates", dates, dates in ("dmy", "mdy") or "%" in str(dates), '"dmy", "mdy" or like "%d/%m/%y"'),
            (
                "header",
                header,
                header is False or (isinstance(header, int) and header > 0),
                "a line's number or False",
            ),
            ("totals", self.totals, isinstance(self.totals, bool), "True or False"),
        ]

    def check_options(self, kind: Format) -> None:
        """An option that the format has no use for is refused, never ignored."""
        for option, formats in _FORMATS_OF.items():
            if getattr(self, option) is not None and kind not in formats:
                raise WorkbenchError(f"{option}= does not apply to {self.describe()}. Leave it out.")

    def describe(self) -> str:
        return str(self.path)

    def open(self, context: Context) -> Reading:
        return open_file(context, self)

    @property
    def appends(self) -> bool:
        return self.mode == "append"

    def check_target(self) -> None:
        path = Path(self.path)
        kind = format_of(path)
        self.check_options(kind)
        if (
            "*" in str(path)
            or kind == "jsonl"
            or (kind == "excel" and suffix_of(path) not in (".xlsx", ".xlsm"))
        ):
            raise WorkbenchError(f"Cannot write {path}. A target is one CSV, Parquet, .xlsx or DuckDB file.")
        if kind == "duckdb" and self.table is None:
            raise WorkbenchError(f'Say which table to write: wb.File("{path}", table=..., mode=...).')
        if kind in ("excel", "duckdb") and self.mode is None:
            raise WorkbenchError(
                f'Say what becomes of the rows that are in {path}: add mode="replace" or mode="append" to wb.File.'
            )
        for option in ("dates", "header", "totals") if not self.appends else ():
            if getattr(self, option) is not None:
                raise WorkbenchError(f"{option}= says how a file is read. Leave it out of the target {path}.")

    def stage(self, context: Context, relation: str) -> Staged:
        from workbench.connectors.files.targets import stage

        return stage(context, self, locate(context.folder, self.path).resolve(), relation)

    def settle(self, context: Context, receipt: str) -> bool | None:
        from workbench.connectors.files.targets import settle

        return settle(context, locate(context.folder, self.path).resolve(), receipt)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and str(value) != "" and "\0" not in str(value)


def _is_encoding(name: object) -> bool:
    try:
        return isinstance(name, str) and bool("a".encode(codecs.lookup(name).name))
    except (LookupError, ValueError):
        return False
