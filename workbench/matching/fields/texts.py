"""Any text, compared by its words and its letter sequences. What is rare in the table counts for more."""

import html
import re
from enum import IntEnum
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.matching.arrays import Flags, Floats, Ints, scrambled
from workbench.matching.fields import strings, vocabulary
from workbench.matching.fields.comparator import Comparator, Level, plain_words
from workbench.matching.fields.numbers import with_leading_zeros
from workbench.matching.fields.strings import Texts, Words, flags
from workbench.matching.fields.word_overlap import FEATURE_BITS, SHORTENED, SLIP, WordOverlap, rarities

_AT_ONCE = 20_000
_SEQUEL = rf"\b({vocabulary.VOLUME_WORDS}) ([2-9]|\d\d)\b|^\D+ [2-9]$"
_NO_MODEL = r"^\d+(x\d+)?[a-z]+$|^[a-z]?\d+(x\d+)+$|^(19|20)\d\d(19|20)?\d\d$|[a-z]{6}|^\D*\d\D*$"
"""Such as 500gb, m8x25, 20042005, adenine2503 or pro3s, which are no model numbers."""
_PHRASE = rf"\b(?:{vocabulary.OTHER_ARTICLE_WORDS})\b(?: \w+)?"
_QUANTITY = rf"\b(?:\d+(?:{vocabulary.UNITS}|mcg)?|x*[sl]|m)\b ?"
_OMISSION, _NUMBERS, _EXCUSED = 0.2, 1.5, 0.8
"""The weights of added words and of words with digits, and how far another column makes up for a word."""


class Likeness(IntEnum):
    """The measures of two texts, each from 0 to 1."""

    LETTERS = 0
    """The cosine of their TF-IDF letter sequences."""
    WORDS = 1
    """The share of the words' weight that they have in common."""
    OTHER_NUMBERS = 2
    """How rare a number each has that the other lacks."""
    OTHER_WORDS = 3
    """How rare a word each has that the other lacks, beside the rarest that they share."""
    SHARED_CODE = 4
    """How rare a long word with digits they share."""
    SHARED = 5
    """How much the words that they share say: 1 for as much as two words that no other text has."""


class Vectors(Comparator):
    """Values as unit vectors of TF-IDF weights."""

    vectors: Any

    def cosines(self, left: Ints, right: Ints) -> Floats:
        cosines = np.zeros(len(left), np.float32)
        for at in range(0, len(left), _AT_ONCE):
            part = slice(at, at + _AT_ONCE)
            cosines[part] = self.vectors[left[part]].multiply(self.vectors[right[part]]).sum(axis=1).A1
        return cosines

    @staticmethod
    def clean(values: Texts) -> Texts:
        values = strings.rewritten(values, flags(pc.match_substring_regex(values, r"&#?\w+;")), html.unescape)
        values = with_leading_zeros(values)
        # 1.5 is not 15, -2 not 2, S9+ not S9, C# not C, and µm not mm.
        # But KX-FG2451 and KXFG2451 are one model.
        for sign, spelt in (
            (r"(\d)[./](\d)|(\pL{3})[-/.]+(\pL{3})", r"\1\3 \2\4"),
            (r"(\pL{4})[-/.]+(\w)|(\w)[-/.]+(\pL{4})", r"\1\3 \2\4"),
            (r"(^|[ (])[-−](\d)", r"\1minus \2"),
            (r"(\w)\++(\W|$)", r"\1 plus\2"),
            (r"(\pL)#(\W|$)", r"\1 sharp\2"),
            (r"(\d ?)[µμ]", r"\1u"),
        ):
            values = pc.replace_substring_regex(values, sign.replace(r"\pL", strings.LETTER), spelt)
        values = plain_words(values, drop="'`-/.", keep_han=True)
        values = pc.replace_substring_regex(values, r"(\d) ?x ?(\d)", r"\1x\2")
        words = Words(pc.replace_substring_regex(values, rf"(\d) ({vocabulary.UNITS})\b", r"\1\2"))
        words.respell(vocabulary.NUMERALS)
        leading = np.diff(words.owners, prepend=-1) != 0
        filler = words.among(vocabulary.JOINING_WORDS) | (leading & words.among(vocabulary.ARTICLES))
        return words.joined(~filler | (words.per_value(~filler) == 0)[words.owners])


class OtherColumns(Vectors):
    """All of a record's words but its name, so that a value counts in whichever column it stands."""

    LEVELS = (
        Level("the same", "same", 0.2, 1e-4),
        Level("most words in common", "close", 0.25, 1e-4),
        Level("many words in common", "close", 0.2, 1e-3),
        Level("some words in common", "weak", 0.12, 1e-2),
        Level("a few words in common", "weak", 0.08, 5e-2),
        Level("different", "different", 0.15, 1),
    )

    def __init__(self, values: Texts, master: Any = None) -> None:
        super().__init__(values)
        self.words = WordOverlap(values, master and master.words)
        self.vectors = self.words.vectors()

    def grade(self, left: Ints, right: Ints) -> Ints:
        return np.asarray(1 + np.digitize(self.cosines(left, right), [0.7, 0.4, 0.2, 0.08]))


