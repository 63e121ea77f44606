"""Formulas that no spreadsheet program has worked out, which would read as empty or as 0."""

import re
from functools import partial
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from workbench.connectors.files.xlsx_parts import BOOK, XmlParts
from workbench.errors import WorkbenchError

_FORMULA = re.compile(rb"<c ([^>]*)><f[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?</c>")
_PLACE = re.compile(rb'r="(\w+)"')


def refuse_uncalculated(path: Path, sheet: str) -> None:
    if not is_zipfile(path):
        return
    with ZipFile(path) as archive:
        parts = XmlParts(archive)
        if (part := parts.sheet(sheet)) is None:
            return
        # Some libraries save 0 for every formula, and ask Excel to work them out on opening.
        stand_ins = any(each.getAttribute("fullCalcOnLoad") == "1" for each in parts.all(BOOK, "calcPr"))
        suspect = None
        with archive.open(part) as cells:
            for block in iter(partial(cells.read, 1 << 22), b""):
                for attributes, value in _FORMULA.findall(block) if b"<f" in block else ():
                    if not value and b't="str"' not in attributes:
                        raise _refusal(path, attributes)
                    stand_ins = stand_ins and value == b"0"
                    suspect = suspect or attributes
    if suspect and stand_ins:
        raise _refusal(path, suspect)


def _refusal(path: Path, attributes: bytes) -> WorkbenchError:
    cell = b"".join(_PLACE.findall(attributes)).decode()
    return WorkbenchError(
        f"{path.name}, cell {cell} holds a formula with no saved result. Open the workbook in Excel and save it."
    )
