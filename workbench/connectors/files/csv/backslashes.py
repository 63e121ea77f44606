"""Finds and undoes the backslash escapes that MySQL, PHP and Spark write."""

import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from pathlib import Path

from workbench.connectors.files.decoding import open_bytes, open_text, text_blocks
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import file_errors
from workbench.errors import WorkbenchError

QUOTE = "\ufdd0"
"""Stands for an escaped quote until the line is split. Unicode keeps it for a program's own use."""
_ALL, _NULLS = "backslash escapes (\\N is NULL)", "\\N read as NULL"
_ESCAPE = re.compile(r"\\(\r\n|.)", re.DOTALL)
_MEANINGS = {'"': QUOTE, "\\": "\\", "'": "'", "\n": "\n", "\r\n": "\r\n"}


class Backslashes:
    def __init__(self, path: Path, encoding: str, file: FileOptions, delimiters: str) -> None:
        self._path, self._encoding, self._file = path, encoding, file
        ends = re.escape(delimiters) + "\r\n"
        self._field = re.compile(rf'(?<![^{ends}]) ?"(?:[^"]++|"")*+" *(?![^{ends}])')
        self._null = re.compile(rf"\\N(?<![^{ends}]..)(?![^{ends}])")
        self._doubled_quote = re.compile(rf'""(?<=[^{ends}"\\ ]..)')

    def find(self, whole: bool, ask: bool = True) -> str:
        """The report's note on the escapes, or "". A quote proves them, and so does a bare \\N.

        With `ask`, raises if a whole file may have them: the feed's next file may bring the proof.
        """
        most = None if whole else 1
        if self._file.escapes is not None or self._file.quotes is not None or not self._has_any(most):
            return _ALL if self._file.escapes else ""
        if not any(map(self._escapes_quotes, self._blocks(most))):
            with_null = (block for block in self._blocks(most) if self._null.search(block))
            if not any(self.unescaped(block, _NULLS) != block for block in with_null):
                if whole and ask:
                    self._refuse_possible_escape()
                return ""
            if any(map(self._doubled_quote.search, self._blocks(most))):
                return _NULLS  # As from PostgreSQL, which escapes nothing in CSV.
        if whole:
            self._require_one_meaning()
        return _ALL

    def unescaped(self, block: str, escapes: str) -> str:
        if escapes == _ALL:
            return _ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[0]), self._null.sub("", block))
        return re.sub(f"({self._field.pattern})|{self._null.pattern}", r"\1", block) if escapes else block

    def _has_any(self, most: int | None) -> bool:
        """Most files have none, and are spared the decoding."""
        with file_errors(self._path.name), open_bytes(self._path) as file:
            chunks = iter(lambda: file.read(1 << 18), b"")
            return any(b"\\" in chunk for chunk in islice(chunks, most and 4 * most))

    def _blocks(self, most: int | None = None) -> Iterator[str]:
        with open_text(self._path, self._encoding) as text:
            yield from islice(text_blocks(text, self._path.name), most)

    def _escapes_quotes(self, block: str) -> bool:
        """Whether escapes make whole fields of lines that are not CSV."""
        if '\\"' not in block:
            return False
        as_csv, text = self._field.sub("", block), self.unescaped(block, _ALL)
        rest = self._field.sub("", text)
        unmended = any(QUOTE in line and '"' in line for line in rest.splitlines())
        return not unmended and rest.count(QUOTE) < text.count(QUOTE) and rest.count('"') < as_csv.count('"')

    def _refuse_possible_escape(self) -> None:
        """Unless the file also has what such writers never write: a lone backslash, or a doubled quote."""
        seen: set[str] = set()
        for block in self._blocks():
            seen.update(_ESCAPE.findall(block))
            if '"' in seen or seen - _MEANINGS.keys() or self._doubled_quote.search(block):
                return
        if "\\" in seen:
            lines = (line for block in self._blocks() for line in StringIO(block, newline=""))
            number = next(n for n, line in enumerate(lines, 1) if "\\\\" in line)
            raise WorkbenchError(
                f"{self._path.name}, line {number}: \\\\ may be an escape, as from MySQL. Add "
                "escapes=True if it is one backslash, or escapes=False if it is two."
            )

    def _require_one_meaning(self) -> None:
        """A writer that leaves the backslash of C:\\data alone may have meant both of \\\\server."""
        seen = {each for block in self._blocks() for each in _ESCAPE.findall(self._null.sub("", block))}
        if "\\" in seen and (lone := seen - _MEANINGS.keys()):
            raise WorkbenchError(
                f"{self._path.name} has backslash escapes, and both \\{min(lone)} and \\\\, "
                "which can be one backslash or two. Add escapes=True if it is one, or else export the "
                "file as plain CSV."
            )
