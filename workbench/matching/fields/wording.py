"""How two texts differ word by word. Letter sequences cannot tell a slip from another size or colour."""

import re
from collections import Counter
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from workbench.matching.arrays import Ints
from workbench.matching.fields import knowledge, strings
from workbench.matching.fields.strings import Texts, Words

_SEQUEL = re.compile(rf"\b({knowledge.VOLUME_WORDS}) ([2-9]|\d\d)\b|^\D+ [2-9]$")
_ESTABLISHED = 3
"""A word of so many distinct texts is no slip of the finger."""


class Difference(IntEnum):
    NONE = 0
    """But for order, spacing, slips and abbreviations."""
    ADDED_WORDS = 1
    ADDED_NUMBER = 2
    REWORDED = 3
    REPLACED_WORD = 4
    OTHER_NUMBER = 5


class _Text(NamedTuple):
    words: list[str]
    numbers: Counter[str]
    letters: str
    sequel: bool


@lru_cache(1 << 14)
def _parsed(text: str) -> _Text:
    parts = [knowledge.NUMERALS.get(part, part) for part in re.findall(r"\d+|[a-z]+|[^ ]", text)]
    words = [part for part in parts if not part.isdigit() and part not in knowledge.JOINING_WORDS]
    numbers = Counter(part.lstrip("0") for part in parts if part.isdigit())
    return _Text(words, numbers, "".join(words), bool(numbers and _SEQUEL.search(" ".join(parts))))


class Wording:
    def __init__(self, values: Texts) -> None:
        self.values, words = values, Words(values)
        self.established = frozenset(
            words.vocabulary.filter(np.bincount(words.codes) >= _ESTABLISHED).to_pylist()
        )

    def differences(self, left: Ints, right: Ints) -> Ints:
        ones, others = (map(_parsed, strings.objects(self.values, side)) for side in (left, right))
        return np.fromiter(map(self._difference, ones, others), np.int8, len(left))

    def _difference(self, one: _Text, other: _Text) -> Difference:
        added = one.numbers.keys() != other.numbers.keys()
        if added and (
            one.sequel != other.sequel or not (one.numbers <= other.numbers or other.numbers <= one.numbers)
        ):
            return Difference.OTHER_NUMBER
        mine, theirs = self._own(one, other), self._own(other, one)
        if mine and theirs:
            replaced = self._places(one, mine) & self._places(other, theirs)
            return Difference.REPLACED_WORD if replaced else Difference.REWORDED
        if added:
            return Difference.ADDED_NUMBER
        return Difference.ADDED_WORDS if mine or theirs else Difference.NONE

    def _own(self, text: _Text, other: _Text) -> set[str]:
        """The words for which the other text has nothing."""
        own, spare = set(text.words).difference(other.words), set(other.words).difference(text.words)
        if not spare:
            return own
        return {
            word
            for word in own
            if not (len(word) > 3 and word in other.letters and word not in self.established)
            and not any(self._stands_for(word, found, text, other) for found in spare)
        }

    def _stands_for(self, word: str, found: str, text: _Text, other: _Text) -> bool:
        if found.startswith(word) or word.startswith(found):
            return True
        if (word in found and found in text.letters) or (found in word and word in other.letters):
            return True
        slips = min(max(len(word), len(found)) // 4, 2)
        return OSA.distance(word, found, score_cutoff=slips) <= slips and not (
            word in self.established and found in self.established
        )

    def _places(self, text: _Text, own: set[str]) -> set[str]:
        """For each established word of its own, the shared word that it follows, or ''."""
        places, before = set(), ""
        for word in text.words:
            if word not in own:
                before = word[:3]
            elif word in self.established or len(word) == 1:
                places.add(before)
        return places
