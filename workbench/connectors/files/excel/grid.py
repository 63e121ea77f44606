"""A sheet of a workbook, as rows of text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from workbench.connectors.files.excel.sheet_xml import cell_currencies, summing_rows
from workbench.connectors.files.excel.workbook import find_sheet, load_sheet, open_workbook
from workbench.connectors.files.layout.grid import HeadedGrid, Line
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.types.numbers import marks_of
from workbench.errors import WorkbenchError, counted, listing, unknown

_BATCH_CELLS = 200_000


class ListedGrid(HeadedGrid):
    """Rows that are all in memory."""

    unit = "Row"

    def take(self, lines: list[Line], point_columns: Mapping[int, str]) -> None:
        self._lines = lines
        # An unnamed column counts wherever its first value is.
        self.find_header(self.lines(), judged=len(lines))
        if not self.file.decimal:
            self.point_columns = {
                n: point_columns[position]
                for n, position in enumerate(self.kept)
                if position in point_columns
            }

    @property
    def empty_rows(self) -> int:
        """A sheet has no end, so only those above its last value count."""
        numbers = [line[0] for line in self._lines if line[0] >= self.header_line]
        return numbers[-1] - numbers[0] + 1 - len(numbers)

    def lines(self) -> Iterator[Line]:
        return iter(self._lines)


class SheetGrid(ListedGrid):
    def __init__(self, path: Path, file: FileOptions) -> None:
        super().__init__(path, file)
        with open_workbook(path, path.name) as workbook:
            sheet = self._chosen(workbook)
            self.summing_lines, currencies = summing_rows(path, sheet.name), cell_currencies(path, sheet.name)
            others = len(workbook.sheet_names) - 1
        self.notes.append(f"sheet {sheet.name}" + (f" of {others + 1} sheets" if others else ""))
        if others and file.sheet is None:
            self.skipped.append(counted(others, "other sheet"))
        self.take(*sheet_lines(sheet, file.decimal or "."))
        self.currencies = {
            n: currencies[position] for n, position in enumerate(self.kept) if position in currencies
        }

    def _chosen(self, workbook: CalamineWorkbook) -> CalamineSheet:
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names, wanted = [sheet.name for sheet in sheets], self.file.sheet
        if wanted is not None:
            if (name := find_sheet(names, wanted)) is None:
                raise unknown("sheet", str(wanted), names, self.path.name)
            return load_sheet(workbook, name)
        visible = (
            load_sheet(workbook, sheet.name) for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible
        )
        used = (sheet for sheet in visible if sheet.start is not None)
        if (first := next(used, None)) is None:
            raise WorkbenchError(f"{self.path.name} is empty: no visible sheet has a value.")
        if first.width < 3 and any(
            sheet.width > first.width and sheet.height > first.height for sheet in used
        ):
            raise WorkbenchError(
                f"The first sheet of {self.path.name}, {first.name}, can be notes or the data. "
                f"Add sheet=. {listing(names)}"
            )
        return first


def sheet_lines(sheet: CalamineSheet, mark: str = ".") -> tuple[list[Line], dict[int, str]]:
    """The rows that are not empty, from column A on; and the columns that are `point_columns`."""
    lines: list[Line] = []
    point_columns: set[int] = set()
    texts_of: dict[int, set[str]] = defaultdict(set)
    if sheet.start is None or sheet.end is None:
        return lines, {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    width, first = sheet.end[1] + 1, 1
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        columns: list[Sequence[str]] = [[""] * len(batch)] * (width - len(batch[0]))
        for cells in zip(*batch, strict=True):
            texts, has_fraction = _column_text(cells, mark)
            if has_fraction:
                point_columns.add(len(columns))
            texts_of[len(columns)].update(cell for cell in cells if type(cell) is str and len(cell) < 30)
            columns.append(texts)
        numbered = enumerate(zip(*columns, strict=True), first)
        lines += [(number, row, None) for number, row in numbered if row[0].strip() or "".join(row).strip()]
        first += len(batch)
    return lines, {column: _unclear_number(texts_of[column]) for column in point_columns}


def _unclear_number(texts: Collection[str]) -> str:
    """One whose decimal mark can be either, unless another shows that it is the point."""
    marks = {text: marks_of(text) for text in texts if "." in text or "," in text}
    unclear = (text for text, found in marks.items() if len(found) > 1)
    return "" if ["."] in marks.values() else min(unclear, default="").strip()


def _column_text(cells: Sequence[Any], mark: str) -> tuple[Sequence[str], bool]:
    """Also whether any is a fraction. Each distinct value is spelled once."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        return cells, False
    if kinds & {bool, CellError}:
        # A set takes True for 1, and cannot hold an error.
        cells = [cell_text(cell, mark) if type(cell) in (bool, CellError) else cell for cell in cells]
    spelled = {cell: cell_text(cell, mark) for cell in set(cells)}
    has_fraction = any(type(cell) is float and cell % 1 for cell in spelled)
    return list(map(spelled.__getitem__, cells)), has_fraction


def cell_text(cell: object, mark: str) -> str:
    """The value that Excel shows, whatever its format: a number has at most 15 digits."""
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) <= 2**53:
            return str(int(cell))
        shown = f"{cell:.15g}"
        if "e" in shown and 1e-15 < abs(cell) < 1e18:
            shown = f"{Decimal(shown):f}"
        return shown.replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell).seconds + 86400 * abs(cell).days, 60)
        fraction = f".{abs(cell).microseconds:06}".rstrip("0.")
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction}"
    return cell.value if isinstance(cell, CellError) else str(cell)
