"""A hidden folder beside a target, in which its next version is made."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_LOCK = "in-use"


def _prefix(target: Path) -> str:
    return f".workbench-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}"


@contextmanager
def turn(target: Path) -> Iterator[None]:
    """One process at a time changes a target, or the folders beside it."""
    path = target.with_name(f"{_prefix(target)}.lock")
    with FileLock(path):
        try:
            yield
        finally:
            # filelock starts again if the file that it has locked is gone. Windows removes it on release.
            with suppress(OSError):
                path.unlink()


def remove_stale(target: Path) -> None:
    """A folder's lock dies with its process, so one that can be locked was left by a kill."""
    if folders := list(target.parent.glob(f"{_prefix(target)}-*")):
        with turn(target):
            for folder in folders:
                with suppress(Timeout, OSError):
                    FileLock(folder / _LOCK, timeout=0).acquire().lock.release()
                    shutil.rmtree(folder)


class Aside:
    def __init__(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        remove_stale(target)
        with turn(target):
            self.folder = Path(tempfile.mkdtemp(prefix=f"{_prefix(target)}-", dir=target.parent))
            self._lock = FileLock(self.folder / _LOCK, thread_local=False)
            self._lock.acquire()

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)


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
