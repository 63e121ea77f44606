"""Audits, diffs and loads on a PostgreSQL that this starts on loopback, and streaming from SQLite."""

import itertools
import re
import timeit

import duckdb
import psycopg
from pyarrow.parquet import read_metadata

import workbench as wb
from benchmarks.harness import WORKBENCH, Cost, lineitem, process, timed
from tests.servers import running_postgres

KEY = ["l_orderkey", "l_linenumber"]
SUMS = (wb.Count(), wb.Sum("l_quantity"), wb.Sum("l_extendedprice"), wb.Avg("l_discount"))
SUMS_BY_HAND = "count(*), sum(l_quantity), sum(l_extendedprice), avg(l_discount)"
CHECKSUM_BY_HAND = (
    "sum(('x' || left(encode(sha256(convert_to(l_comment, 'UTF8')), 'hex'), 15))::bit(60)::bigint)"
)


def run(bench):
    ws = wb.Workspace(bench.scratch / "workspace")
    with running_postgres() as server:
        for scale in (0.001, 0.1 if bench.small else 1):
            url, parquet = server.new_database(), lineitem(scale=scale)
            with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as connection:
                rows = read_metadata(parquet).num_rows
                _load(bench, ws, connection, url, parquet, rows)
                _audit(bench, ws, connection, url, rows)
                _diff(bench, ws, connection, url, parquet, rows)
        _diff_of_events(bench, ws, server.new_database(), 100_000 if bench.small else 1_000_000)
        _other_ways(bench, ws, server.new_database(), lineitem(scale=0.001 if bench.small else 0.03))


def _once(work):
    return Cost(timeit.timeit(work, number=1))


def _load(bench, ws, connection, url, parquet, rows):
    described = duckdb.sql(f"describe from '{parquet}'").fetchall()
    columns = ", ".join(f"{name} {kind}" for name, kind, *_ in described)
    connection.execute(f"create table lineitem ({columns}); create table by_hand (like lineitem)")

    def by_hand():
        text = bench.scratch / "load.csv"
        duckdb.execute(f"copy (from '{parquet}') to '{text}' (header false)")
        with (
            text.open("rb") as file,
            connection.cursor().copy("copy by_hand from stdin (format csv)") as copy,
        ):
            while block := file.read(2**20):
                copy.write(block)

    against = _once(by_hand)
    connection.execute("drop table by_hand")
    flow = wb.Flow("load").source("FILE", parquet).target("DW", wb.Table(url, "lineitem", mode="replace"))
    flow = flow.audit(["FILE", "DW"], *SUMS).rule("$Count_FILE = $Count_DW")
    if rows < 10_000:
        ws.run(flow)  # The first run pays for the imports.
    unaudited = _once(lambda: ws.run(flow, audit=False))
    connection.execute("truncate lineitem")
    audited = _once(lambda: ws.run(flow))
    for theirs, name in ((against, "bare COPY"), (unaudited, "the unaudited load")):
        bench.report(f"Audited load into PostgreSQL, {rows:,} rows", audited, theirs, name)
    connection.execute("vacuum analyze lineitem")


def _audit(bench, ws, connection, url, rows):
    sums = wb.Flow("sums").source("DW", wb.Table(url, "lineitem")).audit("DW", *SUMS)
    for what, flow, by_hand in (
        ("Count and sums", sums, SUMS_BY_HAND),
        (
            "With a checksum",
            sums.audit("DW", wb.Checksum("l_comment")),
            f"{SUMS_BY_HAND}, {CHECKSUM_BY_HAND}",
        ),
    ):
        ours = timed(lambda flow=flow: ws.run(flow))
        theirs = timed(lambda sql=by_hand: connection.execute(f"select {sql} from lineitem").fetchall())
        bench.report(f"{what}, in PostgreSQL, {rows:,} rows", ours, theirs, "the hand-written query")
    sums.save(bench.scratch / "sums.yaml")
    command = process(WORKBENCH, "run", bench.scratch / "sums.yaml", "--workspace", ws.path)
    bench.report(f"workbench run, count and sums, {rows:,} rows", command)


