"""A stationer's daily orders from two regions, and the faults that can be planted in them."""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from random import Random
from typing import NamedTuple

from workbench.demo.names import FIRMS
from workbench.errors import WorkbenchError, unknown


class Product(NamedTuple):
    product_id: int
    product: str
    category: str
    unit_price: Decimal


class Order(NamedTuple):
    order_id: int
    order_date: date
    region: str | None
    customer: str
    product_id: int
    quantity: int
    amount: Decimal | str  # text only where it was broken on purpose


PRODUCTS = (
    Product(11, "Copy paper, box", "Paper", Decimal("24.95")),
    Product(12, "Envelopes, 500", "Paper", Decimal("18.40")),
    Product(13, "Notebooks, 10", "Paper", Decimal("31.75")),
    Product(21, "Gel pens, 12", "Writing", Decimal("9.99")),
    Product(22, "Board markers, 8", "Writing", Decimal("12.35")),
    Product(23, "Fountain pen", "Writing", Decimal("46.80")),
    Product(31, "Desk lamp", "Furniture", Decimal("58.25")),
    Product(32, "Office chair", "Furniture", Decimal("219.90")),
    Product(33, "Standing desk", "Furniture", Decimal("487.45")),
    Product(41, "Toner cartridge", "Machines", Decimal("73.15")),
    Product(42, "Label printer", "Machines", Decimal("129.55")),
    Product(43, "Shredder", "Machines", Decimal("164.70")),
)
_BUSYNESS = (1.15, 1.05, 1.0, 1.0, 0.9, 0.4, 0.25)  # Monday first
_SHARES = {"North": 0.6, "South": 0.4}
_SIZES = range(100, 5001)
_CENT = Decimal("0.01")


@dataclass(frozen=True)
class Delivery:
    """One day's data. `planted` says, for each fault, what was done and to which orders."""

    seed: int | str
    day: date
    sent: tuple[Order, ...]
    orders: tuple[Order, ...]
    products: tuple[Product, ...] = PRODUCTS
    planted: tuple["Planted", ...] = ()

    def plant(self, *faults: str) -> "Delivery":
        """No order is hit by two faults, so each can be told from the others."""
        delivery = self
        for name in faults:
            if name not in FAULTS:
                raise unknown("fault", name, FAULTS)
            again = "+" * sum(planted.fault == name for planted in delivery.planted)
            fault, random = FAULTS[name], Random(f"{self.seed}/{self.day}/{name}{again}")
            taken = {order_id for planted in delivery.planted for order_id in planted.order_ids}
            hit = fault.choose([order for order in delivery.orders if order.order_id not in taken], random)
            ids = tuple(sorted(order.order_id for order in hit))
            orders = tuple(
                result
                for order in delivery.orders
                for result in (fault.change(order, ids.index(order.order_id)) if order in hit else [order])
            )
            products = delivery.products
            if name == "doubled_product":
                [twin] = (product for product in PRODUCTS if product.product_id == hit[0].product_id)
                products = tuple(sorted([*products, twin._replace(product=f"{twin.product} (new)")]))
            planted = (*delivery.planted, Planted(name, fault.description, ids))
            delivery = replace(delivery, orders=orders, products=products, planted=planted)
        return delivery

    def write(self, folder: Path) -> None:
        """Writes north.csv, south.csv, products.csv, and control.csv with the totals that were sent."""
        write_orders(folder / "north.csv", [order for order in self.orders if order.region != "South"])
        south = [order for order in self.orders if order.region == "South"]
        write_orders(folder / "south.csv", south, european=True)
        write_csv(folder / "products.csv", Product._fields, self.products)
        amounts = {name: [Decimal(o.amount) for o in self.sent if o.region == name] for name in _SHARES}
        totals = [(region, len(each), sum(each)) for region, each in amounts.items()]
        write_csv(folder / "control.csv", ("region", "orders", "amount"), totals)


class Planted(NamedTuple):
    fault: str
    description: str
    order_ids: tuple[int, ...]


def deliver(seed: int | str, day: date, size: int = 200) -> Delivery:
    """Clean orders: about `size` on a midweek day, far fewer at the weekend. Ids never repeat across days."""
    if size not in _SIZES:
        raise WorkbenchError(f"The size must be from {_SIZES[0]} to {_SIZES[-1]:,} orders, not {size}.")
    random = Random(f"{seed}/{day}")
    regions = [
        region
        for region, share in _SHARES.items()
        for _ in range(round(size * share * _BUSYNESS[day.weekday()] * random.uniform(0.94, 1.06)))
    ]
    random.shuffle(regions)
    first = int(f"{day:%y%m%d}0001")
    orders = tuple(_order(first + at, day, region, random) for at, region in enumerate(regions))
    return Delivery(seed, day, orders, orders)


