"""Fields that are right or wrong by the character: phones, emails, identifiers, postcodes and categories."""

import re
from typing import ClassVar

import numpy as np
import pyarrow.compute as pc
from rapidfuzz.distance import OSA, Postfix, Prefix

from workbench.matching.arrays import Ints
from workbench.matching.fields import strings, vocabulary
from workbench.matching.fields.comparator import Comparator, Level, Spelled, plain_words
from workbench.matching.fields.numbers import with_leading_zeros
from workbench.matching.fields.strings import Texts, blanked, flags, measured, objects

_FILLERS = {character * length for character in "0123456789x" for length in range(3, 21)}
_LONG_FILLERS = {"", "000", "999", "xxx", *(filler for filler in _FILLERS if len(filler) > 3)}
"""In a column of codes, 111 may be a code."""


def _without_fillers(values: Texts) -> Texts:
    return blanked(values, strings.is_in(values, _FILLERS | vocabulary.PLACEHOLDER_NUMBERS | {"0"}))


def _without_remarks(values: Texts) -> Texts:
    """Among numbers of one length, a word such as "pending" stands for none."""
    digits, filled = strings.lengths(strings.digits(values)), strings.lengths(values) > 0
    usual = np.bincount(digits)[4:].max(initial=0)
    return blanked(values, digits == 0) if usual > 0.7 * filled.sum() else values


class Identifier(Spelled):
    LEAST_OVERLAP = 0.55
    LEVELS: ClassVar[tuple[Level, ...]] = (
        Level("the same", "same", 0.92, 1e-7),
        Level("one character apart", "close", 0.04, 2e-5),
        Level("two characters apart, or next in a series", "weak", 0.02, 5e-4),
        Level("different", "different", 0.02, 1),
    )

    @staticmethod
    def clean(values: Texts) -> Texts:
        return pc.ascii_ltrim(_without_fillers(_without_remarks(strings.squeezed(plain_words(values)))), "0")

    def grade_near(self, left: Ints, right: Ints) -> Ints:
        one, other = objects(self.values, left), objects(self.values, right)
        # Those who enrol together, such as twins, get numbers that differ only at the end.
        serial = measured(one, other, Prefix.distance) == 1
        return np.clip(measured(one, other, OSA.distance), 1 + serial, 3)


class Phone(Spelled):
    LEAST_OVERLAP = 0.65
    LEVELS = (
        Level("the same", "same", 0.72, 1e-6),
        Level("the same but for the area or country code", "close", 0.04, 2e-6),
        Level("one digit apart", "close", 0.04, 2e-5),
        Level("different", "different", 0.2, 1),
    )

    @staticmethod
    def clean(values: Texts) -> Texts:
        """The last nine digits, which leaves out country codes and trunk prefixes."""
        values = strings.romanised(values)
        extended = flags(pc.match_substring(values, "x")) | flags(pc.match_substring(values, "X"))
        if extended.any():
            values = pc.replace_substring_regex(values, r"(?i)x\D*\d{1,6}\s*$", "")
        numbers = _without_fillers(strings.digits(values))
        numbers = _without_fillers(pc.utf8_slice_codeunits(numbers, -9))
        return blanked(numbers, strings.lengths(numbers) < 5)

    def grade_near(self, left: Ints, right: Ints) -> Ints:
        one, other = objects(self.values, left), objects(self.values, right)
        shorter = np.minimum(self.lengths[left], self.lengths[right])
        ends_alike = (measured(one, other, Postfix.similarity) == shorter) & (shorter >= 6)
        return np.select([ends_alike, measured(one, other, OSA.distance) == 1], [1, 2], 3)

    def key(self) -> Ints:
        return self.part(-7) if (self.lengths < 9).mean() > 0.01 else super().key()


