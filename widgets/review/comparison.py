"""The records of a group, laid out to be compared."""

from functools import lru_cache
from string import ascii_uppercase
from typing import NamedTuple

from markupsafe import Markup

from widgets.review.draft import Draft
from workbench.reports.marking import differing_parts
from workbench.review.group import Evidence, Group
from workbench.review.record import Key, Record, comparable

_LONGEST_VALUE = 2000
_GLIMPSED_RECORDS, _GLIMPSED_FIELDS = 3, 6


class Cell(NamedTuple):
    html: Markup
    look: str
    """One of agrees, differs and empty; or none, for the value that the others are held against."""
    taken: bool = False
    """The best record has this value, in a field where the records disagree."""


class Card(NamedTuple):
    number: int
    record: Record
    standing: str
    """One of master, match, apart, near and taken."""
    part: str
    """The letter of its part, where the group is split."""
    score: float | None
    reason: str
    changed: bool
    cells: list[Cell]


class Best(NamedTuple):
    part: str
    values: list[tuple[str, int | None, str]]
    """Each with the number of the record that it is from, and the rule that chose it."""


class Comparison(NamedTuple):
    cards: list[Card]
    best: list[Best]
    numbers: dict[Key, int]
    agreeing: list[bool]
    """For each field."""


def compare(draft: Draft) -> Comparison:
    group, decision, records = draft.group, draft.decision, draft.records
    numbers = {record.key: number for number, record in enumerate(records, 1)}
    texts = {record.key: [_shown(record, name) for name in draft.fields] for record in records}
    parts, chosen, codes, proposed = (
        decision.merged,
        group.best(decision),
        decision.codes,
        group.proposal.codes,
    )
    misses = {miss.record.key: miss for miss in group.near_misses}
    agreeing = [
        len({texts[record.key][at].lower() for record in group.members}) == 1
        for at in range(len(draft.fields))
    ]
    cards = []
    for record in records:
        key, part = record.key, decision.part_of(record.key)
        master = parts[part or 0][0] if parts else group.members[0].key
        others = [texts[other] for other in texts if other != key and other in codes]
        cells = _against_all(texts[key], others) if key == master else _against(texts[key], texts[master])
        if part is not None:
            cells = [
                cell._replace(taken=chosen[part][name].origin == key and not agrees)
                for cell, name, agrees in zip(cells, draft.fields, agreeing, strict=True)
            ]
        miss, link = misses.get(key), _link(group, key, master)
        outside = "near" if miss and miss.available else "taken"
        cards.append(
            Card(
                numbers[key],
                record,
                {"M": "master", "S": "match", "U": "apart", None: outside}[codes.get(key)],
                "" if part is None else _letter(part, len(parts)),
                miss.score if miss else record.score,
                miss.reason if miss else link.reason if link and key != master else "",
                codes.get(key) != proposed.get(key),
                cells,
            )
        )
    best = [
        Best(
            _letter(part, len(parts)),
            [
                (comparable(value), numbers.get(origin) if origin else None, rule.replace("_", " "))
                for value, origin, rule in (values[name] for name in draft.fields)
            ],
        )
        for part, values in enumerate(chosen)
    ]
    return Comparison(cards, best, numbers, agreeing)


def glimpse(group: Group) -> list[list[Cell]]:
    """The first fields of the master and of the least alike records, for a line of a list."""
    fields = group.columns[:_GLIMPSED_FIELDS]
    fields += [name for name in group.differences if name not in fields and name in group.identifying][:2]
    master, *others = ([_shown(record, name) for name in fields] for record in group.members)
    others = others[1 - _GLIMPSED_RECORDS :]
    return [_against_all(master, others), *(_against(other, master) for other in others)]


def _letter(part: int, parts: int) -> str:
    return "" if parts < 2 else ascii_uppercase[part] if part < len(ascii_uppercase) else str(part + 1)


def _link(group: Group, key: Key, master: Key) -> Evidence | None:
    """The matcher's word on this record and its master, or else on its closest pair."""
    members = {record.key for record in group.members}
    pairs = [pair for pair in group.evidence if key in pair[:2] and members.issuperset(pair[:2])]
    return max(pairs, key=lambda pair: (master in pair[:2], pair.score or 0), default=None)


def _shown(record: Record, name: str) -> str:
    return " ".join(comparable(record.values[name]).split())


def _against(values: list[str], master: list[str]) -> list[Cell]:
    return [_cell(value, other) for value, other in zip(values, master, strict=True)]


def _against_all(master: list[str], others: list[list[str]]) -> list[Cell]:
    """A master's characters are marked only where there is one rival value to hold them against."""
    cells = []
    for at, value in enumerate(master):
        rivals = {other[at].lower() for other in others} - {"", value.lower()}
        repeated = any(other[at].lower() == value.lower() for other in others)
        cells.append(
            _cell(value, rivals.pop() if len(rivals) == 1 else "" if rivals or not repeated else value)
        )
    return cells


@lru_cache(maxsize=4096)
def _cell(value: str, other: str) -> Cell:
    """Case and spacing are no reason to tell two records apart, so they are not marked."""
    if not value:
        return Cell(Markup("—"), "empty")
    shown = value[:_LONGEST_VALUE] + "…" * (len(value) > _LONGEST_VALUE)
    if not other or value.lower() == other.lower():
        return Cell(Markup.escape(shown), "agrees" if other else "")
    html, done = [], 0
    for piece, differs in differing_parts(_folded(shown), _folded(other[:_LONGEST_VALUE])):
        original, done = shown[done : done + len(piece)], done + len(piece)
        html.append(Markup("<mark>{}</mark>").format(original) if differs else original)
    return Cell(Markup("").join(html), "differs")


def _folded(text: str) -> str:
    """In lower case, and of the same length."""
    return "".join(letter.lower()[0] for letter in text)
