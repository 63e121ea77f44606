"""The ways in which values come to differ. Each is a test that holds for a pair of values, or does not."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from workbench.engine.canonical import canonical_text
from workbench.engine.quoting import identifier, literal
from workbench.engine.session import Session
from workbench.engine.types import MOMENTS, NUMERIC
from workbench.errors import counted
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, as_decimal
from workbench.explain.diff.words import as_text, shown

_SMALLEST_SHARE = 0.1
"""A way that fits fewer of the rows that are left may fit them by chance."""
_PLAINLY = ("became NULL", "NULL filled", "became empty", "bytes as text")
"""These cannot fit by chance."""
_MOST_CODES = 6
_UNITS = {"milliseconds": 1_000, "seconds": 10**6, "minutes": 60 * 10**6, "days": 86_400 * 10**6}


class Change(NamedTuple):
    reason: str
    test: str
    """SQL over the columns of `operands`."""
    words: str
    plain: str = ""
    """For `words` that hold a row's values: the same without them."""


def operands(pair: ColumnPair, rows: str) -> str:
    """A relation of what the tests share, so that each is short: planning them costs more than running them.

    `_pair` is the rowid. Each side's value comes as text, as a decimal, as a double and as microseconds since
    1970, or NULL. The numbers' `gap`, `distance` and `ratio` follow, and whether they are `unequal`.
    """
    values, numbers = [], []
    for which in BOTH:
        sql, column = pair.stored(which), pair[which]
        moment = f"epoch_us({sql}::timestamp)" if column.kind in MOMENTS else "null::bigint"
        text = canonical_text(sql, column) if column.kind == "other" else as_text(sql, column)
        values += [f"{sql} as {which}_value", f"{text} as {which}_text", f"{moment} as {which}_time"]
        number = f"{which}_text" if column.kind in ("float", "text") else f"{which}_value"
        number = number if column.kind in NUMERIC | {"text"} else "null"
        numbers.append(f"try_cast({number} as decimal(38, 15)) as {which}_number")
    return f"""(
        select *, old_number::double as old_double, new_number::double as new_double,
            try(new_number - old_number) as gap, abs(gap) as distance,
            try(new_double / old_double) as ratio, new_number <> old_number as unequal
        from (select * exclude (old_value, new_value), {", ".join(numbers)}
              from (select rowid as _pair, {", ".join(values)} from {rows})))"""


def fitting_changes(session: Session, pair: ColumnPair, tried: str, new_side: str) -> list[Change]:
    """Those that describe the `operands` in `tried`, the best first. A pair takes the first that fits."""
    changes = [*_candidates(session, pair, tried), *_limits(session, pair, tried, new_side)]
    tests = ", ".join(f"try({change.test}) is true" for change in changes)
    left = session.rows(f"select count(*), [{tests}] from {tried} group by all")
    chosen = []
    while left:
        fits = [sum(count for count, holds in left if holds[at]) for at in range(len(changes))]
        enough = _SMALLEST_SHARE * sum(count for count, _ in left)
        worthy = [
            at for at, fit in enumerate(fits) if fit >= enough or (fit and changes[at].reason in _PLAINLY)
        ]
        # A few small amounts fit some exchange rate by chance, so a rate must fit many.
        most = max(3, sum(count for count, _ in left) / 3)
        worthy = [at for at in worthy if changes[at].reason != "converted" or fits[at] >= most]
        if not worthy:
            break
        best = max(worthy, key=fits.__getitem__)
        chosen.append(changes[best])
        left = [(count, holds) for count, holds in left if not holds[best]]
    if left:
        rest = " and ".join(["true", *(f"try({change.test}) is not true" for change in chosen)])
        chosen += _recodings(session, pair, f"(from {tried} where {rest})")
    return chosen


def _limits(session: Session, pair: ColumnPair, tried: str, new_side: str) -> Iterator[Change]:
    """A cap or a floor: several values became one, beyond which no value is left."""
    if not pair.kinds <= NUMERIC:
        return
    commonest = session.rows(
        f"select old_number > new_number as fell, new_number from {tried} where unequal group by 1, 2 "
        "having min(old_number) < max(old_number) order by fell desc, count(*) desc, 2"
    )
    for fell, ways in groupby(commonest, itemgetter(0)):
        limit = next(ways)[1]
        outermost = as_decimal(f"{'max' if fell else 'min'}({identifier(pair.new.name)})", pair.new)
        if limit == session.value(f"select {outermost} from {new_side}"):
            test = f"new_number = {limit:f} and old_number {'>' if fell else '<'} new_number"
            shown_limit = f"{limit.normalize():,f}"
            if fell:
                yield Change("capped", test, f"capped at {shown_limit}", "capped")
            else:
                yield Change("floor", test, f"raised to a floor of {shown_limit}", "raised to a floor")


