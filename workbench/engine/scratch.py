"""Scratch folders that outlive no process for long, even one that is killed."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".workbench-scratch-"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A folder's lock dies with its process, so a free lock marks a folder to clear away."""
    parent = parent or Path(tempfile.gettempdir())
    for other in parent.glob(f"{_PREFIX}*.lock"):
        with suppress(OSError), FileLock(other, timeout=0):
            _clear(other)
    lock = parent / f"{_PREFIX}{uuid.uuid4().hex}.lock"
    with FileLock(lock, mode=0o600, thread_local=False):
        try:
            lock.with_suffix("").mkdir(mode=0o700)
            yield lock.with_suffix("")
        finally:
            _clear(lock)


def _clear(lock: Path) -> None:
    shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    with suppress(OSError):
        lock.unlink()
