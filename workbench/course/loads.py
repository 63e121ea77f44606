"""Days of orders, good or faulty, and the exercises whose flow is run on them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from workbench.course.exercise import Exercise, Place
from workbench.demo.orders import Delivery, deliver, write_orders
from workbench.flows.flow import Flow
from workbench.runner.preview import Preview
from workbench.settings import Strict, dump_yaml

# Midweek, and after the 12th, so that 23.09.2026 can be read in only one way.
_DAY = date(2026, 9, 23)


class Load(Strict, frozen=True):
    text: str = ""
    size: int = 200
    plant: tuple[str, ...] = ()
    """Faults in the data, by their names in the generator."""
    steps: Mapping[str, str] = msgspec.field(default_factory=dict)
    """SQL that takes the place of some steps."""

    def delivery(self, seed: str) -> Delivery:
        return deliver(seed, _DAY, self.size).plant(*self.plant)

    def write(self, seed: str, folder: Path) -> None:
        delivery = self.delivery(seed)
        delivery.write(folder)
        write_orders(folder / "sent.csv", delivery.sent)
        write_orders(folder / "orders.csv", delivery.orders)

    def told(self) -> str:
        return self.text or " ".join(planted.description for planted in self.delivery("").planted)


class FlowExercise(Exercise, frozen=True, kw_only=True):
    flow: dict[str, Any]
    """As in a flow's YAML."""
    today: Load = Load()
    """The load that the learner sees."""

    def deal(self, place: Place) -> None:
        self.today.write(place.seed, place.data)

    def begin(self, place: Place) -> Flow:
        flow = Flow.from_yaml(dump_yaml({"flow": place.name, **self.flow}))
        return _with_steps(replace(flow, folder=place.data), self.today)

    def given_flow(self, answer: object) -> Flow:
        return self.expect(answer, Flow, "a flow, such as designer.flow")

    @contextmanager
    def trying(self, place: Place, flow: Flow, name: str, load: Load) -> Iterator[Preview]:
        """Hidden loads are the same for all learners, so a solution that was verified holds for each."""
        with TemporaryDirectory() as folder:
            load.write(f"{self.exercise}/{name}", Path(folder))
            with place.ws.preview(_with_steps(replace(flow, folder=Path(folder)), load)) as preview:
                yield preview


def _with_steps(flow: Flow, load: Load) -> Flow:
    for step, query in load.steps.items():
        flow = flow.change(step, query)
    return flow