def _recodings(session: Session, pair: ColumnPair, rest: str) -> Iterator[Change]:
    """Of the pairs that nothing else fits: a few codes that each became one other, or one value for all."""
    commonest = f"select old_text, new_text, count(*) from {rest} group by all order by 3 desc, 1, 2"
    found = session.rows(f"{commonest} limit {_MOST_CODES + 1}")
    # A code that is seen once may be any value at all, unless a boolean stands against it.
    is_credible = sum(count for *_, count in found) >= 2 * len(found) or pair.kinds == {"boolean", "text"}
    if len(found) == len({old for old, *_ in found}) <= _MOST_CODES and is_credible:
        test = " or ".join(
            f"old_text = {literal(old)} and new_text = {literal(new)}" for old, new, _ in found
        )
        codes = ", ".join(f"{shown(old, pair.old)} → {shown(new, pair.new)}" for old, new, _ in found)
        yield Change("recoded", f"({test})", f"recoded as {codes}", "recoded")
    elif len(found) > 2 and session.value(f"select count(distinct new_text) from {rest}") == 1:
        new = found[0][1]
        yield Change(
            "constant", f"new_text = {literal(new)}", f"set to {shown(new, pair.new)}", "set to one value"
        )


def _candidates(session: Session, pair: ColumnPair, tried: str) -> Iterator[Change]:
    yield Change("became NULL", "new_text is null", "became NULL")
    yield Change("NULL filled", "old_text is null and new_text = ''", "NULL became empty text")
    yield Change("NULL filled", "old_text is null", "NULL became a value")
    yield Change("became empty", "new_text = ''", "became empty text")
    if pair.has_bytes_on_one_side:
        words = "bytes on one side, and the text that spells them on the other"
        yield Change("bytes as text", "lower(old_text) = lower(new_text)", words)
        return
    if "text" in pair.kinds:
        yield from _of_text(session, tried)
    if pair.kinds <= {"text", "other"}:
        alike = "contains(old_text, '{') and json_normalize(old_text) = json_normalize(new_text)"
        # json_normalize rounds long numbers.
        digits = [rf"list_sort(regexp_extract_all({which}_text, '[\d.]+'))" for which in BOTH]
        alike += f" and {' = '.join(digits)}"
        yield Change("key order", alike, "the same JSON, with its keys in another order or other spacing")
    if pair.kinds & NUMERIC:
        for change in _of_numbers(session, pair, tried):
            # Values that differ only in how they are written, or past the 15th decimal, would pass any test.
            yield change._replace(test=f"unequal and {change.test}")
    if pair.kinds <= MOMENTS:
        yield from _of_moments(session, tried)


def _commonest(session: Session, value: str, tried: str) -> list[tuple[Decimal, int]]:
    return session.rows(
        f"select try({value}) as value, count(*) from {tried} where value is not null "
        "group by all order by 2 desc, 1 limit 2"
    )


def _of_text(session: Session, tried: str) -> Iterator[Change]:
    def alike(template: str) -> str:
        return f"{template.format('old_text')} = {template.format('new_text')}"

    spaceless = r"regexp_replace({}, '[\s\pZ]', '', 'g')"
    ascii_only = r"regexp_replace({}, '[^\x00-\x7f]+|\?+', '?', 'g')"
    foreign = r"regexp_matches({}, '[^\x00-\x7f]')"
    damaged = r"regexp_matches({}, '[ÃÂÐÑÅÄâ][^\x00-\x7f]|[?\x{{fffd}}]')"
    yield Change("case", alike("lower({})"), "only the letter case differs")
    yield Change("spaces", alike(spaceless), "only spaces differ")
    yield Change("case and spaces", alike(f"lower({spaceless})"), "only spaces and letter case differ")
    but_for_zeros = alike("ltrim({}, '0')")
    shorter = "regexp_matches(old_text, '^0.') and length(new_text) < length(old_text)"
    yield Change("leading zeros", f"{but_for_zeros} and {shorter}", "leading zeros lost")
    longer = "length(new_text) > length(old_text)"
    yield Change("zeros added", f"{but_for_zeros} and {longer}", "leading zeros added")
    yield Change("Unicode form", alike("nfc_normalize({})"), "the same letters in another Unicode form")
    yield Change("accents lost", "strip_accents(old_text) = new_text", "accents removed")
    garbled = f"{foreign.format('old_text')} and {damaged.format('new_text')} and {alike(ascii_only)}"
    yield Change("garbled", garbled, "accents garbled, as by a wrong encoding")
    kept_length = "if(starts_with(old_text, new_text), length(new_text), null)"
    for length, _ in _commonest(session, kept_length, tried):
        start = f"left(old_text, {length})"
        cut = f"length(old_text) > {length} and new_text in ({start}, rtrim({start}))"
        yield Change("cut", cut, f"cut to {counted(int(length), 'character')}")


