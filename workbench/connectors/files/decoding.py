"""A file's bytes as text."""

import codecs
import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import chardet

from workbench.connectors.files.limits import ENCODING_SAMPLE
from workbench.connectors.files.paths import file_errors, is_gzip
from workbench.errors import WorkbenchError

# Among all code pages, a short Western file is often taken for a Central European one.
_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def open_bytes(path: Path) -> gzip.GzipFile | BinaryIO:
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def encoding_of(path: Path, given: str | None) -> str:
    if given:
        return codecs.lookup(given).name
    with file_errors(path.name), open_bytes(path) as file:
        sample = file.read(ENCODING_SAMPLE)
    found = chardet.detect(
        sample, max_bytes=ENCODING_SAMPLE, include_encodings=_CANDIDATES, compat_names=False
    )
    if found["encoding"] is None:
        raise WorkbenchError(
            f"{path.name} is not a text file. Give it the ending of its real format, or name its encoding=."
        )
    return found["encoding"].replace("ascii", "utf-8")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIOWrapper]:
    with file_errors(path.name), open_bytes(path) as file:
        try:
            yield TextIOWrapper(file, encoding, newline="")
        except UnicodeError as error:
            raise WorkbenchError(
                f"{path.name} is not {encoding} throughout ({getattr(error, 'reason', error)}). "
                'Name its encoding, such as encoding="cp1252", or save it as UTF-8.'
            ) from None
