"""A file, or a glob of files, as a source or a target."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from workbench.calls import public
from workbench.connectors.contract import Context, Reading, Staged
from workbench.connectors.files.formats import open_file
from workbench.connectors.files.options import FileOptions, check_use
from workbench.connectors.files.paths import check_name, format_of, is_url, locate, suffix_of
from workbench.errors import WorkbenchError


@public
@dataclass(frozen=True)
class File(FileOptions):
    """The ending of the name gives the format. The options settle what the file itself leaves open."""

    def open(self, context: Context) -> Reading:
        if is_url(self.path):
            from workbench.connectors.files.objects.source import open_objects

            return open_objects(context, self)
        return open_file(context, self)

    def has_content(self, context: Context) -> bool:
        """The target is there, and is not of 0 bytes."""
        if is_url(self.path):
            from workbench.connectors.files.objects.store import Store

            store = Store(self.describe())
            with store.errors():
                return bool((store.version(store.key) or [0])[0])
        path = locate(context.folder, self.path)
        return path.exists() and path.stat().st_size > 0

    def check_target(self) -> None:
        path = Path(self.path)
        kind = format_of(path)
        check_use(vars(self), kind)
        if (
            "*" in str(path)
            or self.describe().endswith("/")
            or kind == "jsonl"
            or (kind == "excel" and suffix_of(path) not in (".xlsx", ".xlsm"))
        ):
            raise WorkbenchError(
                f"Cannot write {self.path}. A target is one CSV, Parquet, .xlsx or DuckDB file."
            )
        if self.overflow and Path(self.overflow) == path:
            raise WorkbenchError(f"{path} cannot be its own overflow file. Give overflow= another name.")
        if kind == "duckdb" and is_url(self.path):
            raise WorkbenchError(f"Cannot write {self.path}: a DuckDB target must be a local file.")
        if kind == "duckdb" and self.table is None:
            raise WorkbenchError(f'Say which table to write: wb.File("{path}", table=..., mode=...).')
        if kind in ("excel", "duckdb") and self.mode is None:
            raise WorkbenchError(
                f'Say what becomes of the rows in {self.path}: give wb.File mode="replace" or mode="append".'
            )
        for option in (
            ("dates", "header", "totals", "quotes", "escapes", "negative") if not self.appends else ()
        ):
            if getattr(self, option) is not None:
                raise WorkbenchError(f"{option}= says how a file is read. Leave it out of the target {path}.")

    def stage(self, context: Context, relation: str) -> Staged:
        if is_url(self.path):
            from workbench.connectors.files.objects.target import StagedObject

            return StagedObject(context, self, relation)
        from workbench.connectors.files.targets import stage

        return stage(context, self, check_name(locate(context.folder, self.path).resolve()), relation)

    def settle(self, context: Context, receipt: str) -> bool | None:
        if is_url(self.path):
            from workbench.connectors.files.objects.target import settle_object

            return settle_object(context, self.describe(), receipt)
        from workbench.connectors.files.targets import settle

        return settle(context, locate(context.folder, self.path).resolve(), receipt)
