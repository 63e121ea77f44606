"""A CSV file as a target. Its data is written unchanged; appended rows follow the file's format."""

import codecs
import gzip
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.connectors.files.csv.grid import CsvGrid
from workbench.connectors.files.decoding import open_text
from workbench.connectors.files.layout.suspects import rows_to_append_to
from workbench.connectors.files.limits import LONGEST_LINE
from workbench.connectors.files.parts import Parts
from workbench.connectors.files.paths import FileWatch, is_gzip, path_literal, suffix_of
from workbench.connectors.files.targets.staged import StagedCells
from workbench.connectors.files.text_source import TextReading
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import PARALLEL_IF_ABLE
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_DELIMITER_OF = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_FRACTIONAL = ("decimal", "float")


@dataclass(frozen=True)
class _Style:
    """How the file is written."""

    fields: Sequence[Column | None]
    """None is a column of the file that has no name, and stays empty."""
    delimiter: str
    mark: str
    encoding: str
    newline: str = "\n"

    def has_comma(self, column: Column) -> bool:
        return self.mark == "," and column.kind in _FRACTIONAL


class StagedText(StagedCells):
    method = "CSV"
    exact_kinds = frozenset(
        {"integer", "decimal", "float", "boolean", "date", "time", "timestamp", "instant"}
    )

    def write(self, relation: str) -> None:
        file, self._extends = self.file, self.extends
        self.given = self.fitted(relation, self.declared(relation))
        delimiter = file.delimiter or _DELIMITER_OF.get(suffix_of(self.path), ",")
        style = _Style(self.columns(), delimiter, file.decimal or ".", file.encoding or "utf-8")
        self._style = style = self._existing_style(delimiter) if self._extends else style
        as_it_is = not (self._extends or is_gzip(self.path)) and codecs.lookup(style.encoding).name == "utf-8"
        self._rows = self.whole if as_it_is else self.folder / "rows.csv"
        self.session.execute(
            f"copy (select {self._cells()} from {self.given}) to {literal(self._rows)} "
            f"(format csv, header {not self._extends}, delimiter {literal(style.delimiter)}, quote '\"', "
            f"escape '\"', new_line {literal(style.newline)}, compression 'none'{self._quoting()})"
        )
        if not as_it_is:
            self._assemble()

    def _existing_style(self, usual_delimiter: str) -> _Style:
        file = replace(self.file, types=None)
        grid = CsvGrid(self.path, file, whole=True, ask=False)
        if grid.escaped:
            raise WorkbenchError(
                f"Cannot append to {self.path.name}: it has backslash escapes. Write a new file, or add "
                "escapes=False if its backslashes are text."
            )
        if grid.framed or grid.rule_line or grid.column_starts:
            raise WorkbenchError(
                f"Cannot append to {self.path.name}: it is a printed list. Write a CSV file."
            )
        self.rows_before = rows_to_append_to(grid)
        placed = dict(zip(grid.kept, self.ordered_as(self.given, grid.names), strict=True))
        mark = file.decimal
        if not mark and any(column.kind in _FRACTIONAL for column in placed.values()):
            # With the wrong mark, the new rows would change the meaning of the 1.200 that is there.
            mark = TextReading(self.context, file, Parts([grid]), FileWatch([])).decimal_mark()
        return _Style(
            [placed.get(position) for position in range(len(grid.header))],
            grid.delimiter if len(grid.header) > 1 else usual_delimiter,
            mark or ".",
            grid.encoding,
            grid.newline,
        )

    def _quoting(self) -> str:
        """Readers skip a row of bare spaces and take a bare \\N for NULL, so such text is put in quotes."""
        columns = self.columns()
        texts = ", ".join(identifier(column.name) for column in columns if column.kind == "text")
        others = [identifier(column.name) for column in columns if column.kind != "text"]
        spaces = f"{_all_null(others)} and regexp_full_match(concat({texts}), '[ \t]+')"
        found = texts and self.session.has_rows(f"(from {self.given} where {spaces} or '\\N' in ({texts}))")
        return f", force_quote ({texts})" if found else ""

    def _cells(self) -> str:
        def text(column: Column | None) -> str:
            if column is None:
                return "null"
            name = identifier(column.name)
            return f"replace({name}::varchar, '.', ',')" if self._style.has_comma(column) else name

        fields = self._style.fields
        first, *others = map(text, fields)
        # Readers skip an empty row, so a row of NULLs starts with "".
        cells = [f"coalesce({first}::varchar, case when {_all_null(others)} then '' end)", *others]
        names = (identifier(column.name if column else "unnamed") for column in fields)
        return ", ".join(f"{cell} as {name}" for cell, name in zip(cells, names, strict=True))

    def load(self) -> str:
        fields = self._style.fields
        cells = [f"c{position}" for position in range(len(fields))]

        def value(column: Column) -> str:
            cell = cells[fields.index(column)]
            if cell == cells[0]:
                cell = f"nullif({cell}, case when {_all_null(cells[1:])} then '' end)"
            if self._style.has_comma(column):
                cell = f"replace({cell}, ',', '.')"
            return f"{cell}::{column.type} as {identifier(column.name)}"

        types = ", ".join(f"{cell}: 'varchar'" for cell in cells)
        longest = min(LONGEST_LINE, self._rows.stat().st_size + 4096)
        return (
            f"(select {', '.join(map(value, self.columns()))} from read_csv({path_literal(self._rows)}, "
            f"columns={{{types}}}, header={not self._extends}, delim={literal(self._style.delimiter)}, "
            "quote='\"', escape='\"', auto_detect=false, allow_quoted_nulls=false, compression='none', "
            f"hive_partitioning=false, max_line_size={longest}, {PARALLEL_IF_ABLE}))"
        )

    def _assemble(self) -> None:
        encoding = self._style.encoding
        with (
            gzip.open(self.whole, "wt", compresslevel=4, encoding=encoding, newline="")
            if is_gzip(self.path)
            else self.whole.open("w", encoding=encoding, newline="")
        ) as whole:
            if self._extends:
                with open_text(self.path, encoding) as old:
                    last = "\n"
                    while block := old.read(1 << 20):
                        whole.write(last := block)
                if not last.endswith(("\r", "\n")):
                    whole.write(self._style.newline)
            try:
                with self._rows.open(encoding="utf-8", newline="") as rows:
                    shutil.copyfileobj(rows, whole)
            except UnicodeEncodeError as error:
                raise WorkbenchError(
                    f"{self.path.name} is {encoding}, which has no '{error.object[error.start]}'. "
                    "Keep the file in UTF-8."
                ) from None


def _all_null(cells: Sequence[str]) -> str:
    return " and ".join(["true", *(f"{cell} is null" for cell in cells)])
