"""Explains failed rules: the step, the rows, the cause, and the bridge from one sum to the other."""

import logging
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from workbench.audit.findings import Bridge, Cause, Explanation
from workbench.audit.labels import COUNT_ERROR
from workbench.audit.points import Measurement
from workbench.audit.samples import overflow_sample
from workbench.audit.verdicts import Baseline, Verdict
from workbench.engine.session import QueryError
from workbench.errors import counted
from workbench.explain.causes.search import cancelling
from workbench.explain.diff.column_pairs import ColumnPair
from workbench.explain.diff.words import Words, listed
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.bridges import bridge, is_float_noise
from workbench.explain.trace.context import Context, Traced, cause_of
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.one_object.causes import causes_at_one_point
from workbench.explain.trace.route_trace import traced
from workbench.explain.trace.routes import Route, Routes, labels_of
from workbench.flows.evidence import Evidence
from workbench.rules import parse

log = logging.getLogger("workbench")


def explain(
    evidence: Evidence, verdicts: Sequence[Verdict], baseline: Baseline = lambda _: ()
) -> Explanation:
    lineage, notes = Lineage(evidence), list[str]()
    measures = Measures(lineage)
    routes, named = Routes(lineage, measures), labels_of(lineage)
    found, counting_errors = list[Cause](), set[str]()
    for verdict in (each for each in verdicts if each.fails):
        labels = [named.get(name.casefold()) for name in parse(verdict.rule).labels]
        known = [each for each in labels if each] if all(labels) else []
        errors = {each.object for each in known if each.function == COUNT_ERROR and each.value}
        counting_errors |= errors
        if not (known and routes.add(verdict, errors)):
            found += (own := _at_one_point(lineage, verdict, known, baseline))
            notes += [] if own or errors else [_advice(verdict, known)]
    contexts = [Context(lineage, measures, route, notes) for route in routes]
    results = [(context, traced(context)) for context in contexts]
    found += [
        _marked_if_allowed(context.route, each.finding.cause) for context, own in results for each in own
    ]
    found += [cause for route in routes for cause in _unlike_columns(lineage, route)]
    found += [cause for route in routes for cause in _not_selected(lineage, route)]
    read = {name for route in routes for name in (*route.upstream, *route.downstream)}
    found += _rejections(lineage, counting_errors, read, found)
    causes = sorted(
        {(cause.step, cause.text): cause for cause in found}.values(),
        key=lambda cause: (cause.expected, lineage.place[cause.step]),
    )
    summary = [line for context, own in results for line in _summary(context, own)]
    bridges = [each for context, own in results for each in _bridges(context, own, causes)]
    if not causes and not notes:
        notes += _why_nothing(list(routes))
    return Explanation(
        tuple(causes), tuple(bridges), tuple(dict.fromkeys(notes)), tuple(dict.fromkeys(summary))
    )


def _at_one_point(
    lineage: Lineage, verdict: Verdict, labels: Sequence[Measurement], baseline: Baseline
) -> list[Cause]:
    try:
        return causes_at_one_point(lineage, verdict, labels, baseline)
    except QueryError:
        log.debug("Could not follow a rule upstream", exc_info=True)
        return []


def _advice(verdict: Verdict, labels: Sequence[Measurement]) -> str:
    opening = f"No rows were traced for {verdict.title}."
    if verdict.result == "Not checked" or not labels:
        return opening
    if any(each.where for each in labels) and len({each.object for each in labels}) > 1:
        return f"{opening} A where= is followed only if it is one condition, on columns that both sides have."
    if parse(verdict.rule).history_labels:
        if labels[0].by:
            return opening
        return f"{opening} Group {labels[0].object}'s point by a column to see which values account for it."
    return (
        f"{opening} To see where rows go missing or change, add a rule that compares a Count or a Sum "
        "at two objects."
    )


def _why_nothing(routes: Sequence[Route]) -> Iterator[str]:
    for route in routes:
        ends = f"{listed(route.upstream)} and {listed(route.downstream)}"
        balances = route.balances.values()
        if any(each.labels[0].names[-1].endswith("_ordered") for each in balances):
            yield f"{ends} hold the same values in another order."
        elif all(each.gap and is_float_noise(each.gap, each) for each in balances):
            yield f"The sums at {ends} differ only in a float's last digits. Compare them with within()."
        elif any(each.gap for each in balances):
            yield f"The gap between {ends} could not be traced to rows."
        else:
            yield f"No row was found that was lost, added or changed between {ends}."


def _marked_if_allowed(route: Route, cause: Cause) -> Cause:
    allowed = cause.kind == "rejected" and cause.step in route.allowing_errors
    return replace(cause, expected=True) if allowed else cause


