"""Writes the files of sample_data/: python -m workbench.demo.samples sample_data"""

import sys
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

from workbench.demo.customers import make_customers
from workbench.demo.orders import PRODUCTS, Order, Product, deliver, write_csv, write_orders

SEED = 1
# After the 12th, so that 25.09.2026 can be read in only one way.
DAYS = (date(2026, 9, 23), date(2026, 9, 24), date(2026, 9, 25))

_SALES = (
    (1, "North", "Beacon Dental", "120.50"),
    (2, "North", "Granary Bakers", "75.25"),
    (3, "South", "Studio Ventalba", "310.00"),
    (4, "North", "Heron Lettings", "42.10"),
    (5, None, "Lantern Theatre", "99.90"),
    (6, "South", "Farmacia Belcolle", "18.75"),
)


def write_samples(folder: Path, seed: int | str = SEED) -> None:
    days = [deliver(seed, day, size=170) for day in DAYS]
    orders = [order for day in days for order in day.orders]
    loads = [day.plant(fault) for day, fault in zip(days, ["lost", "doubled", "rounded"], strict=True)]
    exports = [days[0], days[1].plant("broken_amount"), days[2]]
    south = [order for day in exports for order in day.orders if order.region == "South"]

    write_csv(folder / "sales.csv", ("order_id", "region", "customer", "amount"), _SALES)
    write_orders(folder / "orders.csv", orders)
    write_orders(folder / "orders_loaded.csv", [order for day in loads for order in day.orders])
    write_orders(folder / "orders_south.csv", south, european=True)
    _write_workbook(folder / "orders.xlsx", orders)
    write_csv(folder / "products.csv", Product._fields, PRODUCTS)
    make_customers(seed).write(folder)


def _write_workbook(path: Path, orders: Sequence[Order]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        # A fixed date keeps the file's bytes the same from one run to the next.
        workbook.set_properties({"created": datetime(2026, 9, 26)})
        money = workbook.add_format({"num_format": "#,##0.00"})
        for name, header, rows in (
            ("Orders", Order._fields, orders),
            ("Products", Product._fields, PRODUCTS),
        ):
            sheet = workbook.add_worksheet(name)
            sheet.set_column(0, len(header) - 2, 20)
            sheet.set_column(len(header) - 1, len(header) - 1, 12, money)
            for at, row in enumerate([header, *rows]):
                sheet.write_row(at, 0, row)


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
