"""People's names: taken apart once, however many columns repeat them, and compared part by part."""

import re
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, JaroWinkler, LCSseq, Levenshtein, Prefix
from rapidfuzz.process import cdist

from workbench.matching.arrays import Flags, Ints, among, distinct, packed
from workbench.matching.fields import strings, vocabulary
from workbench.matching.fields.comparator import Level, Spelled, plain_words
from workbench.matching.fields.strings import HAN, Texts, Words, flags, measured, objects

COUPLE = "two people"
"""Starts the generation of a name such as "Ivo & Una"."""
_LONG_NAME = 5
_SOUNDS = [
    *[("ph", "f"), ("sch", "s"), ("ck|kh|ch|c|q", "k"), ("x", "ks"), ("z", "s"), ("w", "v"), ("dt|th", "t")],
    *[("ae", "a"), ("oe|ou", "o"), ("ue", "u"), ("y|j|ie|ee", "i"), ("ei", "ai"), ("h| ", "")],
    *[(letter * 2, letter) for letter in "bdfgiklmnprst"],
]


class NameParts(NamedTuple):
    given: Texts
    middle: Texts
    surname: Texts
    generation: Texts
    gender: Texts
    """As a title such as Mrs gives it."""


def name_parts(
    given: Sequence[Texts], middle: Sequence[Texts], surname: Sequence[Texts], full: Sequence[Texts]
) -> NameParts:
    """A part that has its own column is taken from there, and otherwise from a full name."""
    found: list[list[Texts]] = [[] for _ in NameParts._fields]
    keep_han = all(strings.mostly_han(column) for column in (*given, *surname, *full))
    for place, columns in enumerate((given, middle, surname, full)):
        for column in columns:
            codes, values = strings.encoded(column)
            whole, two = (
                place == 3,
                pc.match_substring_regex(values, r"[^ ]( ?[&+/] ?| (?i:and|und|u\.|et|en|och|og) )[^ ]"),
            )
            values = strings.romanised(_in_given_order(values) if whole else values, keep_han)
            words = Words(plain_words(pc.replace_substring_regex(values, r"(?i)^sig\.[rn]a", "signora")))
            titles, suffixes = words.among(vocabulary.TITLES), words.among(vocabulary.GENERATIONS)
            proper = ~titles & ~suffixes
            # "Junior" with no other word is the name itself.
            suffixes &= (words.per_value(proper) > 0)[words.owners]
            proper = ~titles & ~suffixes
            parts = (
                _split(words, proper & ~_particles(words, proper)) if whole else {place: words.joined(proper)}
            )
            gendered = titles & words.among(vocabulary.GENDERS)
            words.respell(vocabulary.GENERATIONS | vocabulary.GENDERS)
            marks = words.joined(suffixes)
            marks = strings.rewritten(marks, flags(two), lambda suffix: f"{COUPLE} {suffix}".strip())
            for at, part in (parts | {3: marks, 4: words.joined(gendered)}).items():
                if strings.lengths(part).any():
                    found[at].append(part.take(codes))
    size = len([*given, *middle, *surname, *full][0])
    nothing = pa.repeat(pa.scalar("", strings.TEXT), size)
    first, second, last, *marks = (strings.first_present(*some) if some else nothing for some in found)
    if full:
        first = strings.blanked(first, flags(pc.equal(first, last)))
        second = strings.blanked(second, _within(second, first) | _within(second, last))
    return NameParts(first, second, last, *marks)


def _within(parts: Texts, wholes: Texts) -> Flags:
    """A middle name cut from a full name may already be part of a double given name or surname."""
    inside = np.zeros(len(parts), bool)
    rows = np.flatnonzero((strings.lengths(parts) > 0) & flags(pc.match_substring(wholes, " ")))
    inside[rows] = [
        part in whole for part, whole in zip(objects(parts, rows), objects(wholes, rows), strict=True)
    ]
    return inside


def _in_given_order(values: Texts) -> Texts:
    # Chinese and Korean names are short and start with one sign of surname; Japanese ones mostly with two.
    sample = ["".join(value.split()) for value in values.slice(0, 1000).to_pylist()]
    sizes = [len(value) for value in sample if re.match(f"[{HAN}]", value)]
    signs = "1,2" if sizes and fmean(sizes) > 3.3 else "1"

    # Where some are written with a space, those show how long each surname is.
    spaced = pc.extract_regex(values, f"^(?P<surname>[{HAN}]{{1,3}})[ 　]+\\S\\S*$").field("surname")
    surnames = set(pc.unique(spaced).to_pylist()) - {""}

    def turned(value: str) -> str:
        whole = "".join(value.split())
        for surname in (*value.split()[:1], whole[:3], whole[:2]):
            if surname in surnames and surname != whole:
                return f"{whole[len(surname) :]} {surname}"
        if eastern := re.fullmatch(f"([{HAN}가-힣]{{{signs}}})([{HAN}가-힣ぁ-ヿ]+)", whole):
            return f"{eastern[2]} {eastern[1]}"
        surname, _, rest = value.partition(",")
        return f"{rest} {surname}" if rest.strip(" .").lower() not in vocabulary.GENERATIONS else value

    return strings.rewritten(values, flags(pc.match_substring_regex(values, f"[,{HAN}가-힣]")), turned)


