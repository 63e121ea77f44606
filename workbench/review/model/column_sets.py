"""Find the columns that make up one address or one name, so that a best record takes them from one record."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

_PARTS = {
    **dict.fromkeys(("street", "city", "postcode", "region"), "address"),
    **dict.fromkeys(("given name", "middle name", "surname", "full name"), "name"),
}
_OF_NO_SET = re.compile(
    r"birth|geburt|naissance|nacimiento|nationality|maiden|mail(?!ing)|courriel|correo|smtp|phone|telefon"
    r"|\b(ip|web|mac|tel|fax|mobile)\b"
)
_OF_ANY_SET = {"name", "code", "line", "post", "postal", "address", "addr", "street", "no", "number", "nr"}


def column_sets(columns: Sequence[str], named: Sequence[Sequence[str]] | bool) -> list[tuple[str, ...]]:
    """Each column in one set, most of them by themselves. `named` is a review's `together`."""
    given = [] if isinstance(named, bool) else [tuple(n for n in names if n in columns) for names in named]
    rest = tuple(name for name in columns if not any(name in names for names in given))
    sets = [*filter(None, given), *(() if named is False else _by_header(rest))]
    return sets + [(name,) for name in rest if not any(name in names for names in sets)]


@lru_cache(maxsize=64)
def _by_header(columns: tuple[str, ...]) -> list[tuple[str, ...]]:
    """A word that several parts share, as in billing_street and billing_city, marks a set of their own."""
    from workbench.matching.fields.headers import hint_in, words_in

    words = {name: set(words_in(name)) for name in columns}
    hints = {
        name: hint
        for name in columns
        if (hint := hint_in(name, of_kinds=False)) in _PARTS and not _OF_NO_SET.search(" ".join(words[name]))
    }
    hints_with = defaultdict(set)
    for name, hint in hints.items():
        for word in words[name] - _OF_ANY_SET:
            hints_with[_PARTS[hint], word].add(hint)
    sets = defaultdict(list)
    for name, hint in hints.items():
        marks = frozenset(word for word in words[name] if len(hints_with[_PARTS[hint], word]) > 1)
        sets[_PARTS[hint], marks].append(name)
    return [tuple(names) for names in sets.values()]
