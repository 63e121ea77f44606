"""A round of answers, a day's feed and a lookup."""

from functools import partial

import workbench as wb
from benchmarks.harness import timed
from benchmarks.match_quality import taught
from benchmarks.matching import customers, path_of, read

DAY = 10_000


def run(bench):
    people = wb.match(read(path_of("foreigners_pl")), id="record_id", truth="true_entity", progress=False)
    bench.report("a round of 10 answers on 54,873 rows", timed(lambda: list(taught(people, 1))))

    frame, days = read(customers(100_000 if bench.small else 1_000_000)), 2 if bench.small else 10
    frame = frame.drop(columns="true_entity")
    master = wb.match(frame[days * DAY :], id="record_id", progress=False)
    asked = frame.dropna().iloc[-1][["last_name", "postcode"]].to_dict()
    for day in range(days):
        rows = frame[day * DAY : (day + 1) * DAY]
        fed = partial(wb.match, rows, id="record_id", existing=master, progress=False)
        if day in (0, days - 1):
            bench.report(
                f"day {day + 1}: {DAY:,} records against {master.size:,}, indexed", timed(fed, repeat=1)
            )
        master = fed()
    bench.report(f"a lookup among {master.size:,}", timed(lambda: master.lookup(asked), repeat=20))
