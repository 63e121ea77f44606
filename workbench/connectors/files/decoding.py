"""A file's bytes as text."""

import codecs
import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import chardet

from workbench.connectors.files.limits import ENCODING_SAMPLE
from workbench.connectors.files.paths import file_errors, is_gzip
from workbench.errors import WorkbenchError

_READ = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# A few names are too little to tell these from each other, or from Windows-1252, so the user must confirm.
_ASKED = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "cp932", "gb18030", "cp949")
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}+[\x80-\xff][@-\xff]{0,40}")


def open_bytes(path: Path) -> gzip.GzipFile | BinaryIO:
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def encoding_of(path: Path, given: str | None) -> str:
    if given:
        return codecs.lookup(given).name
    with file_errors(path.name), open_bytes(path) as file:
        sample = file.read(ENCODING_SAMPLE)
    found = chardet.detect(
        sample, max_bytes=ENCODING_SAMPLE, include_encodings=_READ + _ASKED, compat_names=False
    )
    if found["encoding"] is None:
        raise WorkbenchError(
            f"{path.name} is not a text file. Give it the ending of its real format, or name its encoding=."
        )
    if found["encoding"] in _ASKED:
        return _confirmed(path, sample, found["encoding"])
    return found["encoding"].replace("ascii", "utf-8")


def _confirmed(path: Path, sample: bytes, guess: str) -> str:
    """A guess stands only where it makes no difference."""
    for word in (found[0] for found in _FOREIGN_WORD.finditer(sample)):
        if (guessed := word.decode(guess, "replace")) != (western := word.decode("cp1252", "replace")):
            raise WorkbenchError(
                f"{path.name} does not say its encoding: a word can be '{guessed}' ({guess}) or '{western}' "
                f'(cp1252). Add encoding="{guess}" or the right one, or save it as UTF-8.'
            )
    return "cp1252"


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
