"""A hidden folder beside a target, in which its next version is made."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from workbench.engine.scratch import clear_stale, scratch_folder

HIDDEN = ".workbench-"


def hidden_prefix(name: str) -> str:
    """Of the locks and drafts beside the target with that name."""
    return HIDDEN + hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


@contextmanager
def target_lock(target: Path) -> Iterator[None]:
    """One process at a time changes a target."""
    path = target.with_name(f"{hidden_prefix(target.name)}.lock")
    with FileLock(path):
        try:
            yield
        finally:
            # filelock starts again if the file that it has locked is gone. Windows removes it on release.
            with suppress(OSError):
                path.unlink()


def remove_stale(target: Path) -> None:
    clear_stale(target.parent, f"{hidden_prefix(target.name)}-")


def folder_beside(target: Path) -> AbstractContextManager[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    return scratch_folder(target.parent, f"{hidden_prefix(target.name)}-")


def put_in_place(new: Path, target: Path) -> None:
    """All at once, even across a power cut. Who may read the target stays as it was."""
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, new)
        with suppress(OSError, AttributeError):
            os.chown(new, -1, target.stat().st_gid)
    new.replace(target)
    if os.name == "posix":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
