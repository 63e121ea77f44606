"""The best record of an entity, with the origin of each value."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from numbers import Number
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError, unknown
from workbench.review.model.placeholders import is_placeholder
from workbench.review.model.record import Key, Record, as_score, comparable


class Chosen(NamedTuple):
    value: Any
    origin: Key | None
    rule: str


# Each rule gets the records that have a value, the master first, and ties go to the earlier.
def _master(records: Sequence[Record], field: str, _: str) -> Record:
    return records[0]


def _longest(records: Sequence[Record], field: str, _: str) -> Record:
    return max(records, key=lambda record: len(_filled(record, field)))


def _most_frequent(records: Sequence[Record], field: str, _: str) -> Record:
    counts = Counter(_filled(record, field) for record in records)
    return max(records, key=lambda record: counts[_filled(record, field)])


def _most_recent(records: Sequence[Record], field: str, column: str) -> Record:
    return max(records, key=lambda record: _moment(_real(record, column)))


def _source_priority(records: Sequence[Record], field: str, sources: str) -> Record:
    places = {source.strip(): place for place, source in enumerate(sources.split(","))}
    return min(records, key=lambda record: places.get(record.source, len(places)))


RULES: dict[str, Callable[[Sequence[Record], str, str], Record]] = {
    "master": _master,
    "longest": _longest,
    "most_frequent": _most_frequent,
    "most_recent": _most_recent,
    "source_priority": _source_priority,
}
_EXAMPLES = {"most_recent": "most_recent:updated_at", "source_priority": "source_priority:crm,erp"}


@cache
def parse_rule(rule: str) -> tuple[str, str]:
    kind, _, argument = (part.strip() for part in rule.partition(":"))
    if kind not in RULES:
        raise unknown("best-record rule", kind, RULES)
    if bool(argument) != (kind in _EXAMPLES):
        raise WorkbenchError(f"Write the rule {rule} as in {_EXAMPLES.get(kind, kind)}.")
    return kind, argument


def best_record(
    records: Sequence[Record],
    sets: Iterable[Sequence[str]],
    rules: Mapping[str, str],
    picks: Iterable[tuple[str, Key]] = (),
) -> dict[str, Chosen]:
    """`records` starts with the master. The fields of a set come from one record, unless each is picked."""
    picked = {field: record for field, key in picks for record in records if record.key == key}
    best = {}
    for fields in sets:
        pick = next((picked[field] for field in fields if field in picked), None) if picked else None
        winner, rule = (pick, "picked") if pick else _winner(records, fields, rules)
        for field in fields:
            origin = picked.get(field, winner)
            has_value = field in picked or _filled(origin, field)
            best[field] = (
                Chosen(origin.values[field], origin.key, rule) if has_value else Chosen(None, None, rule)
            )
    return best


def prevailing(corrections: Sequence[tuple[Key, str, str | None]], master: Key | None) -> dict[str, int]:
    """For each field, the place of the correction that shows: the master's own, or else the newest.

    They are given oldest first, and None withdraws only its own record's.
    """
    last = {(key, field): place for place, (key, field, _) in enumerate(corrections)}
    ranked = sorted((key == master, place, field) for (key, field), place in last.items())
    return {field: place for _, place, field in ranked if corrections[place][2] is not None}


def _winner(records: Sequence[Record], fields: Sequence[str], rules: Mapping[str, str]) -> tuple[Record, str]:
    """A set follows the rule of its first field that has one."""
    field = next((name for name in fields if name in rules), fields[0])
    kind, argument = parse_rule(rules.get(field, "master"))
    if kind == "master" and all(_real(records[0], name) for name in fields):
        return records[0], kind
    real = [{name: text.casefold() for name in fields if (text := _real(record, name))} for record in records]
    # A record with under half of a set, such as a country and no more, does not speak for it.
    most = max(map(len, real))
    able = [
        record for record, values in zip(records, real, strict=True) if values and 2 * len(values) >= most
    ]
    if kind in ("longest", "most_frequent"):
        able = [record for record in able if _real(record, field)] or able
    able = (
        able or [record for record in records if any(_filled(record, name) for name in fields)] or [*records]
    )
    winner = RULES[kind](able, field, argument)
    # Nothing is lost by taking a record that says the same and more.
    said = real[records.index(winner)]
    for record, values in zip(records, real, strict=True):
        if said.items() < values.items():
            winner, said = record, values
    return winner, "filled in" if kind == "master" and winner is not records[0] else kind


def _real(record: Record, field: str) -> str:
    text, is_number = _filled(record, field), isinstance(record.values.get(field), Number)
    return "" if not is_number and is_placeholder(text) else text


def check_dates(column: str, values: Iterable[object]) -> None:
    """With no date that can be read, most_recent would always take the master's value, and nobody know."""
    written = list(filter(None, (comparable(value).strip() for value in values)))
    if written and all(_moment(value) == -math.inf for value in written):
        raise WorkbenchError(
            f"most_recent:{column} cannot put values such as {written[0]} in order. "
            "Store them as dates, or write them as in 2026-03-01."
        )


def _filled(record: Record, field: str) -> str:
    return comparable(record.values.get(field)).strip()


def _moment(written: str) -> float:
    """A date that is neither ISO nor a number counts as no date: 03/04 cannot be put in order."""
    if (number := as_score(written)) is not None:
        return number
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return -math.inf
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
