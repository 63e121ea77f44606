"""Reads the web pages and XML that SAP and web applications save as workbooks."""

import email
import email.policy
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from workbench.connectors.files.decoding import encoding_of, open_text
from workbench.connectors.files.excel.grid import ListedGrid, cell_text
from workbench.connectors.files.excel.workbook import find_sheet
from workbench.connectors.files.layout.header import kind_of
from workbench.connectors.files.limits import LARGEST_MARKUP, MOST_CELLS, MOST_COLUMNS
from workbench.connectors.files.options import FileOptions
from workbench.errors import WorkbenchError, counted, unknown

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


def xml_sheets_with_values(path: Path) -> list[str]:
    """None for a web page, or for XML that is damaged."""
    try:
        sheets = _sheets(text) if _is_spreadsheet(text := _read(path, None)) else {}
    except ElementTree.ParseError:
        return []
    return [name for name, sheet in sheets.items() if sheet.find(f".//{_SS}Data") is not None]


def _read(path: Path, encoding: str | None) -> str:
    if path.stat().st_size > LARGEST_MARKUP:
        raise WorkbenchError(f"{path.name} is over the limit of {LARGEST_MARKUP:,} bytes. Save it as CSV.")
    with open_text(path, encoding_of(path, encoding)) as opened:
        return opened.read().lstrip()


def _is_spreadsheet(text: str) -> bool:
    return bool(re.search(r"<(\w+:)?Workbook\b", text[:2000]))


def _sheets(text: str) -> dict[str, ElementTree.Element]:
    return {each.get(f"{_SS}Name", ""): each for each in ElementTree.fromstring(text).iter(f"{_SS}Worksheet")}


class MarkupGrid(ListedGrid):
    def __init__(self, path: Path, file: FileOptions) -> None:
        super().__init__(path, file)
        text = _read(path, file.encoding)
        self._point_columns: dict[int, str] = {}
        rows = self._spreadsheet(text) if _is_spreadsheet(text) else self._page(text)
        width = max((max(cells) + 1 for cells in rows.values() if cells), default=0)
        if width > MOST_COLUMNS or width * len(rows) > MOST_CELLS:
            raise WorkbenchError(
                f"{path.name} spans more than the limit of {MOST_CELLS:,} cells. Save it as CSV."
            )
        filled = ((number, cells) for number, cells in rows.items() if "".join(cells.values()).strip())
        self.take(
            [(number, [cells.get(n, "") for n in range(width)], None) for number, cells in filled],
            self._point_columns,
        )

    def _number(self, text: str, column: int) -> str:
        self._point_columns[column] = ""
        return cell_text(float(text), self.file.decimal or ".")

    def _spreadsheet(self, text: str) -> dict[int, dict[int, str]]:
        """Excel 2003's XML. Rows and cells that are left out show in the next one's index."""
        try:
            sheets = _sheets(text)
            if (name := find_sheet(list(sheets), self.file.sheet or 1)) is None:
                raise unknown("sheet", str(self.file.sheet or 1), sheets, self.path.name)
            self.notes.append(f"XML sheet {name}" + (f" of {len(sheets)} sheets" if len(sheets) > 1 else ""))
            if len(sheets) > 1 and self.file.sheet is None:
                self.skipped.append(counted(len(sheets) - 1, "other sheet"))
            rows: dict[int, dict[int, str]] = {}
            number = 0
            for row in sheets[name].iter(f"{_SS}Row"):
                number, column = int(row.get(f"{_SS}Index", number + 1)), 0
                cells = rows[number] = {}
                for cell in row.iter(f"{_SS}Cell"):
                    column = int(cell.get(f"{_SS}Index", column + 1))
                    if (data := cell.find(f"{_SS}Data")) is not None:
                        cells[column - 1] = self._value(data, column - 1)
                    column += int(cell.get(f"{_SS}MergeAcross", 0))
                number += int(row.get(f"{_SS}Span", 0))
        except (ElementTree.ParseError, ValueError):
            raise WorkbenchError(f"{self.path.name} is cut short or damaged. Export it again.") from None
        return rows

    def _value(self, data: ElementTree.Element, column: int) -> str:
        text, kind = "".join(data.itertext()), data.get(f"{_SS}Type")
        if kind == "DateTime":
            return re.sub(r"^1899-12-31T|T00:00:00(\.0+)?$|\.0+$", "", text)
        if kind == "Boolean":
            return str(text == "1").lower()
        return self._number(text, column) if kind == "Number" and text.strip() else text

    def _page(self, text: str) -> dict[int, dict[int, str]]:
        if self.file.sheet is not None:
            raise WorkbenchError(f"{self.path.name} is a web page, which has no sheets. Leave sheet= out.")
        if not text.startswith("<"):
            parts = email.message_from_bytes(self.path.read_bytes(), policy=email.policy.default).walk()
            pages = (part.get_content() for part in parts if part.get_content_type() == "text/html")
            text = next((page for page in pages if "<td" in page.lower()), "")
        self.notes.append("a web page's table")
        tables = _Tables()
        tables.feed(text)
        if tables.depth or not tables.rows:
            raise WorkbenchError(f"{self.path.name} is a web page with no whole table. Export it again.")
        for (number, column), exact in tables.numbers.items():
            # Dates have a number too.
            if kind_of(tables.rows[number][column]) == "number":
                tables.rows[number][column] = self._number(exact, column)
        # Each page of a list is a table of its own, with the header again.
        headers = [tables.rows.get(number) for number in tables.starts]
        again = {number for place, number in enumerate(tables.starts) if headers[place] in headers[:place]}
        return {number: cells for number, cells in tables.rows.items() if number not in again}


