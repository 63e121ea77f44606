"""A load with where= or an upsert leaves the same rows however often it is made, in every kind of table."""

import random
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.connectors.databases.test_triggers import after_insert


class DuckFile:
    """Like a `Client`."""

    kind = "duckdb"

    def __init__(self, path):
        self.path = path

    def run(self, *statements):
        with duckdb.connect(self.path) as connection:
            return [connection.execute(sql).fetchall() for sql in statements][-1]

    def table(self, name, **options):
        return wb.File(self.path, table=name, **options)


@pytest.fixture(params=["pg", "maria", "lite", "duck"])
def dw(request, tmp_path):
    return (
        DuckFile(tmp_path / "dw.duckdb")
        if request.param == "duck"
        else request.getfixturevalue(request.param)
    )


def loading(target, **columns):
    flow = wb.Flow("load").source("IN", pd.DataFrame(columns)).target("DW", target)
    return flow.audit(["IN", "DW"], wb.Count(), wb.Sum("amount")).rule(
        "$Count_IN = $Count_DW and $Sum_IN = $Sum_DW"
    )


def held(db, columns="id, amount"):
    return db.run(f"select {columns} from dw order by 1, 2")


@pytest.mark.parametrize("spell", [str, lambda day: day])
def test_a_day_that_is_loaded_twice_is_there_once(ws, dw, spell):
    target = dw.table("dw", mode="replace", where="day = $G_day -- the night's\n")
    for day, ids in [(1, [1, 2]), (2, [3]), (1, [1, 4, 5]), (2, [3])]:
        flow = loading(target, id=ids, amount=day, day=date(2026, 3, day))
        run = ws.run(flow, variables={"day": spell(date(2026, 3, day))})
        assert (run.status, run.labels["$Count_DW"]) == ("Passed", len(ids))
    assert held(dw) == [(1, 1), (3, 2), (4, 1), (5, 1)]


@pytest.mark.parametrize("stray", ["S", None])
def test_a_row_outside_the_condition_is_an_error(ws, dw, stray):
    target = dw.table("dw", mode="replace", where="region = $G_region or region like 'X%'")
    ws.run(loading(target, id=[1], amount=1, region="N"), variables={"region": "N"})
    with pytest.raises(wb.WorkbenchError, match=r"1 of the rows .* does not meet its where="):
        ws.run(loading(target, id=[2, 3], amount=1, region=["N", stray]), variables={"region": "N"})
    assert held(dw) == [(1, 1)]


def test_a_key_that_another_day_holds_is_an_error_row(ws, dw, tmp_path):
    dw.run(
        "create table dw (id int primary key, amount int, part int)",
        "insert into dw values (1, 1, 1), (2, 1, 2)",
    )
    target = dw.table("dw", mode="replace", where="part = 2", overflow=tmp_path / "refused.csv")
    flow = loading(target, id=[1, 2], amount=7, part=2).on_failure(raise_exception=False)
    assert (ws.run(flow).labels["$CountError_DW"], held(dw)) == (1, [(1, 1), (2, 7)])


@pytest.mark.parametrize("constraint", ["", ", primary key (id, site)"])
def test_an_upsert_changes_only_the_given_columns_of_the_given_keys(ws, dw, constraint):
    dw.run(
        f"create table dw (id int, site varchar(9), amount int, note varchar(9) default 'new'{constraint})",
        "insert into dw values (1, 'a', 1, 'old'), (1, 'b', 2, 'old')",
    )
    flow = loading(dw.table("dw", mode="upsert", key=["ID", "site"]), id=[1, 2], site="a", amount=[10, 20])
    for _ in range(2):
        assert ws.run(flow).labels["$Sum_DW"] == 30
        assert held(dw, "id, amount, note") == [(1, 2, "old"), (1, 10, "old"), (2, 20, "new")]


