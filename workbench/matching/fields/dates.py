"""Dates in any usual format, compared by the digit, as they are mistyped."""

import re
from datetime import datetime, timedelta

import numpy as np
import pyarrow.compute as pc

from workbench.matching.arrays import Ints
from workbench.matching.fields import strings, vocabulary
from workbench.matching.fields.comparator import Comparator, Level
from workbench.matching.fields.strings import Texts, flags

_YEAR_FIRST = r"^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)([T ].*)?$"
YEAR, MONTH, DAY = r"^(1[5-9]|20)\d\d(\.0)?$", r"^(0?[1-9]|1[0-2])(\.0)?$", r"^([0-2]?\d|3[01])(\.0)?$"
_YEAR_LAST = r"^([0-3]\d)([0-3]\d)((?:19|20)\d\d)$"
_NUMBERS = re.compile(r"(\d{1,4})\W+(\d{1,2})\W+(\d{1,4})(?!\d)")
_MONTHS = vocabulary.spellings("""
    jan=ene,gen,yan feb=fev mar=mrz,maa,mrt apr=avr,abr may=mai,mag,mei jun=juin,giu jul=juil,lug aug=aou,ago
    sep=set oct=okt,ott,out nov=noy dec=dez,dic,dek
""")
_LAST_YEAR_OF_THIS_CENTURY = 30
_EXCEL_EPOCH = datetime(1899, 12, 30)
_PARTS = ((10_000, 10_000), (100, 100), (1, 100))


