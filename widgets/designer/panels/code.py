"""The flow as Python and as YAML."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from widgets.designer.background import attempt
from widgets.designer.design import Design, Panel
from workbench.errors import WorkbenchError
from workbench.flows.flow import Flow


class CodePanel(Panel):
    def __init__(self, design: Design, download: Callable[[str, bytes], None]) -> None:
        super().__init__(design)
        self._download = download
        self._saved: Flow | None = None
        self._in_the_way: Path | None = None

    def values(self) -> dict[str, Any]:
        flow, file = self.design.flow, self.design.file
        return {
            "python": attempt(flow.to_python),
            "yaml": attempt(flow.to_yaml),
            "path": os.path.relpath(file) if file else f"{flow.name}.yaml",
            "saved": self._saved == flow,
            "in_the_way": self._in_the_way,
        }

    def do_save(self, form: dict[str, str]) -> None:
        path = Path(form["path"].strip()).expanduser().resolve()
        if path.suffix not in (".yaml", ".yml"):
            raise WorkbenchError(f"The name of a flow's file ends in .yaml, and {path.name} does not.")
        agreed = path == self.design.file or (path == self._in_the_way and "replace" in form)
        self._in_the_way = path if path.exists() and not agreed else None
        if self._in_the_way:
            return
        try:
            self.design.flow.save(path)
        except OSError as error:
            raise WorkbenchError(f"Cannot write {path}: {error.strerror}.") from error
        self.design.file, self._saved = path, self.design.flow

    def do_download_yaml(self, _: None) -> None:
        self._download(f"{self.design.flow.name}.yaml", self.design.flow.to_yaml().encode())
