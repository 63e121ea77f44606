"""Numbers as people write them: 1.234,56 €, (1,200.00), 17.50-, 5.00 CR and 1.5E+03."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, lru_cache
from itertools import combinations

from workbench.connectors.files.types.column_parser import (
    PAD,
    ColumnParser,
    Doubt,
    Evidence,
    declaring,
    evaluate,
    matches,
    often_match,
    stray,
    text_parser,
    unpadded,
)
from workbench.engine.currencies import differ, is_currency
from workbench.engine.quoting import literal

MARKS = (".", ",")
ADD_DECIMAL = 'Add decimal="." or decimal=",".'
BETWEEN_COMMAS = "between commas"
"""A hint: where commas separate the fields, 1.234 has a decimal point. It says nothing of "1,234"."""
_OTHER = {".": ",", ",": "."}
_AFFIX = re.compile(r"[^-−+0-9\s.,'’()]+(?:(?<=[^\W\dA-Z])[.])?")
_SIDE = re.compile(f"[.,][0-9]{{2}}{PAD}((?i:CR|DR)){PAD}$")
_EXPONENT = re.compile("[0-9][eE][-+]?[0-9]")
_SIGNS_OF_A_CODE = re.compile(r"^\+|[0-9] [0-9]|[A-Za-z][0-9]|[0-9][A-Za-z]")
_SIGNS_OF_AN_AMOUNT = re.compile("[-−(.,$€£¥]")
_PLAINLY_MONEY = re.compile(
    r".*\W|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HUF|INR|JPY|KRW|NOK|PLN|SEK|USD|zł|Kč|kr|円"
)
"""Beside a whole number, other letters may be no currency: TOP 10, RM 101, 5 Ft."""
_IP_ADDRESS = re.compile("[12]?[0-9]{1,2}(?:[.][12]?[0-9]{1,2}){3}")
_SHAPE = str.maketrans("23456789", "11111111")
_SHORT_PLAIN = re.compile("-?(0|[1-9][0-9]{0,8})([.,][0-9]{1,8})?")
_FEW_SHAPES = 200
_MOST_DIGITS, _FLOAT_DIGITS = 38, 17
_NOUNS = {None: "a number", "DECIMAL": "a number", "DOUBLE": "a number", "BIGINT": "a whole number"}


@cache
def _pattern(mark: str, declared: bool, currency: str = "", sides: str = "CR|DR") -> re.Pattern[str]:
    """Every spelling of a number with that decimal mark. Unless `declared`, 00420 and 1e5 are codes."""
    group = f"[{_OTHER[mark]}'’ \u00a0\u202f]"
    whole = "[0-9]+" if declared else "(?:0|[1-9][0-9]*)"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    fraction = f"[{mark}][0-9]+"
    digits = f"(?:(?:{whole}|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+{lakhs})(?:{fraction})?|{fraction})"
    sign = "[-+]?" if declared else "[-+]"
    power = f"[-+]?[0-9]+(?:{fraction}[eE][-+]?|[eE]{sign})[0-9]{{1,3}}"
    before, after = (f"(?:(?:{currency}){PAD})?", f"(?:{PAD}(?:{currency}))?") if currency else ("", "")
    spellings = (
        f"[-+−]?{before}{digits}{after}",
        f"{before}[-−]{digits}",
        f"{before}{digits} ?-{after}",
        f"{before}\\({before}{digits}{after}\\){after}",
        power,
        *([f"{before}{digits}{PAD}(?i:{sides})"] if sides else []),
        # Excel's accounting format shows zero so.
        *([f"(?:{currency}){PAD}-|-{PAD}(?:{currency})"] if currency else []),
    )
    return re.compile(f"{PAD}(?:{'|'.join(spellings)}){PAD}")


def currency_in(text: str) -> str:
    return next(filter(is_currency, _AFFIX.findall(text)), "")


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(set(words) - {""})))


def _side_of(text: str) -> str:
    return found[1].upper() if (found := _SIDE.search(text)) else ""


def marks_of(text: str, declared: bool = False) -> list[str]:
    """The decimal marks with which the text is a number."""
    return [] if len(text) > 80 else list(_marks_of_shape(text.translate(_SHAPE), declared))


@lru_cache(maxsize=4096)
def _marks_of_shape(text: str, declared: bool) -> list[str]:
    if not re.search("[-0-9]", text):
        return []
    currency, side = re.escape(currency_in(text)), _side_of(text)
    return [mark for mark in MARKS if _pattern(mark, declared, currency, side).fullmatch(text)]


def _number_sql(cell: str, mark: str, negative: str | None = None) -> str:
    """For a cell that is spelled as a number: its text as DuckDB and Python write it."""
    minus = f"[-−(]|[0-9]{PAD}(?i:{negative or 'CR'}){PAD}$"
    sign = f"case when regexp_matches({cell}, '{minus}') then '-' else '' end"
    digits = f"{sign} || '0' || regexp_replace({cell}, '\\p{{Ll}}[.]|[^0-9{mark}]', '', 'g')"
    power = f"regexp_matches({cell}, {literal(_EXPONENT.pattern)})"
    return f"replace(case when {power} then {unpadded(cell)} else {digits} end, '{mark}', '.')"


def amount_sql(cell: str, mark: str) -> str:
    """The cell as a float, in whatever currency, or NULL. This is for checking totals."""
    is_plain = matches(cell, f"-?[0-9]+(?:[{mark}][0-9]+)?")
    is_spelled = matches(cell, "[^0-9]*[0-9][0-9.,'’ \u00a0\u202f]*(?:[eE][-+]?[0-9]+)?[^0-9]*")
    return (
        f"try_cast(case when {is_plain} then replace({cell}, ',', '.') "
        f"when {is_spelled} then {_number_sql(cell, mark)} end as double)"
    )


def _numbers(evidence: Evidence, values: Sequence[str], mark: str) -> list[Decimal]:
    if all(map(re.compile(f"-?[0-9]+(?:[{mark}][0-9]+)?").fullmatch, values)):
        return [Decimal(value.replace(",", ".")) for value in values]
    return list(map(Decimal, evaluate(evidence.session, _number_sql("cell", mark), "cell", values)))


def few_plain_numbers(values: list[str]) -> list[str]:
    """One of each shape, if all are short plain numbers. Judging each would be most of a wide file's time."""
    if not (values and _SHORT_PLAIN.fullmatch(values[0])):
        return values
    shapes = "\0".join(values).translate(_SHAPE).split("\0")
    distinct = dict.fromkeys(shapes)
    if len(shapes) > len(values) or not all(map(_SHORT_PLAIN.fullmatch, distinct)):
        return values
    return [values[shapes.index(shape)] for shape in distinct] if len(distinct) < _FEW_SHAPES else values


