import json
import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner

import workbench as wb
from workbench.cli.main import main
from workbench.reports.picture import run_nodes


def opened(shop, **options):
    return wb.Flow.from_dbt(shop.manifest, shop.warehouse, **options).on_failure(raise_exception=False)


def of_rules(run):
    return [cause.text for cause in run.explain().causes if not cause.check]


def balanced(shop, first, last, column=None):
    statistic = wb.Sum(column) if column else wb.Count()
    flow = opened(shop, select=last).audit([first, last], statistic)
    return flow.rule(f"${statistic.function}_{first} = ${statistic.function}_{last}")


def command(ws, shop, *words):
    return CliRunner().invoke(
        main, ["dbt", str(shop.manifest), shop.warehouse, "--workspace", str(ws.path), *words]
    )


def test_each_test_comes_out_as_in_dbt_or_is_listed(ws, shop):
    flow = opened(shop)
    run = ws.run(flow)
    ours = {x.title: "pass" if x.result == "Passed" else "fail" if x.fails else "warn" for x in run.verdicts}
    listed = {"totals_are_positive", "not_null_orders_total_amount"}
    assert ours == {name: status for name, status in shop.results.items() if name not in listed}
    assert set(ours.values()) == {"pass", "fail", "warn"}
    assert {line.split()[2] for line in flow.dbt.left_out} == listed
    assert len(run.rows("accepted_values_stg_orders_status__open__paid")) == 1
    assert {point.object: point.key for point in flow.points}["stg_payments"] == ("payment_id",)


def test_a_failed_test_is_traced_to_a_grouping_in_an_ephemeral_model(ws, shop):
    run = ws.run(opened(shop, select="orders"))
    (cause,) = run.explain().causes
    assert "In orders, the join in final added 2 rows: order_id 1 and 2 each occur twice" in cause.text
    assert "arise in summed in int_order_payments, which groups by order_id and method" in cause.text


def test_a_rule_is_traced_through_the_models(ws, shop):
    flow = opened(shop).audit("payments", wb.Sum("cents")).audit("orders", wb.Sum("amount"))
    run = ws.run(flow.rule("$Sum_payments / 100 = $Sum_orders"))
    assert of_rules(run) == [
        "In orders, the join in final lost 2 rows. Both have no match in stg_orders: order_id 945 and 946. "
        "erp_orders does not have them either."
    ]
    assert [step.name for step in run.explain().bridges[0].steps] == ["lost"]


def test_the_picture_shows_what_leads_to_the_failure(ws, in_duckdb):
    run = ws.run(balanced(in_duckdb, "stg_orders", "customer_revenue", "total"))
    assert {node.name for node in run_nodes(run)} == {"stg_orders", "stg_customers", "customer_revenue"}
    assert of_rules(run)[0].endswith("customer_id 7. It is in customers, but not in stg_customers.")


def test_the_command_reports_and_saves_and_writes_nothing(ws, shop, tmp_path):
    before = None if "://" in shop.warehouse else Path(shop.warehouse).read_bytes()
    saved = tmp_path / "shop.yaml"
    done = command(ws, shop, "--json", "--save", str(saved))
    assert done.exit_code == 1, done.output
    found = {
        x["step"]: [(y["kind"], y["rows"]) for y in x["causes"]] for x in json.loads(done.stdout)["models"]
    }
    found.pop("open_orders", None)
    assert {name: causes for name, causes in found.items() if causes} == {
        "stg_customers": [("lost", 1)],
        "orders": [("doubled", 2)],
        "customer_revenue": [("lost", 4)],
    }
    assert before is None or before == Path(shop.warehouse).read_bytes()
    flow = wb.Flow.load(saved).on_failure(raise_exception=False)
    verdicts = [each for each in ws.run(flow).verdicts if not each.check]
    assert {each.result for each in verdicts} == {"Passed"}
    assert "$Count_stg_payments = $Count_payment_fees" in [each.rule for each in verdicts]
    assert command(ws, shop, "--save", str(saved)).exit_code == 2


def test_the_command_in_words(ws, in_duckdb):
    done = command(ws, in_duckdb, "-s", "customer_revenue open_orders")
    assert done.exit_code == 0, done.output
    assert "customer_revenue: 9 rows from 40 in stg_orders" in done.output
    assert "30 rows of stg_orders are missing from open_orders. All 30 have" in done.output
    assert "open_orders is a Python model." in done.output


def test_a_table_that_is_out_of_date_is_not_blamed_on_its_sql(ws, copied):
    copied.execute("insert into raw.pay_2026 values (99, 1, 'card', 700)")
    found = ws.run(balanced(copied, "stg_payments", "payment_fees")).explain()
    (cause,) = found.causes
    assert cause.text.startswith(
        "1 row of what the SQL of payment_fees gives now is missing from payment_fees as"
    )
    assert found.notes[0].endswith("Run dbt again.")


