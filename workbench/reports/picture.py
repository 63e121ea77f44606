"""A flow as SVG: counts on its arrows, its audit points, and its faulty steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING

from markupsafe import Markup

from workbench.reports.layout import lay_out
from workbench.reports.markup import counted, render

if TYPE_CHECKING:
    from workbench.flows.flow import Flow
    from workbench.history.run import Run

_KINDS = {"source": "Source", "sql": "SQL step", "python": "Python step", "target": "Target", "flow": "Flow"}
_BOX_HEIGHT, _ROW, _MARGIN, _BEND, _TIP = 44, 62, 8, 30, 7
_LONGEST_NAME, _LONGEST_NOTE = 24, 32


@dataclass(frozen=True)
class Node:
    name: str
    kind: str
    inputs: Sequence[str] = ()
    rows: int | None = None
    audited: bool = False
    fault: str = ""
    """Such as "7 lost"."""
    remark: str = ""

    @property
    def note(self) -> str:
        return f"✕ {self.fault}" if self.fault else " · ".join(filter(None, [_KINDS[self.kind], self.remark]))

    @property
    def description(self) -> str:
        rows = "" if self.rows is None else counted(self.rows, "row")
        facts = [f"{_KINDS[self.kind]} {self.name}", rows, "audit point" * self.audited]
        return ", ".join(filter(None, [*facts, self.fault, self.remark]))


def flow_nodes(flow: Flow, counts: Mapping[str, int] | None = None) -> list[Node]:
    audited = {point.object for point in flow.points}
    return [
        Node(each.name, each.kind, each.inputs, (counts or {}).get(each.name), each.name in audited)
        for each in flow.objects
    ]


def run_nodes(run: Run) -> list[Node]:
    audited = {each.object for each in run.measurements}
    faults: dict[str, dict[str, list[int]]] = {}
    for cause in run.explain().causes:
        for step in () if cause.expected else cause.branches or (cause.step,):
            faults.setdefault(step, {}).setdefault(cause.kind, []).append(cause.rows)
    return [
        Node(
            each.name,
            each.kind,
            each.inputs,
            each.rows,
            each.name in audited,
            ", ".join(_fault(kind, rows) for kind, rows in faults.get(each.name, {}).items()),
            f"{each.rejected:,} rejected" if each.rejected else "not published" * (each.fate == "untouched"),
        )
        for each in run.objects
    ]


def _fault(kind: str, rows: list[int]) -> str:
    # One row can be changed in several columns, so those counts do not add up.
    if kind == "changed" and len(rows) > 1:
        return "values changed"
    return "columns differ" if kind == "columns" else f"{sum(rows):,} {kind}"


def picture(nodes: Sequence[Node], *, action: str = "", selected: str | None = None) -> Markup:
    """With `action`, each object is a button that sends it with the object's name."""
    if not nodes:
        return Markup()
    named = {node.name: node for node in nodes}
    inputs = {node.name: [feed for feed in node.inputs if feed in named] for node in nodes}
    layout = lay_out(inputs)
    columns = [
        [node for node in nodes if layout.column[node.name] == at]
        for at in range(max(layout.column.values()) + 1)
    ]
    widths = [max(map(_box_width, column)) for column in columns]
    stubs = [max(14 + 7 * len(_count(node)) for node in column) for column in columns]
    spans = [width + stub + _BEND + _TIP for width, stub in zip(widths, stubs, strict=True)]
    lefts = list(accumulate(spans, initial=_MARGIN))

    def middle(name: str, at: int) -> int:
        return round(_MARGIN + _BOX_HEIGHT / 2 + layout.height[name, at] * _ROW)

    def line(feed: str, name: str) -> str:
        start, end = layout.column[feed], layout.column[name]
        path = f"M{lefts[start] + widths[start]} {middle(feed, start)}"
        for at in range(start + 1, end + 1):
            x, y = lefts[at] - _TIP, middle(name if at == end else feed, at)
            path += f"H{x - _BEND}C{x - _BEND // 2} {middle(feed, at - 1)} {x - _BEND // 2} {y} {x} {y}"
        return path

    used = {feed for feeds in inputs.values() for feed in feeds}
    boxes = [
        {
            "node": node,
            "name": _cut(node.name, _LONGEST_NAME),
            "note": _cut(node.note, _LONGEST_NOTE),
            "x": lefts[at],
            "y": middle(node.name, at),
            "width": widths[at],
            "count": _count(node),
            "stub": stubs[at],
            "fed": bool(inputs[node.name]),
            "last": node.name not in used,
        }
        for at, column in enumerate(columns)
        for node in column
    ]
    return render(
        "picture.html",
        boxes=boxes,
        lines=[line(feed, name) for name, feeds in inputs.items() for feed in feeds],
        width=lefts[-1] - _BEND,
        height=round(max(layout.height.values()) * _ROW) + _BOX_HEIGHT + 2 * _MARGIN,
        half=_BOX_HEIGHT // 2,
        tip=_TIP,
        action=action,
        selected=selected,
    )


def _count(node: Node) -> str:
    return "" if node.rows is None else f"{node.rows:,}"


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _box_width(node: Node) -> int:
    name, note = min(len(node.name), _LONGEST_NAME), min(len(node.note), _LONGEST_NOTE)
    return round(max(name * 9.6, note * 6.4, 60)) + 24
