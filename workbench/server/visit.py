"""What a served notebook knows of the person who opened it."""

import os
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from workbench.errors import WorkbenchError
from workbench.workspace import Workspace


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    user: str
    parameters: dict[str, str] = field(default_factory=dict)
    """From the address bar, so anyone can write them."""


def visit_environment(workspace: Workspace, user: str, query: str) -> dict[str, str]:
    return {
        "WORKBENCH_SERVED": "1",
        "WORKBENCH_WORKSPACE": str(workspace.path),
        "WORKBENCH_USER": user,
        "QUERY_STRING": query,
    }


def current_visit() -> Visit:
    try:
        folder, user = os.environ["WORKBENCH_WORKSPACE"], os.environ["WORKBENCH_USER"]
    except KeyError:
        raise WorkbenchError(
            "Nobody is signed in. Open this page through `workbench serve`, "
            "or set WORKBENCH_WORKSPACE and WORKBENCH_USER to try it in a notebook."
        ) from None
    return Visit(Workspace(folder), user, dict(parse_qsl(os.environ.get("QUERY_STRING", ""))))