def test_a_failed_test_on_a_table_that_is_out_of_date(ws, copied):
    copied.execute("delete from raw.pay_2026 where method = 'gift'")
    (cause,) = ws.run(opened(copied, select="orders")).explain().causes
    assert "orders is not what its SQL gives now" in cause.text and "join" not in cause.text


def test_a_table_that_lacks_a_column_of_its_sql(ws, copied):
    copied.execute("alter table payment_fees drop column fee; delete from payment_fees where payment_id = 3")
    found = ws.run(balanced(copied, "stg_payments", "payment_fees")).explain()
    assert found.causes[0].text.startswith("1 row of stg_payments is missing from payment_fees")
    assert found.notes[0].startswith("payment_fees has other columns than its SQL now gives")


def test_a_late_row_that_an_incremental_model_lacks(ws, copied):
    copied.execute("insert into raw.orders values (99, 1, date '2026-01-02', 'paid', 700)")
    found = ws.run(balanced(copied, "stg_orders", "order_log")).explain()
    assert found.causes[0].text.startswith("1 row of stg_orders is missing from order_log")
    assert found.notes[0].startswith("order_log is an incremental model.")


def test_a_model_that_was_never_built_or_compiled(ws, copied):
    copied.execute("drop table payment_fees")
    next(copied.manifest.parent.rglob("compiled/**/customer_revenue.sql")).unlink()
    said = command(ws, copied, "-s", "payment_fees customer_revenue").output
    assert "It could not be read: No table main.payment_fees" in said
    assert "It has no compiled SQL, which dbt compile makes" in said


@pytest.mark.parametrize(
    ("select", "exclude", "names"),
    [
        ("staging", "stg_orders", "stg_customers stg_payments"),
        ("1+orders", None, "int_order_payments orders stg_orders"),
        ("source:erp.payments+,tag:mart", None, "orders payment_fees"),
        (["models/intermediate", "payment_*"], None, "int_order_payments payment_fees payment_methods"),
        ("config.materialized:incremental", None, "order_log"),
    ],
)
def test_selection(in_duckdb, select, exclude, names):
    assert sorted(opened(in_duckdb, select=select, exclude=exclude).dbt.selected) == names.split()


def test_it_is_saved_by_reference(in_duckdb, tmp_path):
    flow = balanced(in_duckdb, "stg_orders", "orders").sql("BIG", "from orders where total > 20")
    flow.save(tmp_path / "flow.yaml")
    assert "unique_orders" not in flow.to_yaml()
    (tmp_path / "flow.py").write_text(flow.to_python(), encoding="utf-8")
    assert wb.Flow.load(tmp_path / "flow.yaml") == flow
    assert runpy.run_path(str(tmp_path / "flow.py"))["flow"].points == flow.points
    with pytest.raises(wb.WorkbenchError, match="takes unique_orders_order_id from dbt"):
        flow.remove_check("unique_orders_order_id").to_yaml()


def test_what_is_refused(in_duckdb, tmp_path):
    (tmp_path / "cut.json").write_bytes(in_duckdb.manifest.read_bytes()[:999])
    for manifest, warehouse, select, message in (
        (tmp_path / "none.json", "w.duckdb", None, "There is no"),
        (tmp_path / "cut.json", "w.duckdb", None, "cut short"),
        (in_duckdb.manifest, "postgresql://host/db", None, "give its .duckdb file"),
        (in_duckdb.manifest, "w.duckdb", "ordrs", "Did you mean orders"),
        (in_duckdb.manifest, "w.duckdb", "state:modified", "No selector method state"),
    ):
        with pytest.raises(wb.WorkbenchError, match=message):
            wb.Flow.from_dbt(manifest, warehouse, select=select)


def test_a_sensitive_column_is_masked_under_its_names_in_the_models(ws, in_duckdb):
    run = ws.run(balanced(in_duckdb, "stg_orders", "customer_revenue", "total").sensitive("customer"))
    (cause,) = run.explain().causes
    assert "customer_id 7" not in cause.text and set(run.rows(cause)["customer_id"]) == {"•••"}


def test_a_version_and_a_quote_are_read_as_dbt_writes_them(copied):
    manifest = json.loads(copied.manifest.read_text())
    for node in manifest["nodes"].values():
        if node["name"] == "payment_fees":
            node["version"] = 2
        elif node["name"].startswith("accepted_values_stg_orders_status"):
            node["test_metadata"]["kwargs"]["values"] = ["it''s"]
    copied.manifest.write_text(json.dumps(manifest))
    points = {point.object: point for point in opened(copied).audit("payment_fees_v2").points}
    assert "payment_fees_v2" in points
    assert "status is one of it's" in [check.demand for check in points["stg_orders"].checks]
