"""A file, or a glob of files, as a source or a target."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from workbench.calls import public
from workbench.connectors.contract import Context, Reading, Staged
from workbench.connectors.files.form import declared_type
from workbench.connectors.files.opening import open_file
from workbench.connectors.files.options import check_use, check_values
from workbench.connectors.files.paths import check_name, format_of, locate, suffix_of
from workbench.errors import WorkbenchError


@public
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
        check_values(vars(self))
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

    def open(self, context: Context) -> Reading:
        return open_file(context, self)

    @property
    def appends(self) -> bool:
        return self.mode == "append"

    def check_target(self) -> None:
        path = Path(self.path)
        kind = format_of(path)
        check_use(vars(self), kind)
        if (
            "*" in str(path)
            or kind == "jsonl"
            or (kind == "excel" and suffix_of(path) not in (".xlsx", ".xlsm"))
        ):
            raise WorkbenchError(f"Cannot write {path}. A target is one CSV, Parquet, .xlsx or DuckDB file.")
        if self.overflow and Path(self.overflow) == path:
            raise WorkbenchError(f"{path} cannot be its own overflow file. Give overflow= another name.")
        if kind == "duckdb" and self.table is None:
            raise WorkbenchError(f'Say which table to write: wb.File("{path}", table=..., mode=...).')
        if kind in ("excel", "duckdb") and self.mode is None:
            raise WorkbenchError(
                f'Say what becomes of the rows in {path}: give wb.File mode="replace" or mode="append".'
            )
        for option in ("dates", "header", "totals") if not self.appends else ():
            if getattr(self, option) is not None:
                raise WorkbenchError(f"{option}= says how a file is read. Leave it out of the target {path}.")

    def stage(self, context: Context, relation: str) -> Staged:
        from workbench.connectors.files.targets import stage

        return stage(context, self, check_name(locate(context.folder, self.path).resolve()), relation)

    def settle(self, context: Context, receipt: str) -> bool | None:
        from workbench.connectors.files.targets import settle

        return settle(context, locate(context.folder, self.path).resolve(), receipt)
