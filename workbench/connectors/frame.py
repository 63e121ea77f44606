"""A pandas, Polars or Arrow frame as a source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.connectors.contract import Context, Reading
from workbench.engine.types import Column

if TYPE_CHECKING:
    import pyarrow as pa

_LIBRARIES = ("pandas", "polars", "pyarrow", "pyspark")


def library_of(value: object) -> str | None:
    """Which library's frame this is, without importing any of them."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((package for package in packages if package in _LIBRARIES), None)


class Frame:
    """A snapshot: later changes to the frame do not reach it."""

    def __init__(self, data: object) -> None:
        from workbench.connectors.snapshot import snapshot

        self._table, self._doubts = snapshot(data)

    def describe(self) -> str:
        return f"a frame of {self._table.num_rows:,} rows"

    def open(self, context: Context) -> Reading:
        return _FrameReading(context, self._table, self._doubts)


class _FrameReading(Reading):
    def __init__(self, context: Context, table: pa.Table, doubts: dict[str, str]) -> None:
        super().__init__(context)
        self._name = context.session.fresh_name("frame")
        context.session.connection.register(self._name, table)
        self._columns = [
            Column(column.name, column.type, doubts.get(column.name, ""))
            for column in context.session.columns(self._name)
        ]

    def columns(self) -> Sequence[Column]:
        return self._columns

    def load(self) -> str:
        return self._name
