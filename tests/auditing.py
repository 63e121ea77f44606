"""Short ways to audit something in a test."""

import pandas as pd
import pytest

import workbench as wb

SALES = pd.DataFrame(
    {
        "id": range(1, 7),
        "region": ["North", "North", "South", "North", None, "South"],
        "amount": [120.5, 75.25, 310.0, 42.1, 99.9, 18.75],
    }
)


def labels_of(ws, data, *statistics):
    return ws.run(wb.Flow("labels").source("X", data).audit("X", *statistics)).labels


def failed(ws, flow, **options):
    with pytest.raises(wb.AuditFailed) as caught:
        ws.run(flow, **options)
    return caught.value.run


def split(sales=SALES):
    """One of the six sales has no region, so the rule fails."""
    return (
        wb.Flow("sales")
        .source("SALES", sales)
        .sql("NORTH", "select * from SALES where region = 'North'")
        .sql("SOUTH", "select * from SALES where region = 'South'")
        .audit(["SALES", "NORTH", "SOUTH"], wb.Count(), wb.Sum("amount"))
        .rule("$Count_SALES = $Count_NORTH + $Count_SOUTH")
    )
