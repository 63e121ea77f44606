"""An object as a target: made as a local file, uploaded under a hidden name, and published by one copy."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.connectors.contract import Account, Context, Scan, Staged
from workbench.connectors.files.limits import LARGEST_OBJECT
from workbench.connectors.files.objects.lock import locked, marker_of, new_upload_key
from workbench.connectors.files.objects.store import Store
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import format_of
from workbench.connectors.files.targets import stage
from workbench.connectors.files.targets.atomic_write import HIDDEN
from workbench.engine.types import Column
from workbench.errors import WorkbenchError

_STALE_SECONDS = 7 * 86_400
_COPIED_PER_SECOND = 20_000_000
"""Bytes, at the least."""


class StagedObject(Staged):
    """The library completes an upload that was broken off, so the target's own key is never uploaded to."""

    def __init__(self, context: Context, file: FileOptions, relation: str) -> None:
        super().__init__(context)
        self._store = store = Store(file.describe())
        self._folder, _, name = store.key.rpartition("/")
        self._aside = new_upload_key(store)
        self._local = context.session.scratch / context.session.fresh_name("object") / name
        self._keeps_rows = file.appends or format_of(self._local) == "excel"
        with store.errors("write"):
            self._fetch()
            # An object of a folder's name would be read in place of the folder's files.
            if not self._before and store.is_folder():
                raise WorkbenchError(f"Cannot write {store.url}: it is a folder. Name a file.")
        self._staged = stage(context, file, self._local, relation)
        try:
            with store.errors("write"):
                self._upload(self._staged.whole)
        except BaseException:
            self.close()
            raise
        self.rows_before = self._staged.rows_before
        self._receipt = json.dumps([self._aside, self._before, _digest(self._staged.whole)])

    def _fetch(self) -> None:
        self._before = self._store.version(self._store.key)
        if self._before and self._keeps_rows:
            self._store.download(self._store.key, self._local)

    def _upload(self, path: Path) -> None:
        if path.stat().st_size > LARGEST_OBJECT:
            raise WorkbenchError(
                f"{self._store.url} would be over the limit of {LARGEST_OBJECT:,} bytes. Write several files."
            )
        self._store.upload(path, self._aside)

    def columns(self) -> Sequence[Column]:
        return self._staged.columns()

    def load(self) -> str:
        return self._staged.load()

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        return self._staged.aggregate(query, used)

    def account(self) -> Account:
        return self._staged.account()

    @property
    def receipt(self) -> str:
        return self._receipt

    def publish(self) -> None:
        store = self._store
        with store.errors("write"), locked(store, self._aside):
            if self._keeps_rows and store.version(store.key) != self._before:
                # The local target then refuses to append, or takes in the workbook's other sheets.
                self._local.unlink(missing_ok=True)
                self._fetch()
                self._staged.publish()
                self._upload(self._local)
            store.fs.copy_file(self._aside, store.key)

    def close(self) -> None:
        self._staged.close()
        with suppress(OSError):
            self._store.fs.delete_file(self._aside)
            for key, about in self._store.under(self._folder).items():
                if (
                    about.base_name.startswith(HIDDEN)
                    and about.mtime.timestamp() < time.time() - _STALE_SECONDS
                ):
                    self._store.fs.delete_file(key)


def settle_object(context: Context, url: str, receipt: str) -> bool | None:
    store, (aside, before, digest) = Store(url), json.loads(receipt)
    with store.errors():
        if store.version(marker_of(aside)) and (upload := store.fs.get_file_info(aside)).is_file:
            # The store finishes a copy even if the run that asked for it has died.
            deadline = time.monotonic() + 2 + upload.size / _COPIED_PER_SECOND
            while store.version(store.key) == before and time.monotonic() < deadline:
                time.sleep(0.2)
        for key in (aside, marker_of(aside)):
            with suppress(OSError):
                store.fs.delete_file(key)
        if (now := store.version(store.key)) == before:
            return False
        copy = context.session.scratch / context.session.fresh_name("object")
        return True if now and _digest(store.download(store.key, copy)) == digest else None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
