"""Home: my tasks, what came back to me, and the audits that are failing."""

from typing import Any

from widgets.dashboard.audits import is_failing
from widgets.dashboard.page import PageView


class Home(PageView):
    template = "home.html"

    def values(self) -> dict[str, Any]:
        account, reviews = self.workspace.accounts.find(self.user), self.workspace.reviews
        roles = account.roles if account else frozenset()
        tasks = [task for task in reviews.tasks(self.user) if task.done < task.total]
        sees_audits = not roles.isdisjoint({"viewer", "administrator"})
        flows = self.workspace.history.flows() if sees_audits else {}
        administered = reviews.names() if "administrator" in roles else []
        return {
            "works": not roles.isdisjoint({"reviewer", "approver"}),
            "tasks": sorted(tasks, key=lambda task: (not task.todo, not task.due_at, task.due_at)),
            "returned": reviews.returned(self.user),
            "sees_audits": sees_audits,
            "flows": len(flows),
            "failing": {
                name: [run for run in runs if run["status"] != "Running"]
                for name, runs in flows.items()
                if is_failing(runs)
            },
            "administered": [self._health(name) for name in administered],
        }

    def _health(self, name: str) -> dict[str, Any]:
        review = self.workspace.review(name).as_administrator(self.user)
        tasks = review.tasks()
        return {
            "name": name,
            "open": sum(task.todo for task in tasks),
            "overdue": sum(task.todo for task in tasks if task.overdue),
            "without_team": sum(task.todo for task in tasks if task.team is None),
            "unwritten": len(review.backlog()),
        }
