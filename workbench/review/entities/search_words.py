"""How far a record is from the words of a search, allowing for typing errors."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import OSA

from workbench.review.model.record import Row
from workbench.review.store.search import folded

_SHORTEST_WORD, _SHORTEST_NUMBER = 4, 6
_ENOUGH_WORDS = 3
_MISSING = 100
_LONGEST_PATTERN = 24
_BETWEEN = "\0"
_PARTS = re.compile(r"[^\x01]+"), re.compile(r"[^\x01\s]+"), re.compile(r"[^\W_]+")


class SearchWords:
    def __init__(self, words: Sequence[str]) -> None:
        self._typed = " ".join(words)
        self._words = [word for word in dict.fromkeys(folded(word).decode() for word in words) if word]
        self._patterns = [_near(word) for word in sorted(self._words, key=str.isalpha)]
        self._may_miss = len(self._words) >= _ENOUGH_WORDS

    def distances(self, rows: Sequence[Row]) -> list[tuple[int, int]]:
        """The place and distance of each row that is near enough. A row is id, source and `values_text`.

        The distance is 0 if it holds every word, and more for each typing error or missing word.
        """
        records = [f"{source or ''}/{id}\x01{values}" for id, source, values in rows]
        if not self._words:
            return [(place, 0) for place, text in enumerate(records) if self._typed in text]
        joined = folded(_BETWEEN.join(records))
        texts = pc.split_pattern(pa.array([joined], pa.large_string()), _BETWEEN).flatten()
        if len(texts) > len(rows):
            texts = pa.array(map(folded, records), pa.large_string())
        # Each word is looked for only in the rows that the earlier ones have left.
        places, lacking = np.arange(len(rows)), np.zeros(len(rows), int)
        for pattern in self._patterns:
            lacking += ~np.asarray(pc.match_substring_regex(texts, pattern))
            left = lacking <= self._may_miss
            texts, places, lacking = texts.filter(left), places[left], lacking[left]
        found = (
            (place, self._distance(text, rows[place][2] or ""))
            for place, text in zip(places.tolist(), texts.to_pylist(), strict=True)
        )
        return [(place, distance) for place, distance in found if distance // _MISSING <= self._may_miss]

    def _distance(self, text: str, values: str) -> int:
        return sum(1 if _is_mistyped(word, values) else _MISSING for word in self._words if word not in text)


def _shortest(word: str) -> int:
    """Shorter words and numbers are too alike for a typing error to be guessed."""
    return _SHORTEST_WORD if word.isalpha() else _SHORTEST_NUMBER


def _near(word: str) -> str:
    """A pattern that every text with this word fits, mistyped or not. It rules out most records at once."""
    letters = [f"\\x{{{ord(letter):x}}}" for letter in word]
    if len(word) + 1 < _shortest(word):
        return "".join(letters)
    if len(word) > _LONGEST_PATTERN:
        # A typing error leaves one end whole.
        return "|".join("".join(end) for end in (letters[:10], letters[-10:]))
    variants = []
    for place, letter in enumerate(letters):
        before, after = letters[:place], letters[place + 1 :]
        # In the shortest words only an added letter counts, and at either end that leaves the word whole.
        variants.append([*before, ".?", letter, *after] if place else letters)
        if len(word) >= _shortest(word):
            variants += [[*before, ".?", *after], [*before, *after[:1], letter, *after[1:]]]
    return "|".join(map("".join, variants))


def _is_mistyped(word: str, values: str) -> bool:
    """Whether a value, or a word of one, differs by a letter that is added, lost, changed or swapped."""
    if len(word) + 1 < _shortest(word):
        return False
    parts = {part for pattern in _PARTS for part in pattern.findall(values)}
    return any(
        max(len(word), len(other)) >= _shortest(word) and OSA.distance(word, other, score_cutoff=1) <= 1
        for other in (folded(part).decode() for part in parts)
    )
