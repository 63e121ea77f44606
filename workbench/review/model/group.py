"""A match group as a steward sees it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.review.model.best_record import Chosen, best_record, prevailing
from workbench.review.model.column_sets import column_sets
from workbench.review.model.decision import Decision, Part
from workbench.review.model.record import Key, Record, comparable, find_key, label
from workbench.review.model.resolve import Change, Past, Resolution
from workbench.review.model.settings import Setup
from workbench.review.model.staging import ROLES

if TYPE_CHECKING:
    import pandas as pd

    from workbench.review.model.job_run import Run

State = Literal["waiting", "returned", "proposed", "done"]
STATES: tuple[State, ...] = ("waiting", "returned", "proposed", "done")
OPEN = STATES[:3]
UNREVIEWED = 0
"""The id of a group that merged without review. The store keeps it only once it is reopened."""
JOINED = "joined"
"""The stored state of a group whose records have moved to another. Only the log still shows it."""


@dataclass(frozen=True)
class Standing:
    """The part of a group that actions change."""

    state: State
    version: int
    decision: Decision | None = None
    decided_by: str | None = None
    """None on a group that is done: it was settled by remembered decisions."""
    decided_at: datetime | None = None
    approved_by: str | None = None
    approved_at: datetime | None = None
    reason: str | None = None
    reopened_at: datetime | None = None


class Evidence(NamedTuple):
    left: Key
    right: Key
    score: float | None
    reason: str
    fields: Any = None


class NearMiss(NamedTuple):
    record: Record
    score: float | None
    reason: str
    available: bool


class Earlier(NamedTuple):
    job_run_id: int | str
    number: int
    by: str
    at: datetime
    parts: tuple[Part, ...]
    text: str


class Entry(NamedTuple):
    at: datetime
    user: str | None
    action: str
    before: str | None
    after: str | None
    why: str | None


@public
@dataclass(frozen=True, kw_only=True, repr=False)
class Group(Standing):
    id: int
    review: str
    run: Run
    setup: Setup
    number: int
    score: float | None
    team: str | None
    assignee: str | None
    awaits_twin: bool
    """Some of its records are still under review together in an earlier job run."""
    awaits_reopened: bool
    """That group was reopened, so nothing that is remembered of these records is certain."""
    sampled: bool
    """It would have merged without review, and was drawn as a check."""
    joined: bool
    """A steward made it by joining groups or records."""
    reopened: bool
    members: tuple[Record, ...]
    near_misses: tuple[NearMiss, ...]
    evidence: tuple[Evidence, ...]
    binding: Sequence[Past]
    """The remembered decisions that a decision on this group must respect."""
    resolution: Resolution
    earlier: tuple[Earlier, ...] = ()
    changes: tuple[Change, ...] = ()
    history: tuple[Entry, ...] = ()
    corrections: tuple[tuple[Key, str, str | None], ...] = ()
    """The record, field and value of each, oldest first. None withdraws that record's."""

    def __repr__(self) -> str:
        return (
            f"<Group {self.number} of job run {self.job_run_id}: {len(self.members)} records, {self.state}>"
        )

    @property
    def job_run_id(self) -> int | str:
        return self.run.job_run_id

    @property
    def proposal(self) -> Decision:
        """What the matcher's scores and the remembered decisions make of the group."""
        return self.resolution.proposal

    @property
    def current(self) -> Decision:
        """The latest decision, even one that was returned or reopened, or else the proposal."""
        return self.decision or self.proposal

    @property
    def columns(self) -> list[str]:
        return self.setup.shown_among(self.run.columns)

    @property
    def identifying(self) -> list[str]:
        return self.setup.identifying_among(self.run.columns)

    @property
    def comments(self) -> list[Entry]:
        return [entry for entry in self.history if entry.action == "comment"]

    @property
    def returns(self) -> list[Entry]:
        """Each time that an approver sent it back."""
        return [entry for entry in self.history if entry.action == "reject"]

    @property
    def overridden(self) -> bool:
        return self.state == "done" and bool(self.approved_by and self.reason)

    @property
    def is_with_its_reviewer(self) -> bool:
        """Only that reviewer's queue has it then, but a colleague who opens it may stand in."""
        return self.state == "returned" and self.assignee == self.decided_by

    def is_open_to(self, user: str) -> bool:
        return self.assignee in (None, user) or self.is_with_its_reviewer

    @property
    def differences(self) -> list[str]:
        return self._differing(self.members)

    def _differing(self, records: Sequence[Record]) -> list[str]:
        return [name for name in self.columns if len({comparable(r.values[name]) for r in records}) > 1]

    def _contrast(self, one: Record, other: Record) -> str:
        differing = self._differing([one, other])
        return f"Differs in {', '.join(differing)}." if differing else "All fields agree."

    @property
    def note(self) -> str:
        if self.id == UNREVIEWED:
            return "Merged without review."
        if self.state == "done":
            return "" if self.decided_by else "Settled by earlier decisions."
        if self.reopened_at:
            return "Joined by a steward." if self.joined else "Reopened for a new decision."
        if self.awaits_reopened:
            return "These records were reopened in another job run. One decision settles both."
        if self.sampled:
            return "A sample of the merges that need no review, to check them."
        if self.resolution.changed:
            return "A record has changed since this was decided."
        if self.awaits_twin and self.resolution.settled:
            return "These records are also under review in an earlier job run."
        return "Part of this group was decided earlier." if self.earlier else ""

    @property
    def weakest_link(self) -> Evidence | None:
        keys = {record.key for record in self.members}
        inside = [e for e in self.evidence if e.score is not None and {e.left, e.right} <= keys]
        if not inside:
            master, *others = self.members
            inside = [
                Evidence(master.key, other.key, other.score, self._contrast(master, other))
                for other in others
                if other.score is not None
            ]
        return min(inside, key=lambda evidence: evidence.score or 0, default=None)

    @property
    def records(self) -> pd.DataFrame:
        from workbench.review.model.frames import Columns

        staging = self.setup.names
        roles = [getattr(staging, role) for role in ROLES]
        rows = Columns([[record.row for record in self.members]])
        frame = rows.staging_frame(roles, self.run.columns, self.job_run_id)
        if self.state == "done":
            codes = self.current.codes
            frame[staging.match_review_result] = [staging.codes[codes[r.key]] for r in self.members]
        return frame

    def record(self, name: object) -> Record:
        return self._everyone[find_key(name, self._everyone)]

    @cached_property
    def _everyone(self) -> dict[Key, Record]:
        return {record.key: record for record in (*self.members, *(miss.record for miss in self.near_misses))}

    def best(self, decision: Decision | None = None) -> list[dict[str, Chosen]]:
        decision, everyone = decision or self.current, self._everyone
        sets = column_sets(self.run.columns, self.setup.together)
        found = (
            best_record([everyone[key] for key in part], sets, self.setup.best, decision.picks)
            for part in decision.merged
        )
        shown = []
        for part, best in zip(decision.merged, found, strict=True):
            typed = [each for each in self.corrections if each[0] in part]
            for field, place in prevailing(typed, part[0]).items():
                best[field] = Chosen(typed[place][2], None, "corrected")
            shown.append({name: best[name] for name in self.columns})
        return shown

    def toggle(self, decision: Decision, key: Key) -> Decision:
        """Take the record out if it is merged, and else put it in."""
        is_member = any(record.key == key for record in self.members)
        if decision.part_of(key) is not None:
            return decision.unmatch([key]) if is_member else decision.without([key])
        if decision.merged:
            return self.checked(decision.join(key))
        # With everything apart, the record pairs with the first other one, and the proposed order holds.
        order = [*self.proposal.keys, key]
        partner = next((other for other in order if other != key), key)
        return self.checked(decision.split_off(sorted({partner, key}, key=order.index)))

    def changed(self, decision: Decision | None = None, name: Callable[[Key], str] = label) -> list[str]:
        """In words, how the decision differs from the proposal."""
        decision, proposed = decision or self.current, self.proposal.codes
        words = []
        for key, code in decision.codes.items():
            if key not in proposed:
                words.append(f"Pulled in {name(key)}")
            elif (code == "U") != (proposed[key] == "U"):
                words.append(f"{'Un-matched' if code == 'U' else 'Matched'} {name(key)}")
        if len(decision.merged) > 1 and not decision.same_entities(self.proposal):
            words.append(f"Split into {len(decision.merged)} groups")
        words += [f"Made {name(p[0])} master" for p in decision.merged if proposed.get(p[0]) != "M"]
        new_picks = [pick for pick in decision.picks if pick not in self.proposal.picks]
        return words + [f"Took {field} from {name(key)}" for field, key in new_picks]

    def decision_from(
        self,
        master: object = None,
        unmatch: Iterable[object] = (),
        split: Iterable[Iterable[object]] = (),
        pull_in: Iterable[object] = (),
        picks: Mapping[str, object] | None = None,
    ) -> Decision:
        """The proposal with these changes."""
        if not isinstance(picks or {}, Mapping):
            raise WorkbenchError('picks= takes fields and their records, as in picks={"phone": "58"}.')
        lists = self._each(split)
        if any(self._is_one(part) for part in lists):
            raise WorkbenchError('split= takes a list for each new group, as in split=[["3", "4"]].')
        decision, alone, parts = self.proposal, self._keys(unmatch), [self._keys(part) for part in lists]
        pulled, masters = self._keys(pull_in), [] if master is None else [self.record(master).key]
        placed = Counter([*alone, *(key for part in parts for key in part)])
        if twice := {key for key in placed if placed[key] > 1} | ({*alone} & {*pulled, *masters}):
            raise WorkbenchError(f"{label(min(twice))} is given two places. Name it once.")
        for key in (*pulled, *(key for key in masters if decision.part_of(key) is None)):
            decision = decision.join(key)
        for part in parts:
            decision = decision.split_off(part)
        for key in masters:
            decision = decision.with_master(key)
        decision = decision.unmatch(alone)
        for name, origin in (picks or {}).items():
            decision = decision.pick(name, self.record(origin).key)
        return decision

    def _is_one(self, names: object) -> bool:
        """Whether this names one record, and is not a list of names."""
        if isinstance(names, tuple) and len(names) == 2:
            return (comparable(names[0]), comparable(names[1])) in self._everyone
        return isinstance(names, str) or not isinstance(names, Iterable)

    def _each(self, names: Any) -> list[Any]:
        return [] if names is None else [names] if self._is_one(names) else list(names)

    def _keys(self, names: object) -> list[Key]:
        return [self.record(name).key for name in self._each(names)]

    def checked(self, decision: Decision) -> Decision:
        """The decision, if it places each member once and takes only near misses that are free."""
        decision = Decision.of(decision.parts, decision.picks)
        members, keys = {record.key for record in self.members}, decision.keys
        if len(keys) > len(set(keys)) or members.difference(keys):
            raise WorkbenchError(f"A decision must place each record of group {self.number} once.")
        decision = decision.without(
            part[0] for part in decision.parts if len(part) == 1 and part[0] not in members
        )
        free = {miss.record.key for miss in self.near_misses if miss.available}
        if taken := set(decision.keys) - members - free:
            name = label(self.record(min(taken)).key)
            raise WorkbenchError(
                f"{name} belongs to another group, so it cannot be pulled in. Join the two groups."
            )
        if wrong := [name for name, _ in decision.picks if name not in self.run.columns]:
            raise unknown("column", str(wrong[0]), self.run.columns)
        return decision