def _one_of_each_shape(values: Sequence[str]) -> list[str]:
    """Which digits a short number has makes no difference to its type."""
    # Translating them all at once is several times quicker.
    shapes = "\0".join(values).translate(_SHAPE).split("\0")
    if len(shapes) > len(values):
        return list(values)
    firsts: dict[str, str] = {}
    for value, shape in zip(values, shapes, strict=True):
        if shape not in firsts:
            # Where the digits do matter, a key that no shape has keeps the value.
            exact = len(value) > 18 or "e" in value or "E" in value
            firsts[f"\0{value}" if exact else shape] = value
    return list(firsts.values())


def number_parser(evidence: Evidence) -> ColumnParser | None:
    """None if the column does not look like numbers."""
    cell, declared = evidence.cell, bool(evidence.declared)
    if not declared and not often_match(lambda value: marks_of(value, True), evidence.values):
        return None
    if not declared and not evidence.given and all(map(_IP_ADDRESS.fullmatch, evidence.values)):
        doubt = Doubt(evidence.values[0], "can be an IP address or a number", 'Add decimal="," for a number.')
        return ColumnParser("VARCHAR", cell, matches(cell, _IP_ADDRESS.pattern), doubt=doubt)
    values = _one_of_each_shape(evidence.values)
    # `only` has the values that make sense with one decimal mark alone, and so show it.
    affixes = _any_of(map(currency_in, values)), _any_of(map(_side_of, values))
    read = {mark: set(filter(_pattern(mark, declared, *affixes).fullmatch, values)) for mark in MARKS}
    only = {mark: read[mark] - read[_OTHER[mark]] for mark in MARKS}
    shown = max(MARKS, key=lambda mark: len(only[mark])) if any(only.values()) else ""
    mark = evidence.given or shown or "."
    good = [value for value in values if value in read[mark]]
    if not declared and len(good) < len(values):
        return text_parser(cell, _why_text([value for value in values if value not in read[mark]], mark))
    if evidence.given or shown:
        return replace(_typed(evidence, good, mark, marked=True), convention=shown)
    unclear = next((value for value in good if re.search("[.,][0-9]", value)), None)
    if unclear is None:
        return _typed(evidence, good, mark, marked=False)
    if evidence.hint and (evidence.hint != BETWEEN_COMMAS or not any("," in value for value in good)):
        return replace(_typed(evidence, good, "," if evidence.hint == "," else ".", True), borrowed=True)
    as_point, as_comma = (f"{_numbers(evidence, [unclear], mark)[0]:f}" for mark in MARKS)
    problem = f"can be {as_point} (decimal point) or {as_comma} (decimal comma)"
    doubt = Doubt(unclear, problem, ADD_DECIMAL)
    point, comma = (matches(cell, _pattern(mark, declared, *affixes).pattern) for mark in MARKS)
    return ColumnParser("VARCHAR", cell, f"{point} and {comma}", borrowed=True, doubt=doubt)