def _particles(words: Words, proper: Flags) -> Flags:
    """Such as "van der", wherever two words of name remain without them."""
    particles = words.among(vocabulary.PARTICLES)
    return np.asarray(particles & (words.per_value(proper & ~particles) > 1)[words.owners])


def _split(words: Words, proper: Flags) -> dict[int, Texts]:
    places = np.flatnonzero(proper)
    owners = words.owners[places]
    first, second, last = (np.zeros_like(proper) for _ in range(3))
    first[places] = np.diff(owners, prepend=-1) != 0
    second[places[1:]] = first[places[:-1]] & ~first[places[1:]]
    last[places] = np.diff(owners, append=-1) != 0
    known = words.among(vocabulary.given_names())
    # Many countries and many systems write the surname first.
    if (known & second).sum() > 2 * (known & first).sum() + 2 + 0.01 * words.size:
        given, surname = second, first
    else:
        given, surname = first, last & ~first
        surname |= _first_surnames(words, places, first, last)
    return {0: words.joined(given), 1: words.joined(proper & ~given & ~surname), 2: words.joined(surname)}


def _first_surnames(words: Words, places: Ints, first: Flags, last: Flags) -> Flags:
    """Where most people have two surnames, as in Spain, the first: a household shares it too."""
    inner = np.zeros_like(last)
    inner[places[:-1]] = last[places[1:]]
    inner &= ~first & ~last
    starts, ends = (np.bincount(words.codes[side], minlength=len(words.vocabulary)) for side in (first, last))
    inner &= (ends > starts)[words.codes]
    return np.asarray(inner & (inner.sum() > 0.5 * first.sum()))


class Name(Spelled):
    """A surname or a town."""

    FREQUENCY_MATTERS = True
    SLIP, PART, ALIKE = 1, 2, 3
    LEVELS: ClassVar[tuple[Level, ...]] = (
        Level("the same", "same", 0.82, 1e-3),
        Level("one letter apart, or sounds the same", "close", 0.08, 1e-3),
        Level("one is part of the other", "close", 0.02, 1e-3),
        Level("alike", "weak", 0.03, 4e-3),
        Level("different", "different", 0.05, 1),
    )

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        self.compound = flags(pc.match_substring(values, " "))
        sounds = values
        for spelling, sound in _SOUNDS:
            replace = pc.replace_substring_regex if "|" in spelling else pc.replace_substring
            sounds = replace(sounds, spelling, sound)
        self.sounds = strings.encoded(sounds)[0]
        # Arabic and Hebrew are written without most vowels.
        self.unvoweled = flags(pc.match_substring_regex(values, "^[^aeiou ]{3,}$"))
        self.consonants = strings.encoded(strings.folded(sounds, drop="aeiouv"))[0]

    def grade(self, left: Ints, right: Ints) -> Ints:
        levels = super().grade(left, right)
        far = np.flatnonzero((self.unvoweled[left] | self.unvoweled[right]) & (levels > self.ALIKE))
        levels[far[self.consonants[left[far]] == self.consonants[right[far]]]] = self.ALIKE
        levels[self.sounds[left] == self.sounds[right]] = self.SLIP
        return levels

    def grade_near(self, left: Ints, right: Ints) -> Ints:
        pairs = distinct(asked := packed(left, right))
        left, right = pairs >> 32, pairs & 0xFFFFFFFF
        one, other = objects(self.values, left), objects(self.values, right)
        shorter = np.minimum(self.lengths[left], self.lengths[right])
        longer = np.maximum(self.lengths[left], self.lengths[right])
        edits = measured(one, other, OSA.distance)
        part = measured(one, other, Prefix.similarity) == shorter
        words = np.flatnonzero(self.compound[left] | self.compound[right])
        part[words] |= measured(one[words], other[words], LCSseq.similarity) == shorter[words]
        # A common start alone is not enough: siblings are often named so.
        alike = ((measured(one, other, JaroWinkler.similarity) >= 0.87) & (edits <= 2)) | (
            edits <= longer // 3
        )
        tests = [(edits == 1) & (longer >= 3), part & (shorter >= 3), alike & (shorter >= 3)]
        levels = np.select(tests, [self.SLIP, self.PART, self.ALIKE], len(self.LEVELS) - 1)
        return levels[np.searchsorted(pairs, asked)]

    def key(self) -> Ints:
        return self.sounds


