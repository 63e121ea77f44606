"""A file, or a glob of files, as a source or a target."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from workbench.connectors.contract import Context, Reading, Staged
from workbench.connectors.files.plain import PlainReading, PlainStaged


@dataclass(frozen=True)
class File:
    path: str | os.PathLike[str]
    _: KW_ONLY
    types: Mapping[str, str] | None = None
    overflow: str | os.PathLike[str] | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    table: str | None = None
    mode: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    header: int | bool | None = None
    totals: bool | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", os.fspath(self.path))
        if self.overflow:
            object.__setattr__(self, "overflow", os.fspath(self.overflow))

    def describe(self) -> str:
        return str(self.path)

    def open(self, context: Context) -> Reading:
        return PlainReading(context, context.folder / self.path)

    @property
    def appends(self) -> bool:
        return self.mode == "append"

    def check_target(self) -> None:
        pass

    def stage(self, context: Context, relation: str) -> Staged:
        return PlainStaged(context, context.folder / self.path, relation)

    def settle(self, context: Context, receipt: str) -> bool | None:
        return None
