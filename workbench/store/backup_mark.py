"""The file that tells a backup from the workspace in use, whose outside databases it must leave alone."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.settings import Datastore

if TYPE_CHECKING:
    import sqlalchemy as sa

_MARK = "BACKUP.txt"
_TOLD = "This is a backup of a workspace. `workbench restore` puts it to work, and deletes this file."


def mark(folder: Path, store: str | Datastore | None) -> None:
    from workbench.store.datastores import as_datastore

    lines = [_TOLD, *([_store_line(as_datastore(store))] if store else [])]
    (folder / _MARK).write_text("\n".join(lines) + "\n", encoding="utf-8")


def unmark(folder: Path) -> None:
    (folder / _MARK).unlink(missing_ok=True)


def is_backup(folder: Path) -> bool:
    return (folder / _MARK).exists()


def refuse_in_backup(folder: Path, what: str) -> None:
    if is_backup(folder):
        raise WorkbenchError(
            f"{folder} is a backup, so it does not {what}. If it is to replace the original, "
            "stop that one and run `workbench restore` on this one."
        )


def refuse_original_store(folder: Path, store: str | Datastore | None) -> None:
    """A backup's settings name the original's store, until someone points them at a copy."""
    if not (store and is_backup(folder)):
        return
    from workbench.store.datastores import as_datastore, parse_url

    datastore = as_datastore(store)
    is_original = _store_line(datastore) in (folder / _MARK).read_text(encoding="utf-8").splitlines()
    if is_original and not lies_in(folder, parse_url(datastore.url)):
        refuse_in_backup(folder, "open the original's store, which `store` in its workspace.yaml still names")


def lies_in(folder: Path, database: sa.URL) -> bool:
    is_file = database.get_backend_name() == "sqlite"
    return is_file and (folder / (database.database or "")).resolve().is_relative_to(folder)


def _store_line(store: Datastore) -> str:
    from workbench.store.datastores import without_password

    return f"The original's store: {without_password(store.url)}"
