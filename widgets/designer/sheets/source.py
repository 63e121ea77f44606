"""Adding a source: a file that is picked or uploaded, or a table."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from widgets.designer.design import Design, Panel
from widgets.designer.sheets.upload import Upload
from workbench.connectors.files.limits import LARGEST_UPLOAD
from workbench.connectors.files.paths import SUFFIXES, suffix_of
from workbench.connectors.table import Table, list_tables
from workbench.errors import WorkbenchError
from workbench.reports.tables import Page
from workbench.store.datastores import is_url

_LISTED = 24
_FLOWS = (".yaml", ".yml")
_DATABASES = (".db", ".sqlite", ".sqlite3")


class SourceSheet(Panel):
    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self.place, self.sought, self.datastore = "files", "", ""
        self._folder, self._page = design.flow.folder, 0
        self._entries: list[tuple[str, str]] | None = None
        self._tables: list[str] = []
        self._upload: Upload | None = None

    def values(self) -> dict[str, Any]:
        if self._entries is None:
            self._entries = _entries(self._folder)
        entries = self._entries if self.place == "files" else [(name, "table") for name in self._tables]
        found = [entry for entry in entries if self.sought.casefold() in entry[0].casefold()]
        page = Page(len(found), self._page, _LISTED)
        return {
            "folder": self._relative(self._folder),
            "entries": found[page.start : page.stop],
            "page": page,
            "datastores": sorted(self.design.ws.settings.datastores),
            "endings": ",".join([*SUFFIXES, ".gz"]),
            "largest_mb": LARGEST_UPLOAD // 1_000_000,
            "upload": self._upload,
        }

    def do_place(self, place: str) -> None:
        self.place, self.sought, self._page = place, "", 0

    def do_find_entry(self, text: str) -> None:
        self.sought, self._page = text, 0

    def do_entry_page(self, number: str) -> None:
        self._page = int(number)

    def do_type_path(self, form: dict[str, str]) -> None:
        self.do_open_entry(form["path"].strip())

    def do_open_entry(self, name: str) -> None:
        if self.place == "tables":
            return self._add(name.rpartition(".")[2], Table(self.datastore, name))
        path = Path(os.path.normpath(self._folder / Path(name).expanduser()))
        if path.is_dir():
            self._entries = _entries(path)
            self._folder, self.sought, self._page = path, "", 0
        elif path.suffix in _FLOWS:
            self.design.open(path)
        else:
            self._add_file(path)
        return None

    def do_connect(self, form: dict[str, str]) -> None:
        ws, datastore, self._tables = self.design.ws, form["datastore"].strip(), []
        # A relative SQLite path must start where it will when the table is read.
        folder = self.design.flow.folder if is_url(datastore) else ws.path
        self._tables = list_tables(datastore, ws.settings.datastores, folder)
        self.datastore, self._page = datastore, 0

    def do_upload(self, part: dict[str, Any], buffers: Sequence[memoryview] = ()) -> None:
        upload, self._upload = self._upload, None
        if not part["start"] or upload is None:
            upload = Upload(part["name"], part["size"])
        upload.add(part["start"], b"".join(buffers))
        if not upload.complete:
            self._upload = upload
            return
        self._add_file(upload.save(self.design.ws.path / "uploads"))
        if part.get("more"):
            self.design.sheet = self

    def _add_file(self, path: Path) -> None:
        if _is_sqlite(path):
            self.do_place("tables")
            self.do_connect({"datastore": f"sqlite:///{self._relative(path)}"})
        else:
            self._add(path.name.partition(".")[0], self._relative(path))

    def _add(self, wish: str, source: object) -> None:
        design = self.design
        name = design.flow.free_name(wish)
        design.change(design.flow.source(name, source))
        design.tab, self._entries = "data", None
        design.select(name)

    def _relative(self, path: Path) -> str:
        home = self.design.flow.folder
        return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()


def _is_sqlite(path: Path) -> bool:
    if path.suffix.lower() in _DATABASES:
        with suppress(OSError), path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    return False


def _entries(folder: Path) -> list[tuple[str, str]]:
    """Names and kinds, folders first."""
    try:
        found = sorted(os.scandir(folder), key=lambda each: (not each.is_dir(), each.name.casefold()))
    except OSError as error:
        raise WorkbenchError(f"Cannot list {folder}: {error.strerror}.") from error
    kinds = SUFFIXES | dict.fromkeys(_FLOWS, "flow") | dict.fromkeys(_DATABASES, "tables")
    named = ((each.name, "folder" if each.is_dir() else kinds.get(suffix_of(Path(each)))) for each in found)
    return [(name, kind) for name, kind in named if kind and not name.startswith((".", "__", "~$"))]
