"""Changes the rows of one sheet, and copies the rest of the workbook as it is.

The libraries that load and save a whole workbook drop the values of its formulas, and its shapes.
"""

import itertools
import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from xml.dom.minidom import Document, Element, parseString

import xlsxwriter
from xlsxwriter.utility import xl_cell_to_rowcol

from workbench.connectors.files.targets.xlsx_cells import Calendar, rows_xml
from workbench.errors import WorkbenchError

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_BOOK, _TYPES = "xl/workbook.xml", "[Content_Types].xml"
_DATA = re.compile(r"<((?:\w+:)?)sheetData\s*(?:/>|>(.*)</\1sheetData>)", re.DOTALL)
_ROW = re.compile(r"""<(?:\w+:)?row\b(?:[^>]*?\br=["'](\d+))?""")
_DATE, _MOMENT = "14", "22"


def blank_workbook(sheet: str, names: Sequence[str]) -> IO[bytes]:
    if not re.fullmatch(r"(?!')[^][:*?/\\\x00-\x1f]{1,31}(?<!')", sheet):
        raise WorkbenchError(
            f"A sheet cannot be called {sheet}. Use up to 31 characters, and none of []:*?/\\."
        )
    blank = BytesIO()
    with xlsxwriter.Workbook(blank, {"in_memory": True}) as workbook:
        page = workbook.add_worksheet(sheet)
        page.freeze_panes(1, 0)
        for place, name in enumerate(names):
            page.set_column(place, place, min(max(len(name) + 2, 18), 50))
    return blank