class Date(Comparator):
    FREQUENCY_MATTERS = True
    LEVELS = (
        Level("the same", "same", 0.88, 5e-5),
        Level("day and month swapped", "close", 0.015, 5e-5),
        Level("one digit apart", "close", 0.05, 1.5e-3),
        Level("a decade or more apart, by one digit", "weak", 0.015, 4e-4),
        Level("two digits or one part apart", "weak", 0.015, 2.5e-2),
        Level("the same, as far as both are known", "close", 0.005, 2e-4),
        Level("two digits of the year swapped", "weak", 0.003, 1e-4),
        Level("different", "different", 0.025, 1),
    )
    SLIP = 2

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        self.numbers = np.asarray(pc.cast(values, "int32"))
        self.digits = strings.raw(values)[1].copy().view(np.uint64)

    @staticmethod
    def clean(values: Texts) -> Texts:
        """As YYYYMMDD. An impossible date is kept, since it is a mistyped one."""
        values = pc.ascii_trim_whitespace(values)
        year_last = flags(pc.match_substring_regex(values.slice(0, 1000), _YEAR_LAST))
        if year_last.any() and year_last.mean() > 0.5:
            values = pc.replace_substring_regex(values, r"^(\d\d)(\d\d)(\d{4})$", r"\1.\2.\3")
        plain = flags(pc.match_substring_regex(values, _YEAR_FIRST))
        others = [_NUMBERS.match(value) for value in values.filter(~plain).slice(0, 5000).to_pylist()]
        firsts = [(int(found[1]), int(found[2])) for found in others if found and len(found[1]) < 3]
        month_first = sum(b > 12 for _, b in firsts) > sum(a > 12 for a, _ in firsts)
        values = strings.rewritten(values, ~plain, lambda value: _read(value, month_first))
        values = pc.utf8_slice_codeunits(strings.digits(values), 0, 8)
        made_up = strings.is_in(values, vocabulary.PLACEHOLDER_DATES) | (strings.lengths(values) != 8)
        return strings.blanked(
            values, made_up | strings.is_in(pc.utf8_slice_codeunits(values, 0, 4), _NO_YEARS)
        )

    def grade(self, left: Ints, right: Ints) -> Ints:
        unequal = (self.digits[left] ^ self.digits[right]).view(np.uint8) != 0
        apart = np.bitwise_count(unequal.view(np.uint64))
        levels = self.all_different(left)
        near = np.flatnonzero(apart <= 4)
        one, other, apart = self.numbers[left[near]], self.numbers[right[near]], apart[near]
        swapped = one == other // 10_000 * 10_000 + other % 100 * 100 + other // 100 % 100
        slip = apart == 1
        two = np.flatnonzero(apart == 2)
        a, b = (self.digits[side[near[two]]].view(np.uint8).reshape(-1, 8) for side in (left, right))
        slip[two] = ((a[:, 1:] == b[:, :-1]) & (a[:, :-1] == b[:, 1:]) & (a[:, 1:] != b[:, 1:])).any(axis=1)
        years = np.abs(one // 10_000 - other // 10_000)
        generation = (years >= 10) & (years < 70)
        parts = [(one // unit % size, other // unit % size) for unit, size in _PARTS]
        # Zeros, or 1 January, stand in for what nobody knows.
        vague = np.logical_and.reduce([(a == b) | (a == 0) | (b == 0) for a, b in parts])
        vague |= (years == 0) & ((one % 10_000 == 101) | (other % 10_000 == 101)) & ~slip
        one_part = sum((a != b).astype(np.int8) for a, b in parts) == 1
        turned = slip & (apart == 2) & (years > 0)
        tests = {1: swapped, 5: vague, 6: turned, 2: slip & ~generation, 3: slip, 4: (apart == 2) | one_part}
        levels[near] = np.select(list(tests.values()), list(tests), 7)
        return levels

    def loose_keys(self) -> list[Ints]:
        return [self.numbers // 10_000, self.numbers % 10_000]


class Year(Comparator):
    """An age or a year of birth."""

    LEVELS = (
        Level("the same", "same", 0.75, 0.02),
        Level("a year or two apart", "close", 0.15, 0.06),
        Level("a few years apart", "weak", 0.06, 0.2),
        Level("different", "different", 0.04, 1),
    )

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        self.numbers = np.asarray(pc.cast(values, "int32"))

    @staticmethod
    def clean(values: Texts) -> Texts:
        values = _whole_numbers(values)
        return strings.blanked(values, strings.is_in(values, {"0", "999", "1900", "9999"}))

    def grade(self, left: Ints, right: Ints) -> Ints:
        return np.asarray(np.digitize(np.abs(self.numbers[left] - self.numbers[right]), [0, 3, 10]))


class YearOfIssue(Comparator):
    LEVELS = (
        Level("the same", "same", 0.88, 0.05),
        Level("a year apart", "weak", 0.02, 0.1),
        Level("different", "different", 0.1, 1),
    )

    def grade(self, left: Ints, right: Ints) -> Ints:
        years = np.asarray(pc.cast(self.values, "int32"))
        return np.asarray(np.minimum(np.abs(years[left] - years[right]), 2))

    @staticmethod
    def clean(values: Texts) -> Texts:
        return pc.extract_regex(values, r"(?:^|\D)(?P<year>(?:1[5-9]|20)\d\d)(?:\D|$)").field("year")


def from_parts(parts: list[Texts]) -> Texts:
    """Dates from columns of years, months and days, which their values tell apart."""
    numbers = [_whole_numbers(part) for part in parts]

    def height(part: Texts) -> float:
        filled = part.filter(strings.lengths(part) > 0)
        return float(pc.mean(pc.cast(filled, "int32")).as_py() or 0)

    month, day, year = sorted(numbers, key=height)
    padded = [pc.ascii_lpad(part, width, "0") for part, width in ((year, 4), (month, 2), (day, 2))]
    return pc.binary_join_element_wise(*padded, strings.texts(["-"])[0])


def _whole_numbers(values: Texts) -> Texts:
    return pc.replace_substring_regex(values, r"(?s)^\s*(\d{1,4})(?:\.0*)?\s*$|^.+$", r"\1")


_NO_YEARS = {"0000", "9999"}


def _read(value: str, month_first: bool) -> str:
    value = re.sub("[年月년월]", "-", value)
    if re.fullmatch(r"\d{8}", value):
        return value
    if re.fullmatch(r"\d{4}", value):
        return f"{value}0000"
    if re.fullmatch(r"\d{5}", value):
        return f"{_EXCEL_EPOCH + timedelta(int(value)):%Y%m%d}"
    if not (found := _NUMBERS.match(value)):
        return _read_words(value) if re.search(r"\d\d", value) and re.search(r"[^\W\d]{3}", value) else ""
    day, month, year = map(int, found.groups())
    if len(found[1]) > 2:
        day, year = year, day
    elif (month_first and day <= 12) or month > 12 >= day:
        day, month = month, day
    return _written(year, month, day)


def _read_words(value: str) -> str:
    from anyascii import anyascii
    from dateutil.parser import parse

    def in_english(word: re.Match[str]) -> str:
        return _MONTHS.get(word[0][:4]) or _MONTHS.get(word[0][:3]) or word[0][:3]

    try:
        english = re.sub("[a-z]{3,}", in_english, anyascii(value).lower().replace(" de ", " "))
        date = parse(english, default=datetime(9999, 1, 1), dayfirst=True, ignoretz=True)
    except (ValueError, OverflowError):
        return ""
    # The parser's own century for a short year depends on today's date.
    return _written(date.year if re.search(r"\d{4}", value) else date.year % 100, date.month, date.day)


def _written(year: int, month: int, day: int) -> str:
    if year < 100:
        year += 2000 if year <= _LAST_YEAR_OF_THIS_CENTURY else 1900
    return f"{year:04}{month:02}{day:02}"