def test_upserts_agree_with_a_dict(ws, dw, monkeypatch):
    monkeypatch.setattr("workbench.connectors.databases.write.table_writer._BATCH_ROWS", 3)
    chance, expected = random.Random(4), {}
    for _ in range(3):
        keys = chance.sample(["a", "A", "a ", "é", "e", "%s", "'", "\\", "😀", "1", "01"], 7)
        amounts = [chance.randrange(100) for _ in keys]
        flow = loading(dw.table("dw", mode="upsert", key="id"), id=keys, amount=amounts, **{"vat %": 1})
        assert ws.run(flow).status == "Passed"
        expected |= zip(keys, amounts, strict=True)
        assert sorted(held(dw)) == sorted(expected.items())


@pytest.mark.parametrize(("ids", "words"), [([1, 1], "comes twice"), ([1, None], "has no value")])
def test_each_upserted_row_needs_a_key_of_its_own(ws, dw, ids, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=ids, amount=1))


def test_a_key_that_the_table_holds_twice_is_refused(ws, dw):
    dw.run("create table dw (id int, amount int)", "insert into dw values (1, 1), (1, 2)")
    with pytest.raises(wb.WorkbenchError, match="holds one of the keys twice"):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=[1], amount=3))


@pytest.mark.parametrize("triggered", [False, True])
@pytest.mark.parametrize(("server", "kind"), [("pg", "citext"), ("lite", "text collate nocase")])
def test_new_keys_that_the_table_takes_for_one_are_refused(ws, request, server, kind, triggered):
    db = request.getfixturevalue(server)
    db.run(*["create extension citext"][: server == "pg"], f"create table dw (id {kind}, amount int)")
    if triggered:
        after_insert(db, "dw", "update dw set amount = amount where amount < 0")
    with pytest.raises(wb.WorkbenchError, match="two of the rows' keys for one"):
        ws.run(loading(db.table("dw", mode="upsert", key="id"), id=["B", "b"], amount=2))
    assert held(db) == []


@pytest.mark.parametrize("written", ["2026-03-01", "2026-03-01T00:00:00Z", "2026-03-01 00:00:00.000000"])
def test_a_key_that_sqlite_spells_another_way_is_not_added_again(ws, lite, written):
    lite.run("create table dw (id datetime, amount int)", f"insert into dw values ('{written}', 1)")
    target = lite.table("dw", mode="upsert", key="id")
    with pytest.raises(wb.WorkbenchError, match="another way"):
        ws.run(loading(target, id=[datetime(2026, 3, 1)], amount=2))
    one_day = lite.table("dw", mode="replace", where="id = '2026-03-01 00:00:00'")
    with pytest.raises(wb.WorkbenchError, match="another way"):
        ws.run(loading(one_day, id=[datetime(2026, 3, 1)], amount=2))
    ws.run(loading(target, id=[datetime(2026, 3, 1, microsecond=1)], amount=2))
    assert len(held(lite)) == 2


def test_a_number_is_not_added_beside_its_text_in_a_column_with_no_type(ws, lite):
    lite.run("create table dw (id, amount)", "insert into dw values ('1', 1)")
    with pytest.raises(wb.WorkbenchError, match="another way"):
        ws.run(loading(lite.table("dw", mode="upsert", key="id"), id=[1], amount=2))


def test_a_time_that_sqlite_spells_another_way_is_not_added_again(ws, lite):
    lite.run("create table dw (id time, amount int)", "insert into dw values ('10:30:00.000000', 1)")
    with pytest.raises(wb.WorkbenchError, match="another way"):
        ws.run(loading(lite.table("dw", mode="upsert", key="id"), id=[time(10, 30)], amount=2))


def test_a_table_does_not_settle_what_a_file_left_unclear(ws, dw, tmp_path):
    dw.run("create table dw (id int, amount decimal(9, 3))")
    (path := tmp_path / "in.csv").write_text("id;amount\n1;1.234\n")
    target = dw.table("dw", mode="append")
    with pytest.raises(wb.WorkbenchError, match='Add decimal="'):
        ws.run(wb.Flow("load").source("IN", path).target("DW", target))
    ws.run(wb.Flow("load").source("IN", wb.File(path, decimal=",")).target("DW", target))
    assert held(dw) == [(1, 1234)]


