"""A decision in a steward's words."""

from widgets.links import link
from workbench.reports.marking import marked
from workbench.review.decision import Decision
from workbench.review.record import label
from workbench.review.words import ago, counted


def outcome(decision: Decision) -> str:
    """Such as "3 records merged, 1 kept apart"."""
    sizes = [len(part) for part in decision.merged]
    if not sizes:
        return "all different"
    apart = len(decision.parts) - len(sizes)
    merged = f"{counted(sum(sizes), 'record')} merged{f' into {len(sizes)}' * (len(sizes) > 1)}"
    return merged + f", {apart} kept apart" * bool(apart)


WORDS = {"outcome": outcome, "ago": ago, "label": label, "marked": marked, "link": link}
"""The functions that the templates call."""
