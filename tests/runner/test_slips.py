"""Slips that must end in a message, and odd values that must be audited like any other."""

from decimal import Decimal as D

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import workbench as wb


@pytest.fixture
def flow(tmp_path):
    (tmp_path / "s.csv").write_text("id,day,iban\n1,03/04/2026,DE11\n2,05/02/2026,DE22\n")
    return wb.Flow("slips", folder=tmp_path).source("S", "s.csv")


@pytest.mark.parametrize("name", ["ORDER", "My Orders"])
def test_a_name_that_sql_cannot_take_bare_gets_advice(flow, name):
    with pytest.raises(wb.WorkbenchError, match=f'in double quotes: "{name}"'):
        flow.source(name, "s.csv").sql("X", f"select * from {name}")


@pytest.mark.parametrize(
    "query",
    [
        "select max(day) as d from S",
        "select day as d from S",
        "select id as d from S where day = '2026-04-03'",
        "select row_number() over (order by day) as d from S",
    ],
)
def test_an_ambiguous_date_is_never_ordered_as_text(ws, flow, query):
    with pytest.raises(wb.WorkbenchError, match='dates="dmy"'):
        ws.run(flow.sql("X", query).audit("X", wb.Max("d")))


def test_a_misspelt_sensitive_column_stops_the_run(ws, flow):
    with pytest.raises(wb.WorkbenchError, match=r"No column ibna.*Did you mean iban"):
        ws.run(flow.sensitive("ibna").audit("S"))

    def own_pipeline():
        with ws.audit("own") as audit:
            audit.point("S", flow.folder / "s.csv")
            audit.sensitive("iban", "dya")

    with pytest.raises(wb.WorkbenchError, match="No column dya"):
        own_pipeline()


def test_another_name_does_not_give_a_sensitive_value_away(flow):
    with pytest.raises(wb.WorkbenchError, match="account is sensitive"):
        flow.sensitive("iban").sql("X", "select iban as account from S").audit("X", wb.Max("account"))


def test_a_url_given_as_a_path_keeps_its_password_out_of_the_message(flow):
    with pytest.raises(wb.WorkbenchError, match=r"wb\.Table") as raised:
        flow.source("DB", "postgresql://me:hunter2@db/dw")
    assert "hunter2" not in str(raised.value)


def test_two_spellings_of_one_target_are_refused(ws, flow):
    with pytest.raises(wb.WorkbenchError, match="both write"):
        ws.run(flow.target("A", "out.csv").target("B", "./out.csv"))


def test_groups_in_two_orders_are_refused(ws, flow):
    both = flow.source("T", "s.csv").audit("S", by=["id", "iban"]).audit("T", by=["iban", "id"])
    with pytest.raises(wb.WorkbenchError, match="another order"):
        ws.run(both.rule("$Count_S = $Count_T"))


