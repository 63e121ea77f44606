"""A sample of one column, and the questions that tell its kind."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import pyarrow.compute as pc

from workbench.matching.arrays import Flags
from workbench.matching.fields import headers, strings, vocabulary
from workbench.matching.fields.comparator import plain_words
from workbench.matching.fields.dates import Date
from workbench.matching.fields.records import Records
from workbench.matching.fields.strings import Texts

_ROWS_SAMPLED = 3000
_VALUES_READ, _FEWEST_VALUES = 300, 30
WORD = "word"
"""Short names whose kind only the other columns can settle."""
SMALL_NUMBERS, AMOUNT = "small numbers", "an amount"


class Choice(NamedTuple):
    kind: str
    reason: str


class Sample:
    def __init__(self, records: Records, column: str) -> None:
        self.records, self.column, self.hint = records, column, headers.hint_in(column)
        self.of_another = not headers.OTHER_PEOPLE.isdisjoint(headers.words_in(column))
        rows: Texts = records.sample(column, _ROWS_SAMPLED)
        self.plain_rows = plain_words(rows)
        self.filled = strings.lengths(self.plain_rows) > 0
        """For each of the sampled records, which are the same for every column."""
        plain, self.raw = self.plain_rows.filter(self.filled), rows.filter(self.filled).slice(0, _VALUES_READ)
        if len(plain) < _FEWEST_VALUES and records.size > _ROWS_SAMPLED:
            rows = records.compared(column)
            rows = rows.filter(strings.lengths(rows) > 0).slice(0, _VALUES_READ)
            self.raw = rows.filter(strings.lengths(plain_words(rows)) > 0)
            plain = plain_words(self.raw)
        self.size = len(plain)
        self.distinct = len(pc.unique(plain))
        self.words: list[list[str]] = [value.split() for value in plain.slice(0, _VALUES_READ).to_pylist()]

    def share(self, pattern: str) -> float:
        """Of the values as written, those in which the pattern is found."""
        return float(strings.flags(pc.match_substring_regex(self.raw, pattern)).mean()) if self.size else 0.0

    def holding(self, choices: frozenset[str]) -> float:
        return sum(not choices.isdisjoint(words) for words in self.words) / max(len(self.words), 1)

    def within(self, records: Flags) -> float:
        """The share of its values that belong to these of the sampled records."""
        return float((self.filled & records).sum() / max(self.filled.sum(), 1))

    @cached_property
    def initials(self) -> float:
        return self.share(r"(^|[ ,.])\pL\.")

    @cached_property
    def streets(self) -> float:
        return self.holding(vocabulary.STREET_TYPES) + self.share(f"(?i){vocabulary.STREET_ENDINGS}\\b")

    @cached_property
    def mean_words(self) -> float:
        return sum(map(len, self.words)) / max(len(self.words), 1)

    @cached_property
    def given_names(self) -> float:
        """Many given names are words too, so in a longer text only the first two count."""
        known = vocabulary.given_names()
        return sum(not known.isdisjoint(words[:2]) for words in self.words) / max(len(self.words), 1)

    @cached_property
    def firms(self) -> float:
        signs = rf"&|\b\pL\.\pL\.(\pL\.?)?$|商事|物産|工業|商店|{vocabulary.EASTERN_LEGAL_FORMS}"
        return self.holding(vocabulary.FIRM_WORDS) + self.share(signs)

    @property
    def people_among_firms(self) -> bool:
        others = [words for words in self.words if vocabulary.FIRM_WORDS.isdisjoint(words)]
        named = sum(len(words) < 5 and not vocabulary.given_names().isdisjoint(words[:2]) for words in others)
        return named > 0.4 * len(others)

    @cached_property
    def years(self) -> list[int]:
        """Sorted; empty unless the values are dates."""
        some = self.raw.slice(0, _VALUES_READ // 3)
        some = some.filter(~strings.flags(pc.match_substring_regex(some, "^(1900|0001|9999|0000)|1900$")))
        # Five digits may be a spreadsheet's date, but only a header can say so.
        if (
            self.share(r"\d\d") - self.share(r"^\d{5}$") < 0.7
            or self.mean_words > 8
            or self.share(r"\pL{3}.*\pL{10}") > 0.3
        ):
            return []
        dates = [date for date in Date.clean(pc.utf8_slice_codeunits(some, 0, 32)).to_pylist() if date]
        valid = [d for d in dates if "1000" < d[:4] < "2200" and "00" < d[4:6] <= "12" and d[6:] <= "31"]
        return sorted(int(date[:4]) for date in valid) if len(valid) > 0.7 * len(some) else []

    @property
    def few_values(self) -> bool:
        return self.distinct <= min(30, self.size / 8)

    @property
    def much_repeated(self) -> bool:
        """As towns are, and the whole names of people and firms are not."""
        return self.size >= 100 and self.distinct < 0.3 * self.size

    @property
    def repeats(self) -> bool:
        return self.distinct < self.size or self.records.repeats(self.column)

    def beside(self, other: "Sample") -> list[tuple[str, str]]:
        """The cleaned values of both columns, in the rows that have both."""
        rows = zip(self.plain_rows.to_pylist(), other.plain_rows.to_pylist(), strict=True)
        return [row for row in rows if all(row)]

    def follows(self, other: "Sample") -> float:
        """How often rows that agree on the other column agree on this one."""
        rows = self.beside(other)
        together = sum(count - 1 for count in Counter(rows).values())
        return together / max(len(rows) - len({value for _, value in rows}), 5)