def test_nor_one_that_a_word_left_unclear_and_a_step_renamed(ws, lite, tmp_path):
    lite.run("create table dw (id int, amount decimal(9, 3))")
    (path := tmp_path / "in.csv").write_text("id;x\n1;1.234\n2;2,50\n3;k.A.\n")
    sql = "with a as (select id, x as y from S where id = 1) select id, y as amount from a"
    with pytest.raises(wb.WorkbenchError, match="types="):
        ws.run(wb.Flow("load").source("S", path).sql("A", sql).target("DW", lite.table("dw", mode="append")))


def test_a_number_does_not_update_a_text_key_that_it_happens_to_spell(ws, dw):
    dw.run("create table dw (id varchar(9), amount int)", "insert into dw values ('1.1', 1), ('1.10', 1)")
    with pytest.raises(wb.WorkbenchError, match="is text in"):
        ws.run(
            loading(dw.table("dw", mode="upsert", key="id"), id=[Decimal("1.1"), Decimal("2.25")], amount=2)
        )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2024-01-05", "05.01.2024"),
        ("2024-01-05T10:00:00+01:00", "2024-01-05T09:00:00+00:00"),
        ("2024-01", "202401"),
        ("1/2024", "2024-01"),
        ("5.1.24", "20240105"),
        ("1/5/2024", "2024-01-05"),
        ("13/01/2024", "01/13/2024"),
        ("5 Jan 2024", "2024-01-05 00:00:00"),
        ("1/5/2024 2:30 PM", "2024-01-05T15:30:00+01:00"),
        ("2024-01-05", 20240105),
        ("1.234", 1234),
        ("1234", "1.234"),
        ("007", 7),
        ("7.0", 7),
    ],
)
def test_a_text_key_that_is_spelt_another_way_is_not_added_again(ws, dw, old, new):
    dw.run("create table dw (id varchar(30), site int, amount int)", f"insert into dw values ('{old}', 1, 1)")
    upsert = dw.table("dw", mode="upsert", key=["id", "site"])
    for target in (upsert, dw.table("dw", mode="replace", where=f"id = '{new}'")):
        with pytest.raises(wb.WorkbenchError, match="another way"):
            ws.run(loading(target, id=[new], site=1, amount=2))
    ws.run(loading(upsert, id=[new], site=2, amount=2))
    assert sorted(held(dw)) == sorted([(old, 1), (str(new), 2)])


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("int", 7, "007"),
        ("int", 20240105, date(2024, 1, 5)),
        ("decimal(9, 1)", 1.1, Decimal("1.14")),
        ("date", "'2024-01-05'", datetime(2024, 1, 5, 10)),
    ],
)
def test_a_key_does_not_update_the_row_of_another_that_it_becomes(ws, dw, kind, old, new):
    dw.run(f"create table dw (id {kind}, amount int)", f"insert into dw values ({old}, 1)")
    with suppress(wb.WorkbenchError):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=[new], amount=2))
    amounts = dw.run("select amount from dw")
    assert (1,) in amounts
    assert len(amounts) == 1 or kind != "int"


@pytest.mark.parametrize(("triggered", "spell"), [(False, str), (True, lambda moment: moment)])
@pytest.mark.parametrize(
    ("server", "kind"), [("pg", "timestamp"), ("pg", "timestamptz"), ("maria", "datetime")]
)
def test_a_key_keeps_its_fraction_of_a_second(ws, request, server, kind, triggered, spell):
    db = request.getfixturevalue(server)
    db.run(f"create table dw (id {kind}(1), amount int)", "create table log (id int)")
    if triggered:
        after_insert(db, "dw", "insert into log values (1)")
    target = db.table("dw", mode="upsert", key="id")
    ws.run(loading(target, id=[spell(datetime(2024, 1, 5, microsecond=300_000))], amount=1))
    with pytest.raises(wb.WorkbenchError, match="for another value"):
        ws.run(loading(target, id=[spell(datetime(2024, 1, 5, microsecond=310_000))], amount=2))
    assert db.run("select amount from dw") == [(1,)]