class _Tables(HTMLParser):
    """The rows of every table, with an empty row between two tables."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[int, dict[int, str]] = {}
        self.numbers: dict[tuple[int, int], str] = {}
        """The value behind a cell that shows it rounded."""
        self.starts: list[int] = []
        self.depth = self._number = self._column = 0
        self._spanned: dict[int, int] = {}
        """By column, the last row that a cell above reaches down to."""
        self._cell: tuple[int, list[str]] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("table", "tr", "td", "th"):
            self._end_cell()
        if tag == "table":
            self.depth, self._number, self._spanned = self.depth + 1, self._number + bool(self.rows), {}
            self.starts.append(self._number + 1)
        elif tag == "tr":
            self._number, self._column = self._number + 1, 0
        elif tag in ("td", "th"):
            self._start_cell({name: value or "" for name, value in attrs})
        elif tag in ("br", "p", "div", "li") and self._cell:
            self._cell[1].append("\n")

    def _start_cell(self, attributes: dict[str, str]) -> None:
        while self._spanned.get(self._column, 0) >= self._number > 0:
            self._column += 1
        across, down = (
            int(span) if re.fullmatch("[1-9][0-9]{0,3}", span := attributes.get(name, "")) else 1
            for name in ("colspan", "rowspan")
        )
        self._spanned |= dict.fromkeys(range(self._column, self._column + across), self._number + down - 1)
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?", exact := attributes.get("x:num", "")):
            self.numbers[self._number, self._column] = exact
        self._cell = self._column, []

    def handle_data(self, data: str) -> None:
        if self._cell and self.lasttag not in ("script", "style"):
            self._cell[1].append(re.sub(r"[ \t\r\n]+", " ", data).replace("\xa0", " "))

    def handle_endtag(self, tag: str) -> None:
        if tag in ("table", "tr", "td", "th"):
            self._end_cell()
        self.depth -= tag == "table" and self.depth > 0

    def _end_cell(self) -> None:
        if self._cell:
            self.rows.setdefault(self._number, {})[self._cell[0]] = "".join(self._cell[1]).strip()
        self._cell = None
