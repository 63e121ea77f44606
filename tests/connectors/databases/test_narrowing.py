"""A diff or an explanation that fetches only some key ranges says what one over all the rows says."""

import random
import re
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from tests.connectors.databases import awkward
from tests.connectors.databases.clients import report_of
from tests.connectors.databases.test_same_labels import create
from workbench.explain.diff.remote import checksums, readings
from workbench.explain.trace import remote_stages

ORDERS = (
    "select n as id, 'K' || n as code, (n / 8.0)::numeric(9, 3) as amount, trim_scale(n / 4.0) as loose, "
    "case when n % 500 = 0 then 'Isle' else 'Main' end as region from generate_series(-999, 3000) as n"
)


def fetched(notes):
    (found,) = filter(None, (re.search(r"([\d,]+) of [\d,]+ rows were fetched", note) for note in notes))
    return int(found[1].replace(",", ""))


@pytest.fixture
def orders(pg):
    pg.run(f"create table source as {ORDERS}", "insert into source select * from source where id = 77")
    pg.run(
        "create table target as table source",
        "delete from target where region = 'Isle'",
        "update target set amount = amount + 0.001 where id in (-3, 9)",
        "update target set loose = 3 where id = 13",
        "insert into target values (null, null, 1, 1, 'Main')",
    )
    return pg


@pytest.mark.parametrize("key", ["id", ["code", "id"], None])
@pytest.mark.parametrize("local", ["source", "target", None])
def test_a_narrowed_diff_counts_as_a_whole_one(orders, key, local):
    frames = {name: wb.read(orders.table(name)) for name in ("source", "target")}
    sides = [frames[name] if name == local else orders.table(name) for name in frames]
    narrowed, whole = wb.diff(*sides, key), wb.diff(*frames.values(), key)
    assert (narrowed.counts, narrowed.by_column) == (whole.counts, whole.by_column)
    assert (narrowed.source_rows, narrowed.target_rows) == (4001, 3994)
    assert fetched(narrowed.notes) < 200
    if local:
        assert [cause.text for cause in narrowed.causes] == [cause.text for cause in whole.causes]


def test_every_type_has_one_checksum_in_both_engines(pg):
    rows = awkward.rows(6, 600)
    create(pg, rows)
    same = wb.diff(pg.table("awkward"), awkward.frame(rows))
    assert (fetched(same.notes), same.counts["same"]) == (0, 600)


@pytest.mark.parametrize("scale", [1, 2, 4, 7, 18])
def test_decimals_of_every_size_have_one_checksum_which_their_sign_changes(pg, monkeypatch, scale):
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)
    pick = random.Random(scale)
    units = [0, 10**18 - 1, *(pick.randrange(-99, 99) * 10 ** pick.randrange(17) for _ in range(60))]
    units += [pick.randrange(10 ** pick.randrange(19)) for _ in range(60)]
    pg.run(f"create table t (id int, amount numeric(18, {scale}))")
    pg.insert("t", [(n, Decimal(each).scaleb(-scale)) for n, each in enumerate(units)])
    here = pa.table(wb.read(pg.table("t"))).cast(
        pa.schema({"id": "int32", "amount": pa.decimal128(18, scale)})
    )
    assert fetched(wb.diff(pg.table("t"), here, key="id").notes) == 0
    pg.run("update t set amount = -amount where id = 1")
    assert wb.diff(pg.table("t"), here, key="id").counts["changed"] == 1
    finer = wb.Query(pg.url, "select id, amount + (id = 2)::int * 1e-19 as amount from t")
    result = wb.diff(finer, here, key="id")
    assert result.counts["changed"] == fetched(result.notes) == 2


def test_a_change_in_any_column_is_found(pg, monkeypatch):
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)
    rows = [(n, *row[1:]) for n, row in enumerate(awkward.rows(9, 120))]
    create(pg, rows)
    others = awkward.rows(10, 120)
    changed = [list(row) for row in rows]
    for n in range(88):
        changed[n][1 + n % 11] = others[n][1 + n % 11]
    narrowed = wb.diff(pg.table("awkward"), awkward.frame(changed), key="group")
    whole = wb.diff(awkward.frame(rows), awkward.frame(changed), key="group")
    assert (narrowed.counts, narrowed.by_column) == (whole.counts, whole.by_column)
    assert fetched(narrowed.notes) == whole.counts["changed"]


def test_no_change_hides_in_a_checksum(pg, monkeypatch):
    """Values slide between neighbouring columns, and between NULL and empty."""
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)
    pick = random.Random(7)
    texts, numbers = [None, "", ";", "1", "1;", ";1", "#"], [None, 1, 11]
    made = [[(n, *pick.choices(texts, k=2), *pick.choices(numbers, k=2)) for n in range(90)]]
    made.append([(n, b, a, y, x) if n % 2 else (n, a, b, y, x) for n, a, b, x, y in made[0]])
    pg.run("create table t (id int, a text, b text, x int, y int)")
    pg.insert("t", made[0])
    other = pd.DataFrame(made[1], columns=["id", "a", "b", "x", "y"]).astype({"x": "Int64", "y": "Int64"})
    result = wb.diff(pg.table("t"), other, key="id")
    assert (
        result.counts["changed"] == fetched(result.notes) == sum(a != b for a, b in zip(*made, strict=True))
    )


