"""Works out what each column is, from its name and a sample of its values."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from workbench.matching import headers
from workbench.matching.fields import knowledge, strings
from workbench.matching.fields.comparison import plain_words
from workbench.matching.fields.dates import Date
from workbench.matching.fields.strings import HAN, Texts
from workbench.matching.kinds import IGNORE, NAME_KINDS
from workbench.matching.records import Records

_ROWS_SAMPLED = 3000
_VALUES_READ = 300
_WORD = "word"
"""Short names whose kind only the other columns can settle."""
_BY_NAME, _BY_VALUES = "from its name", "from its values"


class Choice(NamedTuple):
    kind: str
    reason: str


class _Sample:
    def __init__(self, records: Records, column: str) -> None:
        self.records, self.column = records, column
        self.rows: Texts = records.sample(column, _ROWS_SAMPLED)
        plain = plain_words(self.rows)
        filled = strings.lengths(plain) > 0
        self.plain, self.raw = plain.filter(filled), self.rows.filter(filled)
        self.size = len(self.plain)
        self.distinct = len(pc.unique(self.plain))
        self.words = [value.split() for value in self.plain.slice(0, _VALUES_READ).to_pylist()]

    def share(self, pattern: str) -> float:
        return float(strings.flags(pc.match_substring_regex(self.raw.slice(0, _VALUES_READ), pattern)).mean())

    def holding(self, choices: frozenset[str]) -> float:
        return fmean(not choices.isdisjoint(words) for words in self.words)

    @cached_property
    def mean_words(self) -> float:
        return fmean(map(len, self.words))

    @cached_property
    def given_names(self) -> float:
        return self.holding(frozenset(name for name in knowledge.full_forms() if len(name) > 2))

    @cached_property
    def years(self) -> list[int]:
        """Sorted; empty unless the values are dates."""
        some = self.raw.slice(0, _VALUES_READ // 3)
        some = some.filter(~strings.flags(pc.match_substring_regex(some, "^(1900|0001|9999|0000)|1900$")))
        dates = [date for date in Date.clean(pc.utf8_slice_codeunits(some, 0, 32)).to_pylist() if date]
        valid = [
            date for date in dates if "1000" < date[:4] < "2200" and date[4:6] <= "12" and date[6:] <= "31"
        ]
        return sorted(int(date[:4]) for date in valid) if len(valid) > 0.7 * len(some) else []

    @property
    def few_values(self) -> bool:
        return self.distinct <= min(30, self.size / 8)

    @property
    def repeats(self) -> bool:
        return self.distinct < self.size or self.records.repeats(self.column)


def choose_kinds(records: Records, columns: list[str], given: Mapping[str, str]) -> dict[str, Choice]:
    samples = {column: _Sample(records, column) for column in columns if column not in given}
    hints = {column: headers.hint_in(column) for column in samples}
    choices = {column: _choose(sample, hints[column]) for column, sample in samples.items()}
    choices |= {column: Choice(kind, "as you set it") for column, kind in given.items()}
    choices = {column: choices[column] for column in columns}
    _settle_words(choices, samples, hints)
    _settle_numbers(choices, samples)
    return choices


def _choose(sample: _Sample, hint: str | None) -> Choice:
    if not sample.size:
        return Choice(IGNORE, "it is empty")
    if sample.records.kind_of(sample.column) in ("boolean", "time", "binary", "other"):
        return Choice(IGNORE, "its type says nothing about identity")
    if sample.share(r"^[^@]+@[^@\s]+\.[^@]+$") > 0.6 and hint != headers.BOOKKEEPING:
        return Choice("email", _BY_VALUES)
    if hint in (headers.BOOKKEEPING, headers.AMOUNT):
        return Choice(
            IGNORE, "an amount" if hint == headers.AMOUNT else "it describes the record, not who it is"
        )
    if hint == headers.BIRTH:
        return Choice(
            "date" if sample.years or sample.share(r"\d\D+\d|\d{8}") > 0.5 else "category", _BY_NAME
        )
    if hint not in ("phone", "postcode", headers.PERSONAL_ID) and sample.years:
        return _choose_date(sample)
    numeric = sample.share(r"\d") > 0.7
    if hint == headers.PERSONAL_ID and numeric:
        return Choice("identifier", _BY_NAME)
    if hint == "identifier" and numeric:
        return _choose_code(sample)
    if hint in (headers.NAME, "full name"):
        return Choice(_choose_name(sample, hint), "from its name and its values")
    if hint in (None, headers.PERSONAL_ID, "identifier") or not _bears_out(sample, hint, numeric):
        return _choose_by_values(sample, numeric)
    return Choice(str(hint), _BY_NAME)


def _bears_out(sample: _Sample, hint: str | None, numeric: bool) -> bool:
    if hint in ("phone", "postcode"):
        return numeric
    if hint in (*NAME_KINDS, "organisation", "city"):
        return sample.share(r"\pL") > 0.5
    if hint == "long text":
        return not sample.few_values and sample.mean_words > 1.5
    return hint != "email" or sample.share("@") > 0.2


def _choose_date(sample: _Sample) -> Choice:
    years = sample.years
    timed = sample.share(r"\d:\d\d") - sample.share(r"00:00:00") > 0.5
    if timed or years[len(years) // 5] >= 2005:
        return Choice(IGNORE, "recent dates or times, such as those of a load")
    if re.fullmatch("date|datum|fecha|data", sample.column.lower()) and years[len(years) // 5] >= 1990:
        return Choice(IGNORE, "the date of an event")
    return Choice("date", _BY_VALUES)


def _choose_code(sample: _Sample) -> Choice:
    if not sample.repeats:
        return Choice(IGNORE, "no value occurs twice")
    return Choice("category" if sample.few_values else "identifier", _BY_VALUES)


def _choose_name(sample: _Sample, hint: str | None) -> str:
    firm = sample.holding(knowledge.FIRM_WORDS) + sample.share(
        f"&|商事|物産|工業|{knowledge.EASTERN_LEGAL_FORMS}"
    )
    if sample.mean_words > 5 or (sample.mean_words > 3 and sample.share(r"\d") > 0.4):
        return "organisation" if firm > 0.3 else "long text"
    if firm > 0.2 and hint != "full name":
        return "organisation"
    if sample.share(f"^[{HAN}가-힣]{{2,4}}$") > 0.7:
        return "full name"
    if sample.mean_words < 1.4:
        return _WORD
    shaped = fmean(2 <= len(words) <= 4 for words in sample.words) > 0.85 and sample.share(r"\d") < 0.1
    return "full name" if hint == "full name" or sample.given_names > 0.3 or shaped else "organisation"


def _choose_by_values(sample: _Sample, numeric: bool) -> Choice:
    if sample.share(r"^[-+$€£]?\s?[\d,]*\d[.,]\d{1,2}$|^-?\d{1,3}\.\d{4,}$") > 0.5:
        return Choice(IGNORE, "an amount")
    if sample.holding(frozenset(knowledge.GENDERS)) > 0.8 and sample.mean_words < 1.1:
        return Choice("gender", _BY_VALUES)
    if sample.share(r"^(\d{4,6}|\d{5}-\d{3,4}|\d{2,4}[- ]\d{2,4}|\d{4} ?[A-Z]{2}|(?i:[a-z]{1,2}\d\w? ?\d\w\w|[a-z]\d[a-z] ?\d[a-z]\d))$") > 0.7:  # fmt: skip # noqa: E501
        years = sample.share(r"^(19|20)\d\d$") > 0.9
        return (
            Choice("category" if years else "postcode", _BY_VALUES)
            if sample.repeats
            else _choose_code(sample)
        )
    if (
        sample.share(r"^[+(]?\d[\d ()./-]{6,}(x\d+)?$") > 0.7
        and sample.share(r"^[+(0]|\d \d|\d{3}\D\d{3}\D\d{4}") > 0.4
    ):
        return Choice("phone", _BY_VALUES)
    if sample.few_values:
        return Choice("category", _BY_VALUES)
    if sample.share(r"^\d{1,4}[a-zA-Z]?$") > 0.8:
        return Choice(IGNORE, "small numbers")
    lettered = sample.share(r"\pL{3}|" + f"[{HAN}]") > 0.7
    streets = sample.holding(knowledge.STREET_TYPES) + sample.share(f"(?i){knowledge.STREET_ENDINGS}\\b")
    numbered = sample.share(r"^\d+\w?,? |[ .]\d+\s?\w?$|^\d+[-/]\d|\d[号號]") > 0.6 and sample.mean_words < 6
    if lettered and sample.mean_words < 12 and (streets > 0.45 or numbered):
        return Choice("street", _BY_VALUES)
    if numeric and (sample.mean_words < 2 or not lettered):
        return _choose_code(sample)
    return Choice(_choose_name(sample, None), _BY_VALUES)


def _settle_words(
    choices: dict[str, Choice], samples: dict[str, _Sample], hints: dict[str, str | None]
) -> None:
    """Tells given names, surnames and towns apart where their headers do not."""

    def having(*kinds: str) -> list[str]:
        return [column for column, choice in choices.items() if choice.kind in kinds]

    def settle(column: str, kind: str) -> None:
        choices[column] = Choice(kind, "from its values and the other columns")

    guessed = [
        column for column in having(_WORD, "full name", "organisation") if hints.get(column, "") is None
    ]
    for postcode in [column for column in having("postcode") if column in samples][:1]:
        ties = {column: _follows(samples[column], samples[postcode]) for column in guessed}
        if ties and not having("city"):
            beside = [c for c in guessed if abs(list(choices).index(c) - list(choices).index(postcode)) == 1]
            town = max(ties, key=lambda column: ties[column] + 0.15 * (column in beside))
            if len(having(_WORD, "organisation", *NAME_KINDS)) > 1 and (ties[town] > 0.5 or town in beside):
                settle(town, "city")
    # "Nombre" beside "Apellidos" is the given name, and "Name" beside "Vorname" the surname.
    named = [column for column in having(_WORD, "full name") if hints.get(column) == headers.NAME]
    for column in named[:1]:
        if len(parts := having("given name", "surname")) == 1 and samples[column].mean_words < 1.9:
            settle(column, "surname" if choices[parts[0]].kind == "given name" else "given name")
    open_words = having(_WORD)
    if open_words and not having("given name", "full name"):
        best = max(open_words, key=lambda column: samples[column].given_names)
        if samples[best].given_names > 0.3 or (
            len(open_words) > 1 and not having("organisation", "long text")
        ):
            settle(best if samples[best].given_names > 0.15 else open_words[0], "given name")
    if having("given name") and not having("surname"):
        place = list(choices).index(having("given name")[0])
        doubles = [
            c for c in having("full name", "organisation") if c in guessed and samples[c].mean_words < 2.3
        ]
        others = sorted(having(_WORD) + doubles, key=lambda c: abs(list(choices).index(c) - place - 0.1))
        for column in others[:1]:
            settle(column, "surname")
    for column in having(_WORD):
        anchored = having("organisation", "long text", *NAME_KINDS)
        settle(column, "city" if anchored else "organisation")


def _follows(sample: _Sample, postcodes: _Sample) -> float:
    """How often rows of one postcode agree on this column."""
    rows = [row for row in zip(postcodes.rows.to_pylist(), sample.rows.to_pylist(), strict=True) if all(row)]
    together = sum(count - 1 for count in Counter(rows).values())
    return together / max(len(rows) - len({postcode for postcode, _ in rows}), 5)


def _settle_numbers(choices: dict[str, Choice], samples: dict[str, _Sample]) -> None:
    """Small numbers beside a street that has none are its house numbers."""
    columns = list(choices)
    for at in np.flatnonzero([choice.reason == "small numbers" for choice in choices.values()]):
        beside = [c for c in columns[max(at - 1, 0) : at + 2] if choices[c].kind == "street" and c in samples]
        if any(samples[column].share(r"\d") < 0.3 for column in beside):
            choices[columns[at]] = Choice("street", "house numbers, from the column beside it")
