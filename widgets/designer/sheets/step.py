"""Adding or changing an SQL step."""

from typing import Any

from widgets.designer.design import Design, Panel
from workbench.engine.quoting import identifier
from workbench.flows.parts import SqlStep


def _written(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else identifier(name)


class StepSheet(Panel):
    def __init__(self, design: Design, step: SqlStep | None = None) -> None:
        super().__init__(design)
        self.step = step
        shown = design.selected
        self._feed = shown.inputs[0] if shown.kind == "target" else shown.name

    def values(self) -> dict[str, Any]:
        flow, live = self.design.flow, self.design.live
        earlier = flow.objects[: flow.objects.index(self.step)] if self.step in flow.objects else flow.objects
        readable = [each.name for each in earlier if each.kind != "target"]
        columns = {each.name: each.kind for name in readable for each in live.columns(name).value or ()}
        words = dict.fromkeys(readable, "object") | columns
        return {
            "name": self.step.name if self.step else flow.free_name("STEP"),
            "query": self.step.sql if self.step else f"select *\nfrom {_written(self._feed)}\n",
            "readable": readable,
            "words": [(_written(word), hint) for word, hint in words.items()],
        }

    def do_save_step(self, form: dict[str, str]) -> None:
        flow, name, query = self.design.flow, form["name"].strip(), form["query"].strip()
        drops = form.get("drops", "").strip() or None
        if self.step:
            self.design.change(flow.change(self.step.name, query, drops=drops).rename(self.step.name, name))
        else:
            self.design.change(flow.sql(name, query, drops=drops))
        self.design.tab = "data"
        self.design.select(name)
