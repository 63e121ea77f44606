"""Dates and timestamps as people write them: 2026-09-25, 25.09.2026, 9/25/2026 2:30 PM, 25 Sep 2026."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import filterfalse

from workbench.connectors.files.types.column_parser import (
    ColumnParser,
    Doubt,
    Evidence,
    evaluate,
    matches,
    often_match,
    stray,
    text_parser,
    unpadded,
)
from workbench.engine.quoting import literal

ORDERS = ("dmy", "mdy")
_NAMES = "january february march april may june july august september october november december"
_MONTH = f"(?i:{'|'.join(name[:length] for name in _NAMES.split() for length in (3, None))})"
_DAYS = (
    "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
    "[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
    f"[0-9]{{1,2}}[.]?[- /]?{_MONTH}[.,]?[- /][0-9]{{4}}",
    f"{_MONTH}[.]? [0-9]{{1,2}},? [0-9]{{4}}",
    "[0-9]{8}",
)
_CLOCK = "(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]{1,9})?)?"
_ZONE = "Z|UTC|[-+](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?"
_TIME = f"(?:(?:T|,? +)({_CLOCK})(?: ?([AaPp][Mm]))?(?: ?({_ZONE}))?)?"
# The groups of these two are the day, the clock, AM or PM, and the zone.
_UNDECLARED = re.compile(f"({'|'.join(_DAYS[:-1])}){_TIME}")
_ANY_DAY = "|".join(_DAYS)
_DECLARED = re.compile(f"({_ANY_DAY}){_TIME}")
_ISO_DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_ISO = re.compile(f"{_ISO_DAY}(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:[.][0-9]{{1,6}})?)?")
_SHORT_YEAR = re.compile(
    f"[0-9]{{1,2}}([-/])(?:[0-9]{{1,2}}|{_MONTH})\\1[0-9]{{2}}|([0-9]{{2}}[.]){{2}}[0-9]{{2}}"
)
# As SAP and MySQL write a missing date.
_NO_DATE = re.compile("(?:00[-/.]00[-/.]0000|0000[-/.]00[-/.]00)(?: 00:00:00)?")
_NO_DECLARED_DATE = re.compile(f"{_NO_DATE.pattern}|00000000")
_A_MONTH = "(?:19|20)[0-9]{2}[-/.]?(?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/.](?:19|20)[0-9]{2}"
_NO_RECENT_YEAR = "(?:[03-9][0-9]|1[0-8]|2[1-9])"
_FINER_THAN_MICROSECONDS = ":[0-9]{2}[.][0-9]{6}0*[1-9]"


def looks_like_a_date(text: str) -> bool:
    return bool(_UNDECLARED.fullmatch(text))


def _day_sql(day: str, order: str) -> str:
    words = f"regexp_replace({day}, '^([0-9]{{4}})([0-9]{{2}})([0-9]{{2}})$', '\\1 \\2 \\3')"
    words = f"array_to_string(regexp_extract_all({words}, '[0-9]+|[A-Za-z]+'), ' ')"
    numeric = "%d %m %Y" if order == "dmy" else "%m %d %Y"
    formats = [numeric, "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
    typed = f"try_strptime({words}, {formats})::date"
    return f"case when not regexp_matches({day}, '^0000|[^0-9]0000$') then {typed} end"


def _value_sql(cell: str, pattern: re.Pattern[str], order: str, kind: str) -> str:
    day, clock, half, zone = (
        f"regexp_extract({unpadded(cell)}, {literal(f'^{pattern.pattern}$')}, {group})"
        for group in (1, 2, 3, 4)
    )
    typed = _day_sql(day, order)
    if kind == "DATE":
        return f"case when not regexp_matches({clock} || {half}, '[1-9Pp]') then {typed} end"
    twelve = (
        f"try_strptime({clock} || upper({half}), ['%I:%M%p', '%I:%M:%S%p', '%I:%M:%S.%n%p'])::time::varchar"
    )
    time = f"case when {half} = '' then {clock}::time_ns::varchar else {twelve} end"
    time = f"case when {clock} = '' then '00:00:00' else {time} end"
    offset = f"replace(replace({zone}, 'UTC', '+00'), 'Z', '+00')"
    zoned = "<>" if kind == "TIMESTAMP WITH TIME ZONE" else "="
    exact = "true" if kind == "TIMESTAMP_NS" else f"not regexp_matches({cell}, '{_FINER_THAN_MICROSECONDS}')"
    moment = f"try_cast(({typed})::varchar || ' ' || {time} || {offset} as {kind})"
    return f"case when {zone} {zoned} '' and {exact} then {moment} end"


def any_moment_sql(cell: str, order: str) -> str:
    """SQL: one text for all spellings of a month, day or time, else NULL. `order` settles 03/04/2026."""
    text = f"regexp_replace({cell}, '^([0-9]{{1,2}}[-/.][0-9A-Za-z]{{1,3}}[-/.])([0-9]{{2}})$', '\\120\\2')"
    day, rest = (f"regexp_extract(t, {literal(f'^({_ANY_DAY})(.*)')}, {group})" for group in (1, 2))
    first, second = (_day_sql("d", way) for way in sorted(ORDERS, key=order.__ne__))
    read = f"if(d like '%.%.%', {_day_sql('d', 'dmy')}, coalesce({first}, {second}))"
    clock = f"regexp_replace({rest}, '^,? +|^T', ' ')"
    iso = f"list_transform([{day}], lambda d: {read})[1] || {clock}"
    month = f"regexp_replace(regexp_replace({cell}, '^(....)[-/.]', '\\1'), '[-/.]', ' ')"
    twelve = f"try_strptime({iso}, ['%Y-%m-%d %I:%M %p', '%Y-%m-%d %I:%M:%S %p'])"
    spelled = f"if({matches('t', '.*[AaPp][Mm]')}, {twelve}, try_cast({iso} as timestamptz)::timestamp)"
    return (
        f"case when {matches(cell, _ISO.pattern)} then try_cast({cell} as timestamp)::varchar "
        f"when regexp_matches({cell}, '{_FINER_THAN_MICROSECONDS}|^{_NO_RECENT_YEAR}[0-9]{{6}}$') then null "
        f"when {matches(cell, _A_MONTH)} then strftime(try_strptime({month}, ['%Y%m', '%m %Y']), '%Y-%m') "
        f"when {matches(cell, _CLOCK)} then try_cast({cell} as time)::varchar "
        f"when {matches(unpadded(text), _DECLARED.pattern)} "
        f"then list_transform([{unpadded(text)}], lambda t: {spelled})[1]::varchar end"
    )


def date_parser(evidence: Evidence) -> ColumnParser | None:
    """None if the column does not look like dates. Among dates, 00.00.0000 is NULL."""
    no_date = _NO_DECLARED_DATE if evidence.declared else _NO_DATE
    dated = list(filterfalse(no_date.fullmatch, evidence.values))
    if len(dated) == len(evidence.values):
        return _date_parser(evidence)
    parser = _date_parser(replace(evidence, values=dated))
    if parser is None or parser.fits == "true":
        return parser
    undated = matches(unpadded(evidence.cell), no_date.pattern)
    return replace(parser, fits=f"case when {parser.fits} then true else {undated} end")


def _date_parser(evidence: Evidence) -> ColumnParser | None:
    cell, values, declared = evidence.cell, evidence.values, evidence.declared
    if evidence.given and evidence.given not in ORDERS and (parser := _in_format(evidence, evidence.given)):
        return parser
    if not declared and all(map(_is_iso, values)):
        return _iso_parser(cell, "DATE" if all(len(value) == 10 for value in values) else "TIMESTAMP")
    pattern = _DECLARED if declared else _UNDECLARED
    if values and often_match(_SHORT_YEAR.fullmatch, values) and not often_match(pattern.fullmatch, values):
        example = next(filter(_SHORT_YEAR.fullmatch, values))
        remedy = 'For a date, give its format, such as dates="%d/%m/%y" or dates="%m/%d/%y".'
        return text_parser(cell, Doubt(example, "has a year of two digits, in either century", remedy))
    if not declared and not often_match(pattern.fullmatch, values):
        return None
    return _spelled_parser(evidence, pattern)


def _spelled_parser(evidence: Evidence, pattern: re.Pattern[str]) -> ColumnParser:
    """Which of day and month comes first is given, shown by a value, taken from other columns, or asked."""
    cell, values, declared = evidence.cell, evidence.values, evidence.declared
    found = [match for value in values if (match := pattern.fullmatch(value))]
    written = list({match[1]: None for match in found})
    both = evaluate(evidence.session, f"[{', '.join(_day_sql(cell, way) for way in ORDERS)}]", cell, written)
    days = {
        way: {day: pair[n] for day, pair in zip(written, both, strict=True)} for n, way in enumerate(ORDERS)
    }
    valid = {order: sum(day is not None for day in days[order].values()) for order in ORDERS}
    shown = max(ORDERS, key=valid.__getitem__) if valid["dmy"] != valid["mdy"] else ""
    unclear = next((match for match in found if days["dmy"][match[1]] != days["mdy"][match[1]]), None)
    given = evidence.given if evidence.given in ORDERS else None
    # No country writes the month first with dots.
    dotted = "dmy" if unclear and all("/" not in day and "-" not in day for day in days["dmy"]) else None
    order = given or shown or dotted or evidence.hint or "dmy"
    good = [match for match in found if days[order][match[1]]]
    if not declared and len(good) < len(values):
        accepted = {match[0] for match in good}
        return text_parser(cell, stray(next(v for v in values if v not in accepted), "a date", "date"))
    kind = _type(good, declared)
    if not declared and (odd := _odd_one(good, kind)):
        return text_parser(cell, odd)
    value, day_first, month_first = (_value_sql(cell, pattern, way, kind) for way in (order, *ORDERS))
    parser = ColumnParser(kind, value, f"{value} is not null", "a date" if kind == "DATE" else "a timestamp")
    if given or shown or dotted or (unclear and evidence.hint):
        note = ("day first" if order == "dmy" else "month first") if unclear else ""
        return replace(parser, convention=shown, borrowed=not (given or shown or dotted), note=note)
    if unclear is None:
        return replace(parser, fits=f"{day_first} = {month_first}")
    problem = " or ".join(f"{days[way][unclear[1]]} ({way})" for way in ORDERS)
    remedy = 'Add dates="dmy" for day first or dates="mdy" for month first.'
    doubt = Doubt(unclear[0], f"can be {problem}", remedy)
    return ColumnParser(
        "VARCHAR", cell, f"{day_first} is not null and {month_first} is not null", borrowed=True, doubt=doubt
    )


def _is_iso(value: str) -> bool:
    try:
        return bool(_ISO.fullmatch(value) and date.fromisoformat(value[:10]))
    except ValueError:
        return False


def _iso_parser(cell: str, kind: str) -> ColumnParser:
    value = f"try_cast({unpadded(cell)} as {kind})"
    quick = f"try_cast({cell} as {kind})"
    spelled = _ISO_DAY if kind == "DATE" else _ISO.pattern
    fits = f"{matches(cell, spelled)} and {quick} is not null"
    padded = f"{matches(unpadded(cell), spelled)} and {value} is not null"
    return ColumnParser(kind, f"coalesce({quick}, {value})", f"case when {fits} then true else {padded} end")


def _type(found: Sequence[re.Match[str]], declared: str | None) -> str:
    if declared == "DATE" or not (declared or any(match[2] for match in found)):
        return "DATE"
    if 2 * sum(1 for match in found if match[4]) > len(found):
        return "TIMESTAMP WITH TIME ZONE"
    fine = any(re.search(_FINER_THAN_MICROSECONDS, match[0]) for match in found)
    return "TIMESTAMP_NS" if fine else "TIMESTAMP"


def _odd_one(found: Sequence[re.Match[str]], kind: str) -> Doubt | None:
    """The first value that the type `kind` cannot hold as it is."""
    zoned = kind == "TIMESTAMP WITH TIME ZONE"
    for match in found:
        if bool(match[4]) != zoned:
            return stray(
                match[0], f"a time {'with' if zoned else 'without'} a zone like the others", "timestamp"
            )
        if match[3] and not 1 <= int(match[2].partition(":")[0]) <= 12:
            return stray(match[0], "a timestamp", "timestamp")
        fine = re.search(_FINER_THAN_MICROSECONDS, match[0]) and (zoned or match[3])
        if fine or (kind == "TIMESTAMP_NS" and not re.search("1[7-9][0-9]{2}|2[01][0-9]{2}", match[1])):
            return stray(match[0], "a timestamp that can be held to its last digit", "timestamp")
    return None


def _in_format(evidence: Evidence, spelling: str) -> ColumnParser | None:
    """The column as the strptime format of `dates=` reads it, if it is written so."""
    shape, declared, cell = _shape_of(spelling), evidence.declared, unpadded(evidence.cell)
    moment = f"try_strptime({cell}, {literal(spelling)})"
    shaped = list(filter(re.compile(shape).fullmatch, evidence.values))
    good = set(
        evaluate(evidence.session, f"if({moment} is null, null, {cell})", evidence.cell, shaped)
        if shaped
        else ()
    )
    strays = [value for value in evidence.values if value not in good]
    if 3 * len(strays) > 2 * len(evidence.values):
        return None
    if strays and not declared:
        return text_parser(evidence.cell, stray(strays[0], f"a date like {spelling}", "date"))
    if "%z" in spelling and declared != "DATE":
        kind = "TIMESTAMP WITH TIME ZONE"
    else:
        kind = declared or ("TIMESTAMP" if re.search("%[HIMSX]", spelling) else "DATE")
    fits = f"coalesce({matches(cell, shape)} and {moment}::{kind} = {moment}, false)"
    noun, note = f"a date like {spelling}", f"dates as {spelling}"
    return ColumnParser(kind, f"{moment}::{kind}", fits, noun, note=note)


def _shape_of(spelling: str) -> str:
    """Where the digits stand. strptime alone takes the id 202611 for %Y%m%d, and DuckDB's 26 for %Y."""
    shapes = []
    for piece in re.findall("(?:%[YymdHIMS])+|%.|[^%]+", spelling):
        if re.match("%[YymdHIMS]", piece):
            digits = len(piece) + 2 * piece.count("Y")
            shapes.append("[0-9]{1,2}" if digits == 2 else f"[0-9]{{{digits}}}")
        else:
            shapes.append(".+" if re.search("[%0-9]", piece) else "[^0-9]+")
    return "".join(shapes)
