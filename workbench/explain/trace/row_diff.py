"""Compares the rows before and after a step whose SQL cannot tell how they correspond, or that has none."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from workbench.engine.quoting import identifier
from workbench.engine.types import NUMERIC
from workbench.errors import counted
from workbench.explain.causes.changed_keys import paired_by_better_key, paired_by_position, paired_without_key
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, as_decimal, hash_of
from workbench.explain.diff.row_pairs import RowPairs
from workbench.explain.diff.sides import BRANCH, Side, Sides
from workbench.explain.diff.words import Secrets, listed
from workbench.explain.trace.context import Context, Traced
from workbench.explain.trace.parts.changed_values import grouped
from workbench.explain.trace.passed_groups import without_keys
from workbench.explain.trace.stage_rows import StageRows, stage_sides, track_column_pairs
from workbench.explain.trace.summaries import Groups, groups_in_data


def are_equal(context: Context, old: StageRows, new: StageRows) -> bool:
    """Whether both have the same keys with the same measured values. This one query settles most stages."""
    if old.side.count != new.side.count or list(map(bool, old.tracked)) != list(map(bool, new.tracked)):
        return False
    keyed = (
        {name for key in context.keys(old.name, new.name) for name in key}
        & old.columns.keys()
        & new.columns.keys()
    )
    pairs = [
        *filter(None, track_column_pairs(old, new)),
        *(ColumnPair(old.columns[x], new.columns[x]) for x in keyed),
    ]
    sums = (
        f"(select sum({hash_of(pair.quickly_hashed(which) for pair in pairs)}) from {rows.side.relation})"
        for which, rows in zip(BOTH, (old, new), strict=True)
    )
    return bool(context.session.value(f"select {' is not distinct from '.join(sums)}"))


def secrets_across(context: Context, old: StageRows, new: StageRows) -> Secrets:
    """A sensitive column that one side lacks may be any of that side's own, under another name."""
    secrets = context.lineage.secrets
    known = {BRANCH, *old.tracked, *new.tracked, *(x for key in context.keys(old.name) for x in key)}
    names = set(secrets.names)
    for one, other in ((old, new), (new, old)):
        if secrets.hides(*(one.columns.keys() - other.columns.keys())):
            names.update(x for x in other.columns if x not in one.columns and x not in known)
    return Secrets(names)


def compared_or_summed(
    context: Context, old: StageRows, new: StageRows, facts: StepFacts, renames: Mapping[str, str | None]
) -> Iterator[Traced]:
    rows, groups = groups_in_data(context.session, old, new, sorted(context.route.summed)) or (new, None)
    if rows is not old:
        yield from compared(context, old, rows, facts, {} if groups else renames)
    if groups:
        yield from _grouped(context, rows, groups, new, facts)


def compared(
    context: Context, old: StageRows, new: StageRows, facts: StepFacts, renames: Mapping[str, str | None]
) -> Iterator[Traced]:
    if are_equal(context, old, new):
        return
    sides = stage_sides(context.session, old, new, renames, context.keys(old.name, new.name))
    pairing = RowPairs(sides) if sides.shared else None
    if pairing and context.route.only_sums and not facts.branches:
        pairing, found = _by_totals(context, pairing, old, new, facts)
        yield from found
    pairing = pairing and paired_by_better_key(paired_without_key(pairing))
    if pairing and pairing.sides.key == sides.shared and facts.sees_all:
        pairing = paired_by_position(pairing)
    if not pairing or (facts.sees_all and _is_unpaired(pairing, old, new)):
        if pairing or old.side.count != new.side.count:
            context.notes.append(
                f"{facts.before} has {counted(old.side.count, 'row')} and {facts.after} has "
                f"{new.side.count:,}, "
                "and their rows cannot be paired. Give both audit points the same key, if they have one."
            )
        return
    if pairing.sides.key == sides.shared and pairing.has_lost_and_added:
        context.notes.append(
            f"Whole rows were compared at {facts.after}, so a changed row counts as one lost and one "
            "added. Give the audit point a key to tell them apart."
        )
    yield from context.causes(pairing, facts, old, new)


