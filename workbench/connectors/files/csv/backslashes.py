"""Files that put a backslash before a quote, as MySQL, PHP and Spark do, where CSV doubles it."""

import re
from collections.abc import Iterable

from workbench.connectors.files.csv.delimiters import DELIMITERS
from workbench.errors import WorkbenchError

QUOTE = "\ufdd0"
"""Stands for an escaped quote until the line is split. Unicode keeps it for a program's own use."""
_ESCAPE = re.compile(r"\\(\r\n|.)", re.DOTALL)
_MEANINGS = {'"': QUOTE, "\\": "\\", "'": "'", "\n": "\n", "\r\n": "\r\n"}


class EscapesFound(WorkbenchError):
    """The file must be read again from its start, since the lines before may have other escapes."""


class Backslashes:
    def __init__(self, delimiter: str | None) -> None:
        ends = re.escape(delimiter or "".join(DELIMITERS)) + "\r\n"
        self._field = re.compile(rf'(?<![^{ends}]) ?"(?:[^"]++|"")*+" *(?![^{ends}])')
        self._null = re.compile(rf"(?<![^{ends}])\\N(?![^{ends}])")

    def are_shown_by(self, block: str) -> bool:
        """Whether they make whole fields of lines that are not CSV."""
        # Looking for one character is far quicker than for two.
        if "\\" not in block or '\\"' not in block:
            return False
        as_csv, text = self._field.sub("", block), self.unescaped(block)
        rest = self._field.sub("", text)
        unmended = any(QUOTE in line and '"' in line for line in rest.splitlines())
        return not unmended and rest.count(QUOTE) < text.count(QUOTE) and rest.count('"') < as_csv.count('"')

    def unescaped(self, block: str) -> str:
        block = self._null.sub("", block) if "\\N" in block else block
        return _ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[0]), block)

    def require_one_meaning(self, blocks: Iterable[str], name: str) -> None:
        """A writer that leaves the backslash of C:\\data alone may have meant both of \\\\server."""
        seen: set[str] = set()
        for block in blocks:
            seen.update(_ESCAPE.findall(self._null.sub("", block)) if "\\" in block else ())
        if "\\" in seen and (lone := seen - _MEANINGS.keys()):
            raise WorkbenchError(
                f"{name} puts a backslash before its quotes, and has both \\{min(lone)} and \\\\, which can "
                "be one backslash or two. Export it with doubled quotes, or add quotes=True to make "
                "error rows of the lines with such a quote."
            )
