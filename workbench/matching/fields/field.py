"""A field: one column's values or several columns', cleaned and numbered, with the chance of each."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.matching.arrays import Counts, Flags, Floats, Ints, distinct, scrambled
from workbench.matching.fields import strings
from workbench.matching.fields.comparator import Comparator
from workbench.matching.fields.kinds import PERSON, Kind, Role
from workbench.matching.fields.records import Records
from workbench.matching.fields.strings import Texts

_OWN_RECORDS = 8
"""So many records of a value may be one entity's; more show that the value is common."""
_STRANGERS = 6
"""A private value of so many different names is a switchboard or a filler."""


@dataclass(eq=False)
class Field:
    name: str
    columns: list[str]
    kind: Kind
    codes: Ints
    """For each record the number of its value, or -1."""
    values: Texts
    written: Texts | None = None
    """For each record its value as written, where that is not simply the column's."""
    names_records: bool = False
    """If this is what a record that is no person's is called."""
    master: "Field | None" = None
    """The same field in a larger table, from which these records were picked."""
    comparator: Comparator = field(init=False)
    rarity: Floats = field(init=False)
    """For each value, one in how many strangers has it."""
    usual_rarity: float = field(init=False)
    holders: Ints = field(init=False)
    """For each value, how many records that otherwise differ have it."""

    @property
    def role(self) -> Role:
        return self.kind.role

    @cached_property
    def hashes(self) -> Ints:
        return strings.hashes(self.values)

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.hashes, self.holders)

    def count(self, distinct_records: Flags) -> None:
        counts = self.holders = np.bincount(self.codes[distinct_records] + 1, minlength=len(self.values) + 1)[
            1:
        ]
        self.total: int = max(int(counts.sum()), 1)
        if self.master:
            counts, self.total = np.maximum(counts, self.master.counts.of(self.hashes)), self.master.total
        others, unseen = np.maximum(counts - 1, 1), 1 / self.comparator.LEVELS[0].by_chance
        chance = np.maximum(others / (self.total + unseen), (others - _OWN_RECORDS) / self.total)
        if self.role == "identifier":
            # A short code is shared by chance.
            chance = np.maximum(chance, 0.1 ** strings.lengths(self.values))
        self.rarity = (1 / chance).astype(np.float32)
        own = float(np.exp(-(self.holders * np.log(chance)).sum() / self.total))
        self.usual_rarity = self.master.usual_rarity if self.master else own


def cleaned(values: Texts, comparator: type[Comparator]) -> tuple[Ints, Texts]:
    """The number of each cleaned value, or -1, and the distinct values."""
    codes, originals = strings.encoded(values)
    recodes, vocabulary = numbered(comparator.clean(originals))
    return recodes[codes], vocabulary


def numbered(values: Texts) -> tuple[Ints, Texts]:
    codes, vocabulary = strings.encoded(pa.concat_arrays([strings.texts([""]), values]))
    return codes[1:] - 1, vocabulary[1:]


def of_people(fields: list[Field], size: int) -> Flags:
    """The records that name a person."""
    named = (each.codes >= 0 for each in fields if each.role in PERSON)
    return np.asarray(np.logical_or.reduce([np.zeros(size, bool), *named]))


def first_copies(columns: list[Ints], size: int) -> Ints:
    """For each record, the first that has the same numbers in all the columns."""
    hashes = np.zeros(size, np.uint64)
    for codes in columns:
        hashes = scrambled(hashes + codes.astype(np.uint64))
    kinds = np.asarray(pc.dictionary_encode(pa.array(hashes)).indices)
    first = np.flatnonzero(np.diff(np.maximum.accumulate(kinds), prepend=-1))[kinds]
    equal = np.logical_and.reduce([codes == codes[first] for codes in columns])
    return np.where(equal, first, np.arange(len(first))).astype(np.int32)


def blank_crowded(fields: list[Field], records: Records) -> list[str]:
    """Takes out the private values that many strangers share, and says so."""
    names = [each for each in fields if each.role in PERSON] or [
        each for each in fields if each.names_records
    ]
    if not names:
        return []
    starts = names[0].comparator.part(0, 1 if len(names) > 1 else 3)
    holders = sum(scrambled(np.append(starts, -1)[each.codes]) >> np.uint64(40) for each in names)
    named, notes = np.logical_and.reduce([each.codes >= 0 for each in names]), []
    for each in (each for each in fields if each.kind.private):
        counts = np.bincount(each.codes + 1, minlength=len(each.values) + 1)
        counts[0] = 0
        least = max(len(named) // 20, 50 * counts.sum() / len(counts)) if each.role == "birth" else _STRANGERS
        rows = np.flatnonzero((counts >= least)[each.codes + 1] & named)
        pairs = distinct(each.codes[rows].astype(np.int64) << 32 | np.asarray(holders)[rows].astype(np.int64))
        crowded = np.flatnonzero(np.bincount(pairs >> 32) >= _STRANGERS)
        if len(crowded):
            shared = np.isin(each.codes, crowded)
            each.codes = np.where(shared, -1, each.codes)
            holder = np.flatnonzero(shared)[:1]
            example = " ".join(str(records.text(column, holder)[0]) for column in each.columns)
            notes.append(
                f"{each.name}: values that many different names share, such as {example}, "
                f"count as no evidence in {shared.sum():,} records."
            )
    return notes
