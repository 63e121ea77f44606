"""Small inputs in one line."""

import duckdb

import workbench as wb

ORDERS = """
    select i as order_id, date '2026-03-01' + (i * 7 % 30)::int as day,
        if(i % 71 = 3, null, ['North', 'South', 'East'][1 + i * i % 7 % 3]) as region,
        'Customer ' || i * 13 % 90 as customer, 90 + i % 10 as product_id,
        ((i * 7919 % 50000 + 100) / 100)::decimal(12, 2) as amount
    from range(500) as numbers(i)"""


def table(sql):
    """An Arrow table. The query may read `orders`, which has 500 rows, 7 of them with no region."""
    with duckdb.connect(config={"threads": 1}) as database:
        return database.sql(f"with orders as ({ORDERS}) {sql}").to_arrow_table()


def column(*values):
    """Rows with an id and one value, each given as SQL."""
    rows = ", ".join(f"({number}, {value})" for number, value in enumerate(values))
    return table(f"from (values {rows}) as given(id, value)")


def counts(same=0, changed=0, missing=0, extra=0, duplicated=0):
    return {"same": same, "changed": changed, "missing": missing, "extra": extra, "duplicated": duplicated}


def orders(**others):
    flow = wb.Flow("sales").source("ORDERS", table("from orders")).on_failure(raise_exception=False)
    for name, sql in others.items():
        flow = flow.source(name, table(sql))
    return flow


def balanced(flow, last, key="order_id", column="amount"):
    flow = flow.audit("ORDERS", wb.Count(), wb.Sum("amount"), key=key).audit(last, wb.Count(), wb.Sum(column))
    return flow.rule(f"$Count_ORDERS = $Count_{last}").rule(f"$Sum_ORDERS = $Sum_{last}")