def _meant(values: Texts, known: Flags) -> Ints:
    """For each value itself if it is a known name, the only known name one slip away, or -1."""
    meant = np.where(known, np.arange(len(values)), -1)
    long = strings.lengths(values) >= _LONG_NAME
    # Another first or last letter makes another name, as in Daniel and Daniela.
    ends = strings.encoded(pc.binary_replace_slice(values.filter(long), 1, -1, ""))[0]
    rows = np.flatnonzero(long)
    for end in distinct(ends[known[rows]]):
        some = rows[ends == end]
        names, slips = some[known[some]], some[~known[some]]
        near = cdist(objects(values, slips), objects(values, names), scorer=OSA.distance, score_cutoff=1) == 1
        only = near.sum(axis=1) == 1
        meant[slips[only]] = names[near[only].argmax(axis=1)]
    return meant


class GivenName(Name):
    LEVELS = (
        Level("the same", "same", 0.76, 5e-3),
        Level("one letter apart, or sounds the same", "close", 0.08, 2e-3),
        Level("one is part of the other", "close", 0.02, 2e-3),
        Level("alike", "weak", 0.025, 5e-3),
        Level("a nickname", "close", 0.05, 2e-3),
        Level("an initial that fits", "weak", 0.035, 3e-3),
        Level("two names that are spelt alike", "weak", 0.005, 2e-3),
        Level("different", "different", 0.025, 1),
    )
    NICKNAME, INITIAL, LOOKALIKE = 4, 5, 6

    def __init__(self, values: Texts, master: object = None) -> None:
        super().__init__(values)
        self.initials = self.part(0, 1)
        self.is_initial = flags(pc.match_substring_regex(values, "^[a-z]( [a-z])*$"))
        forms = vocabulary.full_forms()
        self.known = strings.is_in(values, forms)
        bearers: dict[str, list[int]] = {}
        codes = np.flatnonzero(self.known)
        for code, name in zip(codes.tolist(), objects(values, codes), strict=True):
            for full in forms[name]:
                bearers.setdefault(full, []).append(code)
        related = {a << 32 | b for some in bearers.values() for a in some for b in some if a < b}
        self.related = np.array(sorted(related), np.int64)
        self.meant = _meant(values, self.known)
        self.feminine = flags(pc.match_substring_regex(values, "(a|ine|elle|ette)$"))

    def grade(self, left: Ints, right: Ints) -> Ints:
        levels = super().grade(left, right)
        known = np.flatnonzero(self.known[left] & self.known[right])
        one, other = left[known], right[known]
        spelt_alike = (levels[known] <= self.ALIKE) & (self.sounds[one] != self.sounds[other])
        related = among(packed(one, other), self.related)
        levels[known[related]] = self.NICKNAME
        levels[known[spelt_alike & (~related | (self.feminine[one] != self.feminine[other]))]] = (
            self.LOOKALIKE
        )
        # Abiggail is as near to Abby as Abigail is.
        one, other = self.meant[left], self.meant[right]
        slips = np.flatnonzero(
            (levels >= self.ALIKE) & ((one | other) >= 0) & ((one != left) | (other != right))
        )
        levels[slips[among(packed(one[slips], other[slips]), self.related)]] = self.NICKNAME
        levels[slips[one[slips] == other[slips]]] = self.SLIP
        short = np.flatnonzero(self.is_initial[left] | self.is_initial[right])
        levels[short[self.initials[left[short]] == self.initials[right[short]]]] = self.INITIAL
        return levels

    def of_one_person(self, left: Ints, right: Ints, mailboxes: Texts, housed: Flags) -> Flags:
        """Of alike names, if no twins would be named so. `mailboxes` has each pair's shared one, or ''.

        For pairs that are `housed` together, only that can show it.
        """
        one, other, boxes = objects(self.values, left), objects(self.values, right), mailboxes.to_numpy(False)
        slip = measured(one, other, OSA.distance) == 1
        swapped = measured(one, other, Levenshtein.distance) == 2
        found = ~housed & slip & (swapped | (self._undoubled[left] == self._undoubled[right]))
        for names, whole, longer in ((one, left, right), (other, right, left)):
            # The other adds a second name, or is no name while their own address spells this one.
            added = self.lengths[longer] > self.lengths[whole] + 2
            found |= ~housed & added & ~self.compound[whole] & (self._first[whole] == self._first[longer])
            spelt = (strings.lengths(mailboxes) >= self.lengths[whole]) & (self.lengths[whole] > 2)
            spelt[spelt] = measured(names[spelt], boxes[spelt], fuzz.partial_ratio) == 100
            found |= spelt & ~self.known[longer] & ~self.compound[longer]
        return np.asarray(found & ~(self.known[left] & self.known[right]))

    @cached_property
    def _undoubled(self) -> Ints:
        starts, letters = strings.raw(self.values)
        doubled = np.diff(letters, prepend=0) == 0
        doubled[starts[:-1]] = False
        return strings.encoded(strings.without(starts, letters, doubled))[0]

    @cached_property
    def _first(self) -> Ints:
        return strings.encoded(pc.list_element(pc.split_pattern(self.values, " "), 0))[0]

    def loose_keys(self) -> list[Ints]:
        return [self.initials, self.part(-3)]
