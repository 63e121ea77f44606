"""Whose course a folder is, and which exercises it has."""

from pathlib import Path

import msgspec

from workbench.course.kinds import AnyExercise
from workbench.errors import WorkbenchError

HIDDEN = ".course"
TEACHER = "teacher"


class Plan(msgspec.Struct, frozen=True):
    student: str
    exercises: tuple[AnyExercise, ...]

    def save(self, folder: Path) -> None:
        draft = plan_file(folder).with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(self))
        draft.replace(plan_file(folder))


def plan_file(folder: Path) -> Path:
    return folder / HIDDEN / "plan.json"


def read_plan(folder: Path) -> Plan:
    """In a folder of solutions, the plan is read from the notebooks as they were last saved."""
    if not plan_file(folder).exists():
        from workbench.course.lessons import read_lessons

        return Plan(TEACHER, tuple(each for lesson in read_lessons(folder) for each in lesson.exercises))
    try:
        return msgspec.json.decode(plan_file(folder).read_bytes(), type=Plan)
    except msgspec.DecodeError as error:
        raise WorkbenchError(
            f"Cannot read {plan_file(folder)}: {error}. Delete it, and run workbench course start again."
        ) from None
