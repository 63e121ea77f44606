"""The learner mends a flow, whose rows are then compared with the right ones on hidden loads."""

from collections import Counter

from workbench.course.exercise import Finding, Mark, Place
from workbench.course.kinds.rules import Loads
from workbench.course.loads import FlowExercise, Load
from workbench.errors import WorkbenchError, counted
from workbench.flows.flow import Flow


class Repair(FlowExercise, frozen=True, kw_only=True, tag="repair"):
    output: str
    expected: str
    """A SELECT over the flow's sources that gives the right rows, in the columns that matter."""
    loads: Loads

    def mark(self, place: Place, answer: object) -> Mark:
        flow, start = self.given_flow(answer), self.begin(place)
        if not set(start.rules) <= set(flow.rules):
            return Mark.judged("A rule was changed or removed. The rules were right.", 0, ["rule_changed"])
        if flow.objects == start.objects:
            return Mark.untouched("No step has been changed yet.")
        flaws = {name: self._flaw(place, start, flow, name, load) for name, load in self.loads.items()}
        wrong = [name for name, flaw in flaws.items() if flaw]
        right = len(flaws) - len(wrong)
        return Mark.judged(
            f"Your flow loaded the right rows on {right} of {counted(len(flaws), 'other day')}.",
            right / len(flaws),
            wrong,
            ("Day", self.output),
            [
                Finding(not flaw, ("Still hidden." if flaw else load.told(), flaw or "The right rows"))
                for load, flaw in zip(self.loads.values(), flaws.values(), strict=True)
            ],
        )

    def _flaw(self, place: Place, start: Flow, flow: Flow, name: str, load: Load) -> str:
        with self.trying(place, start.sql("EXPECTED", self.expected), name, load) as preview:
            wanted = preview.rows("EXPECTED", preview.count("EXPECTED"))
        try:
            with self.trying(place, flow, name, load) as preview:
                loaded = preview.rows(self.output, preview.count(self.output))
        except WorkbenchError as error:
            return str(error)
        if absent := [column for column in wanted.columns if column not in loaded.columns]:
            return f"It has no column {', '.join(map(str, absent))}."
        right, given = (Counter(rows[wanted.columns].itertuples(index=False)) for rows in (wanted, loaded))
        counts = {"missing": (right - given).total(), "there that should not be": (given - right).total()}
        return ", ".join(f"{counted(count, 'row')} {what}" for what, count in counts.items() if count)
