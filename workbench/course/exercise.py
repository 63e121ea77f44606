"""What every kind of exercise has, and the mark that it gives."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec

from workbench.errors import WorkbenchError
from workbench.settings import Strict
from workbench.workspace import Workspace

T = TypeVar("T")
Status = Literal["Not attempted", "Unfinished", "Wrong", "Right"]
START = "start"
"""The topic of the hints for someone who has not begun."""


@dataclass(frozen=True)
class Place:
    """Where one learner does one exercise. Each reset begins a new round, with new data."""

    ws: Workspace
    student: str
    seed: str
    name: str
    """The exercise and its round, fit to name a folder or a review."""
    data: Path
    hidden: Path
    """For what the learner should not come across."""


class Finding(NamedTuple):
    right: bool
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Mark:
    status: Status
    summary: str
    score: float = 0
    """From 0 to 1."""
    topic: str = ""
    """Names the hints that suit what went wrong."""
    columns: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @classmethod
    def untouched(cls, summary: str) -> Mark:
        return cls("Not attempted", summary, topic=START)

    @classmethod
    def judged(
        cls,
        summary: str,
        score: float,
        topics: list[str],
        columns: tuple[str, ...] = (),
        findings: list[Finding] | None = None,
    ) -> Mark:
        """`topics` are the things that went wrong, the most pressing first."""
        status: Status = "Wrong" if topics else "Right"
        return cls(status, summary, score, "".join(topics[:1]), columns, tuple(findings or ()))


class Mistake(Strict, frozen=True):
    """A plausible wrong answer, as code in place of the solution, and the topic whose hints it must get."""

    code: str
    hint: str


class Exercise(Strict, frozen=True, kw_only=True, tag_field="kind"):
    exercise: Annotated[str, msgspec.Meta(pattern=r"^\w([\w.-]{0,30}\w)?\Z")]
    """Its number, such as "1.2"."""
    title: str
    hints: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """By topic, the gentlest first."""
    mistakes: tuple[Mistake, ...] = ()

    def deal(self, place: Place) -> None:
        """Write the learner's data."""
        raise NotImplementedError

    def begin(self, place: Place) -> object:
        """What the learner starts from. Calling it again loses no work."""
        raise NotImplementedError

    def mark(self, place: Place, answer: object) -> Mark:
        raise NotImplementedError

    def expect(self, answer: object, shape: type[T], example: str) -> T:
        if not isinstance(answer, shape):
            raise WorkbenchError(
                f"Exercise {self.exercise} checks {example}, and was given a {type(answer).__name__}."
            )
        return answer
