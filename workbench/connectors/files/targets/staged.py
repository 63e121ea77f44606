"""The base classes of file targets: written aside, then published."""

from __future__ import annotations

import json
import os
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from workbench.connectors.contract import Account, Context, Scan, Staged
from workbench.connectors.files.options import FileOptions
from workbench.connectors.files.paths import file_errors, identity, positions
from workbench.connectors.files.targets.atomic_write import folder_beside, put_in_place, target_lock
from workbench.connectors.files.types.casts import declared_types, fit
from workbench.engine.types import Column, Kind, find_column
from workbench.errors import WorkbenchError


class StagedFile(Staged):
    method = ""

    def __init__(self, context: Context, file: FileOptions, path: Path) -> None:
        super().__init__(context)
        self.file, self.path, self.session = file, path, context.session
        with file_errors(file.describe(), "write"):
            if path.exists() and not os.access(path, os.W_OK):
                raise PermissionError("it is read-only")
            self._held = ExitStack()
            self.folder = self._held.enter_context(folder_beside(path))
        self.whole = self.folder / f"whole{''.join(path.suffixes[-2:])}"
        """The target's next version."""
        self._account = Account()
        self._before = identity(path)

    @abstractmethod
    def write(self, relation: str) -> None:
        """Writes this run's rows aside. `whole` then has them, and whatever the target is to keep."""

    @property
    def exists(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    @property
    def extends(self) -> bool:
        return self.file.appends and self.exists

    def declared(self, relation: str) -> dict[str, str]:
        return declared_types(self.session, relation, self.file.types, self.file.describe())

    def fitted(self, relation: str, types: Mapping[str, str], checks: Sequence[tuple[str, str]] = ()) -> str:
        where = f"Writing {self.file.describe()}"
        asked = bool(self.file.types)
        rows, self._account = fit(self.context, relation, types, self.file.overflow, where, checks, asked)
        return rows

    def ordered_as(self, relation: str, names: Sequence[str]) -> list[Column]:
        """The relation's columns in the order of the target's, which must be the same ones."""
        columns = self.session.columns(relation)
        order = positions(names, [column.name for column in columns], self.path.name, "its new rows")
        return [columns[position] for position in order]

    def columns(self) -> Sequence[Column]:
        return self.session.columns(self.load())

    def account(self) -> Account:
        return replace(self._account, method=f"{self.method}, appended" if self.file.appends else self.method)

    @property
    def receipt(self) -> str:
        return json.dumps([self.folder.name, self.whole.name, self._before, identity(self.whole)])

    def publish(self) -> None:
        with file_errors(self.file.describe(), "write"), target_lock(self.path):
            if identity(self.path) != self._before:
                self.merge_changes()
            put_in_place(self.whole, self.path)

    def merge_changes(self) -> None:
        """The target has changed since staging, and what it has gained must not be lost."""
        if self.file.appends:
            raise WorkbenchError(
                f"{self.file.describe()} changed during the run, so nothing was appended to it. Run again."
            )

    def close(self) -> None:
        self._held.close()


class StagedCells(StagedFile):
    """A format whose cells are costly to parse, so they are read back only if they may have changed."""

    exact_kinds: ClassVar[frozenset[Kind]]
    """Every value of these reads back as it was written. A property test holds each format to that."""
    given: str
    """The rows that were written. Like every relation of a flow, it is the same at each scan."""

    def columns(self) -> Sequence[Column]:
        return self.session.columns(self.given)

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        columns = self.columns()
        if all(find_column(columns, name, self.path.name).kind in self.exact_kinds for name in used):
            return self.session.rows(query(Scan(self.given, columns)))
        return super().aggregate(query, used)


def was_published(path: Path, receipt: str) -> bool | None:
    folder, whole, before, after = json.loads(receipt)
    now = identity(path)
    if now == after:
        return True
    if now == before:
        return False
    # Publishing moves the file out of its folder.
    return not (path.parent / folder / whole).exists() if (path.parent / folder).exists() else None
