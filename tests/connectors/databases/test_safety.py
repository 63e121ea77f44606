"""What the databases' own manuals warn of: each case would lose rows, or pass a load that it should not."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

import workbench as wb
from tests.connectors.databases.clients import audited
from workbench.connectors.databases.read.batches import Batches
from workbench.connectors.databases.write.inserter import Inserter


def load(ws, target, ids):
    flow = wb.Flow("load").source("IN", pd.DataFrame({"id": ids})).target("DW", target)
    return ws.run(flow.audit(["IN", "DW"], wb.Count()).rule("$Count_IN = $Count_DW"))


def test_a_view_is_no_target(ws, db):
    db.run("create table t (id integer)", "insert into t values (1)", "create view v as select * from t")
    with pytest.raises(wb.WorkbenchError, match="v is a view"):
        load(ws, db.table("v", mode="replace"), [2])
    assert db.run("select * from t") == [(1,)]


def test_a_named_schema_is_the_only_one_searched(ws, pg):
    pg.run("create schema steward", "create table public.dw as select 7 as id")
    load(ws, pg.table("steward.dw", mode="replace"), [1])
    assert (pg.run("table public.dw"), pg.run("table steward.dw")) == ([(7,)], [(1,)])


def test_a_key_that_cascades_from_a_partition_stops_a_replace(ws, pg):
    pg.run(
        "create table dw (id int primary key) partition by range (id)",
        "create table low partition of dw for values from (0) to (9)",
        "create table line (id int references low on delete cascade)",
    )
    with pytest.raises(wb.WorkbenchError, match="would delete or change rows of line"):
        load(ws, pg.table("dw", mode="replace"), [1])


def test_a_key_that_cascades_into_another_mariadb_database_stops_a_replace(ws, maria):
    here = maria.engine.url.database
    maria.run(
        "create table dw (id int primary key)",
        f"create database {here}_2",
        f"create table {here}_2.line (id int, foreign key (id) references {here}.dw (id) on delete cascade)",
    )
    with pytest.raises(wb.WorkbenchError, match=r"would delete or change rows of \w+_2\.line"):
        load(ws, maria.table("dw", mode="replace"), [1])


def test_a_replace_deletes_the_rows_of_a_writer_that_it_waited_for(ws, pg):
    pg.run(
        "create table dw (id int)",
        f"alter database {pg.engine.url.database} set default_transaction_isolation = 'repeatable read'",
    )
    with ThreadPoolExecutor(1) as beside, pg.engine.connect() as writer:
        writer.execute(sa.text("begin; insert into dw values (9)"))
        running = beside.submit(load, ws, pg.table("dw", mode="replace"), [1])
        waiting = "select from pg_locks where relation = 'dw'::regclass and not granted"
        while not (running.done() or pg.run(f"select exists ({waiting})")[0][0]):
            pass
        writer.execute(sa.text("commit"))
    assert (running.result().status, pg.run("table dw")) == ("Passed", [(1,)])


def test_mariadb_keeps_an_id_of_zero_whatever_the_servers_defaults(ws, maria):
    maria.run("create table dw (id int primary key auto_increment)")
    careless = "?init_command=set sql_select_limit = 1, default_storage_engine = MyISAM"
    for name in ("dw", "fresh"):
        run = load(ws, wb.Table(maria.url + careless, name, mode="replace"), [0, 5])
        assert (run.labels["$Count_DW"], maria.run(f"select * from {name}")) == (2, [(0,), (5,)])


def test_a_mariadb_float_keeps_its_seventh_digit(ws, maria):
    maria.run("create table dw (x float)")
    rows = pa.table({"x": pa.array([1234567, 0.1], pa.float32())})
    run = ws.run(
        wb.Flow("f").source("IN", rows).target("DW", maria.table("dw", mode="append")).same_rows("IN", "DW")
    )
    assert run.status == "Passed"
    assert audited(ws, maria.table("dw"), wb.Sum("x")).labels["$Sum_T"] == Decimal("1234567.1")
    with pytest.raises(wb.WorkbenchError, match=r"x is a FLOAT.*cast\(x as double\)"):
        wb.read(wb.Query(maria.url, "select * from dw"))


def test_a_row_that_sqlite_pushes_out_is_not_counted(ws, lite):
    lite.run("create table dw (id integer unique on conflict replace)")
    with pytest.raises(wb.AuditFailed, match="2 against 1"):
        load(ws, lite.table("dw", mode="append"), [1, 1])


def test_a_refusal_that_ends_sqlites_transaction_is_named(ws, lite, tmp_path):
    lite.run("create table dw (id integer unique on conflict rollback)", "insert into dw values (9)")
    with pytest.raises(wb.WorkbenchError, match="UNIQUE constraint failed"):
        load(ws, lite.table("dw", mode="replace", overflow=tmp_path / "refused.csv"), [1, 1])
    assert lite.run("select * from dw") == [(9,)]


def test_sqlites_nanoseconds_are_kept_and_its_bytes_are_no_numbers(lite):
    lite.run(
        "create table t (at datetime, n integer)",
        "insert into t values ('2026-01-01 00:00:00.123456789', x'31'), (null, 1)",
    )
    rows = wb.read(lite.table("t"))
    assert (rows["at"][0].nanosecond, rows["n"].tolist()) == (789, [r"\x31", "1"])


def test_bytes_among_text_differ_from_their_hex(lite):
    lite.run(
        "create table a as select 1 as id, x'31' as value union all select 2, 'b'",
        "create table b as select 1 as id, '31' as value union all select 2, 'b'",
    )
    assert wb.diff(lite.table("a"), lite.table("b"), key="id").counts["changed"] == 1


def test_an_audit_streams_only_the_columns_that_it_uses(ws, lite, monkeypatch):
    lite.run("create table t (id integer, amount integer, note text)", "insert into t values (1, 5, 'x')")
    landed = []
    monkeypatch.setattr(Batches, "add_rows", lambda _, rows: landed.extend(rows))
    audited(ws, lite.table("t"), wb.Sum("amount"))
    assert landed == [(5,)]


@pytest.mark.parametrize("meddles", [False, True])
def test_only_the_rows_that_were_audited_are_explained(ws, lite, meddles):
    def progress(message):
        if meddles and message == "Looking for the cause":
            lite.run("update t set amount = 7")

    lite.run("create table t (id integer, amount integer)", "insert into t values (1, 5)")
    flow = wb.Flow("f").source("A", pd.DataFrame({"id": [1], "amount": [6]})).source("B", lite.table("t"))
    flow = flow.audit(["A", "B"], wb.Sum("amount"), key="id").rule("$Sum_A = $Sum_B")
    explanation = ws.run(flow.on_failure(raise_exception=False), progress=progress).explain()
    assert [cause.kind for cause in explanation.causes] == ([] if meddles else ["changed"])
    assert ("changed after its audit" in str(explanation.notes)) == meddles


def test_a_mariadb_replace_does_not_count_rows_that_another_writer_deleted(ws, maria, monkeypatch):
    """They are still in the snapshot that the transaction took at its first read."""
    maria.run("create table dw (id int)", "insert into dw values (9)")
    clear = Inserter.clear

    def clear_too_late(inserter):
        inserter.database.execute("select * from dw")
        maria.run("delete from dw")
        clear(inserter)

    monkeypatch.setattr(Inserter, "clear", clear_too_late)
    assert load(ws, maria.table("dw", mode="replace"), [1]).labels["$Count_DW"] == 1


@pytest.mark.parametrize(
    ("source", "is_refused"),
    [
        ("select id from orders where id > $G_least", True),
        ("select id from other where id not in (select id from orders)", True),
        ("with few as (select o.id from other join orders as o using (id)) select * from few", True),
        ("select * from recent", True),
        ("recent", True),
        ("select id from other as orders where 'from orders' <> ''", False),
        ("with orders as (select id from other) select * from orders", False),
        ("other", False),
    ],
)
def test_a_query_or_a_view_may_not_read_the_flows_own_target(ws, db, source, is_refused):
    db.run("create table orders (id integer)", "create table other (id integer)")
    db.run("create view every as select id from orders", "create view recent as select id from every")
    flow = wb.Flow("f").source("S", (wb.Query if " " in source else wb.Table)(db.url, source))
    target, variables = wb.Table(db.url, "ORDERS", mode="append"), {"least": 0}
    if is_refused:
        with pytest.raises(wb.WorkbenchError, match="which S reads"):
            ws.run(flow.target("T", target), variables=variables)
    run = ws.run(flow.target("T", target, in_place=is_refused), variables=variables)
    assert run.objects[1].fate == "published"


def test_a_view_whose_definition_is_hidden_can_still_feed_a_table(ws, maria):
    user = f"reader_{maria.engine.url.database}"[:30]
    maria.run("create table other (id integer)", "insert into other values (1)")
    maria.run("create view every as select id from other", f"create user {user}@localhost")
    maria.run(f"grant select on every to {user}@localhost")
    source = wb.Query(str(maria.engine.url.set(username=user)), "select id from every")
    ws.run(wb.Flow("f").source("S", source).target("T", maria.table("orders", mode="append")))
    assert maria.run("select id from orders") == [(1,)]
