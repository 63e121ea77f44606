"""Audits beside hand-written DuckDB, pointblank and Soda, and TPC-H's published answer as a check."""

import shutil
from decimal import Decimal
from functools import partial

import duckdb

import workbench as wb
from benchmarks.harness import (
    SHARED,
    WORKBENCH,
    cached,
    isolated,
    lineitem,
    peer_python,
    pointblank_python,
    process,
    self_timed,
    timed,
)

SUMS = wb.Count(), wb.Sum("l_quantity"), wb.Sum("l_extendedprice")
BY_HAND = "count(*), sum(l_quantity), sum(l_extendedprice)"


def run(bench):
    ws = wb.Workspace(bench.scratch / "workspace")
    small_inputs(bench, ws)
    if not bench.small:
        query_one(bench, ws)
        reconciling(bench, ws)
        loading(bench, ws)
        shapes(bench, ws)
        skewed_keys(bench, ws)


def made(name, query):
    return cached(name, lambda path: duckdb.execute(f"copy ({query}) to '{path}'"))


def by_hand(*queries):
    def work():
        with duckdb.connect() as connection:
            for query in queries:
                connection.execute(query).fetchall()

    return timed(work, 5)


def balanced(flow, first, second, *statistics):
    flow = flow.audit([first, second], *statistics)
    names = [label.names[-1] for label in flow.labels if label.object == first]
    for name in names:
        flow = flow.rule(f"{name} = {name.replace(first, second)}")
    return flow


def two_files(first, second, *statistics):
    return balanced(wb.Flow("two").source("SRC", first).source("DW", second), "SRC", "DW", *statistics)


def small_inputs(bench, ws):
    bench.report("import workbench", isolated("", "import workbench"))
    bench.report("workbench --help", process(WORKBENCH, "--help", repeat=5))
    rows = "select range as id, (range / 4)::decimal(9, 2) as amount, 'n' || range as name from range(1000)"
    statistics = wb.Count(), wb.Sum("amount"), wb.Checksum("name")
    parquet, csv = made("thousand.parquet", rows), made("thousand.csv", rows)
    for kind, data in {"Parquet": parquet, "CSV": csv, "pandas": wb.read(csv)}.items():
        flow = two_files(data, data, *statistics)
        bench.report(f"1,000 rows twice, {kind}, Python", timed(lambda flow=flow: ws.run(flow), 15))
    two_files(csv, csv, *statistics).save(bench.scratch / "small.yaml")
    command = WORKBENCH, "run", bench.scratch / "small.yaml", "--workspace", ws.path
    bench.report("1,000 rows twice, CSV, workbench run", process(*command, repeat=5))

    many = wb.Flow("many").source("A", parquet).audit("A", *statistics)
    for number in range(500):
        many = many.rule(f"$Sum_A / $Count_A > {number} / 1000 and $Count_A > {number}")
    bench.report("500 rules", timed(lambda: ws.run(many)))

    daily = wb.Flow("daily").source("A", parquet).audit("A").rule("$Count_A >= previous($Count_A)")
    first = timed(lambda: ws.run(daily), 9)
    record = ws.history.latest("daily")
    for _ in range(1000 if bench.small else 10_000):
        ws.site.records.save(ws.site.records.begin(record, ""), with_results=True)
    runs = len(ws.history("daily"))
    bench.report(
        f"A rule that looks back, after {runs:,} runs", timed(lambda: ws.run(daily)), first, "the first"
    )
    bench.report(f"ws.history of {runs:,} runs", timed(lambda: ws.history("daily")))


def query_one(bench, ws):
    shipped = "select * from LINEITEM where l_shipdate <= '1998-09-02'"
    flow = wb.Flow("q1").source("LINEITEM", lineitem()).sql("SHIPPED", shipped)
    parts = ["AF", "NF", "NO", "RF"]
    for part in parts:
        wanted = f"l_returnflag = '{part[0]}' and l_linestatus = '{part[1]}'"
        flow = flow.sql(f"PART_{part}", f"select * from SHIPPED where {wanted}")
    flow = flow.audit([each.name for each in flow.objects[1:]], *SUMS).on_failure(raise_exception=False)

    def adding(names):
        return flow.rule("$Count_SHIPPED = " + " + ".join(f"$Count_PART_{name}" for name in names))

    whole = ws.run(adding(parts))
    found = [whole.labels[f"${name}"] for name in ("Count_PART_AF", "Sum_PART_AF_l_quantity")]
    found.append(whole.labels["$Sum_PART_AF_l_extendedprice"])
    assert found == [1478493, Decimal("37734107.00"), Decimal("56586554400.73")], found
    assert (whole.status, ws.run(adding(parts[1:]), explain=False).status) == ("Passed", "Failed")
    bench.report(
        "TPC-H query 1 as five audit points", timed(lambda: ws.run(adding(parts))), note="as published"
    )


