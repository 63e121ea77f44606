"""Steps as analysts write them: several lookups, CTEs, ranks and formulas."""

import pytest

import workbench as wb
from tests.explain.frames import balanced, orders

LOOKUPS = {
    "PRODUCT": "select i as id, i % 3 as kind from range(90, 100) t(i)",
    "KIND": "from (values (0), (1), (1)) t(kind)",
}
JOINED = "select o.* from ORDERS o join PRODUCT p on p.id = o.product_id"
LOST = "Step X lost 300 rows. All 300 "


def explained(ws, query):
    found = ws.run(balanced(orders(**LOOKUPS).sql("X", query), "X")).explain()
    assert all(step.cause is not None for step in found.bridges[0].steps)
    return found


@pytest.mark.parametrize(
    ("query", "sentences"),
    [
        (
            f"{JOINED} join KIND using (kind)",
            [
                "Step X lost 150 rows. All 150 have no match in KIND: kind 2.",
                "Step X added 150 rows: kind 1 occurs twice in KIND.",
            ],
        ),
        (
            f"{JOINED} and p.kind = 0",
            [f"{LOST}have no match in PRODUCT when joined on p.id = o.product_id AND p.kind = 0."],
        ),
        (
            "select o.* from ORDERS o, PRODUCT p where p.id = o.product_id and p.kind = 0",
            [f"{LOST}fail the condition p.kind = 0, and no kept row does."],
        ),
        (f"{JOINED} where p.kind = 0", [f"{LOST}fail the condition p.kind = 0, and no kept row does."]),
        (
            "from ORDERS o left join PRODUCT p on p.id = o.product_id where p.kind = 0",
            [f"{LOST}fail the condition p.kind = 0, and no kept row does."],
        ),
        (
            "select o.* from ORDERS o join (from PRODUCT where kind = 0) p on id = product_id",
            [
                "In X, the join in the final select lost 300 rows. All 300 have no match in the subquery p: "
                "product_id 91, 92, 94 and 3 more. They are in PRODUCT, but not in the subquery p."
            ],
        ),
        (
            "with ranked as (select *, row_number() over (partition by customer order by order_id) as n "
            "from ORDERS) from ranked where n = 1",
            [
                "In X, the filter in the final select lost 410 rows. "
                "All 410 have the same customer as a row that was kept."
            ],
        ),
        (
            "from ORDERS where order_id % 3 = 0 union all from ORDERS where order_id % 3 = 1",
            [
                "In X, 166 rows of ORDERS are in neither branch 1 nor branch 2. "
                "All 166 meet none of the branches' conditions: "
                "order_id % 3 = 0; order_id % 3 = 1."
            ],
        ),
    ],
)
def test_the_clause_is_named(ws, query, sentences):
    flow = balanced(orders(**LOOKUPS).sql("X", query), "X").same_rows("ORDERS", "X")
    causes = ws.run(flow).explain().causes
    assert [cause.text for cause in causes if cause.kind != "columns"] == sentences


def test_a_formula_is_quoted_but_not_in_the_plain_form(ws):
    (cause,) = explained(ws, "select order_id, amount * (product_id - 88) as amount from ORDERS").causes
    assert "in 500 rows: it is computed as amount * (product_id - 88) (such as " in cause.text
    assert cause.plain_text.endswith("it is computed from amount and product_id.")


def test_totals_of_a_cte_are_traced_through_it(ws):
    query = (
        "with known as (select order_id, region, day, amount as net from ORDERS where region <> 'West') "
        "select region, weekday(day) as weekday, round(sum(net)) as total from known group by all"
    )
    flow = orders().sql("X", query).audit("ORDERS", wb.Sum("amount")).audit("X", wb.Sum("total"))
    found = ws.run(flow.rule("$Sum_ORDERS = $Sum_X")).explain()
    assert [step.name for step in found.bridges[0].steps] == ["lost", "rounded"]
    assert found.causes[0].text.startswith("In X, the filter in known lost 7 rows. All 7 have region NULL")


def test_subtotals_are_pointed_out(ws):
    query = "select region, sum(amount) as amount from ORDERS group by rollup (region)"
    found = ws.run(balanced(orders().sql("X", query), "X")).explain()
    assert found.causes[-1].text == "Step X added 1 row of subtotals. A Sum adds those in too."


def test_a_step_that_carries_on_another_column(ws):
    found = explained(ws, "select distinct region, product_id as amount from ORDERS")
    assert found.causes[0].text.startswith("Step X changed amount in 500 rows: it is computed as product_id")


def test_a_copy_of_rows_that_look_alike_is_counted_once(ws):
    query = "select region, amount from {} where {}"
    flow = orders().sql("A", "select * replace (if(order_id in (0, 7), 5, amount) as amount) from ORDERS")
    flow = flow.sql("X", f"{query.format('A', 'true')} union all {query.format('A', 'product_id = 90')}")
    found = ws.run(flow.audit(["A", "X"], wb.Sum("amount")).rule("$Sum_A = $Sum_X")).explain()
    assert [cause.rows for cause in found.causes] == [50]


@pytest.mark.parametrize(
    ("column", "sentence"),
    [
        ("kind", "Step X left kind NULL in 50 rows. All 50 have no match in PRODUCT: product_id 90."),
        ("region", "ORDERS arrived with region NULL in 7 rows."),
    ],
)
def test_nulls_are_followed_to_a_left_join_or_a_source(ws, column, sentence):
    flow = orders(PRODUCT="select i as id, 1 as kind from range(91, 100) t(i)")
    flow = flow.sql("X", "select o.*, kind from ORDERS o left join PRODUCT on id = product_id").sql(
        "Y", "from X"
    )
    assert str(ws.run(flow.audit("Y", wb.CountNull(column)).rule("$CountNull_Y = 0")).explain()) == sentence


@pytest.mark.parametrize("value", ["'nan'", "'inf'"])
def test_a_sum_that_became_no_number_is_traced(ws, value):
    flow = wb.Flow("f").sql("A", "select i as id, i::double as v from range(9) t(i)")
    query = f"with b as (select id, if(id = 0, {value}::double, v) as v from A) from b where id < 8"
    flow = flow.sql("B", query)
    found = ws.preview(flow.audit(["A", "B"], wb.Sum("v")).rule("$Sum_A = $Sum_B")).run().explain()
    assert sorted((each.kind, each.rows) for each in found.causes) == [("changed", 1), ("lost", 1)]
    assert not found.notes and not found.bridges


def test_the_number_that_pairs_rows_is_no_trait_of_them(ws):
    flow = wb.Flow("f").sql("A", "select 1 + i % 7 as v from range(60) t(i)")
    flow = flow.sql("B", "select if(row_number() over () <= 30, null, v) as v from A")
    found = ws.preview(flow.audit(["A", "B"], wb.Sum("v")).rule("$Sum_A = $Sum_B")).run().explain()
    assert found.causes[0].rows == 30 and "_workbench" not in str(found)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("select A.* from A, B", "Step C added 3 rows: a row has more than one match in B."),
        (
            "select A.* from A positional join range(5)",
            "The gap between A and C could not be traced to rows.",
        ),
    ],
)
def test_a_join_with_no_condition(ws, query, said):
    flow = wb.Flow("f").sql("A", "from range(3) t(a)").sql("B", "from range(2) t(b)").sql("C", query)
    assert said in str(ws.preview(flow.audit(["A", "C"]).rule("$Count_A = $Count_C")).run().explain())