@pytest.mark.parametrize("kind", ["decimal(25, 0)", "numeric", "bigint", "real", "string"])
@pytest.mark.parametrize("spell", [str, Decimal])
def test_a_key_is_not_rounded_to_a_float_by_sqlite(ws, lite, kind, spell):
    old, new = "89490200001234567891", "89490200001234567892"
    lite.run(f"create table dw (id {kind}, amount int)", f"insert into dw values ('{old}', 1)")
    for options in ({"mode": "upsert", "key": "id"}, {"mode": "replace", "where": f"id = {new}"}):
        with pytest.raises(wb.WorkbenchError, match="for another value"):
            ws.run(loading(lite.table("dw", **options), id=[spell(new)], amount=2))
    assert lite.run("select amount from dw") == [(1,)]


@pytest.mark.parametrize("first", [2**63 - 3, Decimal(10**24 + 1)])
def test_long_keys_that_a_table_can_hold_are_kept_apart(ws, dw, first):
    for keys in ([first], [first, first + 1]):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=keys, amount=1))
    assert [Decimal(id) for id, _ in held(dw)] == [first, first + 1]


@pytest.mark.parametrize(
    ("first", "later"),
    [(1, Decimal("1.749")), (Decimal("1.5"), Decimal("1.749")), (date(2026, 3, 1), datetime(2026, 3, 2, 10))],
)
def test_the_types_of_the_first_night_do_not_round_a_later_one(ws, dw, first, later):
    target = dw.table("dw", mode="append")
    ws.run(loading(target, id=[1], amount=1, extra=[first]))
    try:
        ws.run(loading(target, id=[2], amount=1, extra=[later]))
    except wb.WorkbenchError as error:
        assert str(later) in str(error)
        assert held(dw) == [(1, 1)]
    else:
        assert str(held(dw, "id, extra")[1][1]) == str(later)


@pytest.mark.parametrize("kind", ["bigint", "numeric"])
def test_a_code_does_not_lose_its_zeros_in_a_column_of_numbers(ws, dw, kind):
    dw.run(f"create table dw (id {kind}, amount int)")
    ws.run(loading(dw.table("dw", mode="append"), id=["101", "0"], amount=1))
    with pytest.raises(wb.WorkbenchError, match="'007'"):
        ws.run(loading(dw.table("dw", mode="append"), id=["102", "007"], amount=1))
    assert held(dw) == [(0, 1), (101, 1)]


@pytest.mark.parametrize(
    "where", ["ID = $G_k", "$G_k = trim(id) and amount = 2", "'é' <> 'x' and id in (8, $G_k)", "not id <> 7"]
)
def test_a_number_in_the_condition_picks_only_its_own_text(ws, dw, where):
    dw.run("create table dw (id varchar(9), amount int)")
    dw.run("insert into dw values ('007', 2), ('7', 2), ('7a', 2)")
    for _ in range(2):
        ws.run(loading(dw.table("dw", mode="replace", where=where), id=["7"], amount=2), variables={"k": 7})
    assert held(dw) == [("007", 2), ("7", 2), ("7a", 2)]
    with pytest.raises(wb.WorkbenchError, match="several spellings"):
        ws.run(loading(dw.table("dw", mode="replace", where="id = 8 - 1"), id=["7"], amount=2))


def test_two_spellings_of_a_day_are_not_two_new_keys(ws, dw):
    with pytest.raises(wb.WorkbenchError, match="another way"):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=["2024-01-05", "05.01.2024"], amount=2))


def test_text_keys_that_only_look_alike_are_kept_apart(ws, dw):
    keys = [
        "1/12/2024",
        "12/1/2024",
        "1.1",
        "1.10",
        "7",
        "007",
        "2024-01",
        "2024-01-01",
        "2024-02-30",
        "30.02.2024",
    ]
    keys += [f"2024-01-05 10:00:00.00000000{n}" for n in (1, 2)]
    for some in (keys[::2], keys[1::2], keys):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=some, amount=1))
    assert len(held(dw)) == len(keys)


