"""Loads into SQLite beside a bare executemany, reruns, a wide audit, and the store's share of start-up."""

import sqlite3
from contextlib import closing

import duckdb

import workbench as wb
from benchmarks.growth import audit_wide
from benchmarks.harness import WORKBENCH, lineitem, process, timed

SUMS = (wb.Count(), wb.Sum("l_quantity"), wb.Sum("l_extendedprice"), wb.Avg("l_discount"))


def run(bench):
    ws = wb.Workspace(bench.scratch / "workspace")
    _sqlite(bench, ws, lineitem(scale=0.001 if bench.small else 0.03))
    columns = 50 if bench.small else 1000
    bench.report(f"Audit of {columns:,} columns", timed(audit_wide(ws, columns)))
    _start_up(bench)


def _sqlite(bench, ws, parquet):
    described = duckdb.sql(f"describe from '{parquet}'").fetchall()
    columns = ", ".join(f"{name} {kind}" for name, kind, *_ in described)
    values = ", ".join(name if "INT" in kind else f"{name}::varchar" for name, kind, *_ in described)
    select = f"select {values} from '{parquet}'"
    rows = duckdb.sql(select).fetchall()

    def insert(given):
        with closing(sqlite3.connect(bench.scratch / "bare.db")) as database, database:
            database.execute(f"create table if not exists t ({columns})")
            database.execute("delete from t")
            database.executemany(f"insert into t values ({', '.join('?' * len(described))})", given)

    bare, whole = timed(lambda: insert(rows)), timed(lambda: insert(duckdb.sql(select).fetchall()))
    for mode, key in (("replace", None), ("append", None), ("upsert", ["l_orderkey", "l_linenumber"])):
        target = wb.Table(f"sqlite:///{bench.scratch}/{mode}.db", "t", mode=mode, key=key)
        flow = wb.Flow(mode).source("FILE", parquet).target("DW", target).audit(["FILE", "DW"], *SUMS)
        ours, what = timed(lambda flow=flow: ws.run(flow)), f"Audited {mode} in SQLite, {len(rows):,} rows"
        bench.report(what, ours, bare, "executemany of rows in memory")
        bench.report(what, ours, whole, "reading the file and executemany")
    changes = ", ".join(f"{name} = excluded.{name}" for name, *_ in described if name not in key)

    def upsert():
        with closing(sqlite3.connect(bench.scratch / "upsert.db")) as database, database:
            marks = ", ".join("?" * len(described))
            database.executemany(f"insert into t values ({marks}) on conflict do update set {changes}", rows)

    bench.report(what, ours, timed(upsert), "executemany with ON CONFLICT")


def _start_up(bench):
    """A store that is named in workspace.yaml is reached through SQLAlchemy, and the default one is not."""
    flow = wb.Flow("short").source("IN", lineitem(scale=0.001)).audit("IN", *SUMS)
    flow.save(bench.scratch / "short.yaml")
    costs = []
    for name, store in (("plain", None), ("named", "sqlite:///named.db")):
        ws = wb.Workspace(bench.scratch / name)
        ws.configure(store=store)
        ws.run(flow)
        command = WORKBENCH, "run", bench.scratch / "short.yaml", "--workspace", ws.path
        costs.append(process(*command, repeat=1 if bench.small else 7))
    bench.report("A short workbench run, recorded in plain SQL", *costs, "recording through SQLAlchemy")
