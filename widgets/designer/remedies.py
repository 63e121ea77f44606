"""A reader's message names the option that settles it. These are the same options as buttons."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from workbench.connectors.file import File
from workbench.engine.types import Column

_TYPE = re.compile(r'types=\{".*": "(\w+)"\}')
_FORMAT = re.compile(r'\b(dates|decimal)="([^"]+)"')
_WORDS = {"dmy": "Day first", "mdy": "Month first", ".": "Decimal point", ",": "Decimal comma"}


class Remedy(NamedTuple):
    words: str
    file: File
    """With the option set."""


def for_column(file: File, column: Column) -> list[Remedy]:
    found = [
        Remedy(f"Read as {kind}", replace(file, types={**(file.types or {}), column.name: kind}))
        for kind in _TYPE.findall(column.doubt)
    ]
    for name, value in _FORMAT.findall(column.doubt):
        option: dict[str, Any] = {name: value}
        found.append(Remedy(_WORDS.get(value, value), replace(file, **option)))
    return found


def for_error(file: File, source_name: str, error: str) -> list[Remedy]:
    if "add overflow=" not in error:
        return []
    overflow = f"{source_name.lower()}_error_rows.csv"
    return [Remedy(f"Set them aside in {overflow}", replace(file, overflow=overflow))]