def test_a_number_in_a_file_is_not_upserted_beside_its_text(ws, dw, tmp_path):
    dw.run("create table dw (id varchar(9), amount real)", "insert into dw values ('1.234', 1)")
    (path := tmp_path / "in.csv").write_text("id;amount\n1.234;2,5\n")
    target = dw.table("dw", mode="upsert", key="id")
    with pytest.raises(wb.WorkbenchError, match="another way"):
        ws.run(wb.Flow("load").source("IN", path).target("DW", target))
    ws.run(wb.Flow("load").source("IN", wb.File(path, types={"id": "text"})).target("DW", target))
    assert held(dw) == [("1.234", 2.5)]


def test_a_row_that_sqlite_ignores_is_not_blamed_on_its_key(ws, lite):
    lite.run("create table dw (id int, amount int unique on conflict ignore)")
    flow = loading(lite.table("dw", mode="upsert", key="id"), id=[1, 2], amount=2)
    assert ws.run(flow.on_failure(raise_exception=False)).status == "Failed"


def test_keys_that_the_table_takes_for_one_are_refused(ws, maria):
    maria.run("create table dw (id varchar(9), amount int)", "insert into dw values ('a', 1)")
    with pytest.raises(wb.WorkbenchError, match="two of the rows' keys for one"):
        ws.run(loading(maria.table("dw", mode="upsert", key="id"), id=["a", "A"], amount=2))
    assert held(maria) == [("a", 1)]


@pytest.mark.parametrize("server", ["pg", "maria"])
def test_an_upsert_is_audited_as_stored_and_a_failed_one_changes_nothing(ws, request, server):
    db = request.getfixturevalue(server)
    db.run("create table dw (id int, amount decimal(5, 1))", "insert into dw values (1, 5)")
    with pytest.raises(wb.AuditFailed):
        ws.run(loading(db.table("dw", mode="upsert", key="id"), id=[1, 2], amount=Decimal("1.26")))
    assert held(db) == [(1, 5)]


def test_an_upsert_sets_refused_rows_aside(ws, dw, tmp_path):
    dw.run("create table dw (id int, amount int check (amount > 0))", "insert into dw values (1, 5), (2, 5)")
    target = dw.table("dw", mode="upsert", key="id", overflow=tmp_path / "refused.csv")
    run = ws.run(loading(target, id=[1, 2, 3, 4], amount=[-1, 6, 7, -2]).on_failure(raise_exception=False))
    assert (run.labels["$CountError_DW"], run.labels["$Sum_DW"]) == (2, 13)
    assert held(dw) == [(1, 5), (2, 6), (3, 7)]


def test_a_trigger_cannot_move_a_row_out_of_the_condition_unseen(ws, db):
    db.run("create table dw (id int, amount int, part int)", "create table log (id int)")
    after_insert(db, "dw", "insert into log values (new.id)")
    target = db.table("dw", mode="replace", where="part = 1")
    assert ws.run(loading(target, id=[1], amount=1, part=1)).status == "Passed"
    with pytest.raises(wb.WorkbenchError, match="where="):
        ws.run(loading(target, id=[2, 3], amount=1, part=[1, 2]))


@pytest.mark.parametrize("text", ["it's", "\\' or 1=1 -- ", "100%", "%s :name ?", "$G_other", "é😀"])
def test_a_value_in_a_query_stays_a_value(ws, db, text):
    db.run("create table t (name varchar(30))")
    db.insert("t", [(text,), ("other",)])
    query = wb.Query(
        db.url, "select name, 'a%' as b from t /* $G_unused */ where name = $g_NAME and 1 -$G_n = 2"
    )
    flow = wb.Flow("f").source("T", query).audit("T", wb.Count(), wb.Max("name"))
    run = ws.run(flow, variables={"name": text, "n": np.int64(-1)})
    assert (flow.variables, run.labels["$Count_T"], run.labels["$Max_T"]) == (["$g_NAME", "$G_n"], 1, text)