def test_rows_that_swap_amounts_and_extreme_values_are_told_apart(pg, monkeypatch):
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)
    monkeypatch.setattr(checksums, "range_count", lambda rows: 1)
    wide = ", ".join(f"9223372036854775807 as big{n}, repeat('é', {n} * id) as text{n}" for n in range(70))

    def query(amount, day="infinity"):
        given = f"({amount})::numeric(18, 2) as amount, date '{day}' as day"
        return wb.Query(pg.url, f"select id, {given}, {wide} from generate_series(0, 3) as id")

    stored = query("9999999999999990 + id")
    here = wb.read(query("9999999999999990 + id", "2026-01-01"))
    assert fetched(wb.diff(stored, here, key="id", ignore="day").notes) == 0
    assert wb.diff(stored, query("9999999999999993 - id"), key="id").counts["changed"] == 4
    assert wb.diff(stored, query("9999999999999990 + id", "-infinity"), key="id").counts["changed"] == 4


@pytest.mark.parametrize(
    ("kind", "one", "other"), [("int", "1", "null"), ("text", "''", "null"), ("text", "';'", "''")]
)
def test_a_value_that_moves_in_a_wide_row_is_seen(pg, monkeypatch, kind, one, other):
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)

    def query(shift):
        cell = "(case when id + {0} = {1} then {2} else {3} end)::{4} as c{1}"
        cells = ", ".join(cell.format(shift, n, one, other, kind) for n in range(105))
        return wb.Query(pg.url, f"select id, {cells} from generate_series(0, 89) as id")

    assert fetched(wb.diff(query(0), wb.read(query(0)), key="id").notes) == 0
    for shift in (1, 6):
        assert wb.diff(query(0), query(shift), key="id").counts["changed"] == 90


def test_bytes_do_not_have_the_checksum_of_their_hex_text(pg, monkeypatch):
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)
    stored = wb.Query(pg.url, "select 1 as id, decode('ab', 'hex') as value")
    for other in (pd.DataFrame({"id": [1], "value": ["ab"]}), wb.Query(pg.url, "select 1 id, 'ab' as value")):
        assert wb.diff(stored, other, key="id").counts["changed"] == 1


def test_a_row_and_its_reversal_do_not_cancel(pg, monkeypatch):
    monkeypatch.setattr(readings, "_FEWEST_ROWS", 0)
    monkeypatch.setattr(checksums, "range_count", lambda rows: 1)
    stored = wb.Query(pg.url, "select * from (values (5, 10), (-5, -10)) as entries (id, amount)")
    assert wb.diff(stored, pd.DataFrame({"id": [5, -5], "amount": [7, -7]}), key="id").counts["changed"] == 2


def test_where_most_ranges_differ_everything_is_fetched(orders):
    result = wb.diff(orders.table("source"), wb.read(orders.table("source")).assign(region="?"), key="id")
    assert (result.counts["changed"], "fetched" in str(result.notes)) == (3999, False)


@pytest.mark.parametrize("local", [True, False])
def test_an_explanation_fetches_only_the_ranges_that_differ(ws, orders, monkeypatch, local):
    monkeypatch.setattr(remote_stages, "_FEWEST_ROWS", 1000)
    source = orders.table("source")
    flow = wb.Flow("f").source("A", wb.read(source) if local else source).source("B", orders.table("target"))
    with pytest.raises(wb.AuditFailed) as caught:
        ws.run(flow.audit(["A", "B"], wb.Sum("amount"), key="id").rule("$Sum_A = $Sum_B"))
    explanation = caught.value.run.explain()
    assert {cause.kind: cause.rows for cause in explanation.causes} == {"lost": 8, "changed": 2, "added": 1}
    assert fetched(explanation.notes) < 200
    amounts = sorted(Decimal(step.amount) for step in explanation.bridges[0].steps)
    assert amounts == [Decimal("-1250"), Decimal("0.002"), 1]
    assert "Isle" in explanation.causes[0].text
    assert ("among those fetched" in explanation.causes[0].text) != local


def test_what_a_table_rounded_is_explained_from_the_open_transaction(ws, pg, monkeypatch):
    monkeypatch.setattr(remote_stages, "_FEWEST_ROWS", 1000)
    pg.run("create table dw (id int, amount numeric(9, 2))")
    rows = pd.DataFrame({"id": range(2000), "amount": [Decimal("1.005")] * 3 + [Decimal(1)] * 1997})
    flow = wb.Flow("f").source("IN", rows).target("DW", pg.table("dw", mode="append"))
    flow = flow.audit(["IN", "DW"], wb.Sum("amount"), key="id").rule("$Sum_IN = $Sum_DW")
    run = ws.run(flow.on_failure(raise_exception=False))
    assert [(cause.kind, cause.rows) for cause in run.explain().causes] == [("changed", 3)]
    assert report_of(run, "DW").method.endswith("computed in PostgreSQL; 6 rows fetched afterwards")
    assert pg.run("select count(*) from dw") == [(2000,)]
