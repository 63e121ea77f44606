"""The result of a match."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from msgspec import structs

from workbench.calls import public
from workbench.display import Displayed
from workbench.errors import WorkbenchError
from workbench.matching.arrays import Floats, Ints, in_parallel, unpacked
from workbench.matching.decisions import decisions_table, read_decisions
from workbench.matching.evidence import PairEvidence
from workbench.matching.feed.feed import as_master, untouched
from workbench.matching.feed.lookup import lookup
from workbench.matching.feed.master import Master
from workbench.matching.fields import strings
from workbench.matching.fields.kinds import UNWEIGHED
from workbench.matching.fields.records import GROUP, as_text
from workbench.matching.groups.questions import doubts, varied
from workbench.matching.job import Result, checked_kinds
from workbench.matching.quality import by_threshold
from workbench.matching.scores import GROUPED, SURE
from workbench.progress import Listener, Progress

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = 3
_AT_ONCE = 20_000
_EVIDENCE = pa.schema({
    **dict.fromkeys(["left_source", "left_id", "right_source", "right_id"], strings.TEXT),
    "score": pa.float64(), "near_miss": pa.bool_(), "reason": strings.TEXT, "fields": strings.TEXT,
})  # fmt: skip


@dataclass(frozen=True)
class Outcomes:
    """What a review with this range of scores would do with the groups."""

    accepted: int
    reviewed: int
    apart: int
    released_alone: int
    """Subordinates that score below the range."""
    examples: dict[str, list[int]]
    """The numbers of a few groups at each edge."""


@public
class Matches(Displayed):
    def __init__(
        self, result: Result, whole: Master | None = None, deleted: list[tuple[str, str]] | None = None
    ) -> None:
        """`whole` is given where the result covers only the records that a feed touched."""
        self._result, self._explainer, self._records = result, result.explainer, result.job.records
        self._master, self._partial = whole or as_master(result), whole is not None
        self._numbers, self._scores = (
            each[self._master.alive] for each in (self._master.numbers, self._master.scores)
        )
        self.incremental, self.deleted = deleted is not None, deleted or []
        """If it was made with existing=, and the source and id of each record that was taken out."""
        self.deleted_earlier: list[tuple[str, str]] = []
        """What the matches before it deleted, for a review that missed one of them."""
        self.id, self.source, self.truth = self._records.id, self._records.source, result.job.truth
        self.size = len(self._numbers)
        self.model = result.model
        self.notes = result.notes
        """Whatever was left out, blanked or compared only in part."""
        self.identifying = [
            column for column, choice in result.choices.items() if choice.kind not in UNWEIGHED
        ]
        self.pairs_compared = result.scored.tried

    def again(
        self,
        *,
        kinds: Mapping[str, str] | None = None,
        decisions: object = None,
        progress: Listener | bool = True,
    ) -> Matches:
        """The same match, with these kinds and decisions over those given before.

        With other kinds the weights are fitted anew. Decisions alone compare nothing again, and so are quick.
        """
        if self.incremental:
            raise WorkbenchError(
                "A match with existing= cannot be tuned. Match its .records, or feed the rows again."
            )
        job = self._result.job
        decided = read_decisions(decisions_table(decisions), self._records, job.decisions)
        with Progress(progress) as shown:
            if kinds is None:
                return Matches(self._result.with_decisions(decided, shown.say))
            given, model = (
                job.kinds | checked_kinds(self._records, kinds),
                structs.replace(job.model, weights=None),
            )
            return Matches(
                replace(job, kinds=given, model=model, decisions=decided, learns=True).run(shown.say)
            )

    def questions(self, count: int = 10) -> pd.DataFrame:
        """The pairs whose answers would teach most. With a column `decision`, they are `decisions=`."""
        if count < 1:
            raise WorkbenchError(f"Ask for one question or more, not {count}.")
        labels = self._explainer.assembled.tree.labels
        pairs = unpacked(varied(self._doubts[0], labels, self._result.scored, count))
        named = {"source": self._records.sources} if self.source else {}
        named["id"] = self._records.table[self.id].take(self._records.rows)
        columns = {
            f"{side}_{part}": values.take(records)
            for side, records in zip(("left", "right"), pairs, strict=True)
            for part, values in named.items()
        }
        return _frame(pa.table(columns))

    @cached_property
    def _doubts(self) -> tuple[Ints, Floats]:
        return doubts(self._result.scored, self._explainer.assembled, self._result.job.decisions)

    def to_arrow(self) -> pa.Table:
        return self._master.to_arrow()

    @cached_property
    def records(self) -> pd.DataFrame:
        """The input's rows, in their order, with match_group_number, match_group_rank and match_score."""
        return _frame(self.to_arrow())

    @property
    def columns(self) -> pd.DataFrame:
        """What each column was taken for, and why."""
        return _frame(
            pa.Table.from_pylist(
                [{"column": name, **choice._asdict()} for name, choice in self._result.choices.items()],
                pa.schema(dict.fromkeys(["column", "kind", "reason"], pa.string())),
            )
        )

    @cached_property
    def groups(self) -> pd.DataFrame:
        """A row for each group. Its score is the lowest among its subordinates."""
        numbers, scores = self._lowest(0)
        return _frame(
            pa.table({GROUP: numbers, "size": np.bincount(self._numbers)[numbers], "score": scores})
        )

    def group(self, number: int) -> pd.DataFrame:
        """The records of one group, the master first."""
        members = np.flatnonzero(self._numbers == number)
        if not number or not len(members):
            raise WorkbenchError(f"No match group {number}. The groups are listed in .groups.")
        order = np.argsort(-np.nan_to_num(self._scores[members], nan=101), kind="stable")
        return self.records.iloc[members[order]]

    def _lowest(self, least: float) -> tuple[Ints, Floats]:
        """The groups that have subordinates of at least this score, and the lowest of those."""
        rows = np.flatnonzero(self._scores >= least)
        lowest = np.full(self._numbers.max(initial=0) + 1, np.inf)
        np.minimum.at(lowest, self._numbers[rows], self._scores[rows])
        numbers = np.flatnonzero(lowest < np.inf)
        return numbers, lowest[numbers]

    def outcomes(self, low: float = GROUPED, high: float = SURE) -> Outcomes:
        """A subordinate below the range is released alone, and the rest of its group is scored again."""
        if not 0 <= low <= high <= 100:
            raise WorkbenchError(
                f"A range of scores runs upwards within 0 to 100, and {low} to {high} does not."
            )
        numbers, scores = self._lowest(low)
        order = np.argsort(scores, kind="stable")
        reviewed, accepted = np.split(numbers[order], [int((scores <= high).sum())])
        below = np.flatnonzero(self._scores < low)
        below = self._numbers[below[np.argsort(-self._scores[below], kind="stable")]]
        apart = np.array(list(dict.fromkeys(below[~np.isin(below, numbers)].tolist())), int)
        edges = {
            "lowest accepted": accepted,
            "highest reviewed": reviewed[::-1],
            "lowest reviewed": reviewed,
            "highest apart": apart,
        }
        examples = {edge: [int(number) for number in found[:_EXAMPLES]] for edge, found in edges.items()}
        return Outcomes(len(accepted), len(reviewed), len(apart), len(below), examples)

    def explain(self, left: object, right: object) -> PairEvidence:
        """Why two records did or did not match. Name each by its id, or by (source, id)."""
        names = [name if isinstance(name, tuple) and len(name) == 2 else ("", name) for name in (left, right)]
        sources, ids = (strings.texts([str(name[at]) for name in names]) for at in range(2))
        explainer, found = self._explainer, self._records.find(sources, ids)
        if self._partial and (found < 0).any():
            explainer = untouched(self._result, self._master, ids).explainer
            found = explainer.records.find(sources, ids)
        if (found < 0).any():
            remedy = "Name it as (source, id)." if self.source else f"Give a value of the column {self.id}."
            missing = left if found[0] < 0 else right
            raise WorkbenchError(f"No single record {missing!r} in the table that was matched. {remedy}")
        return explainer.explain(found[:1], found[1:])[0]

    def lookup(self, record: Mapping[str, object], limit: int = 10) -> pd.DataFrame:
        """The records most like this whole or partial one, the best first, with match_score and reason.

        The first call builds an index, and the others are quick.
        """
        return _frame(lookup(self._master, self._records, self.model, record, limit))

    def near_misses(self, limit: int = 10) -> list[PairEvidence]:
        """The pairs that came nearest to a match and are apart, the nearest first."""
        scored, pairs = self._explainer.scored, self._explainer.assembled.near_misses
        order = np.argsort(-scored.probability[np.searchsorted(scored.pairs, pairs)], kind="stable")
        return self._explainer.explain(*unpacked(pairs[order[:limit]])) if len(pairs) else []

    def evidence(self) -> pd.DataFrame:
        """A row for each pair within a group and each near miss; `fields` is JSON.

        A group of over six records lists only the pairs with its master.
        """
        return _frame(self.evidence_batches().read_all())

    def evidence_batches(self) -> pa.RecordBatchReader:
        """The rows of `evidence`, in batches. They wait compressed, in a fraction of the memory."""
        pairs, sink = self._explainer.noteworthy(), pa.BufferOutputStream()

        def batch(some: Ints) -> pa.RecordBatch:
            return self._explainer.table(*unpacked(some)).select(_EVIDENCE.names)

        with pa.ipc.new_stream(sink, _EVIDENCE, options=pa.ipc.IpcWriteOptions(compression="lz4")) as stream:
            for at in range(0, len(pairs), _AT_ONCE):
                for found in in_parallel(batch, np.array_split(pairs[at : at + _AT_ONCE], 2)):
                    stream.write_batch(found)
        return pa.ipc.open_stream(sink.getvalue())

    def quality(self) -> pd.DataFrame:
        """Pairwise precision, recall and F1 if only scores from each threshold upwards were merged."""
        if not self.truth:
            raise WorkbenchError("There is no truth to measure against. Match with truth='the column'.")
        return _frame(by_threshold(self._numbers, self._scores, as_text(self.to_arrow()[self.truth])))

    def __repr__(self) -> str:
        found = self.outcomes()
        return (
            f"{self.size:,} records, {found.accepted + found.reviewed:,} match groups: "
            f"{found.accepted:,} sure, {found.reviewed:,} to review."
        )


def _frame(table: pa.Table) -> pd.DataFrame:
    from workbench.engine.frames import exact_frame

    return exact_frame(table)
