"""A column and its counterpart on the other side, compared by value whatever their types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Generic, Literal, TypeVar

from workbench.engine.canonical import as_double, canonical_text, shown_text, text_beside
from workbench.engine.quoting import identifier
from workbench.engine.types import MOMENTS, NUMERIC, Column, Kind

T = TypeVar("T")
Which = Literal["old", "new"]
BOTH: tuple[Which, Which] = ("old", "new")
_EXACT: frozenset[Kind] = frozenset({"integer", "decimal"})
_FINEST = Decimal("1e-12")
"""A finer tolerance would be blurred by the 15 decimals of `as_decimal`."""
_WHOLE_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 20}


def stored(which: Which, name: str) -> str:
    """A column's name in a table that holds both sides."""
    return identifier(f"{which}:{name}")


@dataclass(frozen=True)
class OldAndNew(Generic[T]):
    old: T
    new: T

    def __getitem__(self, which: Which) -> T:
        return self.old if which == "old" else self.new


@dataclass(frozen=True)
class ColumnPair(OldAndNew[Column]):
    tolerance: Decimal | timedelta | None = None

    @property
    def name(self) -> str:
        return self.old.name

    @property
    def kinds(self) -> set[Kind]:
        return {self.old.kind, self.new.kind}

    @property
    def _has_floats(self) -> bool:
        return "float" in self.kinds and self.kinds <= NUMERIC

    @property
    def has_bytes_on_one_side(self) -> bool:
        return self.old.has_bytes != self.new.has_bytes

    @property
    def checksums_alike(self) -> bool:
        """Whether values that are equal here also have the same checksum."""
        alike = (NUMERIC, {"timestamp", "instant"}, {"text", "integer"}, {"text", "date"})
        return len(self.kinds) == 1 or any(self.kinds <= kinds for kinds in alike)

    def stored(self, which: Which) -> str:
        return stored(which, self[which].name)

    def comparable(self, which: Which, sql: str = "") -> str:
        """Of one type on both sides, and equal exactly where the values are."""
        column, kinds = self[which], self.kinds
        sql = sql or identifier(column.name)
        if column.kind == "text":
            sql = exact_text(sql)
        if kinds == {"text"}:
            return sql
        if self.old.type == self.new.type and not kinds & {"float", "other"}:
            return sql
        if kinds <= _EXACT | {"boolean"} and (common := self._common_decimal()):
            return f"{sql}::{common}"
        if kinds <= MOMENTS and "_NS" not in self.old.type + self.new.type:
            return f"{sql}::timestamp"
        if kinds <= MOMENTS | {"text"}:
            return _moment_text(sql, column)
        if column.kind == "text" and kinds & NUMERIC:
            return _number_text(sql)
        return self.text_beside(which, shown_text(sql, column))

    def text_beside(self, which: Which, text: str) -> str:
        return text_beside(text, self[which], self.new if which == "old" else self.old)

    def hashed(self, which: Which, sql: str = "") -> str:
        """Arguments for hash().

        DuckDB gives a 128-bit 0 and -1 one hash, and often texts that differ only in every eighth byte. So
        such values are given twice, the second time as a double or shifted by four bytes.
        """
        value, kinds = self.comparable(which, sql), self.kinds
        if kinds <= _EXACT and (common := self._common_decimal()):
            narrow = self.old.type == self.new.type == "BIGINT" or _digits(Column("", common))[0] <= 18
            return value if narrow else f"{value}, {value}::double"
        if self.old.type == self.new.type and kinds <= MOMENTS | {"boolean", "time"}:
            return value
        return f"{value}, '    ' || {value}"

    def quickly_hashed(self, which: Which, sql: str = "") -> str:
        """Floats are not printed, so values that are equal to 15 digits may hash differently."""
        column = self[which]
        if not self._has_floats:
            return self.hashed(which, sql)
        value = self._as_double(which, sql or identifier(column.name))
        if not (too_long := self._too_long_for_a_float(value)):
            return value
        return f"{value}, {'false' if column.kind == 'float' else too_long}"

    def _as_double(self, which: Which, sql: str) -> str:
        return as_double(sql, self[which]) if self[which].kind == "float" else f"{sql}::double"

    def _too_long_for_a_float(self, double: str) -> str:
        """A test for whether the exact side may have over 15 digits; empty if its type rules that out."""
        digits, scale = next((_digits(x) for x in (self.old, self.new) if x.kind in _EXACT), (0, 0))
        return f"coalesce(abs({double}) >= 1e{15 - scale}, false)" if digits > 15 else ""

    def differs(self, old: str = "", new: str = "") -> str:
        """Of two values, by default those in a table that holds both sides."""
        old, new = old or self.stored("old"), new or self.stored("new")
        tests = [f"{self.comparable('old', old)} is distinct from {self.comparable('new', new)}"]
        if self._has_floats:
            # Printing a float is slow, so it is left for values that are close and not equal.
            one, other = self._as_double("old", old), self._as_double("new", new)
            equal = f"{one} is not distinct from {other} and not {self._too_long_for_a_float(one) or 'false'}"
            far_apart = f"{one} / {other} not between 0.9999999999999 and 1.0000000000001"
            tests = [f"case when {equal} then false when {far_apart} then true else {tests[0]} end"]
        if isinstance(self.tolerance, timedelta):
            gap = f"abs(epoch_us({old}::timestamp) - epoch_us({new}::timestamp))"
            tests.append(f"({gap} <= {self.tolerance // timedelta(microseconds=1)}) is not true")
        elif self.tolerance:
            gap = f"try(abs({as_decimal(old, self.old)} - {as_decimal(new, self.new)}))"
            if self.tolerance < _FINEST and not self.kinds <= _EXACT:
                gap = f"abs(try_cast({old} as double) - try_cast({new} as double))"
            elif self.tolerance < _FINEST:
                gap = f"try(abs({old} - {new}))"
            # Whole numbers in a column of text may be codes.
            fraction = f" and contains({old} || {new}, '.')" if self.kinds == {"text"} else ""
            tests.append(f"({gap} <= {self.tolerance:f}{fraction}) is not true")
        return " and ".join(tests)

    def _common_decimal(self) -> str:
        sizes = [_digits(self.old), _digits(self.new)]
        scale = max(scale for _, scale in sizes)
        digits = max(digits - own for digits, own in sizes) + scale
        return f"DECIMAL({digits},{scale})" if digits <= 38 else ""