def _diff(bench, ws, connection, url, parquet, rows):
    """The differences are spread evenly, so that no two share a range."""
    chosen = duckdb.sql(f"select {', '.join(KEY)} from '{parquet}'").fetchnumpy()
    keys = [f"({a}, {b})" for a, b in zip(*(chosen[name][:: rows // 100][:100] for name in KEY), strict=True)]
    among = f"where ({', '.join(KEY)}) in (values {{}})"
    connection.execute(f"update lineitem set l_tax = l_tax + 1 {among.format(', '.join(keys[::2]))}")
    connection.execute(f"delete from lineitem {among.format(', '.join(keys[1::2]))}")
    _time_diff(bench, connection, url, parquet, "lineitem", KEY, rows)
    out = wb.Flow("out").source("DW", wb.Table(url, "lineitem")).target("FILE", bench.scratch / "out.parquet")
    bench.report(f"PostgreSQL to Parquet, {rows:,} rows", _once(lambda: ws.run(out)))


def _diff_of_events(bench, ws, url, rows):
    """Unlike lineitem: a text key in no order, timestamps, floats, and the types that a flow makes."""
    parquet = bench.scratch / "events.parquet"
    duckdb.execute(
        f"""copy (select md5(n::varchar) as id, n, (hash(n) % 1000000 * 0.01)::decimal(12, 2) as amount,
            timestamptz '2026-01-01' + to_microseconds((hash(n) % 1e13)::bigint) as seen, n / 7 as share,
            n % 3 = 0 as flag, if(n % 5 = 0, null, repeat('word ', n % 20)) as note
        from range({rows}) as numbers(n)) to '{parquet}'"""
    )
    ws.run(wb.Flow("load").source("FILE", parquet).target("DW", wb.Table(url, "events", mode="replace")))
    with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as connection:
        connection.execute(f"update events set amount = amount + 1 where n % {rows // 50} = 1")
        connection.execute(f"delete from events where n % {rows // 50} = {rows // 100}")
        connection.execute("vacuum analyze events")
        _time_diff(bench, connection, url, parquet, "events", ["id"], rows)


def _time_diff(bench, connection, url, parquet, table, key, rows):
    """The table lacks 50 of the file's rows, and has 50 changed."""
    text, found = bench.scratch / "copy.csv", []
    types = {name: kind for name, kind, *_ in duckdb.sql(f"describe from '{parquet}'").fetchall()}

    def copy_out():
        with (
            text.open("wb") as file,
            connection.cursor().copy(f"copy {table} to stdout (format csv)") as copy,
        ):
            file.writelines(copy)

    def join():
        copied = f"read_csv('{text}', header = false, columns = {types})"
        duckdb.sql(
            f"select count(*) from '{parquet}' as a full join {copied} as b using ({', '.join(key)}) "
            f"where hash(a.{', a.'.join(types)}) <> hash(b.{', b.'.join(types)})"
        ).fetchall()

    ours = _once(lambda: found.append(wb.diff(parquet, wb.Table(url, table), key=key)))
    assert (found[0].counts["changed"], found[0].counts["missing"]) == (50, 50)
    fetched = int(re.search(r"([\d,]+) of", found[0].notes[0])[1].replace(",", ""))
    what, copying = f"Diff of Parquet and PostgreSQL, {rows:,} rows of {table}", _once(copy_out)
    bench.report(what, ours, copying, "a bare COPY out", f"fetched {fetched / rows:.2%} of the rows")
    bench.report(what, ours, Cost(copying.seconds + _once(join).seconds), "COPY out and a hand-written join")


def _other_ways(bench, ws, postgres, parquet):
    rows = read_metadata(parquet).num_rows
    urls = {"PostgreSQL": postgres, "SQLite": f"sqlite:///{bench.scratch}/data.db"}
    for (name, url), mode in itertools.product(urls.items(), ("replace", "append")):
        flow = wb.Flow("load").source("FILE", parquet).target("DW", wb.Table(url, mode, mode=mode))
        flow = flow.audit(["FILE", "DW"], *SUMS)
        ws.run(flow)  # So that both timed runs find a table with rows in it.
        unaudited = _once(lambda flow=flow: ws.run(flow, audit=False))
        audited = _once(lambda flow=flow: ws.run(flow))
        bench.report(f"Audited {mode} in {name}, {rows:,} rows", audited, unaudited, "the unaudited load")
    flow = wb.Flow("streamed").source("DW", wb.Table(urls["SQLite"], "replace")).audit("DW", *SUMS)
    bench.report(f"Count and sums, streamed from SQLite, {rows:,} rows", _once(lambda: ws.run(flow)))
