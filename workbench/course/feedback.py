"""What a learner sees after a check."""

from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from workbench.course.exercise import START, Exercise, Mark
from workbench.reports.markup import STYLESHEET, render

LOOKS = {
    "Not attempted": ("plain", "–"),
    "Unfinished": ("info", "…"),
    "Wrong": ("bad", "✕"),
    "Right": ("good", "✓"),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    exercise: Exercise
    mark: Mark

    @property
    def hints(self) -> list[str]:
        """Those for what went wrong, or else those for starting."""
        hints = self.exercise.hints
        return hints.get(self.mark.topic, hints.get(START, [])) if self.mark.topic else []

    def __repr__(self) -> str:
        first_hint = self.hints[:1] if self.mark.status == "Wrong" else []
        return " Hint: ".join([f"{self.mark.status}. {self.mark.summary}", *first_hint])

    def _repr_html_(self) -> str:
        tone, icon = LOOKS[self.mark.status]
        body = render(
            Path(__file__).with_suffix(".html"), mark=self.mark, hints=self.hints, tone=tone, icon=icon
        )
        return str(render("fragment.html", body=body, stylesheet=Markup(STYLESHEET)))
