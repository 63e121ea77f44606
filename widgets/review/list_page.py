"""Groups as a list: search, filters, and confirming or approving many at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from widgets.parsing import whole_number
from widgets.review.filters import PAGE_SIZE, Filters
from widgets.review.list_rows import previews
from widgets.review.request import Request
from widgets.review.screen import Screen
from workbench.errors import WorkbenchError, counted
from workbench.reports.tables import Page
from workbench.review.model.group import Group
from workbench.review.store.queue import Line

_BULK_STATE = {"review": "waiting", "approve": "proposed"}


class ListPage:
    template = "list.html"

    def __init__(
        self,
        screen: Screen,
        parameters: Mapping[str, str],
        show_group: Callable[[Group, Sequence[int]], None],
        show_queue: Callable[[], None],
    ) -> None:
        self._screen, self._desk = screen, screen.desk
        self._show_group, self._show_queue = show_group, show_queue
        self._bulk_state = _BULK_STATE[screen.stage]
        self._filters = Filters.of(parameters)
        self._state_is_chosen = parameters.get("state", "") not in ("", self._usual_state)
        if not self._state_is_chosen:
            self._filters.state = self._usual_state
        self._groups: list[Group] = []
        self._ticked: dict[int, Group] = {}
        """On any page, each as it was when it was ticked."""
        self._total = self._for_bulk = 0
        self._listed_at = datetime.now(UTC)
        self._job_runs: set[int | str] = set()

    @property
    def _usual_state(self) -> str:
        """The work that is to do; but someone who searches wants the record, wherever it is."""
        return "any" if self._filters.search else self._bulk_state

    def values(self) -> dict[str, object]:
        fields, shown = previews(self._groups)
        reviewed_alone = any(not group.setup.needs_approval for group in self._groups)
        return {
            "filters": self._filters,
            "fields": fields,
            "lines": list(zip(self._groups, shown, strict=True)),
            "ticked": self._ticked,
            "ticked_elsewhere": len(self._ticked.keys() - {group.id for group in self._groups}),
            "final": self._screen.stage == "approve" or reviewed_alone,
            "page": Page(self._total, self._filters.offset // PAGE_SIZE, PAGE_SIZE),
            "bulk_state": self._bulk_state,
            "for_bulk": self._for_bulk,
        }

    def address(self) -> dict[str, object]:
        return {"view": "list", **self._filters.parameters()}

    def load(self) -> None:
        self._groups, self._total, self._for_bulk, self._listed_at = [], 0, 0, datetime.now(UTC)
        self._job_runs = {task.job_run_id for task in self._screen.progress.tasks}
        self._screen.new_turn()
        lines, self._total = self._filters.page(self._desk.list)
        self._groups = [self._desk.get(line.id) for line in lines]
        if self._filters.state == self._bulk_state:
            self._for_bulk = self._total
        elif self._filters.state == "any" and self._total == len(lines):
            self._for_bulk = sum(line.state == self._bulk_state for line in lines)
        elif self._filters.state == "any":
            self._for_bulk = self._desk.list(limit=0, **self._bulk_conditions()).total
        for group in self._groups:
            if group.state != self._bulk_state:
                self._ticked.pop(group.id, None)

    def _bulk_conditions(self) -> dict[str, Any]:
        return replace(self._filters, state=self._bulk_state).conditions()

    def _note_ticks(self, request: Request) -> None:
        if request.turn == self._screen.turn:
            for group in self._groups:
                self._ticked.pop(group.id, None)
                if str(group.id) in request.form.get("chosen", ()):
                    self._ticked[group.id] = group

    def do_filter(self, request: Request) -> None:
        """The request names the field that was changed."""
        self._note_ticks(request)
        state, self._filters = self._filters.state, Filters.of_form(request)
        if request.value in ("", "state"):
            self._state_is_chosen = True
        else:
            self._filters.state = state if self._state_is_chosen else self._usual_state
        self.load()

    def do_page(self, request: Request) -> None:
        self._note_ticks(request)
        self._filters.offset = PAGE_SIZE * whole_number(request.value, "page")
        self.load()

    def do_untick(self, _: Request) -> None:
        self._ticked = {}
        self.load()

    def do_open(self, request: Request) -> None:
        self._note_ticks(request)
        ids, wanted = [group.id for group in self._groups], whole_number(request.value, "group")
        self._show_group(self._desk.get(wanted), ids[ids.index(wanted) + 1 :] if wanted in ids else [])

    def do_queue(self, request: Request) -> None:
        self._note_ticks(request)
        self._show_queue()

    def do_chosen(self, request: Request) -> None:
        self._note_ticks(request)
        if not self._ticked:
            raise WorkbenchError("Tick the groups first.")
        ticked = list(self._ticked.values())
        self._act_on(ticked, {g.id for g in ticked if self._desk.get(g.id).comments != g.comments})

    def do_all(self, _: Request) -> None:
        """All that were counted on screen, and none that have come since."""
        found = self._desk.list(limit=10**9, **self._bulk_conditions()).lines
        lines = [line for line in found if not line.decided_at or line.decided_at <= self._listed_at]
        progress = self._screen.progress
        progress.count()
        # The count alone would miss a new job run, if others have meanwhile decided as many groups.
        collected_since = {task.job_run_id for task in progress.tasks} - self._job_runs
        if len(lines) > self._for_bulk or any(line.job_run_id in collected_since for line in lines):
            self.load()
            raise WorkbenchError("Not saved. Groups have come since you looked. Look again, and repeat.")
        self._act_on(lines, self._desk.commented_since(self._listed_at))

    def _act_on(self, lines: Sequence[Group | Line], commented: set[int]) -> None:
        reviewing = self._screen.stage == "review"
        act = self._desk.confirm_all if reviewing else self._desk.approve_all
        done, refused = act([line for line in lines if line.id not in commented])
        refused += [f"Group {line.number} has a new comment." for line in lines if line.id in commented]
        self._ticked = {}
        self._screen.say(f"{counted(done, 'group')} {'confirmed' if reviewing else 'approved'}.")
        if refused:
            more = f" And {len(refused) - 2:,} more." if len(refused) > 2 else ""
            self._screen.say(f"{len(refused):,} not saved: {' '.join(refused[:2])}{more}", "bad")
        self._screen.progress.count()
        self.load()