def _summary(context: Context, found: Sequence[Traced]) -> Iterator[str]:
    route, causes = context.route, [each.finding.cause for each in found]
    before, after = (sum(map(context.lineage.count, end)) for end in (route.upstream, route.downstream))
    gained = (each.effect(context.session, None) for each in found)
    if before == after and len(causes) > 1 and not sum(gained) and not context.passed_groups.left_out:
        yield from cancelling(before, causes)
    if context.passed_groups.left_out and route.selection:
        yield f"Rows that fail the condition {route.selection.written} also differ. They are left out here."
    elif context.passed_groups.left_out:
        yield f"Rows also differ in groups of {listed(route.by)} that passed. They are left out here."


def _bridges(context: Context, found: Sequence[Traced], causes: Sequence[Cause]) -> Iterator[Bridge]:
    places = {(cause.step, cause.text): place for place, cause in enumerate(causes)}
    for at, ends in context.route.balances.items():
        labels = ends.labels
        if any(each.function != "Sum" or each.unknown for each in labels):
            continue
        if context.lineage.secrets.hides(*(each.columns[0] for each in labels)):
            context.notes.append(
                f"There is no bridge for {labels[0].name}, since it would show sensitive amounts."
            )
            continue
        amounts = [
            (places[x.finding.cause.step, x.finding.cause.text], x.effect(context.session, at)) for x in found
        ]
        rest = (
            "in groups that passed" if context.passed_groups.left_out and not context.notes else "not traced"
        )
        built = bridge(ends, amounts, causes, rest)
        # A cause's amount takes no account of rows that come to meet a where=, or cease to.
        if built and not (context.route.selection and built.steps[-1].cause is None):
            yield built


def _not_selected(lineage: Lineage, route: Route) -> Iterator[Cause]:
    """The rows that one side takes in although the other's where= leaves such rows out."""
    if not (selection := route.selection):
        return
    for label in selection.unselected:
        name = label.object
        test = selection.left_out([lineage.columns(name)[each] for each in selection.columns[name]])
        rows = f"(from {lineage.relation(name)} where {test})"
        try:
            count = lineage.session.count(rows)
        except QueryError:  # Its columns have other types here.
            continue
        if count:
            verb = "does" if count == 1 else "do"
            text = f"{counted(count, 'row')} of {name} {verb} not meet the condition {selection.written}"
            words = Words.of(text, ", which only the other side has.")
            yield cause_of(lineage, name, "unwanted", "unwanted", words, rows)


def _unlike_columns(lineage: Lineage, route: Route) -> Iterator[Cause]:
    """What a checksum tells apart although no value differs."""
    if not route.functions & {"Rows", "Checksum"} or len(route.upstream + route.downstream) != 2:
        return
    (first,), (last,) = route.upstream, route.downstream
    old, new = lineage.columns(first), lineage.columns(last)
    said = []
    for here, there, ours, theirs in ((first, last, old, new), (last, first, new, old)):
        own = [column.name for name, column in ours.items() if name not in theirs]
        if own and "Rows" in route.functions:
            noun = "column" if len(own) == 1 else "columns"
            said.append(f"{here} has the {noun} {listed(own)}, and {there} does not.")
    for track in route.tracks:
        earlier, later = track[first] or "", track[last] or ""
        if (
            earlier in old
            and later in new
            and not (pair := ColumnPair(old[earlier], new[later])).checksums_alike
            and not pair.has_bytes_on_one_side
        ):
            said.append(
                f"{pair.name} is {pair.old.type} in {first} and {pair.new.type} in {last}, "
                "and a checksum can tell these apart."
            )
    yield from (Cause(last, "columns", 0, text, text, "columns") for text in said)


def _rejections(
    lineage: Lineage, counted_by_rules: set[str], ends: set[str], known: Sequence[Cause]
) -> list[Cause]:
    """Error rows that no stage has shown, because they never became rows."""
    shown = {cause.step for cause in known if cause.kind == "rejected"}
    candidates = counted_by_rules | {cause.step for cause in known if cause.kind == "lost"}
    if any(lineage.objects[cause.step].kind == "source" for cause in known):
        candidates |= ends  # Two sources were compared, and rows that either rejected would be missed.
    causes = []
    for name in lineage.in_order(candidates - shown):
        account = lineage.evidence.account(name)
        if account.rejected:
            plain = f"{name} rejected {counted(account.rejected, 'row')}."
            first = account.error_rows[:1] if not lineage.secrets.names else ()
            text = plain + "".join(f" {row.place}: {row.reason.rstrip('.')}." for row in first)
            kept = not lineage.secrets.names and account.overflow
            some = overflow_sample(lineage.evidence.session, kept) if kept else None
            causes.append(Cause(name, "rejected", account.rejected, text, plain, "error rows", sample=some))
    return causes
