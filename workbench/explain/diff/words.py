"""Sentences, each also in a form that gives away no row's values."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.audit.findings import MASK
from workbench.engine.canonical import shown_text
from workbench.engine.types import Column
from workbench.explain.diff.column_pairs import ColumnPair, exact_text, folded

_LONGEST_VALUE = 60
_MOST_LISTED = 3


class Words(NamedTuple):
    text: str
    plain: str

    @classmethod
    def of(cls, *parts: "str | Words") -> "Words":
        """A str must hold no row's values."""
        both = [Words(part, part) if isinstance(part, str) else part for part in parts]
        return cls("".join(part.text for part in both), "".join(part.plain for part in both))


@dataclass(frozen=True)
class Secrets:
    """The sensitive columns, by their folded names."""

    names: Collection[str] = ()

    def hides(self, *columns: str) -> bool:
        return any(folded(column) in self.names for column in columns)

    def on_both_sides(self, column_pairs: Iterable[ColumnPair]) -> "Secrets":
        pairs = ((pair.old.name, pair.new.name) for pair in column_pairs)
        return Secrets({*self.names, *(folded(name) for pair in pairs if self.hides(*pair) for name in pair)})

    def words(self, columns: Iterable[str], text: str, plain: str) -> Words:
        """`text` holds values of these columns."""
        return Words(plain if self.hides(*columns) else text, plain)

    def cell(self, sql: str, column: Column) -> str:
        return f"'{MASK}'" if self.hides(column.name) else as_text(sql, column)


def as_text(sql: str, column: Column) -> str:
    return shown_text(sql, column) if column.kind in ("float", "binary") else exact_text(sql)


def shown(value: str | None, column: Column) -> str:
    """Text is quoted, so that spaces show and 'NULL' is not NULL."""
    if value is None:
        return "NULL"
    short = value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}…"
    return repr(short) if column.kind in ("text", "other") else short


def listed(items: Sequence[str], joiner: str = "and", total: int | None = None) -> str:
    """With `total`, only the first few, and how many more there are."""
    if total is not None and total > _MOST_LISTED:
        items = [*items[:_MOST_LISTED], f"{total - _MOST_LISTED:,} more"]
    return f" {joiner} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def they(count: int, one: str, many: str) -> str:
    """As in "It has", "Both have" and "All 7 have"."""
    return f"It {one}" if count == 1 else f"{'Both' if count == 2 else f'All {count:,}'} {many}"
