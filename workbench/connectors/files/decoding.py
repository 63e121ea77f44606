"""A file's bytes as text."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase, TextIOWrapper
from itertools import chain, islice
from pathlib import Path

import chardet

from workbench.connectors.files.paths import file_errors, is_gzip
from workbench.errors import WorkbenchError

_BLOCK = 1 << 16
# Among all code pages, a short Western file is often taken for a Central European one.
_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_CANDIDATES_OF_OTHER_SCRIPTS = ("cp1251", "cp932")


def open_bytes(path: Path) -> BufferedIOBase:
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def encoding_of(path: Path, reach: int | None) -> str:
    """Judged by the first block, within `reach` bytes, that can tell encodings apart."""
    with file_errors(path.name), open_bytes(path) as file:
        first = file.read(_BLOCK)
        later = islice(iter(partial(file.read, _BLOCK), b""), reach and reach // _BLOCK)
        sample = next((block for block in chain([first], later) if not block.isascii()), first)
    candidates = _CANDIDATES + _CANDIDATES_OF_OTHER_SCRIPTS
    encoding = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if encoding is None:
        raise WorkbenchError(
            f"{path.name} is not a text file. Give it the ending of its real format, or name its encoding=."
        )
    return encoding


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIOWrapper]:
    with file_errors(path.name), open_bytes(path) as file:
        try:
            yield TextIOWrapper(file, encoding, newline="")  # type: ignore[type-var]
        except UnicodeError as error:
            raise WorkbenchError(
                f"{path.name} is not {encoding} throughout ({getattr(error, 'reason', error)}). "
                'Name its encoding, such as encoding="cp1252", or save it as UTF-8.'
            ) from None
