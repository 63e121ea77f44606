"""A pandas, Polars or Arrow frame as a source."""

from __future__ import annotations

from dataclasses import replace

from workbench.connectors.contract import Context, LocalRows, Reading, Scan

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
        session = context.session
        session.connection.register(name := session.fresh_name("frame"), self._table)
        columns = [replace(each, doubt=self._doubts.get(each.name, "")) for each in session.columns(name)]
        return LocalRows(context, lambda: Scan(name, columns))
