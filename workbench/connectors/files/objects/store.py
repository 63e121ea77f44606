"""Lists, fetches and stores the objects of a bucket."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import fs

from workbench.connectors.files.paths import dataset_files, glob_matches
from workbench.errors import WorkbenchError

T = TypeVar("T")
_BLOCK = 1 << 24


class Store:
    """The store of a URL. A key is the library's path, which starts with the bucket."""

    def __init__(self, url: str) -> None:
        self.url = url
        scheme, _, rest = url.partition("://")
        host, _, inside = rest.partition("/")
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        with self.errors():
            if scheme == "s3" and endpoint:
                # Given a URL, the library would ask Amazon for the bucket's region.
                self.fs, root = fs.S3FileSystem(endpoint_override=endpoint, request_timeout=60), host
            else:
                self.fs, root = fs.FileSystem.from_uri(f"{scheme}://{host}")
        self.key = f"{root.rstrip('/')}/{inside}".rstrip("/")

    @contextmanager
    def errors(self, doing: str = "read") -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            denied = re.search("DENIED|40[13]|INVALID_ACCESS_KEY|SIGNATURE", str(error))
            remedy = (
                "Check the credentials and what they allow." if denied else "Check the address, or try again."
            )
            raise WorkbenchError(f"Cannot {doing} {self.url}: {str(error).rstrip('.')}. {remedy}") from None

    def find(self) -> list[str]:
        """The object of that very name, the Parquet files of that folder, or those that the glob matches."""
        parts = self.key.split("/")
        fixed = next((n for n, part in enumerate(parts) if n and re.search(r"[*?\[]", part)), len(parts))
        with self.errors():
            kind = None if "*" in self.key else self.fs.get_file_info(self.key).type
            if kind == fs.FileType.File:
                return [self.key]
            if kind == fs.FileType.Directory:
                inside = [key.removeprefix(f"{self.key}/") for key in self.under(self.key, recursive=True)]
                return [f"{self.key}/{name}" for name in dataset_files(inside, self.url)]
            pattern = parts[fixed:]
            listed = (
                self.under("/".join(parts[:fixed]), len(pattern) > 1 or "**" in pattern) if pattern else {}
            )
        if found := [key for key in listed if glob_matches(pattern, key.split("/")[fixed:])]:
            return found
        raise WorkbenchError(f"There is no file {self.url}. Check the path.")

    def is_folder(self) -> bool:
        return bool(self.fs.get_file_info(self.key).type == fs.FileType.Directory)

    def under(self, folder: str, recursive: bool = False) -> dict[str, Any]:
        """By key, in order, what the library tells of each object."""
        found = self.fs.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=recursive))
        return {each.path: each for each in sorted(found, key=lambda each: each.path) if each.is_file}

    def version(self, key: str) -> list[object] | None:
        """Differs once the object is written again. None if there is none."""
        try:
            with self.fs.open_input_file(key) as file:
                about = file.metadata()
                tag = about.get("ETag") or about.get("etag") or self.fs.get_file_info(key).mtime_ns
                return [file.size(), str(tag), str(about.get("Last-Modified"))]
        except FileNotFoundError:
            return None

    def download(self, key: str, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with self.fs.open_input_stream(key, compression=None) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy, _BLOCK)
        return path

    def upload(self, path: Path, key: str) -> None:
        with path.open("rb") as source, self.fs.open_output_stream(key, compression=None) as copy:
            shutil.copyfileobj(source, copy, _BLOCK)

    def each(self, work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """Several requests at a time."""
        with self.errors(), ThreadPoolExecutor(8) as pool:
            return list(pool.map(work, items))


class ObjectWatch:
    def __init__(self, store: Store, keys: Sequence[str]) -> None:
        self._store, self._keys, self._before = store, keys, store.each(store.version, keys)

    def verify(self) -> None:
        now = self._store.each(self._store.version, self._keys)
        for key, before, after in zip(self._keys, self._before, now, strict=True):
            if before != after:
                raise WorkbenchError(f"{key} changed while it was read. Run again once it is complete.")
