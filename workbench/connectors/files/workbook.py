"""A sheet of an Excel workbook."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from workbench.connectors.files.formulas import summing_rows
from workbench.connectors.files.grid import HeadedGrid, Line
from workbench.connectors.files.limits import LARGEST_WORKBOOK, MOST_CELLS
from workbench.connectors.files.paths import file_errors
from workbench.errors import WorkbenchError, listing, unknown

if TYPE_CHECKING:
    from workbench.connectors.file import File

_BATCH_CELLS = 200_000
_CELL_WITH_VALUE = re.compile(rb'c r="([A-Z]{1,3})([0-9]+)"[^>/]*><[^/]')
_DIMENSION = re.compile(rb'dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]+)"')


@contextmanager
def open_workbook(path: Path, name: str) -> Iterator[CalamineWorkbook]:
    try:
        with file_errors(name), path.open("rb") as file:
            if zipfile.is_zipfile(file):
                _check_size(zipfile.ZipFile(file), name)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as workbook:
                yield workbook
    except PasswordError:
        raise WorkbenchError(f"{name} is locked with a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, ExpatError):
        raise WorkbenchError(
            f"{name} is not an Excel workbook, or is cut short. Save it again, or give it its real ending: "
            "what SAP exports as .xls is often .txt."
        ) from None


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    if sum(part.file_size for part in archive.infolist()) > LARGEST_WORKBOOK:
        raise WorkbenchError(
            f"{name} unpacks to more than the limit of {LARGEST_WORKBOOK:,} bytes. Save the sheet as CSV."
        )
    for part in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
            continue
        with archive.open(part) as sheet:
            block = sheet.read(1 << 20)
            if (told := _DIMENSION.search(block)) and _area([(told[1], told[2])]) <= MOST_CELLS:
                continue
            # Formats alone can stretch the stated size, and only values take memory.
            corners: list[tuple[bytes, bytes]] = []
            while block:
                if cells := _CELL_WITH_VALUE.findall(block):
                    corners += [cells[-1], max(cells, key=lambda cell: (len(cell[0]), cell[0]))]
                block = sheet.read(1 << 20)
        if corners and _area(corners) > MOST_CELLS:
            raise WorkbenchError(
                f"A sheet of {name} spans more than the limit of {MOST_CELLS:,} cells. "
                "Delete stray cells far from the table, or save the sheet as CSV."
            )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    columns = (sum((byte - 64) * 26**n for n, byte in enumerate(reversed(letters))) for letters, _ in cells)
    return int(max(columns)) * max(int(row) for _, row in cells)


def sheet_lines(sheet: CalamineSheet, mark: str = ".") -> tuple[list[Line], set[int]]:
    """The rows that are not empty, from column A on; and the columns that hold a fraction."""
    lines: list[Line] = []
    pointed: set[int] = set()
    if sheet.start is None or sheet.end is None:
        return lines, pointed
    width, rows, first = sheet.end[1] + 1, sheet.iter_rows(preserve_errors=True), 1
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        columns: list[Sequence[str]] = [[""] * len(batch)] * (width - len(batch[0]))
        for cells in zip(*batch, strict=True):
            texts, has_fraction = _column_text(cells, mark)
            if has_fraction:
                pointed.add(len(columns))
            columns.append(texts)
        numbered = enumerate(zip(*columns, strict=True), first)
        lines += [(number, row, None) for number, row in numbered if row[0].strip() or "".join(row).strip()]
        first += len(batch)
    return lines, pointed


def _column_text(cells: Sequence[Any], mark: str) -> tuple[Sequence[str], bool]:
    """Also whether any is a fraction. Each distinct value is spelled once."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        return cells, False
    if kinds & {bool, CellError}:
        # A set takes True for 1, and cannot hold an error.
        cells = [_cell_text(cell, mark) if type(cell) in (bool, CellError) else cell for cell in cells]
    spelled = {cell: _cell_text(cell, mark) for cell in set(cells)}
    has_fraction = any(type(cell) is float and cell % 1 for cell in spelled)
    return list(map(spelled.__getitem__, cells)), has_fraction


def _cell_text(cell: object, mark: str) -> str:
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
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else str(cell)


def load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def find_sheet(names: Sequence[str], wanted: str | int) -> str | None:
    """By its name in any letter case, or else by its number."""
    choices = {str(n): name for n, name in enumerate(names, 1)} if isinstance(wanted, int) else {}
    choices |= {name.strip().casefold(): name for name in names}
    return choices.get(str(wanted).strip().casefold())


class SheetGrid(HeadedGrid):
    unit = "Row"

    def __init__(self, path: Path, file: File) -> None:
        super().__init__(path, file)
        with open_workbook(path, path.name) as workbook:
            sheet = self._chosen(workbook)
            self.summing_lines = summing_rows(path, sheet.name)
            others = len(workbook.sheet_names) - 1
        self.notes.append(f"sheet {sheet.name}" + (f" of {others + 1} sheets" if others else ""))
        self._lines, pointed = sheet_lines(sheet, file.decimal or ".")
        # With every row at hand, an unnamed column counts wherever its first value is.
        self.find_header(self.lines(), judged=len(self._lines))
        if not file.decimal:
            self.pointed = {n for n, position in enumerate(self.kept) if position in pointed}

    @property
    def is_at_hand(self) -> bool:
        return True

    @property
    def empty_rows(self) -> int:
        """A sheet has no end, so only those above its last value count."""
        numbers = [line[0] for line in self._lines if line[0] >= self.header_line]
        return numbers[-1] - numbers[0] + 1 - len(numbers)

    def lines(self) -> Iterator[Line]:
        return iter(self._lines)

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
