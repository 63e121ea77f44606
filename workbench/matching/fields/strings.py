"""Whole arrays of text at a time. Byte tables do here what regular expressions would do ten times slower."""

import re
import string
import unicodedata
import zlib
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii
from rapidfuzz.process import cpdist

from workbench.matching.arrays import Flags, Floats, Ints, scrambled

Texts = Any
"""An Arrow array of large strings, with '' for a missing value."""
TEXT = pa.large_string()
HAN = "々\u3400-\u9fff"
LETTER = r"[A-Za-z\x{c0}-\x{1fff}\x{3040}-\x{d7af}]"
"""Nearly what Unicode calls a letter, whose own class takes milliseconds to compile."""
_SPACE = ord(" ")
_LONGEST_COMPARED = 200
_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")


def texts(values: Any) -> Texts:
    return pa.array(values, TEXT)


def lengths(values: Texts) -> Ints:
    return np.asarray(pc.binary_length(values))


def flags(answers: Any) -> Flags:
    return np.asarray(answers.to_numpy(zero_copy_only=False))


def blanked(values: Texts, where: Flags) -> Texts:
    return pc.if_else(pa.array(where), pa.scalar("", TEXT), values) if where.any() else values


def is_in(values: Texts, choices: Collection[str]) -> Flags:
    return flags(pc.is_in(values, texts(list(choices))))


def first_present(*choices: Texts) -> Texts:
    chosen = choices[0]
    for other in choices[1:]:
        chosen = pc.if_else(pa.array(lengths(chosen) > 0), chosen, other)
    return chosen


def encoded(values: Texts) -> tuple[Ints, Texts]:
    """A number for each value, and the distinct values."""
    dictionary = pc.dictionary_encode(values)
    return np.asarray(dictionary.indices), dictionary.dictionary


def raw(values: Texts) -> tuple[Ints, Ints]:
    """Where each value starts, and the bytes of all."""
    _, offsets, data = values.buffers()
    starts = np.frombuffer(offsets, np.int64)[values.offset : values.offset + len(values) + 1]
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]


def without(starts: Ints, data: Ints, dropped: Flags) -> Texts:
    starts = starts - np.searchsorted(np.flatnonzero(dropped), starts)
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(data[~dropped])]
    return pa.Array.from_buffers(TEXT, len(starts) - 1, buffers)


@cache
def _byte_table(keep: str, drop: str) -> Ints:
    table = np.arange(256, dtype=np.uint8)
    table[:128] = _SPACE
    for character in string.ascii_letters + string.digits + keep:
        table[ord(character)] = ord(character.lower())
    table[list(drop.encode())] = 0
    return table


def folded(values: Texts, keep: str = "", drop: str = "'`") -> Texts:
    """Lower-case words, one space apart. Punctuation parts words, unless it is kept or dropped."""
    starts, data = raw(values)
    data = _byte_table(keep, drop)[data]
    if not data.all():
        starts, data = raw(without(starts, data, data == 0))
    spaces = data == _SPACE
    spaces[1:] &= spaces[:-1].copy()
    spaces[:1] = False
    return pc.ascii_trim(without(starts, data, spaces), " ")


def digits(values: Texts) -> Texts:
    starts, data = raw(values)
    return without(starts, data, (data < ord("0")) | (data > ord("9")))


def squeezed(values: Texts) -> Texts:
    starts, data = raw(values)
    return without(starts, data, data == _SPACE)


def rewritten(values: Texts, where: Flags, rewrite: Callable[[str], str]) -> Texts:
    """Python sees only the distinct values among those chosen."""
    if not where.any():
        return values
    codes, chosen = encoded(values.filter(where))
    changed = texts([rewrite(value) for value in chosen.to_pylist()])
    return pc.replace_with_mask(values, pa.array(where), changed.take(codes))


def shortened(values: Texts) -> Texts:
    """Of a long value its start, and one made-up word for the rest, so that a difference there shows."""

    def shorten(text: str) -> str:
        rest = "".join(text[_LONGEST_COMPARED:].lower().split())
        word = f"{zlib.crc32(rest.encode()):08x}".translate(_LETTERS) if rest else ""
        return f"{text[:_LONGEST_COMPARED]} {word}".rstrip()

    return rewritten(values, lengths(values) > _LONGEST_COMPARED, shorten)


