"""A lesson's solution notebook, and the learner's copy that is made from it."""

from __future__ import annotations

import re
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import nbformat

from workbench.course.kinds import AnyExercise
from workbench.errors import WorkbenchError
from workbench.settings import parse_yaml

Notebook = Any
Cell = Any
_SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION *\n.*?^ *### END SOLUTION *$", re.MULTILINE | re.DOTALL)
_MARKER = re.compile(r"(BEGIN|END) +SOLUTION", re.IGNORECASE)
_GAP = "# Your code goes here."


@dataclass(frozen=True)
class Lesson:
    name: str
    notebook: Notebook
    """Without the exercises' definitions. A cell of an exercise has its number in its metadata."""
    exercises: tuple[AnyExercise, ...]

    def for_learner(self) -> Notebook:
        notebook = deepcopy(self.notebook)
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            cell.update(source=with_answer(cell.source, _GAP), outputs=[], execution_count=None)
        # A cell that was all solution stands for clicks in a widget.
        notebook.cells = [cell for cell in notebook.cells if cell.source.strip() != _GAP]
        return notebook


def with_answer(source: str, answer: str) -> str:
    return _SOLUTION.sub(lambda found: "\n".join(found[1] + line for line in answer.splitlines()), source)


def exercise_of(cell: Cell) -> str | None:
    return cast("str | None", cell.metadata.get("exercise"))


def read_notebook(path: Path) -> Notebook:
    try:
        return nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise WorkbenchError(f"{path} is not a notebook. Mend it, or move it out of the folder.") from None


def write_notebook(notebook: Notebook, path: Path) -> None:
    draft = path.with_name(f".{path.name}.new")
    nbformat.write(notebook, draft)  # type: ignore[no-untyped-call]
    draft.replace(path)


def read_lessons(folder: Path) -> list[Lesson]:
    lessons = [_lesson(path) for path in sorted(folder.glob("*.ipynb"))]
    numbers = Counter(each.exercise for lesson in lessons for each in lesson.exercises)
    if not numbers:
        raise WorkbenchError(
            f"{folder} holds no lessons with solutions. Get them with: workbench course solutions DIR\n"
            "A learner's folder is made with: workbench course start DIR --student NAME"
        )
    for number in (number for number, uses in numbers.items() if uses > 1):
        raise WorkbenchError(f"Two exercises in {folder} have the number {number}. Change one.")
    return lessons


def _lesson(path: Path) -> Lesson:
    """An exercise runs from the raw cell that defines it to the cell that checks it."""
    notebook, cells = read_notebook(path), []
    exercises: list[AnyExercise] = []
    unchecked = None
    for at, cell in enumerate(notebook.cells, 1):
        where = f"{path.name}, cell {at}"
        if re.match(r"\s*exercise:", cell.source):
            _require_check(unchecked, path)
            exercises.append(parse_yaml(cell.source, cast("type[AnyExercise]", AnyExercise), where))
            unchecked = exercises[-1].exercise
            continue
        if cell.cell_type == "code" and _MARKER.search(with_answer(cell.source, "")):
            raise WorkbenchError(f"{where}: put a solution between ### BEGIN SOLUTION and ### END SOLUTION.")
        cell.metadata.pop("exercise", None)
        if unchecked:
            cell.metadata["exercise"] = unchecked
            if cell.cell_type == "code" and re.search(
                rf"\.check\(\s*['\"]{re.escape(unchecked)}['\"]", cell.source
            ):
                unchecked = None
        cells.append(cell)
    _require_check(unchecked, path)
    notebook.cells = cells
    return Lesson(path.name, notebook, tuple(exercises))


def _require_check(number: str | None, path: Path) -> None:
    if number:
        raise WorkbenchError(
            f'{path.name}: exercise {number} must end in a cell with course.check("{number}", …).'
        )
