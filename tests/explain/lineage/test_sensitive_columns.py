import re

import pytest

import workbench as wb
from tests.explain.frames import balanced, orders


def test_sensitive_values_reach_neither_the_report_nor_the_store(ws):
    flow = (
        orders(KNOWN="select distinct customer as who from orders where customer <> 'Customer 13'")
        .sql("A", "select * exclude (customer), customer as name, customer || '!' as greeting from ORDERS")
        .sql("B", "select A.* from A join KNOWN on name = who")
        .python("C", lambda rows: rows.assign(copy=rows.name))
        .sql("D", "from C where region <> 'West'")
    )
    run = ws.run(balanced(flow.sensitive("customer", "amount"), "D"))
    assert len(run.explain().causes) == 2 and not run.explain().bridges
    assert "Customer " not in repr(run.explain())
    assert not any(b"Customer " in path.read_bytes() for path in ws.path.glob("workbench.db*"))


def test_the_plain_form_holds_no_values(ws):
    flow = (
        orders(PRODUCT="select i as product_id from range(91, 100) t(i)")
        .sql("A", "from ORDERS join PRODUCT using (product_id) where day <= '2026-03-28'")
        .sql("B", "select * replace (-amount as amount) from A where region is distinct from 'East'")
    )
    plain = ws.run(balanced(flow, "B")).explain().without_rows()
    assert [cause.text.partition(" rows")[2] for cause in plain.causes] == [
        ". All 50 have no match in PRODUCT: one product_id.",
        ". Everything with day after a certain date is missing.",
        ". All 116 have one particular region, and no kept row does.",
        ": sign flipped.",
    ]
    assert not any(cause.sample for cause in plain.causes)


def test_a_sensitive_column_is_masked_under_its_name_on_the_other_side(ws):
    moved = "order_id + (order_id = 499)::int as order_id"
    flow = orders(DW=f"select {moved}, upper(customer) as name from orders").sensitive("customer")
    flow = flow.audit("ORDERS", wb.Checksum("customer"), key="order_id").audit("DW", wb.Checksum("name"))
    flow = flow.rule("$Checksum_ORDERS = $Checksum_DW")
    found = ws.run(flow).explain()
    assert found.causes and not re.search(r"(?i)customer \d", repr(found))


@pytest.mark.parametrize(
    ("step", "sensitive"),
    [
        (lambda rows: rows.assign(region=rows.customer).iloc[5:], "customer"),
        (lambda rows: rows.rename(columns={"customer": "name"}).iloc[5:], "name"),
        ("select order_id, amount, lower(customer) as name from ORDERS where order_id > 4", "name"),
        ("select order_id, amount, o as whole from ORDERS o", "customer"),
        ("select order_id, amount, concat_ws('|', *columns(*)) as line from ORDERS", "customer"),
        ("select order_id, amount, who as name from ORDERS t(order_id, d, r, who)", "customer"),
        ("from SWAPPED where false union all from ORDERS", "customer"),
        ("from ORDERS where day not in (select day from KNOWN where who = 'Customer 13')", "customer who"),
    ],
)
def test_the_mask_follows_values_that_change_their_column(ws, step, sensitive):
    flow = orders(
        SWAPPED="select order_id, day, customer, region, product_id, amount from orders limit 0",
        KNOWN="select day, customer as who from orders",
    )
    flow = flow.python("A", step, inputs=["ORDERS"]) if callable(step) else flow.sql("A", step)
    flow = flow.sql("B", "from A where order_id % 7 > 0").sensitive(*sensitive.split())
    found = ws.run(balanced(flow, "B")).explain()
    assert found.causes and not re.search(r"(?i)customer \d", repr(found))


def test_a_column_that_another_tool_renamed_is_masked(ws):
    flow = orders(
        DW="select order_id + 1 as order_id, amount + order_id as amount, customer as name from orders"
    )
    found = ws.run(balanced(flow.sensitive("customer"), "DW")).explain()
    assert "added" in [cause.kind for cause in found.causes] and "Customer " not in repr(found)


def greeted(rows):
    return rows.assign(made="Dear " + rows.customer)