def _of_numbers(session: Session, pair: ColumnPair, tried: str) -> Iterator[Change]:
    yield Change("sign flipped", "new_number = -old_number", "sign flipped")
    for places in range(7):
        to = counted(places, "decimal") if places else "whole numbers"
        near = f"distance <= 0.{'0' * places}5"
        yield Change(
            "rounded", f"if({near}, new_number = round(new_number, {places}), false)", f"rounded to {to}"
        )
    for places in range(7):
        to = counted(places, "decimal") if places else "whole numbers"
        yield Change("truncated", f"new_number = trunc(old_number, {places})", f"cut down to {to}")
    yield from _scalings(session, tried)
    yield Change("became zero", "new_number = 0 and old_number is not null", "became 0")
    if "float" in pair.kinds:
        close = "abs(ratio - 1) < 2e-7"
        yield Change("float", close, "only digits after the sixth differ, as floating point makes them")
    for gap, count in _commonest(session, "gap", tried):
        if count > 2 and gap:
            words = f"{'higher' if gap > 0 else 'lower'} by {abs(gap).normalize():,f}"
            yield Change("offset", f"gap = {gap:f}", words)
    yield from _conversions(session, tried)


def _scalings(session: Session, tried: str) -> Iterator[Change]:
    long = f"(from {tried} where length(old_text) > 6)"
    for factor, count in _commonest(session, "printf('%.9g', ratio)", tried):
        ratio = Decimal(factor)
        digits = ratio.normalize().as_tuple().digits
        # A factor seen once is believed only if it is short beside the number, and so no accident.
        is_credible = count > 2 or digits == (1,) or (len(digits) <= 3 and session.has_rows(long))
        if is_credible and ratio.is_finite() and ratio not in (0, 1):
            inverse = (1 / ratio).normalize()
            is_division = abs(ratio) < 1 and inverse == int(inverse)
            words = f"divided by {inverse:,f}" if is_division else f"scaled by {ratio:,f}"
            yield Change("scaled", f"abs(ratio / {factor} - 1) < 1e-11", words)


def _conversions(session: Session, tried: str) -> Iterator[Change]:
    """A rate of exchange or of tax, applied and then rounded to cents. The rate is the shortest that fits."""
    old, new = "abs(old_double)", "abs(new_double)"
    rates = session.rows(
        f"select sum({new}) / sum({old}) from {tried} where old_number * sign(new_number) > 0 "
        f"group by printf('%.2g', {new} / {old}) having count(*) > 2 order by count(*) desc, 1 limit 2"
    )
    for rate in dict.fromkeys(Decimal(f"{x:.{digits}g}") for (x,) in rates for digits in range(2, 7)):
        if rate != 1:
            near = f"abs(new_double - old_double * {rate:f}) < 0.00501"
            test = f"if({near}, new_number = round(new_number, 2), false)"
            yield Change("converted", test, f"multiplied by {rate:,f} and rounded to 2 decimals")


def _of_moments(session: Session, tried: str) -> Iterator[Change]:
    for unit, size in _UNITS.items():
        test = f"new_time % {size} = 0 and abs(new_time - old_time) between 1 and {size - 1}"
        if unit == "days":
            yield Change("time lost", f"{test} and new_time < old_time", "the time of day is lost")
        else:
            yield Change("precision lost", test, f"precision lost, only whole {unit} are kept")
    yield Change("precision lost", "new_time = old_time", "only digits below a microsecond differ")
    old, new = "make_timestamp(old_time)", "make_timestamp(new_time)"
    swapped = f"strftime({old}, '%Y %m %d %X') = strftime({new}, '%Y %d %m %X') and old_time <> new_time"
    yield Change("day and month", swapped, "day and month swapped")
    for gap, count in _commonest(session, "new_time - old_time", tried):
        hours = Decimal(gap) / (3_600 * 10**6)
        if gap and hours % Decimal("0.25") == 0 and (count > 1 or abs(hours) <= 24):
            span, unit = (abs(hours) / 24, "day") if hours % 24 == 0 else (abs(hours), "hour")
            length = f"1 {unit}" if span == 1 else f"{span:,f} {unit}s"
            words = f"shifted {'later' if gap > 0 else 'earlier'} by {length}"
            yield Change("shifted", f"new_time - old_time = {gap}", words)
