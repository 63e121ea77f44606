"""Street addresses: the numbers must agree exactly, and the words roughly."""

import re
import unicodedata

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz

from workbench.matching.arrays import Flags, Ints, scrambled
from workbench.matching.fields import strings, vocabulary
from workbench.matching.fields.comparator import Comparator, Level, plain_words
from workbench.matching.fields.strings import HAN, Texts, Words, flags, measured, objects

_ALIKE, _PARTLY = 80, 55
_BITS = 3


class Street(Comparator):
    LEVELS = (
        Level("the same", "same", 0.66, 1e-5),
        Level("the same number, and nearly the same street", "close", 0.17, 1e-5),
        Level("the same street, one with no number", "weak", 0.04, 2e-4),
        Level("the same building, another unit", "weak", 0.01, 1e-5),
        Level("the same street, another number", "weak", 0.05, 2e-3),
        Level("the same number, and a street that is partly alike", "weak", 0.03, 2e-4),
        Level("a post box and a street", "weak", 0.005, 5e-3),
        Level("the same number, one with no street", "weak", 0.002, 1e-3),
        Level("different", "different", 0.04, 1),
    )
    NO_NUMBER, OTHER_UNIT, OTHER_NUMBER, PARTLY, POST_BOX, NO_STREET = range(2, 8)

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        words = Words(values)
        numeric = flags(pc.match_substring_regex(words.vocabulary, r"^[a-z]?\d+(x\d+)*[a-z]?$"))[words.codes]
        # A long number beside a house number is the postcode of an address on one line.
        long = numeric & (strings.lengths(words.vocabulary) >= 4)[words.codes]
        later = np.diff(words.owners, prepend=-1) == 0
        numeric &= ~(long & later & (words.per_value(numeric) > 1)[words.owners])
        self.boxes = words.per_value(words.among(["box"])) > 0
        self.numbers = _bits(words, numeric, words.codes)
        self.bare_numbers = _bits(
            words, numeric, strings.encoded(strings.digits(words.vocabulary))[0][words.codes]
        )
        typed = words.among(vocabulary.STREET_TYPES)
        self.types = _bits(words, typed, words.codes)
        self.untyped = strings.encoded(words.joined(~typed))[0]
        self.roads, self.road_names = strings.encoded(words.joined(~numeric & ~typed))
        self.sizes = strings.lengths(self.road_names)
        self.prints = strings.fingerprints(self.road_names)

    @staticmethod
    def clean(values: Texts) -> Texts:
        blocked = flags(pc.match_substring_regex(values, f"[{HAN}]")) if strings.mostly_han(values) else None
        words = Words(
            plain_words(values if blocked is None else strings.rewritten(values, blocked, _block_numbers))
        )
        parted = pc.replace_substring_regex(
            words.vocabulary, r"^(\d+)([a-z]{3,})$|^([a-z]{3,})(\d+[a-z]?)$", r"\1\3 \2\4"
        )
        if not parted.equals(words.vocabulary):
            words.vocabulary = parted
            words = Words(words.joined(np.ones(len(words.codes), bool)))
        # Hauptstrasse, Hauptstr. and Haupt Strasse are one street.
        words.vocabulary = pc.replace_substring_regex(words.vocabulary, "(...)(strasse|straat|str)$", r"\1")
        words.respell(vocabulary.STREET_SPELLINGS | vocabulary.STREET_TYPE_SPELLINGS)
        filler, typed = words.among(vocabulary.UNIT_WORDS), words.among(vocabulary.STREET_TYPES)
        filler |= (words.per_value(~filler & ~typed) == 0)[words.owners]
        # "3 c" is house 3c, whereas "3 n main" lies north.
        letter = words.among("abcdfgh")
        number = flags(pc.ascii_is_decimal(words.vocabulary))[words.codes]
        before = np.roll(number | words.among(vocabulary.UNIT_WORDS), 1)
        letter &= before & (np.diff(words.owners, prepend=-1) == 0)
        values = words.joined(~filler | letter)
        if letter.any():
            values = pc.replace_substring_regex(values, r"(\d) ([a-dfgh])\b", r"\1\2")
        return values

    def grade(self, left: Ints, right: Ints) -> Ints:
        levels = self.all_different(left)
        one, other = self.roads[left], self.roads[right]
        near = np.flatnonzero(
            (strings.overlap(self.prints[one], self.prints[other]) >= 0.55) | (one == other)
        )
        levels[self.boxes[left] != self.boxes[right]] = self.POST_BOX
        bare = np.flatnonzero((self.sizes[one] == 0) != (self.sizes[other] == 0))
        levels[bare[self.numbers[left[bare]] == self.numbers[right[bare]]]] = self.NO_STREET
        left, right, likeness = left[near], right[near], self._likeness(one[near], other[near])
        a, b = self.numbers[left], self.numbers[right]
        numbered = (a != 0) & (b != 0)
        fits = (a == b) | (numbered & _nested(a, b))
        building = np.bitwise_count(self.bare_numbers[left] & self.bare_numbers[right]) >= 3
        alike = likeness >= _ALIKE
        tests = [
            alike & fits,
            alike & ~numbered,
            alike & building,
            alike,
            fits & numbered & (likeness >= _PARTLY),
        ]
        found = np.select(tests, [1, 2, 3, 4, 5], levels[near])
        found[self.untyped[left] == self.untyped[right]] = 0
        found[(found <= 1) & ~_nested(self.types[left], self.types[right])] = self.PARTLY
        both = np.flatnonzero((found == 1) & (a == b) & (np.bitwise_count(a) > _BITS))
        found[both[self._numbers_swapped(left[both], right[both])]] = self.OTHER_NUMBER
        levels[near] = found
        return levels

    def _numbers_swapped(self, left: Ints, right: Ints) -> Flags:
        """3/4 High Street is not 4/3, whereas "Flat 3" may stand before the street or after it."""
        one, other = self.values.take(left), self.values.take(right)
        layouts = (
            pc.replace_substring_regex(pc.replace_substring_regex(side, r"[a-z][a-z ]*", "a"), r"\d+", "1")
            for side in (one, other)
        )
        return flags(pc.and_(pc.equal(*layouts), pc.not_equal(strings.digits(one), strings.digits(other))))

    def key(self) -> Ints:
        return self.untyped

    def _likeness(self, left: Ints, right: Ints) -> Ints:
        likeness = np.full(len(left), 100, np.float32)
        unequal = np.flatnonzero(left != right)
        one, other = objects(self.road_names, left[unequal]), objects(self.road_names, right[unequal])
        ratio = measured(one, other, fuzz.ratio)
        rest = np.flatnonzero(ratio < _ALIKE)
        ratio[rest] = np.maximum(ratio[rest], measured(one[rest], other[rest], fuzz.token_set_ratio))
        # One may add the name of a building.
        rest = rest[
            (ratio[rest] < _PARTLY)
            & (np.minimum(*(self.sizes[side[unequal[rest]]] for side in (left, right))) > 5)
        ]
        ratio[rest[measured(one[rest], other[rest], fuzz.partial_ratio) >= 85]] = _PARTLY
        likeness[unequal] = ratio
        return likeness

    def loose_keys(self) -> list[Ints]:
        return [
            np.where(self.numbers != 0, (self.numbers % np.uint64(2**31 - 1)).astype(np.int64), -1),
            self.roads,
        ]


def _block_numbers(value: str) -> str:
    """5丁目10番7号 and 5-10-7 are one house, and 5-7-10 is another."""
    value = re.sub(r"(?<=\d)(丁目|番地?|[-‐−ーの])(?=\d)", "x", unicodedata.normalize("NFKC", value))
    return re.sub(r"(\d[\dx]*)(丁目|番地?|[号號])?", r" \1 ", value)


def _nested(one: Ints, other: Ints) -> Flags:
    """If one set of bits holds the other."""
    return np.asarray((one & other == one) | (one & other == other))


def _bits(words: Words, chosen: Ints, codes: Ints) -> Ints:
    """Each value's chosen words as a set: three bits for each, one in each third of 63."""
    hashes = scrambled(codes[chosen])
    bits = np.zeros(len(hashes), np.uint64)
    for third in range(_BITS):
        place = (hashes >> np.uint64(20 * third)) % np.uint64(21) + np.uint64(21 * third)
        bits |= np.uint64(1) << place
    sets = np.zeros(words.size, np.uint64)
    np.bitwise_or.at(sets, words.owners[chosen], bits)
    return sets
