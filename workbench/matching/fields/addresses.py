"""Addresses written on one line, taken apart so that a shared town is not mistaken for a shared street."""

from typing import NamedTuple

import pyarrow.compute as pc

from workbench.matching.fields import strings
from workbench.matching.fields.strings import HAN, Texts

_POSTCODE = (
    r"(?:[A-Z]{1,2}-)?\d{4,6}(?:-\d{3,4}| ?[A-Z]{2}\b)?|\d\d-\d{3}|\d{3} \d\d"
    r"|(?i:[a-z]{1,2}\d\w? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)"
)
_TOWN = r"(?P<town>\pL[^\d,\n]+?)"
_AREAS = r"(?:\s*[,\n][^\d,\n]*)*$"
_NUMBERED = r"(?P<street>.*?(?:\d.*?\pL{3}|\pL{3}.*?\d).*?)"
# The first that fits wins.
_FORMS = [
    rf"(?s)^(?P<street>.*\pL{{3}}.*[\s,]|,\s*)(?P<postcode>{_POSTCODE}) +{_TOWN}{_AREAS}",
    rf"(?s)^{_NUMBERED}[,\n]\s*{_TOWN}(?: [A-Z]{{2,3}}|,[^\d,]+)?[, ]+(?P<postcode>{_POSTCODE}){_AREAS}",
    rf"(?s)^{_NUMBERED}(?P<town>)[, ]+(?P<postcode>{_POSTCODE}){_AREAS}",
    rf"(?s)^{_NUMBERED}(?P<postcode>)[,\n]\s*{_TOWN}{_AREAS}",
    rf"^〒?(?P<postcode>\d{{3}}-\d{{4}}|)\s*(?:[{HAN}]{{2,3}}[都道府県省])?(?P<town>\D{{1,6}}?[市区郡])(?P<street>.+)$",
]
_NO_TOWN = r"(?i) (street|st|road|rd|avenue|ave|boulevard|blvd|drive|dr|lane|ln|way|floor)\.?$"
"""In "Suite 200, 1200 Main Street" the number is no postcode."""
_ROWS_READ = 300


class Address(NamedTuple):
    street: Texts
    postcode: Texts
    town: Texts


def holds_towns(lines: Texts) -> bool:
    sample = lines.filter(strings.lengths(lines) > 0)[:_ROWS_READ]
    found = taken_apart(sample)
    placed = (strings.lengths(found.town) > 0) | (strings.lengths(found.postcode) > 0)
    return bool((placed & (strings.lengths(found.street) > 0)).sum() > 0.6 * len(sample))


def taken_apart(lines: Texts) -> Address:
    """A line of no known form is all street."""
    lines = pc.utf8_trim_whitespace(lines)
    nothing = pc.utf8_slice_codeunits(lines, 0, 0)
    parts, waiting = [lines, nothing, nothing], strings.lengths(lines) > 0
    for form in _FORMS:
        found = pc.extract_regex(lines.filter(waiting), form)
        no_town = strings.flags(pc.match_substring_regex(found.field("town"), _NO_TOWN))
        fits, chosen = strings.flags(found.is_valid()) & ~no_town, waiting.copy()
        chosen[waiting] = fits
        parts = [
            pc.replace_with_mask(part, chosen, found.field(name).filter(fits))
            for part, name in zip(parts, Address._fields, strict=True)
        ]
        waiting &= ~chosen
    return Address(*parts)
