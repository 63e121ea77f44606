"""A class's results, as a table and a chart."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from workbench.course.feedback import LOOKS
from workbench.course.progress import FILE, Event, read_events
from workbench.errors import WorkbenchError
from workbench.reports.charts.base import BLUE, GREEN, GREY, RED, as_svg

_WORST_FIRST = list(LOOKS)


def gather(places: Iterable[Path]) -> pd.DataFrame:
    """A row for each learner and exercise. A place is a progress file, or a folder to search for them."""
    # Copies of one learner's file begin with the same event, and those of two namesakes do not.
    learners: dict[Event, set[Event]] = defaultdict(set)
    for events in filter(None, (read_events(file) for place in places for file in _files(place))):
        learners[events[0]].update(events)
    if not learners:
        raise WorkbenchError("The progress files are empty.")
    stories, seen = defaultdict(list), Counter[str]()
    for first in sorted(learners, key=lambda event: event.at):
        seen[first.student] += 1
        name = first.student + (f" ({seen[first.student]})" if seen[first.student] > 1 else "")
        for event in sorted(learners[first], key=lambda event: event.at):
            stories[name, event.exercise].append(event)
    rows = pd.DataFrame([_row(name, events) for (name, _), events in sorted(stories.items())])
    return rows.astype({"first_score": "Int64", "best_score": "Int64"})


def _files(place: Path) -> list[Path]:
    if files := sorted(place.rglob("*progress*.jsonl")) if place.is_dir() else [place] * place.exists():
        return files
    raise WorkbenchError(f"No {FILE} in {place}. Name the learners' folders, or the files that they sent.")


def _row(name: str, events: list[Event]) -> dict[str, object]:
    """The best status counts, since running a notebook afresh checks its empty widgets again."""
    attempts = [event for event in events if event.status in ("Wrong", "Right")]
    scores = [round(100 * event.score) for event in attempts]
    statuses = [event.status for event in events if event.status != "Reset"]
    status = max(statuses, key=_WORST_FIRST.index, default="Not attempted")
    return {
        "student": name,
        "exercise": events[0].exercise,
        "title": events[-1].title,
        "status": status,
        "attempts": len(attempts),
        "first_score": scores[0] if scores else None,
        "best_score": max(scores, default=None),
        "stuck_on": attempts[-1].topic if status == "Wrong" else "",
        "resets": sum(event.status == "Reset" for event in events),
        "last_checked": f"{attempts[-1].at.astimezone():%Y-%m-%d %H:%M}" if attempts else "",
    }


def chart(results: pd.DataFrame) -> str:
    """SVG: a row for each learner and a column for each exercise."""
    import altair as alt

    cells = [
        {
            "student": row["student"],
            "exercise": f"{row['exercise']} {row['title']}",
            "status": row["status"],
            "text": f"{LOOKS[row['status']][1]} {row['attempts'] or ''}".strip(),
        }
        for row in results.to_dict("records")
    ]
    grid = alt.Chart({"values": cells}, width=alt.Step(52), height=alt.Step(26)).encode(
        alt.X("exercise:N", title=None).axis(
            orient="top", labelAngle=-35, labelLimit=260, ticks=False, domain=False
        ),
        alt.Y("student:N", title=None).axis(ticks=False, domain=False, labelPadding=6),
    )
    colours = alt.Color("status:N", title=None).scale(domain=_WORST_FIRST, range=[GREY, BLUE, RED, GREEN])
    squares = grid.mark_rect(stroke="white", strokeWidth=2, opacity=0.45).encode(
        colours.legend(orient="bottom")
    )
    title = alt.Title("Results", subtitle="The number in a square counts the attempts.", anchor="start")
    return str(
        as_svg((squares + grid.mark_text().encode(text="text:N")).properties(title=title, background="white"))
    )
