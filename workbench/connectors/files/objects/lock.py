"""One writer at a time changes an object, on whichever machines they run.

pyarrow has no conditional write. So a writer puts a marker beside the object and then lists the markers. The
stores list what was put before, so of two writers at least one sees the other, and steps back.
"""

import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from workbench.connectors.files.objects.store import Store
from workbench.connectors.files.targets.atomic_write import hidden_prefix
from workbench.errors import WorkbenchError

_WAIT_SECONDS = 60
_ABANDONED_AFTER = timedelta(minutes=15)
_UPLOAD, _MARKER = ".tmp", ".lock"


def _prefix(store: Store) -> str:
    folder, _, name = store.key.rpartition("/")
    return f"{folder}/{hidden_prefix(name)}-"


def new_upload_key(store: Store) -> str:
    return f"{_prefix(store)}{uuid.uuid4().hex}{_UPLOAD}"


def marker_of(upload: str) -> str:
    return upload.removesuffix(_UPLOAD) + _MARKER


@contextmanager
def locked(store: Store, upload: str) -> Iterator[None]:
    """For the writer that will copy `upload` to the store's key."""
    marker, deadline = marker_of(upload), time.monotonic() + _WAIT_SECONDS
    try:
        while not _is_alone(store, marker):
            store.fs.delete_file(marker)
            if time.monotonic() > deadline:
                raise WorkbenchError(
                    f"Another run is writing {store.url}, so nothing was written. Run again. "
                    f"One that was killed holds it for up to {_ABANDONED_AFTER.seconds // 60} minutes."
                )
            time.sleep(random.uniform(0.05, 1))
        yield
    finally:
        with suppress(OSError):
            store.fs.delete_file(marker)


def _is_alone(store: Store, marker: str) -> bool:
    store.fs.open_output_stream(marker).close()
    listed = store.under(marker.rpartition("/")[0])
    if marker not in listed:
        raise WorkbenchError(
            f"The store of {store.url} does not list a new object, so runs cannot take turns."
        )
    is_alone = True
    for key, about in listed.items():
        if key == marker or not (key.startswith(_prefix(store)) and key.endswith(_MARKER)):
            continue
        if listed[marker].mtime - about.mtime < _ABANDONED_AFTER:
            is_alone = False
            continue
        # Should that writer wake up, it has nothing left to copy.
        for each in (key.removesuffix(_MARKER) + _UPLOAD, key):
            with suppress(FileNotFoundError):
                store.fs.delete_file(each)
    return is_alone