class Text(Vectors):
    LEVELS = (
        Level("the same", "same", 0.4, 1e-4),
        Level("the same but for slips, spacing or order", "close", 0.1, 1e-5),
        Level("the same but for abbreviations", "close", 0.05, 1e-5),
        Level("one is part of the other", "close", 0.12, 1e-3),
        Level("alike, in other words", "weak", 0.07, 1e-3),
        Level("alike, with one word for another", "weak", 0.02, 1e-3),
        Level("alike, with other numbers", "weak", 0.02, 1e-3),
        Level("partly alike", "weak", 0.07, 5e-3),
        Level("a little alike", "weak", 0.05, 3e-2),
        Level("different", "different", 0.1, 1),
    )
    SLIPS, ABBREVIATED, PART, REWORDED, REPLACED_WORD, OTHER_NUMBER, PARTLY, LITTLE = range(1, 9)

    def __init__(self, values: Texts, master: Any = None) -> None:
        from scipy import sparse

        super().__init__(values)
        self.words = WordOverlap(values, master and master.words)
        self._weights = self.words.rarity**1.5 * np.where(self.words.numeric, _NUMBERS, 1)
        self.information = np.minimum(
            np.add.reduceat(self._weights[self.words.codes], self.words.starts[:-1]) / 2, 1
        )
        """For each value, what it shares with itself."""
        self._codes = self.words.numeric & (self.words.lengths >= 5)
        self._codes &= ~flags(pc.match_substring_regex(self.words.vocabulary, _NO_MODEL))
        self.sequels = flags(pc.match_substring_regex(values, _SEQUEL))
        parts = [_grams(values.slice(at, _AT_ONCE)) for at in range(0, len(values), _AT_ONCE)]
        self.vectors = vectors = sparse.vstack(parts, format="csr")
        self.holders: Ints = (
            master.holders if master else np.bincount(vectors.indices, minlength=1 << FEATURE_BITS)
        )
        vectors.data = rarities(self.holders[vectors.indices], self.words.texts)
        norms = np.sqrt(np.add.reduceat(vectors.data**2, vectors.indptr[:-1]))
        vectors.data /= np.repeat(norms, np.diff(vectors.indptr))

    def of_one_article(self, left: Ints, right: Ints) -> Flags:
        """They have the same phrases such as "for X", and the same quantities unless one gives none."""
        phrases, quantities = self._qualifiers
        equal = (quantities[left] == quantities[right]) | (quantities[left] == 0) | (quantities[right] == 0)
        return np.asarray(equal & (phrases[left] == phrases[right]))

    @cached_property
    def _qualifiers(self) -> list[Ints]:
        kept = (
            pc.replace_substring_regex(self.values, f"({each})|.", r"\1") for each in (_PHRASE, _QUANTITY)
        )
        return [np.where(strings.lengths(each) > 0, strings.encoded(each)[0] + 1, 0) for each in kept]

    def loose_keys(self) -> list[Ints]:
        """Among many variants that read alike, the numbers tell a thing's own duplicates."""
        digits = strings.digits(self.values)
        return [np.where(strings.lengths(digits) > 0, strings.encoded(digits)[0], -1)]

    def grade(self, left: Ints, right: Ints) -> Ints:
        pairs, places = np.unique(left.astype(np.int64) << 32 | right, return_inverse=True)
        return np.asarray(self.measure(pairs >> 32, pairs & 0xFFFFFFFF, 0.25)[0][places])

    def measure(
        self, left: Ints, right: Ints, least: float, elsewhere: tuple[WordOverlap, Ints, Ints] | None = None
    ) -> tuple[Ints, Floats]:
        """The levels, and a row for each Likeness. Words are read where the cosine is at `least`.

        `elsewhere` has the words of the other columns, and the numbers of each side's.
        """
        likeness = np.zeros((len(Likeness), len(left)), np.float32)
        cosine = likeness[Likeness.LETTERS] = likeness[Likeness.WORDS] = self.cosines(left, right)
        levels = np.where(cosine >= 0.12, self.LITTLE, self.LITTLE + 1).astype(np.int8)
        close = np.flatnonzero(cosine >= least)
        for at in range(0, len(close), _AT_ONCE):
            near = close[at : at + _AT_ONCE]
            others = elsewhere and (elsewhere[0], elsewhere[2][near], elsewhere[1][near])
            levels[near], likeness[:, near] = self._by_words(left[near], right[near], cosine[near], others)
        return levels, likeness

    def _by_words(self, left: Ints, right: Ints, cosine: Floats, others: Any) -> tuple[Ints, Floats]:
        words, size, sides, excused = self.words, len(left), [], np.zeros(len(left), bool)

        def most(pairs: Ints, values: Floats) -> Floats:
            found = np.zeros(size, np.float32)
            np.maximum.at(found, pairs, values.astype(np.float32))
            return found

        for side, (pairs, codes, cover) in enumerate(words.covered(left, right), 1):
            rarity, numeric, lacking = words.rarity[codes], words.numeric[codes], 1 - cover
            code, own = self._codes[codes], lacking.copy()
            if others:
                moved = (cover < SHORTENED) & others[0].holds(others[side][pairs], words.features[codes])
                own[moved] *= 1 - _EXCUSED
                cover = np.where(moved & code, _EXCUSED, cover)
                excused[pairs[moved]] = True
            weight = self._weights[codes]
            sides.append([
                np.bincount(pairs, weight * cover, size), np.bincount(pairs, weight * own, size),
                most(pairs, rarity * cover), most(pairs, rarity * own), most(pairs, rarity * own * numeric),
                most(pairs, rarity * code * (cover >= SHORTENED)), most(pairs, lacking),
                most(pairs, own * numeric), np.bincount(pairs, own > 0.4, size), most(pairs, own * code),
            ])  # fmt: skip
        (shared, own, best, rarest, numbers, code, _, numbered, count, _), highest = np.sort(sides, axis=0)
        shared = (shared + highest[0]) / 2
        # Duplicates leave words out, whereas variants put one in place of another.
        overlap = shared / (shared + own + _OMISSION * (highest[1] - own) + 1e-9)
        sequel: Flags = self.sequels[left] != self.sequels[right]
        sequel &= highest[7] > 0.5
        cosine = np.maximum(cosine, excused * _EXCUSED * overlap)
        alike = (overlap + cosine) / 2
        tests = {
            self.SLIPS: highest[6] <= 1.001 - SLIP,
            self.ABBREVIATED: highest[6] <= 1.001 - SHORTENED,
            self.LITTLE: alike < 0.25,
            self.OTHER_NUMBER: (sequel | (numbered > 0.5)) & (alike >= 0.45),
            self.PART: count == 0,
            self.PARTLY: alike < 0.45,
            self.REPLACED_WORD: highest[8] == 1,
        }
        others = np.maximum(numbers, sequel), rarest / (rarest + best + 1e-9)
        measures = [cosine, overlap, *others, highest[5] * (1 - highest[9] / 2), np.minimum(shared / 2, 1)]
        return np.select(list(tests.values()), list(tests), self.REWORDED), np.array(measures)


