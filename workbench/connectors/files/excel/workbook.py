"""Opens a workbook, within the limits on its size."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
)

from workbench.connectors.files.limits import LARGEST_WORKBOOK, MOST_CELLS
from workbench.connectors.files.paths import file_errors
from workbench.errors import WorkbenchError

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
    except (CalamineError, zipfile.BadZipFile, ExpatError):
        if _is_locked(path):
            raise WorkbenchError(f"{name} is protected by a password. Save a copy without one.") from None
        raise WorkbenchError(
            f"{name} is not an Excel workbook, or is cut short. Save it again, or give it its real ending."
        ) from None


def _is_locked(path: Path) -> bool:
    """Calamine says so only when the file's ending tells it the format."""
    try:
        CalamineWorkbook.from_path(path).close()
    except CalamineError as error:
        return isinstance(error, PasswordError)
    return False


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


def load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def sheets_with_values(path: Path) -> list[str]:
    """Hidden ones too."""
    with open_workbook(path, path.name) as workbook:
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [name for name in names if load_sheet(workbook, name).start is not None]


def find_sheet(names: Sequence[str], wanted: str | int) -> str | None:
    """By its name in any letter case, or else by its number."""
    choices = {str(n): name for n, name in enumerate(names, 1)} if isinstance(wanted, int) else {}
    choices |= {name.strip().casefold(): name for name in names}
    return choices.get(str(wanted).strip().casefold())