def hashes(values: Texts) -> Ints:
    """Of each value, the same 64 bits in every table."""
    found = np.zeros(len(values), np.uint64)
    for at in range(0, len(values), 100_000):
        starts, data = raw(values.slice(at, 100_000))
        places = np.arange(len(data)) - np.repeat(starts[:-1], np.diff(starts))
        factors = scrambled(np.arange(places.max(initial=0) + 1)) | np.uint64(1)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(factors[places] * data)])
        found[at : at + 100_000] = np.diff(sums[starts])
    return scrambled(found)


def romanised(values: Texts, keep_han: bool = False) -> Texts:
    """In plain Latin letters. Many Chinese characters share a sound, so they can be kept."""
    kept = HAN if keep_han else ""
    foreign = re.compile(f"[^\0-\x7f{kept}]+")

    def romanise(value: str) -> str:
        return foreign.sub(lambda found: anyascii(found[0]), unicodedata.normalize("NFKC", value))

    return rewritten(values, ~flags(pc.string_is_ascii(values)), romanise)


def mostly_han(values: Texts) -> bool:
    sample = values.slice(0, 2000)
    return bool(flags(pc.match_substring_regex(sample, f"[{HAN}]")).sum() > 0.7 * (lengths(sample) > 0).sum())


class Words:
    """The words of many values. Rules look at each distinct word once."""

    def __init__(self, values: Texts) -> None:
        split = pc.split_pattern(values, " ")
        self.size = len(values)
        self.owners = np.asarray(pc.list_parent_indices(split))
        self.codes, self.vocabulary = encoded(split.flatten())

    def among(self, choices: Collection[str]) -> Flags:
        return is_in(self.vocabulary, choices)[self.codes]

    def per_value(self, chosen: Flags) -> Ints:
        return np.bincount(self.owners[chosen], minlength=self.size)

    def joined(self, chosen: Flags) -> Texts:
        """Each value again, of the chosen words alone."""
        chosen = chosen & (lengths(self.vocabulary) > 0)[self.codes]
        starts = np.concatenate([[0], np.cumsum(self.per_value(chosen))])
        lists = pa.LargeListArray.from_arrays(starts, self.vocabulary.take(self.codes[chosen]))
        return pc.binary_join(lists, pa.scalar(" ", TEXT))

    def respell(self, spellings: dict[str, str]) -> None:
        self.vocabulary = rewritten(self.vocabulary, is_in(self.vocabulary, spellings), spellings.__getitem__)


def fingerprints(values: Texts) -> Ints:
    """One bit for each pair of adjacent letters: values that share few bits are not worth comparing."""
    starts, data = raw(values)
    prints = np.zeros(len(values), np.uint64)
    filled = np.flatnonzero(np.diff(starts))
    for at in range(0, len(filled), 50_000):
        part = filled[at : at + 50_000]
        heads = starts[part] - starts[part[0]]
        letters = data[starts[part[0]] : starts[part[-1] + 1]].astype(np.uint16)
        before = np.roll(letters, 1)
        before[heads] = 1
        bits = _pair_bits()[before << 8 | letters]
        ends = _pair_bits()[data[starts[part + 1] - 1]]
        prints[part] = np.bitwise_or.reduceat(bits, heads) | ends
    return prints


@cache
def _pair_bits() -> Ints:
    """The same bit for ab and ba, so that swapped letters change little."""
    one, other = np.divmod(np.arange(1 << 16, dtype=np.uint64), np.uint64(256))
    mixed = (np.minimum(one, other) * np.uint64(257) + np.maximum(one, other)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(np.uint64(1) << (mixed >> np.uint64(58)))


def overlap(left: Ints, right: Ints) -> Floats:
    """The share of the smaller fingerprint that the other also has."""
    smaller = np.minimum(np.bitwise_count(left), np.bitwise_count(right))
    return np.asarray(np.bitwise_count(left & right) / np.maximum(smaller, 1).astype(np.float32))


def objects(values: Texts, codes: Ints) -> Any:
    return values.take(codes).to_numpy(zero_copy_only=False)


def measured(left: Any, right: Any, scorer: Any) -> Floats:
    return cpdist(left, right, scorer=scorer, dtype=np.float32) if len(left) else np.zeros(0, np.float32)
