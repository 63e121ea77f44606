"""Rules other than a plain balance."""

import pandas as pd
import pytest

import workbench as wb
from tests.explain.frames import orders, table

BANK = pd.DataFrame({"ref": list("ABC"), "amount": [100, -20, 7]})
LEDGER = pd.DataFrame(
    {"ref": list("AB"), "debit": [100, 0], "credit": [0, 20], "value": [-100, 20], "cents": [10000, -2000]}
)


def both(bank, ledger):
    return wb.Flow("bank").source("B", bank).source("G", ledger).on_failure(raise_exception=False)


@pytest.mark.parametrize(
    "rule",
    [
        "$Sum_B = $Sum_G_debit - $Sum_G_credit",
        "$Sum_B + $Sum_G_credit = $Sum_G_debit",
        "$Sum_B = -$Sum_G_value",
        "$Sum_B + $Sum_G_value = 0",
        "$Sum_G_cents / 100 = $Sum_B",
        "within($Sum_B, 0.01 * $Sum_G_cents, 1)",
    ],
)
def test_signed_and_scaled_sums(ws, rule):
    flow = (
        both(BANK, LEDGER)
        .audit("B", wb.Sum("amount"), key="ref")
        .audit("G", *map(wb.Sum, LEDGER.columns[1:]))
    )
    run = ws.run(flow.rule(rule))
    (cause,) = run.explain().causes
    assert (cause.kind, list(run.rows(cause)["ref"])) == ("lost", ["C"])
    (bridge,) = run.explain().bridges
    assert (bridge.start, [step.amount for step in bridge.steps], bridge.end) == (87, [-7], 80)


@pytest.mark.parametrize("least", ["0.99 * $Sum_ORDERS", "$Sum_ORDERS - 5"])
def test_a_margin_is_no_scale(ws, least):
    flow = orders().sql("X", "from ORDERS where product_id <> 90").audit(["ORDERS", "X"], wb.Sum("amount"))
    (cause,) = ws.run(flow.rule(f"$Sum_X >= {least}")).explain().causes
    assert (cause.kind, cause.rows) == ("lost", 50)


@pytest.mark.parametrize("options", [{"by": "ref"}, {"key": "ref"}])
@pytest.mark.parametrize(("third", "kinds"), [(1000, ["lost"]), (990, ["changed", "lost"])])
def test_one_row_against_three(ws, options, third, kinds):
    bank = pd.DataFrame({"ref": ["BATCH", "INV", "FEE"], "amount": [3000, 50, 12.5]})
    ledger = pd.DataFrame({"ref": ["BATCH"] * 3 + ["INV"], "amount": [1000.0, 1000, third, 50]})
    found = ws.run(
        both(bank, ledger).audit(["B", "G"], wb.Sum("amount"), **options).rule("$Sum_B = $Sum_G")
    ).explain()
    assert [(cause.kind, cause.rows) for cause in found.causes] == [(kind, 1) for kind in kinds]
    assert all(step.cause is not None for step in found.bridges[0].steps)


@pytest.mark.parametrize("is_a_step", [True, False])
def test_only_the_groups_that_failed_are_explained(ws, is_a_step):
    where = "where not (order_id = 1 or (product_id = 93 and order_id < 100))"
    flow = orders().sql("X", f"from ORDERS {where}") if is_a_step else orders(X=f"from orders {where}")
    run = ws.run(flow.audit(["ORDERS", "X"], by="product_id").rule("within($Count_ORDERS, $Count_X, 2)"))
    assert {x for cause in run.explain().causes for x in run.rows(cause)["order_id"]} == set(
        range(3, 100, 10)
    )
    assert run.explain().summary == (
        "Rows also differ in groups of product_id that passed. They are left out here.",
    )