class Email(Spelled):
    LEAST_OVERLAP = 0.6
    LEVELS = (
        Level("the same", "same", 0.72, 1e-7),
        Level("one letter apart", "close", 0.05, 2e-6),
        Level("the same name at another domain", "weak", 0.03, 5e-5),
        Level("alike", "weak", 0.03, 1e-4),
        Level("different", "different", 0.17, 1),
    )
    SLIP, ALIKE, ECHOES_OF_THE_NAME = 1, 3, (2, 3)

    def __init__(self, values: Texts, master: object = None) -> None:
        self.mailboxes = _mailboxes(values)
        super().__init__(self.mailboxes)
        self.values = values
        self.of_offices = strings.is_in(self.mailboxes, vocabulary.OFFICE_MAILBOXES)

    @staticmethod
    def clean(values: Texts) -> Texts:
        named = flags(pc.match_substring(values, "<"))
        values = strings.rewritten(values, named, lambda value: re.sub(r".*<|>.*", "", value))
        values = strings.folded(strings.romanised(values), keep="@.+-_/", drop=" '")
        made_up = strings.is_in(_mailboxes(values), vocabulary.PLACEHOLDER_MAILBOXES | {"n/a"})
        return blanked(values, made_up | (strings.lengths(values) < 5))

    def grade_near(self, left: Ints, right: Ints) -> Ints:
        one, other = self.values.take(left), self.values.take(right)
        edits = measured(one.to_numpy(False), other.to_numpy(False), OSA.distance)
        same_mailbox = flags(pc.equal(self.mailboxes.take(left), self.mailboxes.take(right)))
        # Namesakes tell their addresses apart by a number, and relatives by an initial.
        slip = (edits == 1) & flags(pc.equal(strings.digits(one), strings.digits(other)))
        one_initial = flags(pc.equal(*(pc.utf8_slice_codeunits(side, 0, 1) for side in (one, other))))
        return np.select([slip & one_initial, same_mailbox, (edits <= 2) & one_initial], [1, 2, 3], 4)

    def loose_keys(self) -> list[Ints]:
        return [self.part(0, 6)]


def _mailboxes(values: Texts) -> Texts:
    return pc.list_element(pc.split_pattern(values, "@", max_splits=1), 0)


class Postcode(Spelled):
    LEAST_OVERLAP = 0.4
    LEVELS = (
        Level("the same", "same", 0.87, 1e-3),
        Level("one character apart, or one is longer", "close", 0.07, 1e-2),
        Level("in the same district", "weak", 0.02, 2e-2),
        Level("different", "different", 0.04, 1),
    )

    @staticmethod
    def clean(values: Texts) -> Texts:
        values = strings.squeezed(plain_words(values))
        return pc.ascii_ltrim(blanked(values, strings.is_in(values, {"99999", "xxxxx"})), "0")

    def grade_near(self, left: Ints, right: Ints) -> Ints:
        one, other = objects(self.values, left), objects(self.values, right)
        shared = measured(one, other, Prefix.similarity)
        longer = (shared == np.minimum(self.lengths[left], self.lengths[right])) & (shared >= 4)
        # BS1 1AA, BS15 1AA and BS16 1AA are in three districts.
        size = self.lengths[left]
        district = (size == self.lengths[right]) & (shared >= np.clip(size - 3, 3, 4))
        return np.select([longer | (measured(one, other, OSA.distance) == 1), district], [1, 2], 3)

    def loose_keys(self) -> list[Ints]:
        return []


class Website(Comparator):
    LEVELS = (Level("the same", "same", 0.85, 1e-5), Level("different", "different", 0.15, 1))

    @staticmethod
    def clean(values: Texts) -> Texts:
        return plain_words(pc.replace_substring_regex(values, r"(?i)^\s*(https?://)?(www\.)?", ""))


class Category(Comparator):
    LEVELS = (Level("the same", "same", 0.85, 0.1), Level("different", "different", 0.15, 1))

    @staticmethod
    def clean(values: Texts) -> Texts:
        return plain_words(_bare_numbers(with_leading_zeros(values)))


def _bare_numbers(values: Texts) -> Texts:
    """010 and 10.0 are 10."""
    return pc.replace_substring_regex(values, r"^\s*0*(\d+)(?:\.0+)?\s*$", r"\1")


class Label(Comparator):
    """A value of no special kind in a break group. A+ is not A-, and the region NA is not a blank."""

    @staticmethod
    def clean(values: Texts) -> Texts:
        return strings.folded(strings.romanised(values, strings.mostly_han(values)), keep="+-#")


class Code(Label):
    """The same in a veto or a watched column, where a placeholder must decide nothing."""

    @staticmethod
    def clean(values: Texts) -> Texts:
        bare = strings.squeezed(plain_words(values))
        return blanked(Label.clean(values), strings.is_in(bare, _LONG_FILLERS))


class DecisiveCode(Code):
    """A word among numbers, such as "pending", joins no records. In a veto it still parts them."""

    @staticmethod
    def clean(values: Texts) -> Texts:
        return _without_remarks(Code.clean(values))


class Gender(Comparator):
    LEVELS = (Level("the same", "same", 0.97, 0.5), Level("different", "different", 0.03, 1))

    @staticmethod
    def clean(values: Texts) -> Texts:
        values = plain_words(values, drop=".")
        known = strings.is_in(values, vocabulary.GENDERS)
        values = strings.rewritten(values, known, vocabulary.GENDERS.__getitem__)
        return blanked(values, strings.is_in(values, vocabulary.TITLES | {"u", "x"}))
