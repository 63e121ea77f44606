"""The flow as Python and as YAML."""

from typing import Any

from widgets.designer.background import attempt
from widgets.designer.design import Panel


class CodePanel(Panel):
    def values(self) -> dict[str, Any]:
        flow = self.design.flow
        return {
            "python": attempt(flow.to_python),
            "yaml": attempt(flow.to_yaml),
            "saving": self.design.saving.draw(flow, flow.name, "workbench run {}"),
        }

    def do_save(self, form: dict[str, str]) -> None:
        self.design.saving.save(form, self.design.flow, self.design.flow.save)
