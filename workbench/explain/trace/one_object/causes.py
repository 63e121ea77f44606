"""Explains a rule that measures one object: its NULLs, its repeats, its rows, or its trend."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import accumulate

from workbench.audit.findings import Cause
from workbench.audit.points import Figure, Measurement
from workbench.audit.verdicts import Baseline, Verdict, group_name
from workbench.errors import counted
from workbench.explain.diff.column_pairs import folded
from workbench.explain.diff.words import Words, listed
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.context import cause_of
from workbench.explain.trace.one_object.nulls import null_causes
from workbench.explain.trace.one_object.repeats import repeat_causes
from workbench.explain.trace.route_trace import causes_between
from workbench.explain.trace.selections import selecting
from workbench.rules import parse
from workbench.rules.syntax import Kind

_MOST_OF_IT = Decimal("0.8")
_MOST_GROUPS = 3


def causes_at_one_point(
    lineage: Lineage, verdict: Verdict, labels: Sequence[Measurement], baseline: Baseline
) -> list[Cause]:
    if len({each.object for each in labels}) != 1:
        return []
    name, functions = labels[0].object, {each.function: each for each in labels if not each.where}
    if (nulls := functions.get("CountNull")) and nulls.value:
        return null_causes(lineage, name, folded(nulls.columns[0]))
    if {"Count", "CountDistinct"} <= functions.keys():
        key = list(map(folded, functions["CountDistinct"].columns))
        return [
            *repeat_causes(lineage, name, key),
            *(null_causes(lineage, name, key[0]) if len(key) == 1 else ()),
        ]
    if not lineage.count(name):
        return _emptied(lineage, name)
    if trends := {each.casefold() for each in parse(verdict.rule).history_labels}:
        changing = (x for x in labels if trends.intersection(map(str.casefold, x.names)))
        found = (
            _trend(each, last, verdict.failed_names) for each in changing for _, last in baseline(each)[:1]
        )
        return [cause for cause in found if cause]
    return _unwanted(lineage, verdict, labels[0]) if len(labels) == 1 else []


def _emptied(lineage: Lineage, name: str) -> list[Cause]:
    start = last = name
    while len(feeds := lineage.carriers(last, lineage.objects)) == 1:
        last = feeds[0]
        start = last if last in lineage.objects else start
    if lineage.count(start):
        return causes_between(lineage, [start], name, None, ["lost"])
    text = f"{start} {'has' if lineage.objects[start].inputs else 'arrived with'} no rows."
    return [Cause(start, "empty", 0, text, text, "empty")]


def _unwanted(lineage: Lineage, verdict: Verdict, label: Measurement) -> list[Cause]:
    """For `$Count_BAD = 0`, and for any other limit from above."""
    sides = [each for each in (verdict.left, verdict.right) if isinstance(each, int | Decimal)]
    is_limit = len(sides) == 2 and (not min(sides) if verdict.deciding.operator == "=" else _caps(verdict))
    if label.function != "Count" or verdict.groups_failed or not is_limit or max(sides) != label.value:
        return []
    where = label.where
    test = selecting(lineage, label).removeprefix("select ")
    rows = f"(from {lineage.relation(label.object)} where {test})"
    chosen = f" that {label.name} counts" if where else ""
    allowed = "none" if not min(sides) else "fewer"
    count = counted(lineage.session.count(rows), "row")
    text = f"{label.object} has {count}{chosen}, and the rule allows {allowed}."
    return [cause_of(lineage, label.object, "unwanted", "unwanted", Words.of(text), rows)]


def _caps(verdict: Verdict) -> bool:
    """The comparison that failed wants its label smaller."""
    return any(
        (left if "<" in operator else right).names(Kind.LABEL)
        for node in parse(verdict.rule).root.walk()
        for operator, left, right in zip(node.operators, node.parts, node.parts[1:], strict=False)
        if operator == verdict.deciding.operator and operator in ("<", "<=", ">", ">=")
    )


def _number(figure: Figure) -> Decimal:
    return Decimal(figure.exact.value) if isinstance(figure.exact.value, int | Decimal) else Decimal(0)


def _trend(now: Measurement, last: Measurement, failed: Collection[str]) -> Cause | None:
    """The few groups that account for most of the change since the last good run.

    Where the rule was checked in each group, only those that `failed` count.
    """
    if (
        now.function not in ("Count", "Sum")
        or not (now.groups and last.groups)
        or now.unknown
        or last.unknown
    ):
        return None
    new, old = dict(now.groups), dict(last.groups)
    moves = {x: _number(new.get(x, Figure())) - _number(old.get(x, Figure())) for x in (*old, *new)}
    passed = {x for x in moves if failed and group_name(now.by, x) not in failed and moves[x]}
    moves = {x: move for x, move in moves.items() if x not in passed}
    if not (change := sum(moves.values(), Decimal(0))):
        return None
    # A group that failed counts whichever way it moved.
    way = sum(map(abs, moves.values()))
    parts = {x: abs(move) / way if failed else move / change for x, move in moves.items()}
    largest = sorted(parts, key=lambda group: -parts[group])[:_MOST_GROUPS]
    shares = accumulate(parts[x] for x in largest)
    enough = next((at for at, share in enumerate(shares, 1) if share >= _MOST_OF_IT), None)
    said = [
        f"all of {group_name(now.by, x)} is absent ({_number(old[x]):,f} before)"
        if x not in new
        else f"{group_name(now.by, x)} is new, with {moves[x]:,f}"
        if x not in old
        else f"{group_name(now.by, x)} went from {_number(old[x]):,f} to {_number(new[x]):,f}"
        for x in largest[: enough or 0]
    ]
    if now.function == "Count":
        size = f"{now.object} has {counted(int(abs(change)), 'fewer row' if change < 0 else 'more row')}"
    else:
        size = f"{now.name} is {abs(change):,f} {'lower' if change < 0 else 'higher'}"
    opening = f"{size} than in the last good run"
    if passed:
        opening = f"In the {'group' if len(failed) == 1 else 'groups'} that failed, {opening}"
    spread = f"{opening}, spread over more than {_MOST_GROUPS} values of {listed(now.by)}."
    plain = f"{opening}, mostly in {counted(len(said), 'value')} of {listed(now.by)}." if said else spread
    text = f"{opening}: {listed(said)}." if said else spread
    return Cause(now.object, "trend", 0, text, plain, "trend", now.by[0])
