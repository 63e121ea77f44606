"""Reads grouped records once more as they were written.

Cleaning loses things, and a column can be misread or left out. Neither may merge two records unseen.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow.compute as pc
from rapidfuzz.distance import LCSseq

from workbench.matching.arrays import Flags
from workbench.matching.fields import headers, strings
from workbench.matching.fields.codes import Code
from workbench.matching.fields.field import Field, cleaned
from workbench.matching.fields.records import Records, as_text
from workbench.matching.fields.strings import Texts
from workbench.matching.fields.texts import Text
from workbench.matching.pairs.cautions.signs import Signs

_SIGNS_IN_NUMBERS = (
    (r"(\d)[.,](\d)", r"\1·\2"),
    (r"(\d)/(\d)", r"\1÷\2"),
    (r"(\d ?)m([A-ZΩ])", r"\1↓\2"),
    (r"(\d ?)M([A-ZΩ])", r"\1↑\2"),
)
"""What means something only beside a digit: 1/2 is not 1.2, and 5 mW is not 5 MW."""
_SYMBOLS = r"\d[-.,/]\d|\B-\d|\b\w-\B|\w\+|[*%]|[^\PS+®™©`´]"
"""Signs that a name does not leave out by chance: those in numbers, the grades A- and A+, and all symbols."""
_NEVER_OMITTED = {"identifier": r"(?:^|\d)[.,]\d", "edition": r"\d{4}", "trait": r"[*★<>≤≥±]"}
_LONGEST_SYMBOL, _SELDOM = 4, 0.5
_WORDS = r"[ .,;:()/\w]+"
_KEPT_BY_CLEANING = {"given": "[[:ascii:]]+", "trait": r"[ .,·\d]+", "text": _WORDS, "maker": _WORDS}


def lost_in_cleaning(records: Records, signs: Signs) -> Iterator[tuple[str, Flags]]:
    """Cleaning makes one of Hùng and Hưng, <10 and >10, or 5 kg and 5 lb. Only an omission is harmless."""
    scorer, pairs = signs.scorer, signs.compared
    by_name = scorer.by_name(pairs)
    unproven = by_name | ~signs.identified
    for field, levels in zip(scorer.fields, pairs.levels, strict=True):
        if field.role == "given":
            asked = unproven
        elif field.names_records:
            asked = unproven & (levels <= Text.ABBREVIATED)
        elif field.role in _KEPT_BY_CLEANING:
            asked = by_name & (levels == 0)
        else:
            continue
        found = np.zeros(len(asked), bool)
        for column in field.columns:
            # Most tables' given names are plain, and need no reading.
            cells = records.table[column]
            if field.role != "given" or not pc.all(pc.string_is_ascii(as_text(cells))).as_py():
                one, other = (records.compared(column, side[asked]) for side in (pairs.left, pairs.right))
                found[asked] |= _replaced(one, other, field)
        yield f"They differ in an accent, a sign or a unit of {field.name}.", found


def _replaced(one: Texts, other: Texts, field: Field) -> Flags:
    def remains(values: Texts) -> Texts:
        values = pc.utf8_normalize(values.filter(found), "NFKC")
        for pattern, sign in _SIGNS_IN_NUMBERS:
            values = pc.replace_substring_regex(values, pattern, sign)
        kept = _WORDS if field.names_records else _KEPT_BY_CLEANING[field.role]
        return pc.replace_substring_regex(pc.utf8_lower(values), kept, "")

    found = strings.flags(pc.not_equal(one, other)).copy()
    one, other = remains(one), remains(other)
    shared = strings.measured(one.to_pylist(), other.to_pylist(), LCSseq.similarity)
    found[found] = shared < np.minimum(pc.utf8_length(one), pc.utf8_length(other))
    return found


def symbols_omitted(records: Records, signs: Signs) -> Iterator[tuple[str, Flags]]:
    """F♯ is not F, nor RX-1.5 RX-15, nor a fit H7 one of h7, though a whole name may be in capitals."""
    scorer, pairs = signs.scorer, signs.compared
    things = "title" in scorer.places
    for field, levels in zip(scorer.fields, pairs.levels, strict=True):
        marks = _SYMBOLS if field.names_records else things and _NEVER_OMITTED.get(field.role)
        if not marks:
            continue
        found = scorer.by_name(pairs) & (levels == 0)
        one, other = (
            strings.first_present(*(records.compared(column, side[found]) for column in field.columns))
            for side in (pairs.left, pairs.right)
        )
        kept = (pc.replace_substring_regex(side, f"(?s)({marks})|.", r"\1") for side in (one, other))
        differ = strings.flags(pc.not_equal(*kept))
        if things:
            differ = differ | np.fromiter(map(_one_word_recased, one.to_pylist(), other.to_pylist()), bool)
        found[found] = differ
        yield f"They differ in a sign, a number or the case of one word in {field.name}.", found


def _one_word_recased(one: str, other: str) -> bool:
    own = set(one.split()) - set(other.split())
    return len(own) == 1 and len(*own) <= _LONGEST_SYMBOL and " " in one and one.lower() == other.lower()


def in_watched_columns(records: Records, signs: Signs, columns: Sequence[str]) -> Iterator[tuple[str, Flags]]:
    pairs, by_name = signs.compared, signs.scorer.by_name(signs.compared)
    for column in columns:
        named = headers.hint_in(column) == "surname"
        asked = by_name | ~(signs.identified if named else signs.own)
        written = records.compared(column, np.append(pairs.left[asked], pairs.right[asked]))
        one, other = np.split(cleaned(written, Code)[0], 2)
        found = asked.copy()
        found[asked] = ((one | other) >= 0) & (one != other)
        if by_name.any():
            found |= _only_one_has(strings.lengths(records.text(column)) > 0, records, signs)
        yield differing_in(column), found


def rare_values(records: Records, signs: Signs) -> Iterator[tuple[str, Flags]]:
    scorer = signs.scorer
    roles = ("trait", "text") if "title" in scorer.places else ("text",) * bool(scorer.names)
    for field in scorer.fields:
        if field.role in roles and not headers.names_price(field.name):
            yield f"Only one has a value in {field.name}.", _only_one_has(field.codes >= 0, records, signs)


def _only_one_has(filled: Flags, records: Records, signs: Signs) -> Flags:
    """Where a source seldom fills a column, as with "Director's cut" or "& Co. KG", a blank counts."""
    left, right, named = signs.compared.left, signs.compared.right, signs.scorer.named
    sources = records.source_codes
    share = np.bincount(sources, filled & named) / np.maximum(np.bincount(sources, named), 1)
    blank = ~filled & ((share > 0) & (share <= _SELDOM))[sources]
    found = filled[left] & blank[right] | blank[left] & filled[right]
    return np.asarray(found & signs.scorer.by_name(signs.compared))


def differing_in(column: str) -> str:
    return f"They differ in {column}, which is watched but not weighed."