def _why_text(strays: Sequence[str], mark: str) -> Doubt | None:
    """Whole numbers with leading zeros, and the like of 1e5 and 0x10, are plainly codes."""
    word = next((value for value in strays if not re.fullmatch("[0-9]+([eE][0-9]+)?|0x\\w+", value)), None)
    if word is None:
        return None
    if mark in marks_of(word, True):
        return Doubt(word, "can be a code or a number", f"Add {declaring('decimal')} for a number.")
    style = f" with a decimal {'point' if mark == '.' else 'comma'}" if marks_of(word) else ""
    return stray(word, f"a number{style}", "decimal")


def _typed(evidence: Evidence, values: Sequence[str], mark: str, marked: bool) -> ColumnParser:
    """Unless `marked`, the decimal mark is not known yet, and a cell that has one does not fit."""
    cell, declared = evidence.cell, evidence.declared
    currencies = {currency: value for value in values if (currency := currency_in(value))}
    sides = {_side_of(value): value for value in values if re.search("[1-9]", value) or _side_of(value)}
    if not declared and _look_like_codes(values):
        return text_parser(cell)
    word = next(
        (value for currency, value in currencies.items() if not _PLAINLY_MONEY.fullmatch(currency)), ""
    )
    if word and not declared and not any(map(_SIGNS_OF_AN_AMOUNT.search, values)):
        return text_parser(
            cell, Doubt(word, "can be a code or an amount", f"Add {declaring('decimal')} for an amount.")
        )
    if doubt := (None if declared else mixed_currencies(currencies)) or _unclear_side(evidence, sides):
        return text_parser(cell, doubt)
    kind = _type(_numbers(evidence, values, mark), declared)
    if kind is None:
        return text_parser(cell)
    sized = re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", kind)
    width, scale = map(int, sized.groups()) if sized else (18, 0)
    whole = f"(?:0|[1-9][0-9]{{0,{width - scale - 1}}})" if width > scale else "0"
    plain = f"-?{whole}(?:[{mark}][0-9]{{1,{scale}}})?" if scale and marked else f"-?{whole}"
    pointed = cell if mark == "." else f"replace({cell}, ',', '.')"
    cast = f"try_cast({pointed} as {kind})"
    has_mark = any(sign in value for value in values for sign in MARKS)
    parser = ColumnParser(
        kind,
        value=f"coalesce({cast}, try_cast({unpadded(pointed)} as {kind}))",
        fits=f"case when {matches(cell, plain)} then true else {matches(unpadded(cell), plain)} end",
        noun=_NOUNS.get(declared, f"a number that fits {kind.lower()}"),
        note="decimal comma" if mark == "," and has_mark else "",
        currency=" and ".join(sorted(currencies))
        if mixed_currencies(currencies)
        else max(currencies, key=len, default=""),
    )
    if not declared and all(map(re.compile(plain).fullmatch, values)):
        return replace(parser, quick=cast if mark == "." else "")
    number = _number_sql(cell, mark, evidence.negative)
    typed = f"try_cast({number} as {kind})"
    spelled = _pattern(mark, bool(declared), _any_of(currencies), _any_of(sides))
    checks = [matches(cell, spelled.pattern), f"isfinite({typed})"]
    if kind != "DOUBLE":
        checks.append(f"{places_sql(number)} <= {scale}")
    if not marked:
        checks.append(f"not regexp_matches({cell}, '[.,][0-9]')")
    fits = f"case when {matches(cell, plain)} then true else coalesce({' and '.join(checks)}, false) end"
    if "DR" in sides and not evidence.negative:
        fits += f" and (regexp_matches({cell}, '[Rr]') or not regexp_matches({cell}, '[1-9]'))"
    if any(sides):
        parser = replace(parser, note=f"{parser.note}, {evidence.negative or 'CR'} negative".lstrip(", "))
    value = f"case when {matches(cell, plain)} then {cast} else {typed} end"
    # DuckDB cannot make a decimal of 5295989713392409e-15.
    return replace(parser, value=value, fits=fits, sure=not any(map(_EXPONENT.search, values)))


