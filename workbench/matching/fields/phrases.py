"""Organisations and long text, compared by the cosine of their TF-IDF letter sequences."""

import html
import re
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.matching.arrays import Flags, Floats, Ints, firsts, scrambled
from workbench.matching.fields import knowledge, strings
from workbench.matching.fields.comparison import Comparison, Level, plain_words
from workbench.matching.fields.strings import Texts, Words, flags

LONGEST_COMPARED = 200
_FEATURE_BITS = 20
_SIZE = r"^\d+(x\d+)?[a-z]{1,4}$|^\d+[a-z]{5,}$|^(19|20)\d\d(19|20)?\d\d$"
"""Such as 500gb, 8port or 20042005."""
_AT_ONCE = 20_000


class Phrase(Comparison):
    GRAMS: ClassVar[tuple[int, ...]]

    def __init__(self, values: Texts) -> None:
        from scipy import sparse

        super().__init__(values)
        parts = [self._grams(values.slice(at, _AT_ONCE)) for at in range(0, len(values), _AT_ONCE)]
        vectors = sparse.vstack(parts, format="csr")
        holders = np.bincount(vectors.indices, minlength=1 << _FEATURE_BITS)
        # A small table says little about which sequences are rare, so they count about alike.
        rarity = np.log((len(values) + 50) / (holders + 1)).astype(np.float32)
        vectors.data = rarity[vectors.indices]
        self.norms = np.sqrt(np.add.reduceat(vectors.data**2, vectors.indptr[:-1]))
        vectors.data /= np.repeat(self.norms, np.diff(vectors.indptr))
        self.vectors = vectors

    def _grams(self, values: Texts) -> Any:
        from scipy import sparse

        space, nothing = pa.scalar(" ", strings.TEXT), pa.scalar("", strings.TEXT)
        starts, data = strings.raw(pc.binary_join_element_wise(nothing, values, nothing, space))
        owners = np.repeat(np.arange(len(values), dtype=np.int32), np.diff(starts))
        rows, features = [], []
        for length in self.GRAMS:
            count = max(len(data) - length + 1, 0)
            grams = sum(data[at : at + count].astype(np.int64) << 8 * at for at in range(length))
            inside = owners[:count] == owners[length - 1 :]
            rows.append(owners[:count][inside])
            features.append(scrambled(np.asarray(grams)[inside]) >> np.uint64(64 - _FEATURE_BITS))
        places = np.concatenate(rows), np.concatenate(features).astype(np.int32)
        ones = np.ones(len(places[0]), np.float32)
        return sparse.csr_matrix((ones, places), shape=(len(values), 1 << _FEATURE_BITS))

    def cosines(self, left: Ints, right: Ints) -> Floats:
        cosines = np.zeros(len(left), np.float32)
        for at in range(0, len(left), _AT_ONCE):
            part = slice(at, at + _AT_ONCE)
            cosines[part] = self.vectors[left[part]].multiply(self.vectors[right[part]]).sum(axis=1).A1
        return cosines