def _digits(column: Column) -> tuple[int, int]:
    if column.kind == "decimal":
        return column.precision, column.scale
    return 1 if column.kind == "boolean" else _WHOLE_DIGITS.get(column.type.removeprefix("U"), 39), 0


def exact_text(sql: str) -> str:
    """Compared byte by byte, even if the column's collation ignores case or accents."""
    return f'({sql}::varchar collate "C")'


def as_decimal(sql: str, column: Column) -> str:
    """A float as the decimal that it shows; NULL for what is no number."""
    value = sql if column.kind in _EXACT else canonical_text(sql, column)
    return f"try_cast({value} as decimal(38, 15))"


def _number_text(text: str) -> str:
    """One stray word leaves a column as text; its 0.50 still equals the number 0.5. Its 007 is not 7."""
    trimmed = rf"regexp_replace(rtrim(rtrim({text}, '0'), '.'), '^(-?)(\.|$)', '\10\2')"
    return rf"if(regexp_full_match({text}, '-?(0|[1-9]\d*)?\.\d+'), {trimmed}, {text})"


def _moment_text(sql: str, column: Column) -> str:
    if column.kind != "text":
        return f"{sql}::{'timestamp_ns' if column.type.endswith('_NS') else 'timestamp'}::varchar"
    iso = rf"regexp_matches({sql}, '^\d{{4}}-\d\d-\d\d($|[T ]\d)')"
    iso += rf" and not regexp_matches({sql}, '\.\d{{6,}}[1-9]')"  # The cast would drop these digits.
    return f"coalesce(if({iso}, try_cast({sql} as timestamptz)::timestamp::varchar, null), {sql})"


def hash_of(arguments: Iterable[str]) -> str:
    return f"hash({', '.join(arguments) or 1})"


def hash_of_columns(columns: Iterable[Column], alias: str = "") -> str:
    """To compare rows of one side with each other."""
    prefix = f"{alias}." if alias else ""
    return hash_of(pair.hashed("old", prefix + identifier(pair.name)) for pair in with_themselves(columns))


def with_themselves(columns: Iterable[Column]) -> list[ColumnPair]:
    return [ColumnPair(column, column) for column in columns]


def count_distinct(column_pairs: Iterable[ColumnPair], which: Which) -> str:
    return f"count(distinct {hash_of(pair.hashed(which) for pair in column_pairs)})"


def folded(name: str) -> str:
    return name.strip().casefold()


def namesakes(old: Sequence[Column], new: Sequence[Column]) -> list[ColumnPair]:
    """The columns of the same name, in any letter case."""
    named = {folded(column.name): column for column in new}
    exact = {column.name: column for column in new}
    return [ColumnPair(x, exact.get(x.name) or named[folded(x.name)]) for x in old if folded(x.name) in named]
