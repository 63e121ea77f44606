"""The groups' scores in bars, as shares of the drawing's width and height."""

from dataclasses import dataclass

import numpy as np

from workbench.matching.matches import Matches
from workbench.matching.scores import GROUPED

_BARS = 40


@dataclass(frozen=True)
class Histogram:
    least: int
    """The scale runs from here to 100."""
    edges: list[float]
    counts: list[int]

    @classmethod
    def of(cls, matches: Matches, low: float) -> "Histogram":
        scores = matches.groups["score"].to_numpy(float)
        least = int(scores.min(initial=min(GROUPED, low)) // 10 * 10)
        counts, edges = np.histogram(scores, _BARS, (least, 100))
        return cls(least, edges.tolist(), counts.tolist())

    @property
    def heights(self) -> list[float]:
        """By the square root, or the sure groups would dwarf the few that need a decision."""
        tallest = max(self.counts)
        return [max((count / tallest) ** 0.5, 0.03) if count else 0 for count in self.counts]

    @property
    def outline(self) -> str:
        """The bars as the corners of one CSS polygon."""
        corners = (
            f"calc({100 * (at + side) / _BARS:g}% {'-' if side else '+'} 1px) {100 - 100 * level:.1f}%"
            for at, height in enumerate(self.heights)
            for side, level in ((0, 0), (0, height), (1, height), (1, 0))
        )
        return ", ".join(corners)
