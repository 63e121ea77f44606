"""One BIGINT for a row's values, the same in every engine.

Printing and hashing whole rows costs a database more than sending them. So numbers and dates are weighted and
added, and only the other values are hashed, as one text.
"""

import random
from collections.abc import Callable, Sequence

from workbench.audit.dialects import dialect_named
from workbench.connectors.databases.decimals import ANY_DECIMAL, digits_of
from workbench.explain.twins import Twin, Which

# A term is about 2^31 at most, times a weight under 2^26, so 50 of them fit a BIGINT. Both limits are primes.
_TERM_LIMIT = 2_147_483_029
_SUM_LIMIT = 2**57 - 13
_AT_ONCE = 50
"""Also within the 100 arguments of a PostgreSQL function."""
_NULL = 2**31 + 11
_UP_TO_32_BITS = {"TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "DATE"}
_LONG_TEXT = 2_000
"""Past this many bytes in a row, SHA-256 is the faster hash in DuckDB."""


class RowNumbers:
    def __init__(self, dialect: str, which: Which, native: bool) -> None:
        self.dialect, self.in_postgresql = dialect_named(dialect), dialect == "postgresql"
        self._which, self._native = which, native

    def of(self, twins: Sequence[Twin]) -> str:
        values, texts, lengths = [], [], []
        for twin in twins:
            column = twin.column(self._which)
            name = self.dialect.name(column)
            if whole := self._whole_number(twin, name):
                is_small = {twin.old.type, twin.new.type} <= _UP_TO_32_BITS
                values.append(f"cast({whole} as bigint){f' % {_TERM_LIMIT}' * (not is_small)}")
                continue
            # The joined text alone would not show which value is NULL, or where a text ends.
            texts.append(self.dialect.canonical(name, column))
            if twin.kinds & {"text", "other", "binary"}:
                lengths.append(self.dialect.byte_length(texts[-1]))
                values.append(f"cast({lengths[-1]} as bigint)")
            else:
                values.append(f"cast(case when {name} is not null then 0 end as bigint)")
        weights = random.Random(0).sample(range(2**25, 2**26), len(values))
        terms = [f"coalesce({value}, {_NULL}) * {by}" for value, by in zip(values, weights, strict=True)]
        # With no constant, a row and its reversal would cancel out.
        terms.append(f"{self._hash(texts, lengths)} % {_SUM_LIMIT}" if texts else str(_SUM_LIMIT // 3))
        return _folded(terms, lambda some: f"(({' + '.join(some)}) % {_SUM_LIMIT})")

    def _whole_number(self, twin: Twin, name: str) -> str:
        """Empty unless the values of both sides scale to a BIGINT."""
        types = {twin.old.type, twin.new.type}
        if twin.kinds == {"integer"} and types <= {*_UP_TO_32_BITS, "UINTEGER", "BIGINT"}:
            return name
        if twin.kinds == {"date"}:
            return self.dialect.days(name)
        if twin.kinds == {"decimal"} and ANY_DECIMAL not in types:
            sizes = [digits_of(each) for each in types]
            scale = max(own for _, own in sizes)
            if max(digits - own for digits, own in sizes) + scale <= 18:
                # DuckDB's product stays within 18 digits, unless a factor is wider.
                wide = digits_of(twin.column(self._which).type)[0] + scale >= 18
                return f"{name} * cast({10**scale} as decimal({19 if wide else scale + 1}, 0))"
        return ""

    def _hash(self, texts: Sequence[str], lengths: Sequence[str]) -> str:
        text = _folded(texts, lambda some: f"concat_ws('|', {', '.join(some)})")
        digest = f"cast({self.dialect.digest(text)} as bigint)"
        if not self._native:
            return digest
        sizes = ["0", *(f"coalesce({each}, 0)" for each in lengths)]
        size = _folded(sizes, lambda some: f"({' + '.join(some)})")
        return f"(case when {size} > {_LONG_TEXT} then {digest} else hashtextextended({text}, 0) end)"


def _folded(parts: Sequence[str], join: Callable[[Sequence[str]], str]) -> str:
    if len(parts) <= _AT_ONCE:
        return join(parts)
    return _folded([join(parts[at : at + _AT_ONCE]) for at in range(0, len(parts), _AT_ONCE)], join)
