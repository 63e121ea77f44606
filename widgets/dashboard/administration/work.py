"""A review's tasks, what is stuck, and its log."""

from typing import Any

from widgets.dashboard.administration.tab import ReviewTab
from workbench.errors import counted, unknown

_LOG_KINDS = ("csv", "xlsx")


class WorkTab(ReviewTab):
    template = "work.html"

    def values(self) -> dict[str, Any]:
        tasks = self.review.tasks()[::-1]
        return {
            "review": self.review.name,
            "tasks": sorted(tasks, key=lambda task: not task.todo),
            "without_team": sum(task.todo for task in tasks if task.team is None),
            "problems": self.review.problems()[::-1],
            "backlog": self.review.backlog(),
        }

    def do_collect(self, _: object) -> None:
        self.busy = "Collecting…"
        self.notice = str(self.review.collect())

    def do_write_back(self, _: object) -> None:
        self.busy = "Writing…"
        self.notice = f"{counted(self.review.write_back(), 'group')} written to the staging table."

    def do_export(self, kind: str) -> None:
        if kind not in _LOG_KINDS:
            raise unknown("kind of file", kind, _LOG_KINDS)
        self.download(f"{self.review.name}-log.{kind}", self.review.log_bytes(kind))
