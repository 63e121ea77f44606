"""A table gets what the file says, whatever type the night's values suggest."""

import pytest

import workbench as wb
from tests.connectors.databases.test_reruns import dw  # noqa: F401


@pytest.fixture
def load(ws, dw, tmp_path):  # noqa: F811
    def run(cells, kind=None, sql="select id, code as ref from S", **options):
        (path := tmp_path / "in.csv").write_text("id;code\n" + "".join(f"1;{cell}\n" for cell in cells))
        flow = wb.Flow("load").source("S", wb.File(path, types=kind and {"code": kind})).sql("A", sql)
        ws.run(flow.target("DW", dw.table("dw", **(options or {"mode": "replace"}))))
        return sorted(str(ref) for (ref,) in dw.run("select ref from dw"))

    run.create = lambda kind: dw.run(f"create table dw (id int, ref {kind})")
    run.database = dw.kind
    return run


def test_a_text_column_gets_the_files_spelling_or_nothing(load):
    load.create("varchar(30)")
    for cells in (["$50", "(20)"], ["25.09.2026"], ["1.1", "1.10"], ["TRUE"], ["1.5E+03"]):
        with pytest.raises(wb.WorkbenchError, match='"code": "text"'):
            load(cells)
        assert load(cells, "text") == sorted(cells)
    for cells in (["12", "7"], ["2026-09-25"], ["8471.35"]):
        assert load(cells) == cells
    assert load(["25.09.2026"], "date") == ["2026-09-25"]
    assert load(["5", "$7"], sql="select id, code as ref from S where code = 5") == ["5"]


@pytest.mark.parametrize("kind", [None, "text", "integer"])
def test_a_key_that_a_spreadsheet_cut_short_is_refused(load, kind):
    load.create("bigint primary key")
    upsert = {"mode": "upsert", "key": "ref"}
    with pytest.raises(wb.WorkbenchError, match="digits are lost"):
        load(["794655512340", "7.94612E+11", "7.94612E+11"], kind, **upsert)
    assert load(["7.94612345678E+11"], "integer", **upsert) == ["794612345678"]


def test_an_offset_is_not_dropped_unasked(load):
    if load.database not in ("duckdb", "postgresql"):
        pytest.skip("It has no type for a time with a zone.")
    load.create("timestamp")
    with pytest.raises(wb.WorkbenchError, match="has no time zone"):
        load(["2026-09-30 22:00:00-05:00"])
    assert load(["2026-09-30 22:00:00+00:00"]) == ["2026-09-30 22:00:00"]
    assert load(["2026-09-30 22:00:00-05:00"], "timestamp") == ["2026-10-01 03:00:00"]


@pytest.mark.parametrize(
    "options",
    [{"mode": "upsert", "key": "ref"}, {"mode": "replace", "where": "ref in ('1000.1', '1000.10')"}],
)
def test_a_dotted_code_that_picks_rows_is_not_guessed_to_be_a_number(load, options):
    for sql in (
        "select id, code as ref from S",
        "select id, ref::varchar as ref from (select id, code as ref from S)",
    ):
        with pytest.raises(wb.WorkbenchError, match='"code": "text"'):
            load(["1000.10"], sql=sql, **options)
    load(["1000.10"], "text", mode="upsert", key="ref")
    assert load(["1000.1"], "text", mode="upsert", key="ref") == ["1000.1", "1000.10"]


def test_a_declared_decimal_is_a_key_and_a_guessed_one_may_bound_a_range(load):
    assert len(load(["1.25"], "decimal", mode="upsert", key="ref")) == 1
    assert len(load(["2.25"], mode="replace", where="id = 1 and ref >= 2")) == 2


@pytest.mark.parametrize("kind", [None, "date"])
@pytest.mark.parametrize(
    "where", ["ref = ('2026-03-24') and (id = 1)", "ref in ('2026-03-23', ('2026-03-24'))"]
)
def test_a_day_picks_its_midnight(load, kind, where):
    if kind:
        load.create(kind)
    load(["2026-03-25 00:00:00"], mode="append")
    for cell in ("2026-03-24 00:00:00", "2026-03-24", "2026-03-24 00:00:00"):
        days = load([cell], mode="replace", where=where)
        assert [day[:10] for day in days] == ["2026-03-24", "2026-03-25"]


@pytest.mark.parametrize(
    ("kind", "cells"), [("numeric(18,2)", ["1.0050", "-1.0050"]), ("date", ["2026-03-24 23:10:00"])]
)
def test_same_rows_catches_what_an_owners_column_changed(ws, dw, tmp_path, kind, cells):  # noqa: F811
    if dw.kind != "postgresql":
        pytest.skip("One database that rounds is enough.")
    dw.run(f"create table dw (id int, ref {kind})")
    (path := tmp_path / "in.csv").write_text("id,ref\n" + "".join(f"1,{cell}\n" for cell in cells))
    flow = wb.Flow("load").source("S", path).target("DW", dw.table("dw", mode="replace"))
    with pytest.raises(wb.AuditFailed):
        ws.run(flow.same_rows("S", "DW"))
