"""What a run comes to, in sentences that hold no row's values."""

from collections import Counter

from workbench.errors import counted
from workbench.history.run import Run

_OUTCOMES = {"Failed": "failed", "Not checked": "could not be checked", "Waiting": "waiting for history"}
_FATES = {
    "untouched": "Not published",
    "published": "Published",
    "already published": "Published by an earlier run",
    "publishing": "Being published",
    "unknown": "Not known whether published",
}
_WITHOUT_RULES = {
    "Information Collected": "Labels were taken; there is no rule to check.",
    "Not Audited": "Nothing was audited.",
    "Running": "The run has not ended.",
}


def run_title(run: Run) -> str:
    return f"{run.flow}, run {run.id}" if run.id else f"{run.flow}, preview"


def rules_sentence(run: Run) -> str:
    """Such as "2 of 5 rules failed, 1 could not be checked."."""
    if not run.verdicts:
        return _WITHOUT_RULES.get(run.status, "")
    results, total = Counter[str](verdict.result for verdict in run.verdicts), len(run.verdicts)
    found = [(count, words) for result, words in _OUTCOMES.items() if (count := results[result])]
    if not found:
        return "The rule passed." if total == 1 else f"All {total:,} rules passed."
    (count, words), *others = found
    parts = [f"{count:,} of {counted(total, 'rule')} {words}", *(f"{n:,} {words}" for n, words in others)]
    return ", ".join(parts) + "."


def headline(run: Run) -> str:
    sentences = [rules_sentence(run)]
    if rejected := sum(each.rejected for each in run.objects):
        sentences.append(f"{counted(rejected, 'row')} rejected.")
    for fate, words in _FATES.items():
        if run.id and (targets := [each.name for each in run.objects if each.fate == fate]):
            sentences.append(f"{words}: {', '.join(targets)}.")
    return " ".join(filter(None, sentences))
