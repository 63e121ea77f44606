"""What a workspace and its caller give to a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from workbench.connectors.contract import Context
from workbench.engine.session import Session
from workbench.history.records import Records
from workbench.progress import Listener
from workbench.runner.recovery import Recovery
from workbench.settings import Settings

if TYPE_CHECKING:
    from workbench.flows.flow import Flow


@dataclass(frozen=True)
class Site:
    folder: Path
    settings: Settings
    records: Records
    recovery: Recovery

    def context(self, flow: Flow, session: Session, preview: bool = False) -> Context:
        return Context(session, flow.folder, self.settings.datastores, preview, self.folder)


class RunOptions(TypedDict, total=False):
    variables: Mapping[str, object] | None
    audit: bool
    trace: bool
    explain: bool
    progress: bool | Listener
    append_again: bool
    at: datetime
    """The time to record, for a load that is replayed later."""