def test_repeats_that_a_source_already_had(ws):
    flow = orders(DW="from orders union all from orders where order_id = 7").sql(
        "X", "select order_id as id from DW"
    )
    run = ws.run(flow.audit("X", wb.Count(), wb.CountDistinct("id")).rule("$Count_X = $CountDistinct_X"))
    (cause,) = run.explain().causes
    assert (cause.text, len(run.rows(cause))) == ("DW arrived with order_id 7 twice.", 2)


def test_rows_that_should_not_be(ws):
    run = ws.run(orders().sql("BAD", "from ORDERS where region is null").audit("BAD").rule("$Count_BAD = 0"))
    (cause,) = run.explain().causes
    assert (cause.text, len(run.rows(cause))) == ("BAD has 7 rows, and the rule allows none.", 7)


@pytest.mark.parametrize(
    ("rule", "is_cap"),
    [("$N > 7", False), ("$N != 7", False), ("$N / 2 >= 7", False), ("$N < 7", True), ("7 > $N", True)],
)
def test_only_a_limit_from_above_allows_fewer(ws, rule, is_cap):
    flow = orders().sql("BAD", "from ORDERS where region is null").audit("BAD", wb.Count(label="N"))
    assert ("allows fewer" in str(ws.run(flow.rule(rule)).explain())) == is_cap


@pytest.mark.parametrize("sql", [None, "select id, v from S"])
@pytest.mark.parametrize("rule", ["$Sum_T = 2 * $Sum_S", "$Sum_T / 100 = $Sum_S"])
def test_a_copy_is_not_blamed_for_the_scale_in_a_rule(ws, tmp_path, sql, rule):
    flow = wb.Flow("copy").source("S", table("select 1 as id, 1.5 as v"))
    flow = flow.sql("T", sql) if sql else flow.target("T", tmp_path / "t.csv")
    run = ws.run(flow.audit(["S", "T"], wb.Sum("v")).rule(rule).on_failure(raise_exception=False))
    (cause,) = run.explain().causes
    assert "differs from" in cause.text and "×" in cause.text


@pytest.mark.parametrize("each_group", [True, False])
def test_a_trend_names_the_values_that_account_for_it(ws, each_group):
    def run(where):
        flow = (
            wb.Flow("daily").source("DAY", table(f"from orders where {where}")).audit("DAY", by="product_id")
        )
        rule = "$Count_DAY >= 0.95 * previous($Count_DAY)"
        return ws.run(flow.rule(rule, each_group=each_group).on_failure(raise_exception=False))

    run("true")
    (cause,) = run("product_id <> 93 and order_id <> 1").explain().causes
    size = "In the group that failed, DAY has 50" if each_group else "DAY has 51"
    absent = "all of product_id 93 is absent (50 before)"
    assert cause.text == f"{size} fewer rows than in the last good run: {absent}."
    assert "93" not in cause.plain_text


def test_two_summaries_of_one_table(ws):
    summary = "select {}, sum(amount) as amount from ORDERS where product_id <> 91 {} group by 1"
    flow = (
        orders().sql("A", summary.format("customer", "and region > ''")).sql("B", summary.format("day", ""))
    )
    flow = flow.sql("C", "select weekday(day) as weekday, sum(amount) as amount from B group by 1")
    found = ws.run(flow.audit(["A", "C"], wb.Sum("amount")).rule("$Sum_A = $Sum_C")).explain()
    assert ([(cause.step, cause.kind) for cause in found.causes], found.notes) == ([("A", "lost")], ())
    assert all(step.cause is not None for step in found.bridges[0].steps)


def test_an_amount_that_is_text_on_its_way(ws):
    flow = orders().sql("A", "select order_id, amount::varchar as amount from ORDERS")
    flow = flow.sql("B", "select amount::decimal(12, 1) as amount from A where order_id > 3")
    found = ws.run(flow.audit(["ORDERS", "B"], wb.Sum("amount")).rule("$Sum_ORDERS = $Sum_B")).explain()
    assert [step.name for step in found.bridges[0].steps] == ["lost", "rounded"]
