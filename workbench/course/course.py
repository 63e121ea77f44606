"""The course as a lesson's notebook uses it."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from workbench.bundle import copy_missing
from workbench.course.colleague import COLLEAGUE, approve_carefully
from workbench.course.exercise import Exercise, Mark, Place
from workbench.course.feedback import Feedback
from workbench.course.people import Truth
from workbench.course.plan import HIDDEN, read_plan
from workbench.course.progress import FILE, Event, read_events, record
from workbench.demo.samples import write_samples
from workbench.errors import WorkbenchError, counted, unknown
from workbench.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


class Course:
    """One learner's folder, as `workbench course start` wrote it, or a teacher's folder of solutions."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).expanduser().resolve()
        plan = read_plan(self.folder)
        self.student = plan.student
        self.exercises: dict[str, Exercise] = {each.exercise: each for each in plan.exercises}
        self.ws = Workspace(self.folder / "workspace")
        if not (self.folder / "data" / "examples").exists():
            self._write_examples()

    def __repr__(self) -> str:
        return f"<Course of {self.student}>"

    def begin(self, number: str) -> Any:
        """The flow, the files, the match or the review that the exercise starts from."""
        exercise = self._exercise(number)
        return exercise.begin(self.place(number))

    def check(self, number: str, answer: object = None) -> Feedback:
        """Mark the answer, and record the mark. A review needs no answer: its decisions are read."""
        exercise = self._exercise(number)
        if answer is ...:
            mark = Mark.untouched("Put your answer in place of the three dots, and run the cell again.")
        else:
            mark = exercise.mark(self.place(number), answer)
        event = Event(self.student, exercise.exercise, exercise.title, mark.status, mark.score, mark.topic)
        record(self.folder, event)
        return Feedback(exercise, mark)

    def ask_colleague(self, number: str) -> None:
        """Have the simulated approver look at the decisions of a review that has been marked."""
        exercise, place = self._exercise(number), self.place(number)
        if place.name not in self.ws.reviews.names():
            raise WorkbenchError(f"Exercise {exercise.exercise} has no review. Begin it first.")
        # What comes back gives the truth away, so the first mark must be on record before.
        events = [event for event in read_events(self.folder / FILE) if event.exercise == exercise.exercise]
        if not events or events[-1].status not in ("Wrong", "Right"):
            print(f"{COLLEAGUE} is waiting until you have decided every group and run the check.")
            return
        approved, returned = approve_carefully(self.ws.review(place.name), Truth(place))
        print(f"{COLLEAGUE} approved {counted(approved, 'decision')} and returned {returned} to you.")

    def reset(self, number: str) -> None:
        """For a notebook, whose cells are left alone: JupyterLab has it open, perhaps with unsaved work."""
        self.deal_again(number)
        print(f"Exercise {number} has new data. Delete this cell, and run the exercise's cells again.")

    def deal_again(self, number: str) -> None:
        """Begin a new round of the exercise. The marks and the data of earlier rounds stay."""
        exercise = self._exercise(number)
        self._rounds_file(exercise).write_text(str(self._round(exercise) + 1))
        record(self.folder, Event(self.student, exercise.exercise, exercise.title, "Reset"))
        self.place(number)

    def progress(self) -> pd.DataFrame:
        from workbench.course.results import gather

        return gather([self.folder / FILE]).drop(columns=["student", "last_checked"]).set_index("exercise")

    def place(self, number: str) -> Place:
        """Of the present round. Its data is dealt on first use."""
        exercise = self._exercise(number)
        turn = self._round(exercise)
        name = f"exercise-{exercise.exercise}" + (f"-round-{turn}" if turn > 1 else "")
        data, hidden = self.folder / "data" / name, self.folder / HIDDEN / "rounds" / name
        place = Place(self.ws, self.student, f"{self.student}/{name}", name, data, hidden)
        # Written last, so that a deal that was interrupted is made again.
        dealt = hidden / "dealt"
        if not (dealt.exists() and data.exists()):
            hidden.mkdir(parents=True, exist_ok=True)
            exercise.deal(place)
            dealt.touch()
        return place

    def _exercise(self, number: object) -> Exercise:
        if str(number) not in self.exercises:
            raise unknown("exercise", str(number), self.exercises)
        return self.exercises[str(number)]

    def _rounds_file(self, exercise: Exercise) -> Path:
        (self.folder / HIDDEN).mkdir(exist_ok=True)
        return self.folder / HIDDEN / f"{exercise.exercise}.round"

    def _round(self, exercise: Exercise) -> int:
        file = self._rounds_file(exercise)
        return int(file.read_text()) if file.exists() else 1

    def _write_examples(self) -> None:
        with TemporaryDirectory() as draft:
            write_samples(Path(draft), self.student)
            copy_missing(Path(draft), self.folder / "data" / "examples")
