"""A CSV file as a target. Its data is written unchanged; new rows follow the ways of those that are there."""

import codecs
import gzip
import shutil
from collections.abc import Sequence
from dataclasses import replace

from workbench.connectors.files.decoding import open_text
from workbench.connectors.files.delimited import CsvGrid
from workbench.connectors.files.limits import LONGEST_LINE
from workbench.connectors.files.parts import Parts
from workbench.connectors.files.paths import Watch, exactly, is_gzip, suffix_of
from workbench.connectors.files.targets.staged import StagedFile
from workbench.connectors.files.text_reading import TextReading
from workbench.connectors.files.totals import refuse_totals
from workbench.engine.quoting import identifier, literal
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_DELIMITER_OF = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_FRACTIONAL = ("decimal", "float")


class StagedText(StagedFile):
    method = "CSV"

    def write_rows(self, relation: str) -> str:
        file = self.file
        rows = self.fitted(relation, self.declared(relation))
        columns: Sequence[Column] = self.session.columns(rows)
        delimiter = file.delimiter or _DELIMITER_OF.get(suffix_of(self.path), ",")
        self._encoding, self._newline, self._mark = file.encoding or "utf-8", "\n", file.decimal or "."
        self._extends = self.extends
        cells = {column.name: column for column in columns}
        if self._extends:
            grid = self._existing()
            delimiter = grid.delimiter if len(grid.header) > 1 else delimiter
            ordered = self.ordered_as(rows, grid.names)
            placed = dict(zip(grid.kept, ordered, strict=True))
            cells = {f"c{n}": placed.get(n, Column("", "VARCHAR")) for n in range(len(grid.header))}
        as_it_is = (
            not self._extends and not is_gzip(self.path) and codecs.lookup(self._encoding).name == "utf-8"
        )
        self._rows = self.whole if as_it_is else self.folder / "rows.csv"
        # Readers skip a blank line, so a single column's NULL is written "".
        cell = "coalesce(({})::varchar, '')" if len(cells) == 1 else "{}"
        values = ", ".join(
            f"{cell.format(self._text(column))} as {identifier(name)}" for name, column in cells.items()
        )
        dialect = f"header {not self._extends}, delimiter {literal(delimiter)}, quote '\"', escape '\"'"
        self.session.execute(
            f"copy (select {values} from {rows}) to {literal(self._rows)} "
            f"(format csv, {dialect}, new_line {literal(self._newline)}, compression 'none')"
        )
        return self._read_back(columns, list(cells.values()), delimiter)

    def _existing(self) -> CsvGrid:
        file = replace(self.file, types=None)
        grid = CsvGrid(self.path, file)
        if grid.framed:
            raise WorkbenchError(
                f"Cannot append to {self.path.name}: it is a printed list. Write a CSV file."
            )
        refuse_totals(grid)
        reading = TextReading(self.context, file, Parts([grid]), Watch([]))
        self._encoding, self._newline = grid.encoding, grid.newline
        self._mark = file.decimal or reading.decimal_mark()
        return grid

    def _text(self, column: Column) -> str:
        if not column.name:
            return "null"
        name = identifier(column.name)
        return (
            f"replace({name}::varchar, '.', ',')"
            if self._mark == "," and column.kind in _FRACTIONAL
            else name
        )

    def _read_back(self, columns: Sequence[Column], cells: Sequence[Column], delimiter: str) -> str:
        def is_text(column: Column) -> bool:
            return column.kind in ("other", "binary") or (self._mark == "," and column.kind in _FRACTIONAL)

        def value(column: Column) -> str:
            cell = f"c{cells.index(column)}"
            cell = f"replace({cell}, ',', '.')" if is_text(column) and column.kind in _FRACTIONAL else cell
            return f"{cell}::{column.type} as {identifier(column.name)}"

        types = ", ".join(
            f"c{n}: {literal('VARCHAR' if is_text(c) else c.type)}" for n, c in enumerate(cells)
        )
        return (
            f"(select {', '.join(map(value, columns))} from read_csv({exactly(self._rows)}, "
            f"columns={{{types}}}, header={not self._extends}, delim={literal(delimiter)}, "
            "quote='\"', escape='\"', auto_detect=false, "
            f"allow_quoted_nulls={len(cells) == 1}, compression='none', hive_partitioning=false, "
            f"max_line_size={min(LONGEST_LINE, self._rows.stat().st_size + 4096)}))"
        )

    def assemble(self) -> None:
        if self._rows == self.whole:
            return
        with (
            gzip.open(self.whole, "wt", compresslevel=4, encoding=self._encoding, newline="")
            if is_gzip(self.path)
            else self.whole.open("w", encoding=self._encoding, newline="")
        ) as whole:
            if self._extends:
                with open_text(self.path, self._encoding) as old:
                    last = "\n"
                    while block := old.read(1 << 20):
                        whole.write(last := block)
                whole.write("" if last.endswith(("\r", "\n")) else self._newline)
            try:
                with self._rows.open(encoding="utf-8", newline="") as rows:
                    shutil.copyfileobj(rows, whole)
            except UnicodeEncodeError as error:
                raise WorkbenchError(
                    f"{self.path.name} is {self._encoding}, which has no '{error.object[error.start]}'. "
                    "Keep the file in UTF-8."
                ) from None
