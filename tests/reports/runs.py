"""Real runs for the tests of reports and widgets."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import workbench as wb

MARKUP = "<img src=x onerror=window.hit=1>"
SECRET = "Zebulon"


def faulty_flow(folder):
    """FILTER loses 12 rows, JOIN doubles 2, and one line is rejected. Every customer's name holds SECRET."""
    folder = Path(folder)
    orders = [
        f"{n},{'' if n % 5 == 0 else 'North'},{SECRET} {n} {MARKUP},{99 if n < 3 else 1},{n}.25"
        for n in range(1, 61)
    ]
    lines = [f"id,region,{MARKUP},product,amount", *orders, f"61,North,{SECRET},1,k.A."]
    (folder / "orders.csv").write_text("\n".join(lines) + "\n")
    (folder / "products.csv").write_text("product,title\n1,Paper\n99,Ink\n99,Toner\n")
    orders = wb.File(folder / "orders.csv", types={"amount": "decimal"}, overflow=folder / "rejected.csv")
    return (
        wb.Flow("sales")
        .source("ORDERS", orders)
        .source("PRODUCTS", folder / "products.csv")
        .sql("FILTER", "select * from ORDERS where region <> 'Test'")
        .sql("JOINED", "select FILTER.*, title from FILTER join PRODUCTS using (product)")
        .target("DW", folder / "dw.parquet")
        .audit(["ORDERS", "DW"], wb.Count(), wb.Sum("amount"), key="id")
        .rule("$Count_ORDERS > 0")
        .rule("$Count_ORDERS = $Count_DW", name=f"No order is lost {MARKUP}")
        .rule("$Sum_ORDERS = $Sum_DW")
    )


def recorded(ws, flow, **options):
    """The run, however it ended."""
    try:
        return ws.run(flow, progress=False, **options)
    except wb.WorkbenchError as error:
        if error.run is None:
            raise
        return error.run


def daily_runs(ws, amounts, name="daily"):
    """A run a day, each with one amount. Those over 1,000 fail."""
    first = datetime(2026, 3, 2, 12, tzinfo=UTC)
    source = ws.path / "day.csv"
    flow = (
        wb.Flow(name)
        .source("DAY", source)
        .audit("DAY", wb.Count(), wb.Sum("amount"))
        .rule("$Sum_DAY <= 1000", name=f"Not too much {MARKUP}")
        .rule("NOT unusual($Sum_DAY)")
    )
    runs = []
    for day, amount in enumerate(amounts):
        source.write_text(f"id,amount\n1,{amount}\n")
        runs.append(recorded(ws, flow, at=first + timedelta(day), explain=False))
    return runs


def differing(folder, **options):
    """30 changed, 2 missing and 1 extra of 100 rows."""
    source = [(number, f"Mill Lane {number}", f"{number}.50", MARKUP) for number in range(100)]
    target = [
        (
            number,
            street.replace("Lane", "Lame") if number < 25 else street,
            "0.50" if 25 <= number < 30 else amount,
            note,
        )
        for number, street, amount, note in [*source[:98], (500, "New Road", "1.00", MARKUP)]
    ]
    paths = [Path(folder, name) for name in ("old.csv", "new.csv")]
    for path, rows in zip(paths, (source, target), strict=True):
        path.write_text("\n".join([f"id,street,amount,{MARKUP}", *(",".join(map(str, row)) for row in rows)]))
    return wb.diff(*paths, key=["id"], **options)


def downloads(widget):
    """The files that the widget will send to the browser, by name."""
    files = {}
    widget.send = lambda message, buffers: files.update({message["download"]: buffers[0]})
    return files