class Organisation(Phrase):
    GRAMS = (3,)
    LEVELS = (
        Level("the same", "same", 0.5, 1e-5, 0.5),
        Level("nearly the same", "close", 0.16, 1e-5, 0.5),
        Level("one is part of the other", "close", 0.12, 1e-4),
        Level("alike", "close", 0.09, 1e-4, 2),
        Level("alike, with another number", "weak", 0.005, 1e-4, 20),
        Level("partly alike", "weak", 0.06, 1e-3, 4),
        Level("a little alike", "weak", 0.035, 1e-2, 4),
        Level("different", "different", 0.03, 1),
    )
    OTHER_NUMBER = 4

    def __init__(self, values: Texts) -> None:
        super().__init__(values)
        numbers = strings.digits(values)
        self.numbers = np.where(strings.lengths(numbers) > 0, strings.encoded(numbers)[0], -1)

    @staticmethod
    def clean(values: Texts) -> Texts:
        values = pc.replace_substring_regex(values, knowledge.EASTERN_LEGAL_FORMS, " ")
        words = Words(plain_words(values, drop="'`."))
        words.respell(knowledge.FIRM_SPELLINGS)
        whole = words.joined(~words.among(knowledge.JOINING_WORDS))
        forms = "|".join(map(re.escape, sorted(knowledge.legal_forms())))
        return pc.replace_substring_regex(whole, f"^(ooo|oao|zao|pao|pt|uab|sia) |( ({forms}))+$", "")

    def measure(self, left: Ints, right: Ints) -> tuple[Ints, Floats | None]:
        from rapidfuzz.distance import OSA

        cosine = self.cosines(left, right)
        one, other = self.norms[left], self.norms[right]
        contained = cosine * np.maximum(one, other) / np.minimum(one, other)
        near = np.flatnonzero(cosine >= 0.3)
        texts = (strings.objects(self.values, side[near]) for side in (left, right))
        spelling = np.zeros(len(left), np.float32)
        spelling[near] = strings.measured(next(texts), next(texts), OSA.normalized_similarity)
        a, b = self.numbers[left], self.numbers[right]
        tests = {
            self.OTHER_NUMBER: (a != b) & (a >= 0) & (b >= 0) & (cosine >= 0.5),
            1: (cosine >= 0.85) | (spelling >= 0.9),
            2: contained >= 0.85,
            3: (cosine >= 0.65) | (spelling >= 0.82),
            5: (cosine >= 0.42) | (contained >= 0.65),
            6: cosine >= 0.2,
        }
        return np.select(list(tests.values()), list(tests), 7), None


class LongText(Phrase):
    GRAMS = (3, 4)
    LEVELS = (
        Level("the same", "same", 0.25, 1e-4),
        Level("nearly the same", "close", 0.2, 1e-4),
        Level("alike", "close", 0.2, 1e-3),
        Level("partly alike", "weak", 0.2, 1e-2),
        Level("different", "different", 0.15, 1),
    )

    def __init__(self, values: Texts) -> None:
        super().__init__(values)
        words = Words(values)
        coded = flags(pc.match_substring_regex(words.vocabulary, r"\d"))
        coded &= (strings.lengths(words.vocabulary) >= 5) & ~flags(
            pc.match_substring_regex(words.vocabulary, _SIZE)
        )
        places = np.flatnonzero(coded[words.codes])
        holders = np.bincount(words.codes)[words.codes[places]]
        rarest = places[
            firsts(words.owners[places], holders, -strings.lengths(words.vocabulary)[words.codes[places]])
        ]
        chosen = np.zeros(len(words.codes), bool)
        chosen[rarest] = True
        self.models = words.joined(chosen)
        """Of each text, the rarest word that looks like a model number, or ''."""

    @staticmethod
    def clean(values: Texts) -> Texts:
        values = pc.utf8_slice_codeunits(values, 0, LONGEST_COMPARED)
        values = strings.rewritten(values, flags(pc.match_substring_regex(values, r"&#?\w+;")), html.unescape)
        # KX-FG2451 and KXFG2451 are one model.
        return plain_words(values, drop="'`-/.")

    def measure(self, left: Ints, right: Ints) -> tuple[Ints, Floats | None]:
        cosine = self.cosines(left, right)
        levels = np.select([cosine >= 0.8, cosine >= 0.5, cosine >= 0.2], [1, 2, 3], 4)
        # A shared model number outweighs the wording, and two that differ tell a product from its siblings.
        numbered = strings.lengths(self.models) > 0
        near = np.flatnonzero((cosine >= 0.1) & (numbered[left] | numbered[right]))
        left, right = left[near], right[near]
        shared = self._mentions(left, right) | self._mentions(right, left)
        cosine[near[shared]] += (1 - cosine[near[shared]]) * 0.6
        cosine[near[~shared & numbered[left] & numbered[right]]] *= 0.75
        return levels, cosine

    def _mentions(self, texts: Ints, others: Ints) -> Flags:
        """If each text holds the other's model number, however it is spaced."""
        wholes = strings.squeezed(self.values.take(texts)).to_pylist()
        models = self.models.take(others).to_pylist()
        return np.array(
            [bool(model) and model in whole for model, whole in zip(models, wholes, strict=True)], bool
        )