def _is_unpaired(pairing: RowPairs, old: StageRows, new: StageRows) -> bool:
    """Most rows of two differently made tables are unlike: to call them lost and added would be a guess."""
    sides, counts = pairing.sides, pairing.counts
    is_remade = len(sides.shared) < max(len(old.columns), len(new.columns)) - (
        BRANCH in {*old.columns, *new.columns}
    )
    are_unlike = 2 * counts["lost"] > old.side.count and 2 * counts["added"] > new.side.count
    return is_remade and are_unlike and sides.key == sides.shared


def _by_totals(
    context: Context, pairing: RowPairs, old: StageRows, new: StageRows, facts: StepFacts
) -> tuple[RowPairs, list[Traced]]:
    """One row may stand against several that add up to it. Such a key or group is compared by its total."""
    session, route, pairs, sides = context.session, context.route, track_column_pairs(old, new), pairing.sides
    unit = list(sides.key) if sides.key != sides.shared else [x for at in route.groups if (x := pairs[at])]
    amounts = [x for at in sorted(route.summed) if (x := pairs[at]) and x.kinds <= NUMERIC and x not in unit]
    if not unit or len(amounts) < len(route.summed) or not pairing.counts or not facts.sees_all:
        return pairing, []
    hashed = {which: hash_of(pair.hashed(which) for pair in unit) for which in BOTH}
    values = {which: hash_of(pair.hashed(which) for pair in amounts) for which in BOTH}
    both = " union all ".join(
        f"select {hashed[x]} as unit, {values[x]} as value, {x == 'old'} as is_old from {sides[x].relation}"
        for x in BOTH
    )
    units = session.keep(
        f"select unit from ({both}) group by unit having least(count_if(is_old), count_if(not is_old)) = 1 "
        "and count(*) > 2 and not list_has_any(list(value) filter (is_old), list(value) filter (not is_old))"
    )
    if not session.count(units):
        return pairing, []
    among = [f"{hashed[which]} in (from {units})" for which in BOTH]
    totals = []
    for which, rows, test in zip(BOTH, (old, new), among, strict=True):
        cells = [identifier(pair[which].name) for pair in unit]
        for column in (pair[which] for pair in amounts):
            name = identifier(column.name)
            total = f"sum({as_decimal(name, column)})::double" if column.kind == "float" else f"sum({name})"
            cells.append(f"{total} as {name}")
        table = session.keep(f"select {', '.join(cells)} from {rows.side.relation} where {test} group by all")
        side = Side.of(session, table)
        names = {each.name for each in side.columns}
        totals.append(
            StageRows(
                rows.name, side, [x if x and rows.columns[x].name in names else None for x in rows.tracked]
            )
        )
    summed = list(map(ColumnPair, totals[0].side.columns, totals[1].side.columns))
    of_totals = RowPairs(
        Sides(totals[0].side, totals[1].side, session, summed, summed[: len(unit)], summed[len(unit) :])
    )
    found = context.causes(of_totals, replace(facts, noun="group", sees_all=False), totals[0], totals[1])
    return without_keys(pairing, among), list(found)


def _grouped(
    context: Context, rows: StageRows, groups: Groups, output: StageRows, facts: StepFacts
) -> Iterator[Traced]:
    expected, route = groups.expected, context.route
    counts_rows = any(output.tracked[at] is None for at in route.summed)
    if counts_rows and rows.side.count != output.side.count:
        by = listed([output.columns[name].name for name in groups.by])
        yield grouped(facts.title or facts.after, facts.step, rows.side.count, output.side.count, by)
    only_grand_total = not groups.by and output.side.count > 1
    output = groups.actual
    key = [ColumnPair(expected.columns[name], output.columns[name]) for name in groups.by]
    watched = list(dict.fromkeys(filter(None, track_column_pairs(expected, output))))
    if shared := list(dict.fromkeys([*key, *watched])):
        pairing = RowPairs(Sides(expected.side, output.side, context.session, shared, key, watched))
        facts = replace(facts, noun="grand total" if only_grand_total else "group", links=(), drops=None)
        if only_grand_total and expected is not output and pairing.counts["changed"]:
            context.notes.append(
                f"The groups of {facts.after} could not be found in {facts.before}, so only grand totals "
                "were compared. Add a point just before the summary, to see which rows are at fault."
            )
        yield from (x._replace(rows_gained=0) for x in context.causes(pairing, facts, expected, output))
