"""Scratch folders that outlive no process for long, even one that is killed."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock


@contextmanager
def scratch_folder(parent: Path | None = None, prefix: str = ".workbench-scratch-") -> Iterator[Path]:
    parent = parent or Path(tempfile.gettempdir())
    clear_stale(parent, prefix)
    lock = parent / f"{prefix}{uuid.uuid4().hex}.lock"
    with FileLock(lock, mode=0o600, thread_local=False):
        try:
            lock.with_suffix("").mkdir(mode=0o700)
            yield lock.with_suffix("")
        finally:
            _clear(lock)


def clear_stale(parent: Path, prefix: str) -> None:
    """A folder's lock dies with its process, so a free lock marks a folder that a kill left."""
    for other in parent.glob(f"{prefix}*.lock"):
        with suppress(OSError), FileLock(other, timeout=0):
            _clear(other)


def _clear(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    with suppress(OSError):
        lock.unlink()
