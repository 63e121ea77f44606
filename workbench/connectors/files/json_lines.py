"""Reads JSON Lines: an object a line. Numbers keep the digits that they were written with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from workbench.connectors.files.decoding import encoding_of, open_text, text_blocks
from workbench.connectors.files.layout.grid import Grid, RawRows, Record, sample_size
from workbench.connectors.files.layout.header import distinct_names
from workbench.connectors.files.options import FileOptions
from workbench.errors import WorkbenchError

_decode_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_NULL = msgspec.Raw(b"null")
_BARE_EXPONENT = "^(-?[0-9.]+)[eE]([0-9]+)$"
"""In JSON 1e5 is a number, never a code, so it is given a sign."""


class JsonGrid(Grid):
    """DuckDB's JSON reader rounds numbers, so it is given each row's values as delimited text."""

    may_have_totals = False

    def __init__(self, path: Path, file: FileOptions) -> None:
        super().__init__(path, file)
        self.notes.append("JSON Lines")
        self._encoding = encoding_of(path, file.encoding)
        self._keys: dict[str, None] = {}
        self._decoder: msgspec.json.Decoder[Any] | None = None
        strings: set[str] = set()
        # A key may first appear on any line.
        for first, block, decoded in self._blocks():
            for _, members, _ in () if decoded else _objects(block, first):
                if members and (first == 1 or not members.keys() <= self._keys.keys()):
                    strings.update(key for key, raw in members.items() if bytes(raw).startswith(b'"'))
                    self._keys.update(dict.fromkeys(members))
            if not self._keys:
                break
            self._decoder = self._decoder if decoded else _row_decoder(list(self._keys))
        if not self._keys:
            raise WorkbenchError(
                f"{path.name} is not JSON Lines: it must hold one whole object on each line."
            )
        self.names = distinct_names(
            [key.strip() or f"column_{n}" for n, key in enumerate(self._keys, 1)], path.name
        )
        self.quoted = {n for n, key in enumerate(self._keys) if key in strings}
        self.point_columns = {n: "" for n in range(len(self._keys)) if n not in self.quoted}
        self.sample_size = sample_size(len(self._keys))
        self.sample = list(islice(self.records(), self.sample_size))

    def _blocks(self, decode: bool = True) -> Iterator[tuple[int, str, list[Any] | None]]:
        """Each block's first line, its text, and its rows if every line is an object with known keys."""
        first = 1
        with open_text(self.path, self._encoding) as text:
            for block in text_blocks(text, self.path.name, first_size=1 << 16):
                count = block.count("\n") + (block.count("\r") - block.count("\r\n") if "\r" in block else 0)
                try:
                    rows = self._decoder.decode_lines(block) if self._decoder and decode else None
                except (msgspec.MsgspecError, RecursionError):
                    rows = None
                yield first, block, rows if rows and len(rows) == count else None
                first += count

    def records(self) -> Iterator[Record]:
        for first, block, _ in self._blocks(decode=False):
            for number, members, line in _objects(block, first):
                yield (
                    self._broken(number, line)
                    if members is None
                    else (number, [_text(members.get(key, _NULL)) for key in self._keys], None)
                )

    def _broken(self, number: int, line: str) -> Record:
        return number, [line.rstrip(), *[None] * (len(self._keys) - 1)], "It is not a JSON object."

    @property
    def raw_format(self) -> tuple[int, str, str, str]:
        return len(self.names), "\x01", "\n", ""

    def rows(self) -> Iterator[Record | RawRows]:
        end = b"\n" if len(self._keys) > 1 else b"\x01\n"
        for first, block, rows in self._blocks():
            if rows:
                yield RawRows(
                    (end.join(map(b"\x01".join, map(msgspec.structs.astuple, rows))) + end).decode(),
                    len(rows),
                    first,
                )
            for number, members, line in () if rows else _objects(block, first):
                if members is None:
                    yield self._broken(number, line)
                else:
                    yield RawRows(
                        (b"\x01".join(members.get(key, _NULL) for key in self._keys) + end).decode(),
                        1,
                        number,
                    )

    def cell_sql(self, cell: str) -> str:
        string = f"case when contains({cell}, '\\') then {cell}::json ->> '$' else {cell}[2:-2] end"
        signed = f"regexp_replace({cell}, '{_BARE_EXPONENT}', '\\1e+\\2')"
        number = f"case when contains({cell}, 'e') or contains({cell}, 'E') then {signed} else {cell} end"
        return f"case when starts_with({cell}, '\"') then {string} when {cell} <> 'null' then {number} end"


def _row_decoder(keys: list[str]) -> msgspec.json.Decoder[Any] | None:
    """None if msgspec cannot give a field one of these names."""
    if any(re.search(r'["\\\x00-\x1f]', key) for key in keys):
        return None
    names = {f"f{n}": key for n, key in enumerate(keys)}
    fields = [(name, msgspec.Raw, _NULL) for name in names]
    return msgspec.json.Decoder(
        msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=True, gc=False)
    )


def _objects(block: str, first: int) -> Iterator[tuple[int, dict[str, msgspec.Raw] | None, str]]:
    for number, line in enumerate(StringIO(block, newline=""), first):
        try:
            yield number, _decode_object(line), line
        except (msgspec.MsgspecError, RecursionError):
            if line.strip():
                yield number, None, line


def _text(raw: msgspec.Raw) -> str | None:
    text = bytes(raw).decode()
    if text.startswith('"'):
        return msgspec.json.decode(text, type=str)
    return None if text == "null" else re.sub(_BARE_EXPONENT, r"\1e+\2", text)
