"""Adding or changing a target."""

from dataclasses import replace
from typing import Any

from widgets.designer.design import Design, Panel
from workbench.connectors.file import File
from workbench.connectors.table import Table
from workbench.flows.parts import TargetObject
from workbench.store.datastores import without_password


class TargetSheet(Panel):
    def __init__(self, design: Design, old: TargetObject | None = None) -> None:
        super().__init__(design)
        self.old = old
        self.place = "tables" if old and isinstance(old.target, Table) else "files"

    def values(self) -> dict[str, Any]:
        flow, shown = self.design.flow, self.old or self.design.selected
        target = self.old and self.old.target
        return {
            "name": self.old.name if self.old else flow.free_name("TARGET"),
            "feed": shown.inputs[0] if shown.kind == "target" else shown.name,
            "file": target if isinstance(target, File) else None,
            "table": target if isinstance(target, Table) else None,
            "datastore": without_password(target.datastore) if isinstance(target, Table) else "",
            "mode": getattr(target, "mode", None),
            "datastores": sorted(self.design.ws.settings.datastores),
        }

    def do_place(self, place: str) -> None:
        self.place = place

    def do_save_target(self, form: dict[str, str]) -> None:
        flow, name, target = self.design.flow, form["name"].strip(), self._target(form)
        if self.old:
            self.design.change(
                flow.change(self.old.name, target, input=form["input"]).rename(self.old.name, name)
            )
        else:
            self.design.change(flow.target(name, target, input=form["input"]))
        self.design.tab = "data"
        self.design.select(name)

    def _target(self, form: dict[str, str]) -> File | Table:
        """Options that the form does not show stay as they were."""
        old, mode = self.old and self.old.target, form.get("mode") or None
        table = form.get("table", "").strip()
        if "path" in form:
            file = old if isinstance(old, File) else File(form["path"])
            return replace(file, path=form["path"].strip(), mode=mode, table=table or None)
        datastore = form["datastore"].strip()
        if isinstance(old, Table) and datastore == without_password(old.datastore):
            return replace(old, name=table, mode=mode)
        return Table(datastore, table, mode=mode)