@pytest.mark.parametrize(("given", "words"), [({"ids": [1, 2]}, "several values"), (["ids"], "by name")])
def test_variables_of_the_wrong_shape_are_refused(ws, flow, given, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        ws.run(flow.sql("X", "select * from S where iban in ($G_ids)"), variables=given)


def test_a_variable_is_never_taken_for_text(flow):
    with pytest.raises(wb.WorkbenchError, match="in braces"):
        flow.target("T", "out_$G_day.csv")
    with pytest.raises(wb.WorkbenchError, match="without quotes"):
        wb.Query("dw", "select * from orders where day <> '$G_day'")
    with pytest.raises(wb.WorkbenchError, match="Write the variable without quotes"):
        flow.sql("X", "select * from S where iban <> '$G_iban'")


def test_a_named_datastore_is_read_with_its_workspace(ws, flow):
    ws.configure(datastores={"dw": "sqlite:///dw.db"})
    ws.run(flow.target("T", wb.Table("dw", "t", mode="replace")))
    assert wb.read(wb.Table("dw", "t"), workspace=ws)["id"].tolist() == [1, 2]
    with pytest.raises(wb.WorkbenchError, match="workspace=ws"):
        wb.read(wb.Table("dw", "t"))


def test_saving_into_a_missing_folder_is_one_line(flow, tmp_path):
    with pytest.raises(wb.WorkbenchError, match="Cannot write"):
        flow.save(tmp_path / "missing" / "flow.yaml")


@pytest.mark.parametrize(("zone", "kind"), [(None, "timestamp"), ("Europe/Berlin", "timestamptz")])
@pytest.mark.parametrize(("digits", "status"), [("123456000", "Passed"), ("123456789", "Failed")])
def test_a_checksum_sees_lost_nanoseconds(ws, zone, kind, digits, status):
    moments = pd.to_datetime([f"2026-03-01 12:00:00.{digits}"]).as_unit("ns").tz_localize(zone)
    flow = wb.Flow("ns").source("A", pd.DataFrame({"t": moments})).sql("B", f"select t::{kind} as t from A")
    assert ws.run(flow.same_rows("A", "B").on_failure(raise_exception=False), explain=False).status == status


def test_quotients_of_decimals_sum_exactly(ws):
    thirds = [D("-0.01") / 3, D("20000000.00") / 3] * 3000
    run = ws.run(wb.Flow("thirds").source("A", pd.DataFrame({"a": thirds})).audit("A", wb.Sum("a")))
    assert run.labels["$Sum_A"] == D("19999999990.000000000000000001000000001")


def test_yaml_takes_short_forms_and_any_name(ws, flow, tmp_path):
    (tmp_path / "flow.yaml").write_text(
        "flow: short\nsources: {NO: s.csv}\nsteps: {X: select * from NO}\ntargets: {T: out.csv}\n"
        "audit: {NO: [Count], T: [Count, Sum: id]}\nrules: [$Count_NO = $Count_T]"
    )
    assert ws.run(wb.Flow.load(tmp_path / "flow.yaml")).status == "Passed"


def test_a_mistake_in_yaml_names_its_entry():
    with pytest.raises(wb.WorkbenchError, match=r"field `sqll`, at `steps\.B`"):
        wb.Flow.from_yaml("flow: f\nsteps: {A: select 1, B: {sqll: select 2}}")


@pytest.mark.parametrize("rows", ["", "3,,\n"])
def test_a_file_with_no_amounts_runs_through_the_steps_of_a_full_one(ws, tmp_path, rows):
    (tmp_path / "us.csv").write_text("id,amount,note\n1,2.50,\n")
    (tmp_path / "eu.csv").write_text(f"id,amount,note\n{rows}")
    flow = (
        wb.Flow("regions", folder=tmp_path)
        .source("US", "us.csv")
        .source("EU", "eu.csv")
        .sql("PAID", "select * from EU where amount > 0 and upper(note) is null")
        .sql("TOTAL", "select sum(amount) as amount from PAID")
        .sql("ALL_ROWS", "with a as (from US) from a union all from PAID union all from EU")
        .target("DW", "dw.parquet")
        .audit(["US", "EU", "TOTAL", "DW"], wb.Sum("amount"))
        .rule("$Sum_US + $Sum_EU + $Sum_TOTAL = $Sum_DW")
    )
    assert ws.run(flow).status == "Passed"
    assert [str(kind) for kind in pq.read_schema(tmp_path / "dw.parquet").types] == [
        "int64",
        "decimal128(18, 2)",
        "string",
    ]


def test_a_variable_given_as_text_is_not_rounded_in_sql(ws, flow):
    over = flow.sql("X", "select * from S where id > $G_least").audit("X")
    assert ws.run(over, variables={"least": "1.5"}).labels["$Count_X"] == 1


def test_a_wrong_memory_limit_is_named(ws, flow):
    ws.configure(memory_limit="lots")
    with pytest.raises(wb.WorkbenchError, match="memory_limit lots"):
        ws.run(flow)


def test_a_retry_does_not_clash_with_the_keys_that_it_appended(ws, flow, tmp_path):
    with duckdb.connect(tmp_path / "dw.duckdb") as database:
        database.execute("create table t (id bigint primary key, day text, iban text)")
    load = (
        flow.target("T", wb.File("dw.duckdb", table="t", mode="append"))
        .target("COPY", "copy.csv")
        .audit(["S", "T"], wb.Count(), wb.Sum("id"))
        .rule("$Sum_S = $Sum_T")
    )

    def stop_between(line):
        if "Publishing COPY" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ws.run(load, progress=stop_between)
    run = ws.run(load)
    assert [each.fate for each in run.objects[1:]] == ["already published", "published"]
    assert (run.status, run.labels["$Count_T"], len(wb.read(tmp_path / "dw.duckdb"))) == ("Passed", 2, 2)


def test_a_long_chain_of_steps_keeps_its_rows_in_order(ws, flow):
    for step in range(12):
        flow = flow.sql(f"S{step}", f"select * from {flow.objects[-1].name}")
    labels = ws.run(flow.audit(["S", "S11"], wb.Checksum(ordered=True))).labels
    assert labels["$Rows_S"] == labels["$Rows_S11"]


def test_rows_that_differ_by_a_cent_are_not_taken_for_a_retry(ws, tmp_path):
    def load(amount):
        wide = pa.table({"amount": pa.array([D(amount)], pa.decimal128(38, 2)), "parts": [[1.5]]})
        flow = wb.Flow("cents", folder=tmp_path).source("S", wide)
        return flow.target("LOG", wb.File("log.parquet", mode="append")).target("COPY", "copy.csv")

    def stop_between(line):
        if "Publishing COPY" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ws.run(load("0.00"), progress=stop_between)
    ws.run(load("-0.01"), append_again=True)
    assert len(wb.read(tmp_path / "log.parquet")) == 2


@pytest.mark.parametrize("test", ["code = $G_code", "upper(code) in ($G_code, 'x')"])
def test_a_variable_stays_text_beside_a_column_of_text(ws, test):
    flow = wb.Flow("codes").source("S", pd.DataFrame({"code": ["1.1", "1.10"]}))
    one = flow.sql("X", f"select * from S where {test}").audit("X")
    assert ws.run(one, variables={"code": "1.10"}).labels["$Count_X"] == 1


def test_a_sensitive_flows_error_loses_the_value_and_keeps_the_remedy(ws, flow, tmp_path):
    (tmp_path / "s.csv").write_text("amount,iban\n" + "1,DE11\n" * 100 + 'dates="secret",DE22\n')
    with pytest.raises(wb.WorkbenchError, match=r"'•••'.*types=\{\"amount\"") as raised:
        ws.run(flow.sensitive("iban").audit("S", wb.Sum("amount")))
    assert "secret" not in str(raised.value)


def test_a_file_in_the_place_of_a_folder_is_named(ws, tmp_path):
    (tmp_path / "out").touch()
    flow = wb.Flow("f").source("IN", pd.DataFrame({"id": [1]}))
    for path in ("out/log.csv", "out/day/log.csv"):
        with pytest.raises(wb.WorkbenchError, match="out is a file, not a folder"):
            ws.run(flow.target("OUT", tmp_path / path))


def test_an_append_that_is_refused_names_the_targets_that_have_their_rows(ws, tmp_path):
    (log := tmp_path / "log.csv").write_text("id\n7\n")
    flow = wb.Flow("f").source("IN", pd.DataFrame({"id": [1]})).target("COPY", tmp_path / "copy.csv")
    flow = flow.target("LOG", wb.File(log, mode="append")).audit("IN")
    flow = flow.function("other_job", lambda text: log.write_text("id\n7\n8\n") > 0).rule("other_job(1)")
    with pytest.raises(wb.WorkbenchError, match=r"nothing was appended to it.* in COPY already"):
        ws.run(flow)