def _grams(values: Texts) -> Any:
    """Which sequences of three bytes each value holds."""
    from scipy import sparse

    space, nothing = pa.scalar(" ", strings.TEXT), pa.scalar("", strings.TEXT)
    starts, data = strings.raw(pc.binary_join_element_wise(nothing, values, nothing, space))
    owners = np.repeat(np.arange(len(values), dtype=np.int32), np.diff(starts))
    grams = data[:-2] | data[1:-1].astype(np.int64) << 8 | data[2:].astype(np.int64) << 16
    inside = owners[:-2] == owners[2:]
    places = owners[:-2][inside], (scrambled(grams[inside]) >> np.uint64(64 - FEATURE_BITS)).astype(np.int32)
    ones = np.ones(len(places[0]), np.float32)
    return sparse.csr_matrix((ones, places), shape=(len(values), 1 << FEATURE_BITS))


class Organisation(Text):
    @staticmethod
    def clean(values: Texts) -> Texts:
        values = _firm_words(pc.replace_substring_regex(values, vocabulary.EASTERN_LEGAL_FORMS, " "))
        values = strings.blanked(values, strings.is_in(values, vocabulary.NO_FIRMS))
        return pc.replace_substring_regex(
            values, f"^({vocabulary.LEADING_LEGAL_FORMS}) |{legal_ending()}", ""
        )


class LegalForm(Comparator):
    """Read from an organisation's name. A GmbH and its GmbH & Co. KG share all else, and are two."""

    LEVELS = (Level("the same", "same", 0.9, 0.9), Level("different", "different", 0.1, 1))

    @staticmethod
    def clean(values: Texts) -> Texts:
        form = f"(?P<form>^(?:{vocabulary.LEADING_LEGAL_FORMS}) |{legal_ending()})"
        words = Words(pc.extract_regex(_firm_words(values), form).field("form"))
        words.respell(vocabulary.FORM_SPELLINGS)
        return words.joined(~words.among(["co"]))


def _firm_words(values: Texts) -> Texts:
    words = Words(plain_words(values, drop="'`.", keep_han=True))
    words.respell(vocabulary.FIRM_SPELLINGS | vocabulary.NUMERALS)
    return words.joined(~words.among(vocabulary.JOINING_WORDS))


@cache
def legal_ending() -> str:
    return f"(?: (?:{'|'.join(map(re.escape, sorted(vocabulary.legal_forms())))}))+$"
