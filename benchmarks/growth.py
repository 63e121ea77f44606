"""Each feature on an input and on ten times that input, which may cost at most twelve times the time."""

import itertools
from functools import partial

import duckdb

import workbench as wb
from benchmarks.auditing import balanced, made
from benchmarks.harness import timed
from benchmarks.matching import customers
from benchmarks.review import job_run

STATISTICS = wb.Count(), wb.Sum("amount"), wb.Avg("weight"), wb.Checksum("note"), wb.CountDistinct("shop")
_PAYMENTS = """
    select 'P-' || range as id, 'shop ' || floor(pow(hash(range) % 1000 / 1000, 4) * 5000)::int as shop,
           (hash(range, 1) % 900000 / 100)::decimal(12, 2) as amount, hash(range, 2) % 7919 / 7 as weight,
           date '2024-01-01' + (range % 700)::int as day, repeat(md5(range::text), 1 + range % 4) as note
    from range({rows})"""


def run(bench):
    ws = wb.Workspace(bench.scratch / "workspace")
    for what, unit, larger, prepare in CASES:
        size = larger // 10 if bench.small else larger
        small, large = (timed(prepare(ws, each), repeat=1) for each in (size // 10, size))
        bench.report(f"{what}, {size:,} {unit}", large, small, "a tenth")


def payments(rows, kind="parquet"):
    return made(f"payments-{rows}.{kind}", _PAYMENTS.format(rows=rows))


def copied(source, target):
    flow = wb.Flow("copy").source("IN", source).target("OUT", target)
    return balanced(flow, "IN", "OUT", wb.Count(), wb.Sum("amount"))


def audit(ws, rows, kind):
    return partial(ws.run, wb.Flow("audit").source("IN", payments(rows, kind)).audit("IN", *STATISTICS))


def audit_by_group(ws, groups):
    flow = wb.Flow("groups").source("IN", payments(groups)).audit("IN", wb.Count(), wb.Sum("amount"), by="id")
    return partial(ws.run, flow.rule("$Count_IN = 1 and $Sum_IN >= 0"))


def load(ws, rows, file, **options):
    return partial(ws.run, copied(payments(rows), wb.File(ws.path / file, **options)))


def load_sqlite(ws, rows):
    table = wb.Table(f"sqlite:///{ws.path / 'out.db'}", "payments", mode="replace")
    return partial(ws.run, copied(payments(rows), table))


def read_workbook(ws, rows):
    load(ws, rows, "in.xlsx", mode="replace")()
    return partial(wb.read, ws.path / "in.xlsx")


def _wide(columns):
    cells = ", ".join(f"(hash(range, {at}) % 10000 / 100)::decimal(9, 2) as c{at}" for at in range(columns))
    return made(f"wide-{columns}.csv", f"select range as id, {cells} from range(2000)")


def audit_wide(ws, columns):
    sums = (wb.Sum(f"c{at}") for at in range(columns))
    return partial(ws.run, wb.Flow("wide").source("IN", _wide(columns)).audit("IN", *sums))


def diff_wide(ws, columns):
    changed = duckdb.sql(f"select * replace (c1 + id % 2 as c1) from '{_wide(columns)}'").to_arrow_table()
    return lambda: wb.diff(_wide(columns), changed, key="id").close()


def many_rules(ws, rules):
    flow = wb.Flow("rules").source("IN", payments(1000)).audit("IN", *STATISTICS)

    def build_and_run():
        ruled = flow
        for number in range(rules):
            ruled = ruled.rule(f"$Sum_IN / $Count_IN > {number} / 1000")
        ws.run(ruled)

    return build_and_run


def explain_steps(ws, steps):
    flow = wb.Flow("steps").source("S0", payments(10_000))
    for step in range(1, steps + 1):
        lossy = "where day > '2024-01-02'" if step == (steps + 1) // 2 else ""
        flow = flow.sql(f"S{step}", f"select * replace (weight + 1 as weight) from S{step - 1} {lossy}")
    flow = flow.audit(["S0", f"S{steps}"], wb.Count(), key="id").rule(f"$Count_S0 = $Count_S{steps}")
    return partial(ws.run, flow.on_failure(raise_exception=False))


def diff(ws, rows, key):
    query = (
        f"select * replace (if(hash(id) % 50 = 0, round(amount), amount) as amount) from '{payments(rows)}'"
    )
    changed = made(f"payments-{rows}-changed.parquet", f"{query} where hash(id) % 97 > 0")
    return lambda: wb.diff(payments(rows), changed, key=key).close()


def match(ws, rows):
    records = duckdb.sql(f"select * exclude true_entity from '{customers(rows)}'").to_arrow_table()
    return partial(wb.match, records, id="record_id", progress=False)


def review(ws, rows):
    groups, turns = job_run(rows // 10), itertools.count()

    def publish_to_release():
        review = ws.add_review(f"review_{rows}_{next(turns)}", reviewers=["ana"])
        review.publish(groups)
        review.collect()
        review.as_user("ana").confirm_all()
        review.released()

    return publish_to_release


CASES = [
    ("An audit of Parquet", "rows", 3_000_000, partial(audit, kind="parquet")),
    ("An audit of CSV", "rows", 3_000_000, partial(audit, kind="csv")),
    ("An audit of JSON Lines", "rows", 1_000_000, partial(audit, kind="jsonl")),
    ("An audit of a wide CSV", "columns", 1000, audit_wide),
    ("A rule in each group", "groups", 10_000, audit_by_group),
    ("Building and running a flow", "rules", 1000, many_rules),
    ("A load into CSV", "rows", 3_000_000, partial(load, file="out.csv")),
    ("A load into Excel", "rows", 100_000, partial(load, file="out.xlsx", mode="replace")),
    ("A load into SQLite", "rows", 300_000, load_sqlite),
    ("wb.read of Excel", "rows", 100_000, read_workbook),
    ("A failure explained", "steps", 100, explain_steps),
    ("A diff by key, 3% different", "rows", 3_000_000, partial(diff, key="id")),
    ("A diff with no key, 3% different", "rows", 3_000_000, partial(diff, key=None)),
    ("A diff of a wide CSV", "columns", 1000, diff_wide),
    ("A match", "rows", 1_000_000, match),
    ("Publish, collect, confirm all and release", "rows", 300_000, review),
]
