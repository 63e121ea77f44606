"""Steward Workbench: audit data flows and review duplicate records."""

from importlib import import_module

_HOMES = {
    "AuditFailed": "runner.failure",
    "Avg": "audit.statistics",
    "Checksum": "audit.statistics",
    "Count": "audit.statistics",
    "CountDistinct": "audit.statistics",
    "CountNull": "audit.statistics",
    "Email": "flows.actions",
    "File": "connectors.file",
    "Flow": "flows.flow",
    "Max": "audit.statistics",
    "Min": "audit.statistics",
    "Query": "connectors.table",
    "Script": "flows.actions",
    "Staging": "review.staging",
    "Sum": "audit.statistics",
    "Table": "connectors.table",
    "Team": "review.teams",
    "WorkbenchError": "errors",
    "Workspace": "workspace",
    "diff": "explain.diffing",
    "group_pairs": "matching.grouping",
    "match": "matching.transform",
    "read": "connectors.inputs",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(import_module(f"workbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
