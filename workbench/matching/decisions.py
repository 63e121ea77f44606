"""What reviewers decided about pairs."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.errors import WorkbenchError
from workbench.matching.arrays import Flags, Ints, components, packed, unpacked
from workbench.matching.fields import strings
from workbench.matching.fields.records import Records, as_text, find_name, read_table

_NONE = np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, bool)


@dataclass(frozen=True)
class Decisions:
    left: Ints
    right: Ints
    same: Flags
    notes: list[str] = field(default_factory=list)
    given: tuple[Ints, Ints, Flags] = field(default_factory=lambda: _NONE)
    """All of them, in their order, with -1 for a record that is not in the table."""
    changed: Ints = field(default_factory=lambda: _NONE[0])
    """The records whose names, identifiers or dates are no longer those that were decided on."""

    def outdated(self) -> Ints:
        """The packed matches of changed records, which hold until someone has looked again."""
        stale = self.same & (np.isin(self.left, self.changed) | np.isin(self.right, self.changed))
        return packed(self.left[stale], self.right[stale])


def decisions_table(given: object) -> pa.Table | None:
    return None if given is None or getattr(given, "shape", [1])[0] == 0 else read_table(given)


def _column(table: pa.Table, name: str) -> strings.Texts:
    if name.endswith("source") and name not in map(str.casefold, table.column_names):
        return pa.repeat(pa.scalar("", strings.TEXT), table.num_rows)
    return as_text(table[find_name(table, name, "the decisions")])


def after_earlier(table: pa.Table | None, earlier: Decisions, records: Records) -> pa.Table | None:
    """The decisions of an earlier match of `records`, followed by those of the table."""
    if not len(earlier.same):
        return table
    columns = {"decision": strings.texts(np.where(earlier.same, "match", "unmatch").tolist())}
    for side, numbers in (("left", earlier.left), ("right", earlier.right)):
        columns |= {f"{side}_source": records.sources.take(numbers), f"{side}_id": records.ids.take(numbers)}
    if table is not None:
        columns = {name: pa.concat_arrays([old, _column(table, name)]) for name, old in columns.items()}
    return pa.table(columns)


def ids_in(table: pa.Table | None) -> strings.Texts:
    sides = [] if table is None else [_column(table, "left_id"), _column(table, "right_id")]
    return pa.concat_arrays([strings.texts([]), *sides])


def read_decisions(
    table: pa.Table | None, records: Records, earlier: Decisions | None = None, void: Ints = _NONE[0]
) -> Decisions:
    """Of two decisions on one pair the later holds, and an un-match holds against a chain of matches.

    Those on the `void` records were made on others, which had their ids.
    """
    if table is None:
        return earlier or Decisions(*_NONE)
    words = _column(table, "decision")
    if len(odd := words.filter(~strings.is_in(words, ["match", "unmatch"]))):
        raise WorkbenchError(f"A decision is 'match' or 'unmatch', not {odd[0].as_py()!r}.")

    def named(side: str) -> Ints:
        sources, ids = _column(table, f"{side}_source"), _column(table, f"{side}_id")
        found = records.named_by(sources, ids, "A decision", f"Say which in the column {side}_source.")
        return np.where(np.isin(found, void), -1, found)

    new = named("left"), named("right"), strings.flags(pc.equal(words, "match"))
    left, right, same = every = tuple(
        map(np.concatenate, zip(earlier.given if earlier else _NONE, new, strict=True))
    )
    found, notes = (left >= 0) & (right >= 0), []
    if not found.all():
        notes.append(
            f"{(~found).sum():,} of the decisions name a record that is not in this table, or is now another."
        )
    rows = np.flatnonzero(found & (left != right))[::-1]
    latest = rows[np.sort(np.unique(packed(left[rows], right[rows]), return_index=True)[1])]
    left, right = unpacked(packed(left[latest], right[latest]))
    same = same[latest]
    kept = _consistent(records.size, left, right, same)
    if not kept.all():
        notes.append(
            f"{(~kept).sum():,} 'match' decisions were set aside: they would join an un-matched pair."
        )
    order = np.flatnonzero(kept)[np.argsort(packed(left, right)[kept])]
    return Decisions(left[order], right[order], same[order], notes, (every[0], every[1], every[2]))


def _consistent(size: int, left: Ints, right: Ints, same: Flags) -> Flags:
    label = components(size, left[same], right[same])
    clashes = ~same & (label[left] == label[right])
    kept = np.ones(len(left), bool)
    enemies: dict[int, set[int]] = {}
    for one, other in zip(left[clashes].tolist(), right[clashes].tolist(), strict=True):
        enemies.setdefault(one, set()).add(other)
        enemies.setdefault(other, set()).add(one)
    groups: dict[int, set[int]] = {}
    for at in np.flatnonzero(same & np.isin(label[left], label[left[clashes]])):
        small, large = sorted(
            (groups.setdefault(int(end), {int(end)}) for end in (left[at], right[at])), key=len
        )
        if small is not large:
            kept[at] = all(large.isdisjoint(enemies.get(member, ())) for member in small)
            if kept[at]:
                large |= small
                groups.update(dict.fromkeys(small, large))
    return kept
