"""The parts of a workspace that reviews use."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.settings import Settings
from workbench.store.database import Store

if TYPE_CHECKING:
    from workbench.accounts.users import Accounts
    from workbench.engine.session import Session


@dataclass(frozen=True)
class Home:
    store: Store
    settings: Settings
    folder: Path
    accounts: Accounts

    def clear_killed_jobs(self) -> None:
        """Their scratch folders hold records. A job's lock dies with its process."""
        from filelock import FileLock, Timeout

        for scratch in self.folder.glob("running/review-*/"):
            with suppress(Timeout), FileLock(f"{scratch}.lock", timeout=0):
                shutil.rmtree(scratch, ignore_errors=True)

    @contextmanager
    def session(self, job: str) -> Iterator[Session]:
        """A job has one scratch folder, so its next turn clears away the records that a killed one left."""
        from filelock import FileLock

        from workbench.engine.session import Session

        scratch = self.folder / "running" / f"review-{job}"
        with FileLock(f"{scratch}.lock"):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            with Session(scratch, self.settings.memory_limit) as session:
                yield session
