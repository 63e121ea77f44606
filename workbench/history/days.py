"""The day that a run's data is of, and the earlier runs that it is compared with."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from workbench.rules.scope import BASELINE_RUNS
from workbench.store.plain_sql import PlainSql, read_time, stored_time
from workbench.store.run_days import other_variables

IN_BASELINE = "(runs.status in ('Passed', 'Information Collected') or runs.accepted)"


def noon_of(day: str) -> datetime:
    return datetime.fromisoformat(day).replace(hour=12).astimezone()


@dataclass(frozen=True)
class Load:
    """What places a run among the others of its flow."""

    flow: str
    started_at: datetime
    day: str
    variables: Mapping[str, str]

    def earlier_runs(self, sql: PlainSql) -> dict[int, datetime]:
        """The good runs of earlier data, latest first, each with the time that it stands for.

        A day counts once: by its last good run, with these variables if any had them. Variables that
        were used after these were first used are another series, such as another region's, and do not count.
        Those that were not may be an older setting, or a batch's number.
        """
        series = """coalesce(other_variables, '') not in (
            select other_variables from runs where flow = :flow and other_variables <> :others
            and id > (select min(id) from runs where flow = :flow and other_variables = :others))"""
        good = f"flow = :flow and {IN_BASELINE} and {series}"
        day = "day" if self.day else "cast(null as text)"
        query = f"""
            select id, day, started_at from (
                select id, {day} as day, started_at, row_number() over (
                    partition by {day}, case when {day} is null then started_at end
                    order by case when other_variables = :others then 0 else 1 end, id desc
                ) as place
                from runs where {good} and coalesce({day} < :day, started_at < :time)
            ) as good where place = 1 order by day desc nulls last, started_at desc limit {BASELINE_RUNS}
        """
        time, others = stored_time(self.started_at), other_variables(self.variables)
        found = sql.rows(query, flow=self.flow, day=self.day, time=time, others=others)
        if not (found or self.day):
            # An at= that never moves says nothing of the order, and no rule should wait for ever.
            same = f"from runs where {good} and started_at = :time order by id desc"
            query = f"select id, null, started_at {same} limit {BASELINE_RUNS}"
            found = sql.rows(query, flow=self.flow, time=time, others=others)
        return {number: noon_of(of_day) if of_day else read_time(at) for number, of_day, at in found}