def reconciling(bench, ws):
    files = lineitem(), cached("lineitem-copy.parquet", lambda path: shutil.copy(lineitem(), path))
    flow = two_files(*files, *SUMS)
    ours = timed(lambda: ws.run(flow), 7)
    what = "Count and two sums, 6M rows twice"
    bench.report(what, ours, by_hand(*(f"select {BY_HAND} from '{path}'" for path in files)))
    pointblank = pointblank_python()
    script = SHARED / "peers/pointblank_audit.py"
    rivals = [self_timed(pointblank, script, "rules", way, *files, repeat=5) for way in ("polars", "duckdb")]
    bench.report(what, ours, min(rivals, key=lambda cost: cost.seconds), "pointblank")

    soda = peer_python("soda", "soda-duckdb==4.28.0")
    for job, more in {"plain": (), "checksum": (wb.Checksum("l_comment"),)}.items():
        two_files(*files, *SUMS, wb.Avg("l_discount"), *more).save(bench.scratch / "two.yaml")
        ours = process(WORKBENCH, "run", bench.scratch / "two.yaml", "--workspace", ws.path, repeat=5)
        rival = self_timed(soda, SHARED / "peers/soda_audit.py", job, *files, repeat=5)
        bench.report(f"The same and an average, {job}, whole command", ours, rival, "Soda")

    for column in ("l_comment", "l_shipmode"):
        flow = two_files(*files, *SUMS, wb.Checksum(column))
        checksum = f"sum(('0x' || left(sha256({column}), 15))::bigint)"
        hand = by_hand(*(f"select {BY_HAND}, {checksum} from '{path}'" for path in files))
        bench.report(f"With a checksum of {column}", timed(lambda flow=flow: ws.run(flow)), hand)


def loading(bench, ws):
    flow = wb.Flow("load").source("SRC", lineitem()).sql("KEPT", "select * from SRC where l_quantity > 0")
    for target in ("dw.parquet", "dw.csv"):
        load = partial(ws.run, balanced(flow.target("DW", bench.scratch / target), "SRC", "DW", *SUMS))
        alone = timed(partial(load, audit=False))
        bench.report(f"A load of 6M rows into {target}, audited", timed(load), alone, "the load alone")

    ordered = wb.Flow("large").source("SRC", lineitem()).sql("SORTED", "from SRC order by l_partkey")
    balanced(ordered.target("DW", bench.scratch / "dw.parquet"), "SRC", "DW", *SUMS).save(
        bench.scratch / "large.yaml"
    )
    tight = wb.Workspace(bench.scratch / "tight")
    tight.configure(memory_limit="400MB")
    cost = process(WORKBENCH, "run", bench.scratch / "large.yaml", "--workspace", tight.path)
    bench.report("Sorting and loading 6M rows (1 GB) with memory_limit 400MB", cost)


def shapes(bench, ws):
    names = [f"c{number}" for number in range(200)]
    columns = ", ".join(f"(hash(range, '{name}') % 100000) / 100 as {name}" for name in names)
    wide = made("wide-floats.parquet", f"select {columns} from range(100000)")
    flow = wb.Flow("wide").source("A", wide).audit("A", *map(wb.Sum, names))
    hand = by_hand(f"select sum(columns(*)) from '{wide}'")
    bench.report(
        "Exact sums of 200 float columns, 100,000 rows", timed(lambda: ws.run(flow)), hand, "inexact sums"
    )

    text = made("long-text.parquet", "select repeat(md5(range::text), 300) as body from range(20000)")
    flow = wb.Flow("text").source("A", text).audit("A", wb.Checksum("body"))
    hand = by_hand(f"select sum(('0x' || left(sha256(body), 15))::bigint) from '{text}'")
    bench.report("Checksum of 20,000 texts of 10 kB", timed(lambda: ws.run(flow)), hand)

    flow = wb.Flow("days").source("A", lineitem()).audit("A", *SUMS, by="l_shipdate").rule("$Count_A > 0")
    hand = by_hand(f"select l_shipdate, {BY_HAND} from '{lineitem()}' group by all")
    bench.report("A rule in each of 2,526 days, 6M rows", timed(lambda: ws.run(flow)), hand)

    source = made("lineitem-first-1000000.parquet", f"from '{lineitem()}' limit 1000000")
    flow = wb.Flow("rows").source("A", source).audit("A", wb.Checksum())
    bench.report("Checksum of whole rows, 16 columns, 1M rows", timed(lambda: ws.run(flow)))

    costs = []
    for rows in (100_000, 1_000_000):
        source = made(f"lineitem-first-{rows}.parquet", f"from '{lineitem()}' limit {rows}")
        flow = wb.Flow("long").source("S0", source)
        for step in range(1, 31):
            flow = flow.sql(
                f"S{step}", f"select * replace (l_tax + 1 as l_tax) from S{step - 1} where l_tax >= 0"
            )
        flow = flow.audit([each.name for each in flow.objects], *SUMS).rule("$Count_S0 = $Count_S30")
        costs.append(timed(lambda flow=flow: ws.run(flow)))
    bench.report("30 steps, each audited, 1M rows", costs[1], costs[0], "100,000 rows")


def skewed_keys(bench, ws):
    """Nine orders in ten are one customer's, and a join doubles that customer."""
    customers = made("twice-0.parquet", "select range % 1000 as customer from range(1001)")
    costs = []
    for rows in (300_000, 3_000_000):
        columns = "range as id, if(range % 10 = 0, range % 1000, 0) as customer, range % 97 as amount"
        orders = made(f"skewed-{rows}.parquet", f"select {columns} from range({rows})")
        flow = wb.Flow("skewed").source("A", orders).source("CUSTOMERS", customers)
        flow = flow.sql("B", "select A.* from A join CUSTOMERS using (customer)")
        flow = balanced(flow, "A", "B", wb.Count(), wb.Sum("amount")).on_failure(raise_exception=False)
        costs.append(timed(partial(ws.run, flow)))
        assert "twice in CUSTOMERS" in str(ws.history.latest("skewed").explain())
    bench.report("A join on a skewed key, 3M rows, failed and explained", costs[1], costs[0], "300,000 rows")
