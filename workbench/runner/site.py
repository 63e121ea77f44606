"""The parts of a workspace that a run uses, and a run's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from workbench.calls import require_type
from workbench.connectors.contract import Context
from workbench.engine.session import Session
from workbench.errors import unknown
from workbench.history.records import Records
from workbench.progress import Listener
from workbench.runner.recovery import Recovery
from workbench.settings import Settings

if TYPE_CHECKING:
    from workbench.flows.flow import Flow


@dataclass(frozen=True)
class Site:
    """The parts of a workspace that a run uses."""

    folder: Path
    settings: Settings
    records: Records
    recovery: Recovery

    def context(self, flow: "Flow", session: Session, preview: bool = False) -> Context:
        return Context(session, flow.folder, self.settings.datastores, preview, self.folder)


class RunOptions(TypedDict, total=False):
    variables: Mapping[str, object] | None
    audit: bool
    trace: bool
    explain: bool
    progress: bool | Listener
    append_again: bool
    at: datetime | None
    """The time to record, for a load that is replayed later."""


def check_options(options: RunOptions) -> None:
    """audit=None would otherwise turn auditing off, and append_again="no" would turn that on."""
    for name, value in options.items():
        if name not in RunOptions.__annotations__:
            raise unknown("option", name, RunOptions.__annotations__)
        require_type(f"{name}=", value, RunOptions.__annotations__[name])
