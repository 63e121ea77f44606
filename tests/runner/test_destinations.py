"""No run loses or doubles rows through where its targets lie."""

import duckdb
import pandas as pd
import pytest

import workbench as wb


@pytest.fixture
def flow(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("id,amount\n1,5\n2,x\n")
    (tmp_path / "link").symlink_to("in")
    return wb.Flow("f", folder=tmp_path)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("in/*.csv", "in/all.csv"),
        ("in/a.csv", "link/../in/a.csv"),
        ("**/*.csv", "in/new/all.csv"),
        ("link/*", "in/b.csv"),
    ],
)
def test_a_target_that_a_source_would_read_is_refused_from_the_first_run(ws, flow, source, target):
    with pytest.raises(wb.WorkbenchError, match="which S reads"):
        ws.run(flow.source("S", source).target("T", target))


def test_a_target_beside_a_glob_or_in_place_is_written(ws, flow, tmp_path):
    ws.run(flow.source("S", "in/*.csv").target("T", "in/done/all.csv").target("U", "in/all.parquet"))
    flow = (
        flow.source("S", "in/a.csv").sql("ONE", "from S where id = 1").target("T", "in/a.csv", in_place=True)
    )
    flow.save(tmp_path / "flow.yaml")
    ws.run(wb.Flow.load(tmp_path / "flow.yaml"))
    assert (len(wb.read(tmp_path / "in/a.csv")), "in_place=True" in flow.to_python()) == (1, True)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("o.duckdb", {"table": "t"}, {"table": "MAIN.T"}),
        ("o.xlsx", {"sheet": "North"}, {}),
        ("o.xlsx", {"sheet": "North"}, {"sheet": 1}),
        ("o.csv", {}, {}),
    ],
)
@pytest.mark.parametrize("exists", [False, True])
def test_two_spellings_of_one_target(ws, flow, name, first, second, exists):
    flow = flow.source("S", "in/a.csv").target("A", wb.File(f"in/{name}", mode="replace", **first))
    if exists:
        ws.run(flow)
    with pytest.raises(wb.WorkbenchError, match="A and B both write"):
        ws.run(flow.target("B", wb.File(f"link/{name}", mode="replace", **second)))


def test_one_sheet_may_be_made_from_another(ws, flow):
    ws.run(flow.source("S", "in/a.csv").target("T", wb.File("o.xlsx", sheet="Raw", mode="replace")))
    run = ws.run(
        flow.source("S", wb.File("o.xlsx", sheet=1)).target(
            "T", wb.File("o.xlsx", sheet="Tidy", mode="replace")
        )
    )
    assert run.objects[1].fate == "published"


def test_a_duckdb_view_may_not_read_the_flows_own_target(ws, flow, tmp_path):
    with duckdb.connect(tmp_path / "o.duckdb") as database:
        database.execute("create table t as select 1 as id; create view v as from t; create view w as from v")
    flow = flow.source("S", wb.File("o.duckdb", table="W"))
    with pytest.raises(wb.WorkbenchError, match="which S reads"):
        ws.run(flow.target("T", wb.File("o.duckdb", table="t", mode="append")))
    assert (
        ws.run(flow.target("T", wb.File("o.duckdb", table="u", mode="append"))).objects[1].fate == "published"
    )


def test_a_target_may_not_overwrite_an_overflow_file(ws, flow):
    with pytest.raises(wb.WorkbenchError, match="overflow file of S"):
        ws.run(flow.source("S", wb.File("in/a.csv", overflow="out.csv")).target("T", "out.csv"))


@pytest.mark.parametrize("audit", [True, False])
def test_a_source_whose_every_row_is_rejected_empties_nothing(ws, flow, tmp_path, audit):
    ws.run(flow.source("S", "in/a.csv").target("T", "out.parquet"))
    source = wb.File("in/a.csv", types={"amount": "date"}, overflow="rejected.csv")
    flow = flow.source("S", source).target("T", "out.parquet").audit(["S", "T"]).rule("$Count_S = $Count_T")
    with pytest.raises(wb.WorkbenchError, match="Every row of S was rejected"):
        ws.run(flow, audit=audit)
    assert len(wb.read(tmp_path / "out.parquet")) == 2


@pytest.mark.parametrize(
    "code",
    [
        lambda rows: rows["iban"].str[:2],
        lambda rows: rows["iban"].map(lambda iban: iban.encode().hex()),
        lambda rows: rows["iban"].astype("category").cat.codes,
        lambda rows: rows["pin"] // 10,
    ],
)
def test_python_may_not_pivot_on_a_code_of_a_sensitive_column(ws, flow, code):
    rows = pd.DataFrame({"iban": ["DE12", "FR34"], "pin": [4719, 815], "region": ["N", "S"]})
    flow = flow.source("S", rows).sensitive("iban", "pin")
    with pytest.raises(wb.WorkbenchError, match="names its columns after"):
        ws.run(flow.python("P", lambda rows: pd.get_dummies(code(rows), prefix="is")).audit("P"))
    by_region = flow.python("P", lambda rows: pd.get_dummies(rows.drop_duplicates("iban")["region"]))
    assert ws.run(by_region.audit("P")).labels["$Count_P"] == 2


def test_a_password_in_a_rule_or_a_variable_is_never_stored(ws, flow):
    flow = flow.source("S", "in/a.csv").audit("S")
    with pytest.raises(wb.WorkbenchError, match="not a URL") as caught:
        flow.rule("sql('postgresql://ana:hunter2' || '@db/x', 'select 1') = 1")
    flow = flow.rule("sql($G_url, 'select 1') = 1").on_failure(raise_exception=False)
    run = ws.run(flow, variables={"url": "postgresql://ana:hunter2@db/x"})
    assert (run.status, "hunter2" in f"{caught.value} {run} {run.variables}") == ("Failed", False)
