"""Changing a part of a flow where it stands, and what an editor must know to do so."""

from __future__ import annotations

import itertools
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError
from workbench.flows.actions import Email
from workbench.flows.parts import Rule, SourceObject, SqlStep, TargetObject

if TYPE_CHECKING:
    from workbench.flows.flow import Flow


def change_object(flow: Flow, name: str, definition: Any, options: dict[str, Any]) -> Flow:
    old = flow.object(name)
    place = flow.objects.index(old)
    earlier = replace(flow, objects=flow.objects[:place], points=(), rules=())
    if isinstance(old, SourceObject):
        made = earlier.source(old.name, definition, **options)
    elif isinstance(old, SqlStep):
        made = earlier.sql(old.name, definition, **{"drops": old.drops} | options)
    elif isinstance(old, TargetObject):
        made = earlier.target(old.name, definition, **{"input": old.inputs[0]} | options)
    else:
        raise WorkbenchError(f"{old.name} is made in Python. Change the code that builds the flow.")
    return replace(flow, objects=(*made.objects, *flow.objects[place + 1 :]))


def rule_at(flow: Flow, place: int) -> Rule:
    if not 0 <= place < len(flow.rules):
        raise WorkbenchError(f"No rule {place}. The flow has {len(flow.rules)}, counted from 0.")
    return flow.rules[place]


def change_rule(flow: Flow, place: int, text: str, options: dict[str, Any]) -> Flow:
    old = rule_at(flow, place)
    kept = {
        "name": old.name,
        "on_failure": old.actions,
        "raise_exception": old.raises,
        "each_group": old.each_group,
    }
    earlier = replace(flow, rules=flow.rules[:place]).rule(text, **kept | options)  # type: ignore[arg-type]
    return replace(flow, rules=(*earlier.rules, *flow.rules[place + 1 :]))


def remove_rule(flow: Flow, place: int) -> Flow:
    rule_at(flow, place)
    return replace(flow, rules=(*flow.rules[:place], *flow.rules[place + 1 :]))


def free_name(flow: Flow, wish: str) -> str:
    stem = re.sub(r"\W+", "_", wish).strip("_").upper()[:60]
    stem = stem if stem[:1].isalpha() else f"DATA_{stem}".rstrip("_")
    taken = {each.name.casefold() for each in flow.flattened.objects}
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in taken)


def variables(flow: Flow) -> list[str]:
    flat = flow.flattened
    names = [name for each in flat.objects if isinstance(each, SqlStep) for name in each.select.variables]
    for rule in flat.rules:
        names += rule.expression.variables
    for action in flow.every_action:
        if isinstance(action, Email):
            names += [to for to in action.to if "@" not in to]
    return list({name.casefold(): name for name in names}.values())
