"""Says what a column's new type cannot hold that its old one could, whatever today's values are."""

import re
from typing import NamedTuple

_INTEGER_DIGITS = {
    "TINYINT": 2,
    "SMALLINT": 4,
    "MEDIUMINT": 6,
    "INT": 9,
    "INTEGER": 9,
    "BIGINT": 18,
    "HUGEINT": 38,
}
_FLOAT_DIGITS = {"REAL": 6, "FLOAT": 6, "DOUBLE": 15}
_SECOND_DIGITS = {"TIMESTAMP_S": 0, "TIMESTAMP_MS": 3, "TIMESTAMP_NS": 9}
_UNLIMITED = 10**9


class _Capacity(NamedTuple):
    family: str
    digits: int = _UNLIMITED
    """Before the point, of a float, or a text's characters."""
    places: int = 0
    """After the point, of a number or of a time's seconds."""
    has_zone: bool = False


def what_is_lost(old: str, new: str) -> str:
    """Empty if nothing is, or if a type is unknown."""
    was, now = _capacity(old), _capacity(new)
    lost = []
    match was.family, now.family:
        case "exact", "exact":
            lost += ["large values"] * (now.digits < was.digits) + ["decimals"] * (now.places < was.places)
        case "exact", "float":
            lost += ["exact values"] * (was.places > 0 or was.digits > now.digits)
        case "float", "float":
            lost += ["digits"] * (now.digits < was.digits)
        case "float", "exact":
            lost += ["decimals"] * (now.places < _FLOAT_DIGITS["DOUBLE"])
        case "text", "text":
            lost += [f"text past {now.digits:,} characters"] * (now.digits < was.digits)
        case "text", "exact" | "float":
            lost += ["leading zeros and any letters"]
        case "moment", "date":
            lost += ["the time of day"]
        case "moment", "moment":
            lost += ["parts of a second"] * (now.places < was.places)
            lost += ["the time zone"] * (was.has_zone and not now.has_zone)
    return " and ".join(lost)


def _capacity(written: str) -> _Capacity:
    name = re.split(r"[ (]", written.upper())[0]
    sizes = [int(each) for each in re.findall(r"\b\d+\b", written.partition(")")[0])]
    if written.endswith("]"):
        return _Capacity("")
    if name.removeprefix("U") in _INTEGER_DIGITS:
        return _Capacity("exact", _INTEGER_DIGITS[name.removeprefix("U")])
    if name in ("DECIMAL", "NUMERIC", "NUMBER"):
        digits, places = [*sizes, 0][:2] if sizes else (2 * _UNLIMITED, _UNLIMITED)
        return _Capacity("exact", digits - places, places)
    if name in _FLOAT_DIGITS:
        return _Capacity("float", _FLOAT_DIGITS[name])
    if name.endswith(("CHAR", "TEXT")):
        return _Capacity("text", sizes[0] if sizes else _UNLIMITED)
    if name.startswith(("TIMESTAMP", "DATETIME")):
        places = sizes[0] if sizes else _SECOND_DIGITS.get(name, 6)
        return _Capacity("moment", places=places, has_zone="WITH TIME ZONE" in written or "TZ" in name)
    return _Capacity("date" if name == "DATE" else "")
