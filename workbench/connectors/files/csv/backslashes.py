"""Finds and undoes the backslash escapes that MySQL, PHP and Spark write."""

import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

from workbench.connectors.files.csv.delimiters import DELIMITERS
from workbench.connectors.files.decoding import open_bytes, open_text, text_blocks
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import file_errors
from workbench.errors import WorkbenchError

QUOTE = "\ufdd0"
"""Stands for an escaped quote until the line is split. Unicode keeps it for a program's own use."""
_ESCAPE = re.compile(r"\\(\r\n|.)", re.DOTALL)
_MEANINGS = {'"': QUOTE, "\\": "\\", "'": "'", "\n": "\n", "\r\n": "\r\n"}


class Backslashes:
    def __init__(self, path: Path, encoding: str, file: FileOptions) -> None:
        self._path, self._encoding, self._file = path, encoding, file
        ends = re.escape(file.delimiter or "".join(DELIMITERS)) + "\r\n"
        self._field = re.compile(rf'(?<![^{ends}]) ?"(?:[^"]++|"")*+" *(?![^{ends}])')
        self._null = re.compile(rf"\\N(?<![^{ends}]..)(?![^{ends}])")
        self._doubled_quote = re.compile(rf'""(?<=[^{ends}"\\ ]..)')

    def are_escapes(self, ask: bool) -> bool:
        """Only a quote proves it. With `ask`, raises if they may be: the feed's next file may have one."""
        if self._file.escapes is not None or self._file.quotes is not None or not self._has_any():
            return bool(self._file.escapes)
        if any(map(self._escapes_quotes, self._blocks())):
            self._require_one_meaning()
            return True
        if ask and (found := self._possible_escape()):
            lines = (line for block in self._blocks() for line in StringIO(block, newline=""))
            number = next(n for n, line in enumerate(lines, 1) if found in line)
            raise WorkbenchError(
                f"{self._path.name}, line {number}: {found.strip()} may be an escape, as from MySQL. Add "
                "escapes=True if \\N is NULL and \\\\ is one backslash, or escapes=False if they are text."
            )
        return False

    def unescaped(self, block: str) -> str:
        return _ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[0]), self._null.sub("", block))

    def _has_any(self) -> bool:
        """Most files have none, and are spared the decoding."""
        with file_errors(self._path.name), open_bytes(self._path) as file:
            return any(b"\\" in chunk for chunk in iter(lambda: file.read(1 << 18), b""))

    def _blocks(self) -> Iterator[str]:
        with open_text(self._path, self._encoding) as text:
            yield from text_blocks(text, self._path.name)

    def _escapes_quotes(self, block: str) -> bool:
        """Whether escapes make whole fields of lines that are not CSV."""
        if '\\"' not in block:
            return False
        as_csv, text = self._field.sub("", block), self.unescaped(block)
        rest = self._field.sub("", text)
        unmended = any(QUOTE in line and '"' in line for line in rest.splitlines())
        return not unmended and rest.count(QUOTE) < text.count(QUOTE) and rest.count('"') < as_csv.count('"')

    def _possible_escape(self) -> str:
        """Empty if the file also has what such writers never write: a lone backslash, or a doubled quote."""
        if any(map(self._null.search, self._blocks())):
            return "\\N"
        seen: set[str] = set()
        for block in self._blocks():
            seen.update(_ESCAPE.findall(block))
            if '"' in seen or seen - _MEANINGS.keys() or self._doubled_quote.search(block):
                return ""
        return f"\\{max(seen)}" if seen else ""

    def _require_one_meaning(self) -> None:
        """A writer that leaves the backslash of C:\\data alone may have meant both of \\\\server."""
        seen = {each for block in self._blocks() for each in _ESCAPE.findall(self._null.sub("", block))}
        if "\\" in seen and (lone := seen - _MEANINGS.keys()):
            raise WorkbenchError(
                f"{self._path.name} puts a backslash before its quotes, and has both \\{min(lone)} and \\\\, "
                "which can be one backslash or two. Add escapes=True if it is one, or else export the "
                "file with doubled quotes."
            )
