"""Writes a file's rows to a regular CSV file in the scratch folder, from which DuckDB reads them."""

import csv
from collections.abc import Container, Iterable, Sequence
from io import StringIO
from itertools import groupby, islice

from workbench.connectors.files.layout.grid import RawRows, Record
from workbench.connectors.files.paths import path_literal
from workbench.engine.quoting import literal
from workbench.engine.session import PARALLEL_IF_ABLE, Session


class Spool:
    def __init__(
        self, session: Session, width: int, delimiter: str = ",", newline: str = "\n", quote: str = '"'
    ) -> None:
        """The format is that of the `RawRows`s that will be added."""
        self._path = session.scratch / f"{session.fresh_name('spool')}.csv"
        self._path.touch()
        # With one column, DuckDB would take a blank line for a row.
        self._width, self._delimiter, self._newline, self._quote = max(width, 2), delimiter, newline, quote
        self._longest = 1 << 16
        self._spans: list[tuple[int, int]] = []
        """The rows' lines: the first of each unbroken span, and the one after its last."""
        self._held: dict[int, tuple[int, bytes]] = {}

    def add(self, rows: Iterable[Record | RawRows], held: Container[int] = ()) -> None:
        """Blank lines stand in for a row whose line is in `held`, until `release` writes it there."""
        with self._path.open("ab") as file:
            for is_bulk, group in groupby(
                rows, lambda row: not isinstance(row, RawRows) and row[0] not in held
            ):
                while batch := list(islice(group, 500 if is_bulk else 1)):
                    content = self._encoded(batch)
                    self._longest = max(self._longest, len(content))
                    if is_bulk or isinstance(batch[0], RawRows):
                        self._note_lines(batch)
                        file.write(content)
                    else:
                        file.write(self._hold(batch[0][0], file.tell(), content))

    def _hold(self, line: int, offset: int, content: bytes) -> bytes:
        """Blank lines of the row's size. DuckDB drops the space that the row may need to fill them."""
        blank = self._newline.encode()
        content = content.removesuffix(blank) + b" " * (len(content) % len(blank)) + blank
        self._held[line] = offset, content
        return blank * (len(content) // len(blank))

    @property
    def last_line(self) -> int:
        return self._spans[-1][1] - 1 if self._spans else 0

    def release(self, lines: Iterable[int]) -> None:
        with self._path.open("r+b") as file:
            for line in lines:
                offset, content = self._held[line]
                file.seek(offset)
                file.write(content)
                self._spans.append((line, line + 1))

    def _encoded(self, batch: Sequence[Record | RawRows]) -> bytes:
        if isinstance(batch[0], RawRows):
            return batch[0].text.encode()
        records = [row[1] for row in batch if not isinstance(row, RawRows)]
        text, spare = StringIO(), [""] * (self._width - len(records[0]))
        writer = csv.writer(
            text, delimiter=self._delimiter, lineterminator=self._newline, quoting=csv.QUOTE_ALL
        )
        writer.writerows(([*cells, *spare] for cells in records) if spare else records)
        return text.getvalue().encode()

    def _note_lines(self, batch: Sequence[Record | RawRows]) -> None:
        spans = self._spans
        for row in batch:
            first, count = (row.line, row.count) if isinstance(row, RawRows) else (row[0], 1)
            spans.append((spans.pop()[0] if spans and spans[-1][1] == first else first, first + count))

    def relation(self, cells: Sequence[str], numbered: bool = False) -> str:
        """With those names for its first columns, and `line` if `numbered`, which slows a scan."""
        names = [*cells, *(f"spare{n}" for n in range(self._width - len(cells)))]
        types = ", ".join(f"{name}: 'varchar'" for name in names)
        # Unless its buffer is a multiple of 16 bytes, DuckDB may lose its place inside a quoted field.
        quote, longest = literal(self._quote), self._longest // 16 * 16 + 32
        rows = (
            f"(select {', '.join(cells)} from read_csv({path_literal(self._path)}, columns={{{types}}}, "
            f"delim={literal(self._delimiter)}, quote={quote}, escape={quote}, new_line={self._newline!r}, "
            f"header=false, auto_detect=false, hive_partitioning=false, {PARALLEL_IF_ABLE}, "
            f"max_line_size={longest}, buffer_size={8 * longest}))"
        )
        if not numbered:
            return rows
        spans = f"from_json('{[list(span) for span in sorted(self._spans)]}', '[[\"bigint\"]]')"
        lines = f"(select unnest(range(span[1], span[2])) as line from (select unnest({spans}) as span))"
        return f"(from {lines} positional join {rows})"
