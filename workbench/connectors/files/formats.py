"""Opens a file with the reader for its format."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.connectors.contract import Context, Reading
from workbench.connectors.files.options import FileOptions, check_use
from workbench.connectors.files.paths import (
    FileWatch,
    Format,
    Watch,
    file_errors,
    find_files,
    format_of,
    locate,
    partitions_of,
    suffix_of,
)
from workbench.connectors.overflow import is_overflow_of
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.connectors.files.layout.grid import Grid

_MARKUP = re.compile(rb"[\s\xbb-\xff]*(<[?!a-z]|MIME-Version:)", re.IGNORECASE)


def open_file(context: Context, file: FileOptions) -> Reading:
    paths = find_files(context.folder, file.describe())
    if file.overflow and len(paths) > 1:
        # A glob must not take in its own error rows, which the files that they came from still hold.
        overflow = locate(context.folder, file.overflow)
        paths = [path for path in paths if not is_overflow_of(overflow, path)] or paths
    pattern = str(locate(context.folder, file.path))
    return open_paths(
        context, file, paths, [partitions_of(str(path), pattern) for path in paths], FileWatch(paths)
    )


def format_of_all(paths: Sequence[Path], file: FileOptions) -> Format:
    kind = format_of(paths[0])
    if other := next((path for path in paths if format_of(path) != kind), None):
        raise WorkbenchError(f"{paths[0].name} and {other.name} differ in format. Narrow {file.describe()}.")
    return kind


def open_paths(
    context: Context,
    file: FileOptions,
    paths: Sequence[Path],
    partitions: Sequence[Mapping[str, str | None]],
    watch: Watch,
) -> Reading:
    kind = format_of_all(paths, file)
    is_text = kind == "excel" and _is_text(paths[0])
    check_use(vars(file), "csv" if is_text and file.sheet is None else kind)
    if kind in ("parquet", "duckdb"):
        from workbench.connectors.files.parquet import parquet_relation
        from workbench.connectors.files.typed_source import DuckDBReading, ParquetReading

        if kind == "duckdb":
            return DuckDBReading(context, file, paths, watch)
        return ParquetReading(
            context, file, parquet_relation(context.session, paths, partitions), len(paths), watch
        )
    from workbench.connectors.files.parts import Parts
    from workbench.connectors.files.text_source import TextReading

    grids = [_grid(path, file) for path in paths]
    if len(grids) == 1:  # Several files must agree on their names.
        grids[0].require_header()
    return TextReading(context, file, Parts(grids, partitions), watch)


def _start(path: Path) -> bytes:
    with file_errors(path.name), path.open("rb") as file:
        return file.read(1024)


def _is_text(path: Path) -> bool:
    """SAP and web applications give the ending .xls to text, web pages and XML."""
    return suffix_of(path) in (".xls", ".mhtml", ".mht") and not _start(path).startswith((b"PK", b"\xd0\xcf"))


def _grid(path: Path, file: FileOptions) -> Grid:
    match format_of(path):
        case "excel" if _is_text(path):
            if _MARKUP.match(_start(path).replace(b"\0", b"")):
                from workbench.connectors.files.excel.markup import MarkupGrid

                return MarkupGrid(path, file)
        case "excel":
            from workbench.connectors.files.excel.grid import SheetGrid

            return SheetGrid(path, file)
        case "jsonl":
            from workbench.connectors.files.json_lines import JsonGrid

            return JsonGrid(path, file)
    from workbench.connectors.files.csv.grid import CsvGrid

    return CsvGrid(path, file)