def _order(order_id: int, day: date, region: str, random: Random) -> Order:
    [product] = random.choices(PRODUCTS, [float(each.unit_price) ** -0.5 for each in PRODUCTS])
    quantity = random.randint(1, 12 if product.unit_price < 100 else 4)
    discount = random.choice([0, 0, 0, 5, 10])
    amount = (product.unit_price * quantity * (100 - discount) / 100).quantize(_CENT, ROUND_HALF_UP)
    return Order(order_id, day, region, random.choice(FIRMS[region]), product.product_id, quantity, amount)


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ","
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])


def write_orders(path: Path, orders: Iterable[Order], *, european: bool = False) -> None:
    """The European export has semicolons, 1.234,56 and 25.09.2026."""
    if european:
        write_csv(path, Order._fields, ([_european(cell) for cell in order] for order in orders), ";")
    else:
        write_csv(path, Order._fields, orders)


def _european(cell: object) -> object:
    if isinstance(cell, Decimal):
        return f"{cell:,}".translate(str.maketrans(",.", ".,"))
    return f"{cell:%d.%m.%Y}" if isinstance(cell, date) else cell


_Chooser = Callable[[list[Order], Random], list[Order]]


class Fault(NamedTuple):
    """`change` gets an order and its place among those chosen, and gives the rows that stand for it."""

    description: str
    choose: _Chooser
    change: Callable[[Order, int], list[Order]]


def _some(count: int, suits: Callable[[Order], bool] = lambda order: True) -> _Chooser:
    def choose(orders: list[Order], random: Random) -> list[Order]:
        suitable = [order for order in orders if suits(order)]
        if len(suitable) < count:
            raise WorkbenchError("Too few orders are left for this fault. Plant fewer, or use a larger size.")
        return random.sample(suitable, count)

    return choose


def _one_product(orders: list[Order], random: Random) -> list[Order]:
    [chosen] = _some(1)(orders, random)
    return [order for order in orders if order.product_id == chosen.product_id]


def _end_of_north(orders: list[Order], random: Random) -> list[Order]:
    north = [order for order in orders if order.region == "North"]
    return north[len(north) // 4 :]


def _amount(change: Callable[[Decimal], Decimal]) -> Callable[[Order, int], list[Order]]:
    return lambda order, _: [order._replace(amount=change(Decimal(order.amount)).quantize(_CENT))]


FAULTS = {
    "null_region": Fault(
        "Four North orders have no region.",
        _some(4, lambda order: order.region == "North"),
        lambda order, _: [order._replace(region=None)],
    ),
    "doubled_product": Fault(
        "One product is in the product table twice, so a join doubles its orders.",
        _one_product,
        lambda order, _: [order],
    ),
    "unknown_product": Fault(
        "Three orders name product 99, which is not in the product table.",
        _some(3),
        lambda order, _: [order._replace(product_id=99)],
    ),
    "broken_amount": Fault(
        "Three South amounts are not numbers.",
        _some(3, lambda order: order.region == "South"),
        lambda order, at: [order._replace(amount=("12,5O", "#WERT!", "48,,20")[at])],
    ),
    "cut_off": Fault("The North file ends after a quarter of its orders.", _end_of_north, lambda *_: []),
    "scaled": Fault("Five amounts are 100 times too large.", _some(5), _amount(lambda amount: amount * 100)),
    "rounded": Fault(
        "Five amounts are rounded to whole units.",
        _some(5, lambda order: Decimal(order.amount) % 1 != 0),
        _amount(lambda amount: amount.quantize(Decimal(1), ROUND_HALF_UP)),
    ),
    "sign_flipped": Fault("Two amounts are negative.", _some(2), _amount(lambda amount: -amount)),
    "upper_case": Fault(
        "Four customers' names are in capitals.",
        _some(4),
        lambda order, _: [order._replace(customer=order.customer.upper())],
    ),
    "lost": Fault("Three orders are missing.", _some(3), lambda *_: []),
    "doubled": Fault("Two orders are there twice.", _some(2), lambda order, _: [order, order]),
    "lost_and_doubled": Fault(
        "Two orders are missing and two others are there twice, so the count is unchanged.",
        _some(4),
        lambda order, at: [order, order] if at % 2 else [],
    ),
}
