"""A form that saves YAML, and asks before it writes over someone else's file or changes."""

import os
from collections.abc import Callable
from pathlib import Path

from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.reports.markup import render


class Saving:
    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        """The file that was opened or last saved."""
        self._as_last_seen = _content(file)
        self._saved: object = None
        self._in_the_way: Path | None = None

    def draw(self, subject: object, name: str, use: str) -> Markup:
        """`use` tells what to do with the file, whose path goes at {}."""
        path = os.path.relpath(self.file) if self.file else f"{name}.yaml"
        return render(
            Path(__file__).with_suffix(".html"),
            path=path,
            use=use.format(path),
            saved=self._saved == subject,
            in_the_way=self._in_the_way,
            changed=self._in_the_way == self.file,
        )

    def save(self, form: dict[str, str], subject: object, write: Callable[[Path], None]) -> None:
        path = Path(form["path"].strip()).expanduser().resolve()
        if path.suffix not in (".yaml", ".yml"):
            raise WorkbenchError(f"The file's name must end in .yaml, and {path.name} does not.")
        still_ours = path == self.file and _content(path) == self._as_last_seen
        agreed = still_ours or (path == self._in_the_way and "replace" in form)
        self._in_the_way = path if path.exists() and not agreed else None
        if self._in_the_way:
            return
        try:
            write(path)
        except OSError as error:
            raise WorkbenchError(f"Cannot write {path}: {error.strerror}.") from error
        self.file, self._saved, self._as_last_seen = path, subject, _content(path)


def _content(file: Path | None) -> bytes | None:
    try:
        return file.read_bytes() if file else None
    except OSError:
        return None