@pytest.mark.parametrize(
    "value", [datetime(2026, 3, 1, 10, 0), datetime(2026, 3, 1, 10, 0, 0, 500, UTC), Decimal("1.50"), True]
)
def test_a_variable_finds_the_rows_that_were_loaded_with_its_value(ws, dw, value):
    flow = loading(dw.table("dw", mode="replace", where="part = $G_part"), id=[1], amount=1, part=value)
    for _ in range(2):
        ws.run(flow, variables={"part": value})
    assert held(dw) == [(1, 1)]


@pytest.mark.parametrize("written", ["%$G_name%", "${G_name}"])
def test_a_variable_inside_a_text_is_refused(ws, lite, written):
    lite.run("create table t (name text)")
    flow = (
        wb.Flow("f")
        .source("T", wb.Query(lite.url, f"select * from t where name like '{written}'"))
        .audit("T")
    )
    with pytest.raises(wb.WorkbenchError, match="without quotes"):
        ws.run(flow, variables={"name": "a"})


@pytest.mark.parametrize(
    "options", [{"mode": "upsert"}, {"mode": "append", "key": "id"}, {"mode": "append", "where": "true"}]
)
def test_options_that_do_not_go_together(options):
    with pytest.raises(wb.WorkbenchError, match="mode="):
        wb.Table("dw", "t", **options)
    with pytest.raises(wb.WorkbenchError, match="mode="):
        wb.File("dw.duckdb", table="t", **options)


KILLED_AT_RANDOM = """
import itertools, os, signal, sys, threading, workbench as wb

ws, flow = wb.Workspace(sys.argv[1]), wb.Flow.load(sys.argv[2])
for n in itertools.count(int(sys.argv[3])):
    ws.run(flow, variables={"n": n}, progress=False)
    if n == int(sys.argv[3]):
        threading.Timer(float(sys.argv[4]), os.kill, [os.getpid(), signal.SIGKILL]).start()
"""


def test_loads_killed_at_random_are_whole_and_harmless_to_repeat(ws, dw, tmp_path):
    rows = "select 10 * $G_n::int + range as id, $G_n::int as amount from range(20)"
    flow = wb.Flow("load").sql("ROWS", rows).audit("ROWS")
    flow = flow.target("DAYS", dw.table("days", mode="replace", where="amount = $G_n"))
    flow = flow.target("DW", dw.table("dw", mode="upsert", key="id"))
    flow.save(tmp_path / "load.yaml")
    assert wb.Flow.load(tmp_path / "load.yaml") == flow
    chance, last = random.Random(dw.kind), -1
    for _ in range(2):
        arguments = [ws.path, tmp_path / "load.yaml", str(last + 1), str(chance.uniform(0.05, 0.6))]
        assert (
            subprocess.run([sys.executable, "-c", KILLED_AT_RANDOM, *arguments]).returncode == -signal.SIGKILL
        )
        assert {count for _, count in dw.run("select amount, count(*) from days group by amount")} == {20}
        last = int(ws.history.latest("load").variables["$G_n"])
        ws.run(flow, variables={"n": last})
        assert dw.run("select count(*) from days") == [(20 * (last + 1),)]
        assert held(dw) == [(id, min(id // 10, last)) for id in range(10 * last + 20)]


def test_a_retry_appends_again_once_its_rows_are_gone_from_among_identical_ones(ws, db, tmp_path):
    def stop(line):
        if line == "Publishing COPY":
            raise KeyboardInterrupt

    db.run("create table log (code integer)", "insert into log values (1)")
    flow = wb.Flow("f").source("S", pd.DataFrame({"code": [1]})).target("LOG", db.table("log", mode="append"))
    with pytest.raises(KeyboardInterrupt):
        ws.run(flow := flow.target("COPY", tmp_path / "copy.csv"), progress=stop)
    address = {"sqlite": "_rowid_", "postgresql": "ctid"}.get(db.kind)
    newest = f"where {address} = (select max({address}) from log)" if address else "limit 1"
    db.run(f"delete from log {newest}")
    with pytest.raises(wb.WorkbenchError, match="0 of them can be found"):
        ws.run(flow)
    ws.run(flow, append_again=True)
    assert db.run("select count(*) from log") == [(2,)]
