"""Which files a path means, what format they have, and whether they changed."""

import glob
import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, Protocol
from urllib.parse import unquote

from workbench.engine.quoting import literal
from workbench.errors import WorkbenchError, advice

Format = Literal["csv", "excel", "parquet", "jsonl", "duckdb"]
SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"), "csv"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".mhtml", ".mht"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".duckdb", ".ddb", ".db"), "duckdb"),
}


def is_url(name: object) -> bool:
    """It names a file in an object store."""
    return bool(re.match("(s3|gs|gcs|abfss?)://", str(name)))


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    return (path.with_suffix("") if is_gzip(path) else path).suffix.lower()


def format_of(path: Path) -> Format:
    found = SUFFIXES.get(suffix_of(path) or ".csv")
    if found is None or (is_gzip(path) and found not in ("csv", "jsonl")):
        raise WorkbenchError(
            f"Cannot tell the format of {path.name} from its name. It must end in {', '.join(SUFFIXES)}, "
            "or .gz after a text format."
        )
    return found


def check_name(path: Path) -> Path:
    """Neither DuckDB nor the history can hold a name whose bytes are not text."""
    if (shown := _shown(str(path))) != str(path):
        raise WorkbenchError(f"The name {shown} is not UTF-8. Rename the file or its folder.")
    return path


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()


def locate(folder: Path, name: object) -> Path:
    """A URL gives a path that leads nowhere, but by which two names can be compared."""
    if is_url(name):
        return Path("/", str(name))
    return check_name(folder / _from_home(str(name)))


def _from_home(name: str) -> str:
    """Unlike pathlib, this leaves ~orders.csv as it is."""
    return os.path.expanduser(name)  # noqa: PTH111


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The file of that very name or, failing that, those that the glob matches."""
    path = locate(folder, pattern)
    with file_errors(pattern):
        if path.is_file():
            return [path]
        if path.is_dir():
            inside = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
            return [check_name(path / name) for name in dataset_files(inside, pattern)]
        names = glob.glob(_from_home(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
        # Excel keeps a ~$ file beside each open workbook.
        found = [folder / name for name in sorted(names) if not Path(name).name.startswith("~$")]
        if files := [check_name(file) for file in found if file.is_file()]:
            return files
        beside = [_shown(file.name) for file in path.parent.glob("*") if suffix_of(file) in SUFFIXES]
    hint = advice(path.name, beside) if beside else "Check the path."
    raise WorkbenchError(f"There is no file {path}. {hint}")


def glob_matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """For a file that `glob` cannot see. As there, a wildcard does not match a hidden name."""
    if not pattern or not parts:
        return not pattern and not parts
    is_hidden = parts[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        rest = pattern[1:] or ["*"]
        return glob_matches(rest, parts) or (not is_hidden and glob_matches(pattern, parts[1:]))
    fits = parts[0] == pattern[0] or (not is_hidden and fnmatchcase(parts[0], pattern[0]))
    return fits and glob_matches(pattern[1:], parts[1:])


def dataset_files(inside: Sequence[str], folder: str) -> list[str]:
    """Of the files in a folder, those of a Parquet dataset as Spark, Hive and pandas write one."""
    if any(
        name.startswith(("_delta_log/", ".hoodie/")) or name.endswith(".metadata.json") for name in inside
    ):
        raise WorkbenchError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files hold old rows too. Use Spark."
        )
    data = [name for name in inside if not re.search("(^|/)[._][^/=]*(/|$)", name)]
    if not data or any(SUFFIXES.get(suffix_of(Path(name))) != "parquet" for name in data):
        raise WorkbenchError(
            f"{folder} is a folder. Name a file, or a glob such as {folder.rstrip('/')}/*.csv."
        )
    return data


def partitions_of(path: str, pattern: str) -> dict[str, str | None]:
    """What folders such as day=2026-09-25 say of a file. One that the pattern names in full says nothing."""
    named = set(re.split(r"[/\\]", pattern))
    folders = (folder.partition("=") for folder in re.split(r"[/\\]", path)[:-1] if folder not in named)
    return {
        unquote(key): None if value in ("", "__HIVE_DEFAULT_PARTITION__") else unquote(value)
        for key, is_one, value in folders
        if key and is_one
    }


def partition_values(
    partitions: Sequence[Mapping[str, str | None]], names: Sequence[str]
) -> dict[str, list[str | None]]:
    """By key, each file's value. A key that the files have as a column is left to them."""
    own = {name.casefold() for name in names}
    keys = dict.fromkeys(key for each in partitions for key in each if key.casefold() not in own)
    return {key: [each.get(key) for each in partitions] for key in keys}


def path_literal(path: Path) -> str:
    """The path as SQL, such that DuckDB does not take it for a glob."""
    return literal(glob.escape(str(path.absolute())))


def identity(path: Path) -> list[int] | None:
    """Differs once the file is rewritten or replaced."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return [status.st_ino, status.st_mtime_ns, status.st_size]


class Watch(Protocol):
    def verify(self) -> None:
        """Raises if a file has changed since it was opened."""


class FileWatch:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._before = {path: identity(path) for path in paths}

    def verify(self) -> None:
        for path, before in self._before.items():
            if identity(path) != before:
                raise WorkbenchError(f"{path.name} changed while it was read. Run again once it is complete.")


@contextmanager
def file_errors(name: object, doing: str = "read") -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error):
        raise WorkbenchError(f"{name} is cut short or damaged. Fetch or export it again.") from None
    except OSError as error:
        path = Path(str(error.filename))
        is_blocked = isinstance(error, FileExistsError | NotADirectoryError)
        files = (each.name for each in (path, *path.parents) if is_blocked and each.is_file())
        why = next((f"{each} is a file, not a folder" for each in files), error.strerror or error)
        raise WorkbenchError(f"Cannot {doing} {name}: {why}.") from None


def positions(names: Sequence[str], among: Sequence[str], first: str, other: str) -> list[int]:
    """Where each name is among another file's columns, which must be the same in any order."""
    found = {name.casefold(): position for position, name in enumerate(among)}
    in_both = found.keys() & {name.casefold() for name in names}
    if odd := [name for name in (*names, *among) if name.casefold() not in in_both]:
        raise WorkbenchError(
            f"{first} and {other} must have the same columns, but only one has {', '.join(odd[:10])}."
        )
    return [found[name.casefold()] for name in names]
