"""A class's results, as a table and a chart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from workbench.course.feedback import LOOKS
from workbench.course.progress import FILE, Event, read_events
from workbench.errors import WorkbenchError
from workbench.reports.charts import BLUE, GREEN, GREY, RED, as_svg

_WORST_FIRST = list(LOOKS)


def gather(places: Iterable[Path]) -> pd.DataFrame:
    """A row for each learner and exercise. A place is a progress file, or a folder to search for them."""
    events: set[Event] = set()
    for place in places:
        files = sorted(place.rglob("*progress*.jsonl")) if place.is_dir() else [place] * place.exists()
        if not files:
            raise WorkbenchError(
                f"No {FILE} in {place}. Name the learners' folders, or the files that they sent."
            )
        events.update(event for file in files for event in read_events(file))
    stories = defaultdict(list)
    for event in sorted(events, key=lambda event: event.at):
        stories[event.student, event.exercise].append(event)
    if not stories:
        raise WorkbenchError("The progress files are empty.")
    rows = pd.DataFrame([_row(stories[key]) for key in sorted(stories)])
    return rows.astype({"first_score": "Int64", "best_score": "Int64"})


def _row(events: list[Event]) -> dict[str, object]:
    """The best status counts, since running a notebook afresh checks its empty widgets again."""
    attempts = [event for event in events if event.status in ("Wrong", "Right")]
    scores = [round(100 * event.score) for event in attempts]
    statuses = [event.status for event in events if event.status != "Reset"]
    status = max(statuses, key=_WORST_FIRST.index, default="Not attempted")
    return {
        "student": events[0].student,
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
    return str(as_svg((squares + grid.mark_text().encode(text="text:N")).properties(title=title)))
