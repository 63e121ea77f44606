"""Views for JupyterLab and Voilà."""

from importlib import import_module

_HOMES = {
    "AuditDesigner": "designer.view",
    "DiffViewer": "diff.view",
    "History": "history.view",
    "MatchTuner": "tuner.view",
    "ReviewDesk": "review.view",
    "RunExplorer": "explorer.view",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'widgets' has no attribute {name!r}")
    return getattr(import_module(f"widgets.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
