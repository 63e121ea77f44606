"""What a connector gives to flows, diffs and matching."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.settings import Datastore, Settings


@runtime_checkable
class Workspace(Protocol):
    """A workspace, as far as reading needs one."""

    path: Path
    settings: Settings


@dataclass(frozen=True)
class Context:
    session: Session
    folder: Path = field(default_factory=Path.cwd)
    """Relative paths start here."""
    datastores: Mapping[str, str | Datastore] = field(default_factory=dict)
    preview: bool = False
    """A preview writes nothing outside the session's scratch folder, not even an overflow file."""
    workspace: Path | None = None
    """The relative SQLite path of a named datastore starts here."""
    variables: Mapping[str, object] = field(default_factory=dict)
    """By their full names, such as $G_day."""


def outside_a_run(workspace: Workspace | None) -> Context:
    """With the workspace's datastores and its limit on memory. The caller closes the new session."""
    settings, folder = (workspace.settings, workspace.path) if workspace else (Settings(), None)
    session = Session(memory_limit=settings.memory_limit)
    return Context(session, datastores=settings.datastores, workspace=folder)


@dataclass(frozen=True)
class Scan:
    """Rows that a query can select from, in the engine that holds them."""

    relation: str
    columns: Sequence[Column]
    dialect: str = "duckdb"


@dataclass(frozen=True)
class ErrorRow:
    place: str
    reason: str
    content: str = ""


@dataclass(frozen=True)
class Account:
    """How the rows were read or written, for the run's report."""

    method: str = ""
    """Such as "semicolons, decimal comma" or "computed in PostgreSQL". It holds no row's values."""
    rejected: int = 0
    error_rows: Sequence[ErrorRow] = ()
    """The first few of those rejected."""
    overflow: str | None = None
    """The file that this run's error rows went to."""
    left_out: Sequence[str] = ()
    """The lines of a file that have values and are no rows, such as "totals on line 9"."""


class Reading(ABC):
    """An opened source. Opening reads no more than a header or a sample."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def columns(self) -> Sequence[Column]:
        """The names are final. Unless `types_known`, the types are a guess until the rows are read."""

    @property
    def types_known(self) -> bool:
        return True

    @property
    def types_declared(self) -> bool:
        """The source states its types, as Parquet and databases do, so an empty column has one too."""
        return False

    @abstractmethod
    def load(self) -> str:
        """The good rows as a DuckDB relation that is the same, in the same order, at every scan.

        Only the first call does any work. The result follows FROM, and may be given an alias.
        """

    def aggregate(self, query: Callable[[Scan], str], used: Collection[str]) -> list[tuple[Any, ...]]:
        """Run one query, which reads only the columns `used`, where the data lives.

        `query` may be called again if the types turn out to be other than guessed.
        """
        relation = self.load()
        return self.context.session.rows(query(Scan(relation, self.columns())))

    def as_written(self, name: str, declared: bool) -> str:
        """A file's cells, `written` and `typed`, or "". `declared` asks also where types= names it."""
        return ""

    def account(self) -> Account:
        """Complete once `load` or `aggregate` has run."""
        return Account()

    @property
    def workbooks(self) -> list[Path]:
        """Those that it reads with no sheet named."""
        return []

    def verify(self) -> None:  # noqa: B027
        """Raise if the source changed while it was being read."""

    def close(self) -> None:  # noqa: B027
        """Release connections and locks. For a staged target, drop what was not published."""


class LocalRows(Reading):
    """Rows that are in the session already, or will be once `scan` is called."""

    def __init__(self, context: Context, scan: Callable[[], Scan], account: Account | None = None) -> None:
        super().__init__(context)
        self._scan, self._account = cache(scan), account or Account()

    def columns(self) -> Sequence[Column]:
        return self._scan().columns

    def load(self) -> str:
        return self._scan().relation

    def account(self) -> Account:
        return self._account


class Staged(Reading):
    """This run's rows, written aside. As a reading, it gives them as the target now holds them."""

    rows_before = 0
    """How many rows an append found, or the last one's number, so that a retry can pass over them."""
    has_zones = True
    """The target has a type for times with a zone."""

    @property
    @abstractmethod
    def receipt(self) -> str:
        """Recorded before `publish`, so that after a kill `Target.settle` can tell what happened."""

    @abstractmethod
    def publish(self) -> None:
        """Make the rows the target's, all at once."""

    def unlock(self) -> None:
        """Others may need the target before it is published, so hold no lock that keeps readers out."""


@runtime_checkable
class Source(Protocol):
    def open(self, context: Context) -> Reading: ...

    def describe(self) -> str:
        """A short name for people, with no password in it."""


@runtime_checkable
class Target(Protocol):
    @property
    def appends(self) -> bool: ...

    def check_target(self) -> None:
        """Raise unless this can be a target; a table or a workbook must name its `mode`. Reads nothing."""

    def stage(self, context: Context, relation: str) -> Staged: ...

    def settle(self, context: Context, receipt: str) -> bool | None:
        """After a kill: clear away what is left, and say if it was published (None: cannot tell)."""

    def describe(self) -> str: ...
