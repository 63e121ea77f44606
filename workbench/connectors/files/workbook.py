"""A sheet of an Excel workbook."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING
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


def cell_text(cell: object, mark: str = ".") -> str:
    """The value that Excel shows, whatever its format: a number has at most 15 digits."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) <= 2**53:
            return str(int(cell))
        shown = f"{cell:.15g}"
        return (f"{Decimal(shown):f}" if 1e-15 < abs(cell) < 1e18 else shown).replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else str(cell)


def sheet_lines(sheet: CalamineSheet, mark: str = ".") -> Iterator[tuple[int, list[str], list[int]]]:
    """Each row's number, its cells from column A on, and which of them hold fractions."""
    if sheet.start is None or sheet.end is None:
        return
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, 1):
        margin = sheet.end[1] + 1 - len(row)
        fractions = [n for n, cell in enumerate(row, margin) if type(cell) is float and cell % 1]
        yield number, [""] * margin + [cell_text(cell, mark) for cell in row], fractions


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
        self._lines: list[Line] = []
        pointed: set[int] = set()
        for number, cells, fractions in sheet_lines(sheet, file.decimal or "."):
            if "".join(cells).strip():
                self._lines.append((number, cells, None))
                pointed.update(fractions)
        # With every row at hand, an unnamed column counts wherever its first value is.
        self.find_header(self._lines)
        if not file.decimal:
            self.pointed = {n for n, position in enumerate(self.kept) if position in pointed}

    @property
    def is_at_hand(self) -> bool:
        return True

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