MAKINGS = [
    "select order_id, 'Dear ' || customer as made from ORDERS",
    "select order_id, customer.trim() as made from ORDERS",
    "select order_id, region as made from ORDERS swapped(order_id, day, customer, region)",
    "select order_id, trim(p.region) as made from (select *, {'region': customer} as p from ORDERS)",
    greeted,
]


def making(step):
    flow = orders().sensitive("customer")
    return flow.python("A", step, inputs=["ORDERS"]) if callable(step) else flow.sql("A", step)


@pytest.mark.parametrize("step", MAKINGS)
def test_what_a_step_makes_of_a_sensitive_column_shows_in_no_preview_and_no_label(ws, step):
    flow = making(step).audit("A", wb.Max("made"), wb.Max("order_id"))
    with ws.preview(flow) as preview:
        rows, labels = preview.rows("A"), preview.measurements()
    assert set(rows.made) == {"•••"} and list(rows.order_id) == list(range(20))
    assert [each.value for each in labels] == [None, 499] and "may hold sensitive" in labels[0].unknown
    for audited in (flow, making(step).audit("A", by="made")):
        with pytest.raises(wb.WorkbenchError, match="made at A may hold sensitive values"):
            ws.run(audited)


def test_a_union_masks_no_more_than_it_must(ws):
    flow = orders(LATE="select * replace ('Isles' as region) from orders").sensitive("customer")
    with ws.preview(flow.sql("A", "from LATE union all from ORDERS")) as preview:
        assert set(preview.rows("A").region) == {"Isles"}


def test_a_preview_masks_what_later_steps_show_to_be_sensitive_even_if_they_break(ws):
    flow = orders().audit("ORDERS", wb.Max("customer"))
    with ws.preview(flow) as preview:
        assert preview.measurements()[0].value == "Customer 9"
        preview.follow(flow.sql("A", "select upper(customer) as name, slip from ORDERS").sensitive("name"))
        assert preview.measurements()[0].value is None
        assert preview.rows("ORDERS").loc[0, ["customer", "region"]].tolist() == ["•••", "North"]
        preview.follow(flow.python("A", lambda rows: rows.slip).sensitive("name"))
        assert set(preview.rows("ORDERS").customer) == {"•••"}


def test_a_previews_errors_hold_no_values(ws):
    flow = making("select customer::int as made from ORDERS")
    with ws.preview(flow) as preview:
        for attempt in (lambda: preview.rows("A"), preview.suggest):
            with pytest.raises(wb.WorkbenchError, match="Conversion") as caught:
                attempt()
            assert "Customer" not in str(caught.value) and caught.value.__cause__ is None


@pytest.mark.parametrize(
    "step",
    [
        "from ORDERS join KNOWN on trim(who) = customer",
        "from ORDERS where customer in (select who from KNOWN)",
        lambda rows, known: rows.merge(known, left_on="customer", right_on="who"),
    ],
)
def test_a_column_that_is_matched_with_a_sensitive_one_is_masked(ws, step):
    flow = orders(KNOWN="select distinct customer as who, 'vip' as tier from orders").sensitive("customer")
    flow = flow.python("A", step, inputs=["ORDERS", "KNOWN"]) if callable(step) else flow.sql("A", step)
    with ws.preview(flow) as preview:
        assert preview.rows("KNOWN", 1).to_dict("records") == [{"who": "•••", "tier": "vip"}]


@pytest.mark.parametrize(
    "check",
    [wb.checks.References("name", "KNOWN", "who"), wb.checks.Holds("name in (select who from KNOWN)")],
)
def test_a_column_that_a_check_looks_a_sensitive_one_up_in_is_masked(ws, check):
    flow = orders(KNOWN="select 'Customer 13' as who").sql("A", "select customer as name from ORDERS")
    flow = flow.sql("B", "select upper(who) as loud from KNOWN").check("A", check).sensitive("customer")
    preview = ws.preview(flow)
    assert [*preview.rows("KNOWN")["who"], *preview.rows("B")["loud"]] == ["•••"] * 2
