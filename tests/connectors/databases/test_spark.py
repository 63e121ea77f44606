from decimal import Decimal

import pytest

import workbench as wb
from tests.connectors.databases import awkward
from tests.connectors.databases.clients import audited, report_of
from tests.support import free_port
from workbench import checks
from workbench.connectors.table import list_tables

# Spark has no TIME type unless it is turned on.
NAMES = awkward.SCHEMA.names[:-1]


def test_labels_are_those_of_duckdb(ws, spark):
    frame = awkward.frame(awkward.rows(5, 500)).select(NAMES)
    schema = (
        '`group` long, `Net Amt` decimal(15,4), `2nd` decimal(36,12), `a"b` double, `Größe` string, '
        "`50%:``x` string, day date, wall timestamp_ntz, moment timestamp, flag boolean, raw binary"
    )
    spark.classic.createDataFrame(frame, schema).createOrReplaceTempView("given")
    stored = schema.replace("` string,", "` string collate utf8_lcase,", 1).replace("x` string", "x` char(5)")
    spark.classic.sql(f"create table awkward ({stored}) using parquet")
    spark.classic.sql("insert into awkward select * from given")
    assert awkward.labels(ws, spark.classic.table("awkward"), NAMES) == awkward.labels(ws, frame, NAMES)
    floats = wb.diff(frame.select(['a"b']), spark.connect.table("awkward").select('`a"b`'))
    assert " 0 of 500 rows were fetched" in floats.notes[0]
    spark.connect.conf.set("spark.sql.ansi.enabled", False)
    some = ["2nd", 'a"b']
    assert awkward.labels(ws, spark.connect.table("awkward"), some) == awkward.labels(ws, frame, some)
    assert " 0 of 500 rows were fetched" in wb.diff(frame, spark.connect.table("awkward")).notes[0]
    assert wb.read(spark.connect.table("awkward")).astype(object).equals(wb.read(frame).astype(object))


def test_a_point_is_one_scan_with_its_groups_and_leaves_the_session_as_it_was(ws, spark):
    frame = spark.classic.range(10).selectExpr("id", "if(id < 3, 'low', null) as band").cache()
    frame.count()
    views = spark.classic.sql("show views").collect()
    queries = spark.classic._jsparkSession.sharedState().statusStore()
    run = audited(ws, frame, wb.Count(), wb.Sum("id"), wb.Checksum("band"), by="band")
    spark.classic.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    plans = [
        queries.executionsList().apply(n).physicalPlanDescription() for n in range(queries.executionsCount())
    ]
    assert sum("sha2(cast(band" in plan for plan in plans) == 1
    assert awkward.values_of(run)["$Sum_T"] == (45, int, [(("low",), 3), ((None,), 42)])
    assert report_of(run, "T").method == "computed in Spark"
    assert spark.classic.sql("show views").collect() == views
    assert frame.storageLevel.useMemory


def test_what_spark_cannot_add_is_never_a_number(ws, spark):
    frame = spark.classic.range(2).selectExpr(
        f"{'9' * 38} as big", "double('nan') as x", "float(0.1) as small"
    )
    run = audited(ws, frame, wb.Sum("big"), wb.Sum("x"), wb.Sum("small"))
    unknown = [each.unknown for each in run.measurements if each.function == "Sum"]
    assert unknown == ["the sum of big has more than Spark's 38 digits", "x holds NaN or infinity", ""]
    assert run.labels["$Sum_T_small"] == Decimal("0.2")


def test_a_failing_job_is_a_recorded_broken_run(ws, spark):
    with pytest.raises(wb.WorkbenchError, match=r"Spark failed: .*DIVIDE_BY_ZERO") as caught:
        audited(ws, spark.classic.range(3).selectExpr("1 / id as x"), wb.Sum("x"))
    assert caught.value.run.status == "Error"


def test_two_frames_are_compared_without_collecting_either(spark):
    source = spark.classic.range(20_000).selectExpr("id", "'row ' || id as note", "id / 7 as share")
    target = source.where("id <> 5").selectExpr("id", "if(id = 9, null, note) as note", "share")
    result = wb.diff(source, target.union(source.where("id = 11")), key="id")
    assert result.counts == {"same": 19_997, "changed": 1, "missing": 1, "extra": 0, "duplicated": 1}
    assert result.notes == (
        "Checksums of key ranges were compared in Spark; 36 of 40,000 rows were fetched.",
    )


