"""The day that a run's data is of, and the earlier runs that it is compared with."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

import msgspec

from workbench.history.run import Run
from workbench.rules.scope import BASELINE_RUNS
from workbench.store.plain_sql import PlainSql, read_time
from workbench.store.run_days import other_variables

IN_BASELINE = "(runs.status in ('Passed', 'Information Collected') or runs.accepted)"


def noon_of(day: str) -> datetime:
    return datetime.fromisoformat(day).replace(hour=12).astimezone()


def most_alike(sql: PlainSql, run: Run) -> Run | None:
    """The last earlier run of the same load, or else with the same other variables, or else of any.

    Unless `run` broke, it is one whose rules were checked.
    """
    judged = "" if run.status == "Error" else "and rules > 0 and status <> 'Error'"
    query = f"""
        select document from run_documents where run_id = (
            select id from runs where flow = :flow and id < :id and status <> 'Running' {judged}
            order by case when other_variables = :others and coalesce(day, '') = :day then 0
                when other_variables = :others then 1 else 2 end, id desc limit 1)
    """
    found = sql.rows(query, flow=run.flow, id=run.id, day=run.day, others=other_variables(run.variables))
    return msgspec.json.decode(found[0][0], type=Run) if found else None


class Load(NamedTuple):
    """What places a run among the others of its flow."""

    started_at: datetime
    day: str
    others: str
    """Its `other_variables`."""


class _Good(NamedTuple):
    id: int
    time: datetime
    day: str
    others: str


class Loads:
    """The runs of one flow, read once for any number of baselines."""

    def __init__(self, sql: PlainSql, flow: str) -> None:
        others, own = "coalesce(other_variables, '')", "from runs where flow = :flow"
        good = f"select id, started_at, coalesce(day, ''), {others} {own} and {IN_BASELINE}"
        rows = sql.rows(f"{good} order by started_at desc, id desc", flow=flow)
        self._by_time = [_Good(number, read_time(time), day, rest) for number, time, day, rest in rows]
        spans = sql.rows(f"select {others}, min(id), max(id) {own} group by 1", flow=flow)
        self._spans = {name: (first, last) for name, first, last in spans}

    @cached_property
    def _by_day(self) -> list[_Good]:
        return sorted((run for run in self._by_time if run.day), key=lambda run: run.day, reverse=True)

    def before(self, load: Load) -> dict[int, datetime]:
        """The good runs of earlier data, latest first, each with the time that it stands for."""
        now = load.started_at.astimezone(UTC)
        found = list(islice(self._one_for_each_day(load, now), BASELINE_RUNS))
        if not (found or load.day):
            # An at= that never moves says nothing of the order, and no rule should wait for ever.
            same = (run for run in self._by_time if run.time == now and self._is_of_series(run, load))
            found = list(islice(same, BASELINE_RUNS))
        return {run.id: noon_of(run.day) if load.day and run.day else run.time for run in found}

    def _one_for_each_day(self, load: Load, now: datetime) -> Iterator[_Good]:
        """Its last good run, with these variables if any had them. Runs with no day go by their time."""
        dated = (run for run in self._by_day if run.day < load.day) if load.day else ()
        timed = (run for run in self._by_time if run.time < now and not (load.day and run.day))
        for runs, key in ((dated, attrgetter("day")), (timed, attrgetter("time"))):
            for _, alike in groupby((run for run in runs if self._is_of_series(run, load)), key):
                yield max(alike, key=lambda run: (run.others == load.others, run.id))

    def _is_of_series(self, run: _Good, load: Load) -> bool:
        """Variables that were used after the load's were first used are another series, such as a region.

        Those that were not may be an older setting, or a batch's number.
        """
        if run.others == load.others or load.others not in self._spans:
            return True
        return bool(self._spans[run.others][1] < self._spans[load.others][0])