class Package:
    def __init__(self, workbook: Path | IO[bytes]) -> None:
        self._workbook = workbook
        self._parts: dict[str, Document] = {}
        self._dropped: set[str] = set()

    def write(
        self,
        path: Path | IO[bytes],
        sheet: str,
        rows: Iterable[Sequence[object]],
        places: Sequence[int],
        below: int = 0,
    ) -> None:
        """The sheet keeps its rows down to `below`, and then has `rows`. With none kept, `rows` has a header."""
        with zipfile.ZipFile(self._workbook) as self._old:
            part = self._sheet_part(sheet)
            known = part in self._old.namelist()
            xml = (
                self._old.read(part).decode()
                if known
                else f'<worksheet xmlns="{_MAIN}"><sheetData/></worksheet>'
            )
            rows = iter(rows)
            header = [] if below else [next(rows)]
            tables = self._tables(part, header[0] if header else None, below, sheet)
            before, prefix, after = _around_new_rows(xml, below)
            calendar = self._calendar()
            self._recalculate_on_opening()
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as new:
                last = below
                with new.open(part, "w") as page:
                    page.write(before.encode())
                    for row in rows_xml(itertools.chain(header, rows), below + 1, places, calendar):
                        page.write(
                            (row.replace("<row", f'<row xmlns="{_MAIN}"', 1) if prefix else row).encode()
                        )
                        last += 1
                    page.write(after.encode())
                for element in tables:
                    element.setAttribute(
                        "ref", re.sub(r"\d+$", str(max(last, 2)), element.getAttribute("ref"))
                    )
                self._copy_the_rest(new, part)

    def _copy_the_rest(self, new: zipfile.ZipFile, written: str) -> None:
        for name in self._old.namelist():
            if name in self._parts:
                new.writestr(name, self._parts[name].toxml("UTF-8", standalone=True))
            elif name != written and name not in self._dropped:
                with self._old.open(name) as source, new.open(name, "w") as copy:
                    shutil.copyfileobj(source, copy)

    def _all(self, part: str, tag: str) -> list[Element]:
        if part not in self._parts:
            self._parts[part] = parseString(self._old.read(part))
        return list(self._parts[part].getElementsByTagNameNS("*", tag))

    def _related(self, part: str, kind: str) -> Iterator[tuple[Element, str]]:
        folder, name = posixpath.split(part)
        listed = f"{folder}/_rels/{name}.rels"
        for link in self._all(listed, "Relationship") if listed in self._old.namelist() else ():
            if link.getAttribute("Type").endswith(f"/{kind}"):
                yield (
                    link,
                    posixpath.normpath(posixpath.join(folder, link.getAttribute("Target"))).lstrip("/"),
                )

    def _sheet_part(self, name: str) -> str:
        sheets, links = self._all(_BOOK, "sheet"), list(self._related(_BOOK, "worksheet"))
        for sheet in sheets:
            if sheet.getAttribute("name") == name:
                wanted = next(value for (_, key), value in sheet.attributes.itemsNS() if key == "id")
                return next(part for link, part in links if link.getAttribute("Id") == wanted)
        blank_workbook(name, [])
        number = 1 + max(int(sheet.getAttribute("sheetId")) for sheet in sheets)
        while (part := f"xl/worksheets/sheet{number}.xml") in self._old.namelist():
            number += 1
        link_id = f"workbench{number}"
        _add(
            sheets[0].parentNode,
            "sheet",
            {"name": name, "sheetId": number, "xmlns:r": _RELATIONS, "r:id": link_id},
        )
        link = {"Id": link_id, "Type": f"{_RELATIONS}/worksheet", "Target": part.removeprefix("xl/")}
        _add(links[0][0].parentNode, "Relationship", link)
        _add(self._all(_TYPES, "Types")[0], "Override", {"PartName": f"/{part}", "ContentType": _SHEET_TYPE})
        return part

    def _tables(self, part: str, header: Sequence[object] | None, below: int, sheet: str) -> list[Element]:
        """The ranges of the Excel tables that must grow or shrink with the rows."""
        ranges = []
        for _, table in self._related(part, "table"):
            (element,) = self._all(table, "table")
            start, _, end = element.getAttribute("ref").partition(":")
            names = [column.getAttribute("name") for column in self._all(table, "tableColumn")]
            totalled = element.getAttribute("totalsRowCount") not in ("", "0")
            if totalled or (header is not None and (start != "A1" or names != list(header))):
                raise WorkbenchError(
                    f"Sheet {sheet} holds the Excel table {element.getAttribute('displayName')}, which the rows "
                    "do not fit. Convert it to a range, or write another sheet."
                )
            if header is not None or xl_cell_to_rowcol(end)[0] + 1 >= below:
                ranges += [element, *self._all(table, "autoFilter")]
        return ranges

    def _calendar(self) -> Calendar:
        in_1904 = any(
            each.getAttribute("date1904") in ("1", "true") for each in self._all(_BOOK, "workbookPr")
        )
        (formats,) = self._all(next(self._related(_BOOK, "styles"))[1], "cellXfs")

        def style(number: str) -> int:
            known = [each.getAttribute("numFmtId") for each in formats.getElementsByTagNameNS("*", "xf")]
            if number not in known:
                plain = dict.fromkeys(("fontId", "fillId", "borderId", "xfId"), 0)
                _add(formats, "xf", {"numFmtId": number, **plain, "applyNumberFormat": 1})
                formats.setAttribute("count", str(len(known) + 1))
            return [*known, number].index(number)

        return Calendar(
            datetime(1904, 1, 1) if in_1904 else datetime(1899, 12, 30), style(_DATE), style(_MOMENT)
        )

    def _recalculate_on_opening(self) -> None:
        """Excel repairs a workbook whose list of formulas names a cell that has gone."""
        for settings in self._all(_BOOK, "calcPr"):
            settings.setAttribute("fullCalcOnLoad", "1")
        for link, part in self._related(_BOOK, "calcChain"):
            self._dropped.add(part)
            listed = [
                each for each in self._all(_TYPES, "Override") if each.getAttribute("PartName") == f"/{part}"
            ]
            for element in (link, *listed):
                element.parentNode.removeChild(element)


def _add(parent: Any, tag: str, attributes: Mapping[str, object]) -> None:
    child = parent.ownerDocument.createElementNS(
        parent.namespaceURI, f"{parent.prefix}:{tag}" if parent.prefix else tag
    )
    for name, value in attributes.items():
        child.setAttribute(name, str(value))
    parent.appendChild(child)


def _around_new_rows(xml: str, below: int) -> tuple[str, str, str]:
    """The sheet's XML before the new rows, the prefix of its tags, and its XML after them."""
    data = _DATA.search(xml)
    if data is None:
        raise KeyError("sheetData")
    prefix, kept, number = data[1], data[2] or "", 0
    for row in _ROW.finditer(kept):
        if (number := int(row[1] or number + 1)) > below:
            kept = kept[: row.start()]
            break
    before = re.sub(rf"<{prefix}dimension\b[^>]*/>", "", xml[: data.start()])
    after = xml[data.end() :]
    if not below:
        after = re.sub(rf"<{prefix}(mergeCells|hyperlinks)\b.*?</{prefix}\1>", "", after, flags=re.DOTALL)
    return f"{before}<{prefix}sheetData>{kept}", prefix, f"</{prefix}sheetData>{after}"
