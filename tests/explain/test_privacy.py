import re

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