def mixed_currencies(examples: dict[str, str]) -> Doubt | None:
    """`examples` has a value for each of a column's currencies."""
    for first, second in combinations(examples, 2):
        if differ(first, second):
            remedy = f"Add {declaring('decimal')} to read the amounts without their currencies."
            return Doubt(examples[second], f"is in {second} and others are in {first}", remedy)
    return None


def _unclear_side(evidence: Evidence, sides: dict[str, str]) -> Doubt | None:
    """A ledger's DR is positive. A bank marks an overdrawn balance DR, and leaves the others plain."""
    if "DR" in sides and "" in sides and not evidence.negative:
        return Doubt(sides["DR"], "can be positive or negative", 'Add negative="DR" or negative="CR".')
    return None


def _look_like_codes(values: Sequence[str]) -> bool:
    """As telephone numbers do."""
    return any(map(_SIGNS_OF_A_CODE.search, values)) and not any(map(_SIGNS_OF_AN_AMOUNT.search, values))


def places_sql(number: str) -> str:
    """How many decimal places the text needs: 1 for 2.50, and 3 for 2.5e-2."""
    places = f"length(rtrim(regexp_extract({number}, '[.]([0-9]*)', 1), '0'))"
    return f"{places} - coalesce(try_cast(regexp_extract({number}, '[eE](.*)', 1) as integer), 0)"


def _type(numbers: Sequence[Decimal], declared: str | None) -> str | None:
    """The narrowest usual type that holds every number exactly; None for long ids."""
    if declared not in (None, "DECIMAL"):
        return declared
    exponents = [int(number.as_tuple().exponent) for number in numbers]
    scale = max(0, -min(exponents, default=0))
    whole = max([1, *(number.adjusted() + 1 for number in numbers)])
    if not declared and not any(exponents):
        return "BIGINT" if all(-(2**63) <= number < 2**63 for number in numbers) else None
    # A sum needs room, and a float holds 15 digits exactly.
    if not declared and whole + scale > 30 and all(len(n.as_tuple().digits) <= 15 for n in numbers) and scale:
        return "DOUBLE" if all(abs(n.adjusted()) < 308 for n in numbers) else None
    if whole + scale <= _MOST_DIGITS:
        return f"DECIMAL({18 if whole + scale <= 18 and scale <= 6 else _MOST_DIGITS},{scale})"
    if declared:
        return f"DECIMAL({_MOST_DIGITS},{min(scale, max(_MOST_DIGITS - whole, 18))})"
    floats = all(len(n.as_tuple().digits) <= _FLOAT_DIGITS + 2 and abs(n.adjusted()) < 308 for n in numbers)
    return "DOUBLE" if floats else None
