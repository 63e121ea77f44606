"""A decision on a group: which records merge, under which master. Each method gives a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import msgspec

from workbench.errors import WorkbenchError
from workbench.review.model.record import Key, label

Part = tuple[Key, ...]


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    parts: tuple[Part, ...]
    """Each part is one entity, its master first. A part of one record is an un-match."""
    picks: tuple[tuple[str, Key], ...] = ()
    """Fields of the best record, and the records that they are to come from."""

    @classmethod
    def of(cls, parts: Iterable[Sequence[Key]], picks: Iterable[tuple[str, Key]] = ()) -> Decision:
        kept = sorted((tuple(part) for part in parts if part), key=lambda part: len(part) == 1)
        part_of = {key: index for index, part in enumerate(kept) if len(part) > 1 for key in part}
        latest = {(field, part_of[key]): (field, key) for field, key in picks if key in part_of}
        return cls(tuple(kept), tuple(latest.values()))

    @property
    def keys(self) -> list[Key]:
        return [key for part in self.parts for key in part]

    @property
    def merged(self) -> list[Part]:
        return [part for part in self.parts if len(part) > 1]

    @property
    def codes(self) -> dict[Key, str]:
        return {
            key: "U" if len(part) == 1 else "S" if place else "M"
            for part in self.parts
            for place, key in enumerate(part)
        }

    def part_of(self, key: Key) -> int | None:
        return next((index for index, part in enumerate(self.merged) if key in part), None)

    def same_entities(self, other: Decision) -> bool:
        return set(map(frozenset, self.merged)) == set(map(frozenset, other.merged))

    def contradicts(self, other: Decision) -> bool:
        """Whether one merges two records that the other keeps apart."""
        alone = set(self.keys) ^ set(other.keys)
        return not self.without(alone).same_entities(other.without(alone))

    def without(self, keys: Iterable[Key]) -> Decision:
        return Decision.of(self._others(keys), self.picks)

    def split_off(self, keys: Iterable[Key]) -> Decision:
        part = list(dict.fromkeys(keys))
        return Decision.of([*self._others(part), part], self.picks)

    def unmatch(self, keys: Iterable[Key]) -> Decision:
        alone = list(dict.fromkeys(keys))
        return Decision.of([*self._others(alone), *([key] for key in alone)], self.picks)

    def join(self, key: Key) -> Decision:
        """Put the record into the first part."""
        first, *rest = self._others([key]) or [[]]
        return Decision.of([[*first, key], *rest], self.picks)

    def with_master(self, key: Key) -> Decision:
        """Only the order changes, so a record that is alone stays so."""
        return Decision.of((sorted(part, key=lambda other: other != key) for part in self.parts), self.picks)

    def all_different(self) -> Decision:
        return self.unmatch(self.keys)

    def pick(self, field: str, key: Key) -> Decision:
        if self.part_of(key) is None:
            raise WorkbenchError(f"{label(key)} is not merged, so the best record cannot take its {field}.")
        return Decision.of(self.parts, [*self.picks, (field, key)])

    def _others(self, keys: Iterable[Key]) -> list[list[Key]]:
        leaving = set(keys)
        return [rest for part in self.parts if (rest := [key for key in part if key not in leaving])]

    def __str__(self) -> str:
        codes = self.codes
        parts = (", ".join(f"{codes[key]} {label(key)}" for key in part) for part in self.parts)
        return "; ".join([*parts, *(f"{field} from {label(key)}" for field, key in self.picks)])


read_decision = msgspec.json.Decoder(Decision).decode