@pytest.mark.parametrize(
    ("shape", "first", "second"),
    [
        ("array({})", "timestamp'2026-01-01 00:00:00.000001'", "timestamp'2026-01-01 00:00:00.000999'"),
        (
            "struct({} as at)",
            "timestamp_ntz'2026-01-01 00:00:00.000001'",
            "timestamp_ntz'2026-01-01 00:00:00'",
        ),
        ("array(struct(map({}, 1) as `a b`))", "array('a,b')", "array('a', 'b')"),
        ("map('k', map({}, 1))", "x'ff'", "x'fe'"),
        ("map({}, 1)", "timestamp'2026-01-01 00:00:00.000001'", "timestamp'2026-01-01 00:00:00.000002'"),
        ("array({})", "interval '1.000001' second", "interval '1.000002' second"),
        ("map('k', {})", "cast(null as string)", "'null'"),
    ],
)
def test_nested_values_that_differ_are_read_apart_and_equal_ones_alike(spark, shape, first, second):
    values = ", ".join(f"({shape.format(each)})" for each in (first, second, first))
    one, other, again = wb.read(spark.classic.sql(f"select * from values {values} as given(it)"))["it"]
    assert other != one == again


@pytest.fixture(scope="module")
def lake(spark):
    spark.classic.sql("create schema lake")
    orders = spark.classic.range(3000).selectExpr(
        "id", "id % 7 as shop", "date'2026-03-01' + int(id % 2) as day"
    )
    orders.write.saveAsTable("lake.orders")
    spark.classic.range(6).write.saveAsTable("lake.shops")
    return spark.address


def test_an_address_is_a_datastore_for_yaml_and_checks(ws, lake, tmp_path):
    ws.configure(datastores={"lake": lake})
    flow = (
        wb.Flow("lake")
        .source("ORDERS", wb.Table("lake", "LAKE.Orders"))
        .source("SHOPS", wb.Table("lake", "shops", schema="lake"))
        .source("DAY", wb.Query("lake", "select * from lake.orders where day = $G_day;"))
        .audit("DAY")
        .check("ORDERS", checks.References("shop", "SHOPS", "id", name="Known shop"))
        .rule("$Count_DAY = sql('lake', 'select count(*) from lake.orders where day = { $G_day }')")
    )
    flow.save(tmp_path / "lake.yaml")
    with pytest.raises(wb.AuditFailed) as caught:
        ws.run(wb.Flow.load(tmp_path / "lake.yaml"), variables={"day": "2026-03-02"})
    run = caught.value.run
    assert (run.labels["$Count_DAY"], run.verdicts[0].result, len(run.rows("Known shop"))) == (
        1500,
        "Passed",
        428,
    )
    assert run.objects[0].method.startswith("computed in Spark")
    assert {"lake.orders", "lake.shops"} <= set(list_tables("lake", ws.settings.datastores, ws.path))
    with ws.preview(flow) as preview:
        assert len(preview.rows("ORDERS", 5, offset=10)) == 5
        assert preview.evidence.reading("ORDERS").rows_fetched == 15


def test_spark_is_only_read(ws, lake):
    with pytest.raises(wb.WorkbenchError, match=r"Did you mean lake\.orders"):
        wb.read(wb.Table(lake, "lake.order"))
    with pytest.raises(wb.WorkbenchError, match="Spark failed"):
        wb.read(wb.Query(lake, "drop table lake.shops"))
    flow = wb.Flow("f").source("IN", wb.Table(lake, "lake.shops"))
    with pytest.raises(wb.WorkbenchError, match="can only be read"):
        ws.run(flow.target("OUT", wb.Table(lake, "shops", mode="replace")))


def test_a_token_is_never_shown_or_saved(ws):
    address = f"sc://127.0.0.1:{free_port()}/;user_id=ana@example.org;token=hunter2"
    assert "hunter2" not in wb.Flow("f").source("T", wb.Table(address, "t")).to_yaml()
    with pytest.raises(wb.WorkbenchError, match="holds a password"):
        ws.configure(datastores={"lake": address})
    (ws.path / "workspace.yaml").write_text(f"datastores: {{lake: {{url: '{address}', timeout_seconds: 1}}}}")
    pytest.importorskip("pyspark")
    with pytest.raises(wb.WorkbenchError, match=r"example\.org: no Spark Connect server answers"):
        wb.read(wb.Table("lake", "t"), workspace=wb.Workspace(ws.path))


def test_a_frame_that_differs_at_each_look_is_not_compared(spark):
    rows = spark.classic.range(2000).selectExpr("id", "0L as at")
    changing = rows.selectExpr("id", "if(id = 7, unix_micros(now()), at) as at")
    with pytest.raises(wb.WorkbenchError, match="other rows when it was asked again"):
        wb.diff(rows, changing, key="id")


def test_a_schema_is_compared_with_a_folder(lake, tmp_path):
    (tmp_path / "shops.csv").write_text("id\n0\n1\n2\n3\n4\n9\n")
    with wb.diff_all(tmp_path, lake) as found:
        assert found["shops"].counts["same"] == 5
