"""Narrows the two ends of a stage, where one of them lives in another engine."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

from workbench.audit.dialects import dialect_named
from workbench.connectors.contract import Scan
from workbench.connectors.databases.read.remote import RemoteReading, remote_of
from workbench.engine.quoting import identifier, identifiers, literal
from workbench.engine.types import NUMERIC, Column
from workbench.explain.diff.column_pairs import ColumnPair, folded, namesakes
from workbench.explain.diff.remote.ranges import Ranges, Rows
from workbench.explain.diff.sides import BRANCH, Side
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.stages import Stage

_FEWEST_ROWS = 100_000
"""Fewer are quickly fetched, and then every column can be searched for a cause."""


def narrowed_ends(lineage: Lineage, stage: Stage, notes: list[str]) -> dict[str, Side]:
    """The ends that leave equal rows out. For any other, the evidence gives the whole relation."""
    evidence, names = lineage.evidence, (*stage.before, *stage.after)
    if len(set(names)) < len(names) or not any(remote_of(evidence.reading(name)) for name in names):
        return {}
    key, compared = _column_pairs(lineage, stage, stage.before[0], stage.after[0])
    with ExitStack() as held:
        old, new = (_stacked(lineage, end, held) for end in (stage.before, stage.after))
        if old is None or new is None:
            return {}
        if (
            len(names) == 2
            and isinstance(old, RemoteReading)
            and (summed := _as_summary(lineage, stage, old))
        ):
            return summed
        compared = [x for x in compared if x.old in _scan(old).columns and x.new in _scan(new).columns]
        key = key if set(key) <= set(compared) else []
        tracked = {track[stage.before[0]] for track in stage.tracks}
        amounts = [x for x in compared if folded(x.name) in tracked and x.kinds <= NUMERIC]
        found = Ranges(evidence.session, old, new, key, compared, amounts).narrowed(
            _FEWEST_ROWS, len(names) == 2
        )
    if not found:
        return {}
    notes += found.notes
    if not (found.unseen or found.totals):
        return {}
    sides = {}
    for end, scan in ((stage.before, found.old), (stage.after, found.new)):
        for name in end:
            own = f"(select * exclude ({BRANCH}) from {scan.relation} where {BRANCH} = {literal(name)})"
            rows = own if len(end) > 1 else scan.relation
            sides[name] = replace(Side.of(evidence.session, rows), totals=found.totals)
    return sides


def stays_remote(lineage: Lineage, stage: Stage) -> bool:
    """Whether no query lies between its ends, and one of them is too large to leave its cluster."""
    names = (*stage.before, *stage.after)
    if not all(name in lineage.objects and not lineage.step_sql(name) for name in stage.after):
        return False
    remotes = (remote_of(lineage.evidence.reading(name)) for name in names if name in lineage.objects)
    return any(each and each.is_too_large() for each in remotes)


def _scan(rows: Rows) -> Scan:
    return rows.scan if isinstance(rows, RemoteReading) else rows


def _stacked(lineage: Lineage, names: Sequence[str], held: ExitStack) -> Rows | None:
    """Several objects are stacked in their cluster, with the columns that all have. None without one."""
    evidence = lineage.evidence
    first, *others = remotes = [remote_of(evidence.reading(name)) for name in names]
    if not others:
        return first or Scan(evidence.relation(names[0]), evidence.columns(names[0]))
    scans = [each.scan for each in remotes if each and first and each.engine is first.engine]
    if not first or not first.most_rows or len(scans) < len(names):
        return None
    dialect = dialect_named(first.scan.dialect)
    shared = [dialect.name(x) for x in first.scan.columns if all(x in scan.columns for scan in scans)]
    selects = (
        f"select {', '.join([*shared, literal(name)])} as {BRANCH} from {scan.relation}"
        for name, scan in zip(names, scans, strict=True)
    )
    return held.enter_context(closing(first.beside(" union all ".join(selects))))


def _as_summary(lineage: Lineage, stage: Stage, old: RemoteReading) -> dict[str, Side]:
    """If the later end is a summary, both ends as groups. The cluster sums the earlier one."""
    evidence, (before,), (after,) = lineage.evidence, stage.before, stage.after
    if not old.is_too_large():
        return {}
    ours, theirs = lineage.columns(before), lineage.columns(after)
    tracked = {(track[before], track[after]) for track in stage.tracks}
    sums = [ColumnPair(ours[a], theirs[b]) for a, b in tracked if a and b and ours[a].kind in NUMERIC]
    groups, most = evidence.count(after), old.most_rows or 0
    if not sums or ours.keys() <= theirs.keys() or not 0 < groups <= min(evidence.count(before) / 1.5, most):
        return {}
    key = next((set(map(folded, x.key)) for x in evidence.flow.points if x.object == before), None)
    if key and key <= theirs.keys():
        return {}
    session, dialect, relation = evidence.session, dialect_named(old.scan.dialect), evidence.relation(after)
    shared = [x for x in namesakes([*ours.values()], [*theirs.values()]) if x not in sums]
    by: list[ColumnPair] = []
    for pair in (each for each in shared if not each.kinds & {"float", "decimal"}):
        names = ", ".join(dialect.name(each.old) for each in (*by, pair))
        ((count,),) = old.ask(f"select count(*) from (select distinct {names} from {old.scan.relation})")
        # A column such as max(day) has far more values in the detail than there are groups.
        if count <= min(2 * groups + 2, most):
            by.append(pair)
            if (
                session.count(f"(select distinct {identifiers(x.new.name for x in by)} from {relation})")
                == groups
            ):
                break
    else:
        if not theirs.keys() - ours.keys() and groups > 1:
            return {}

    def summed(columns: Iterable[tuple[str, Column]], keys: list[str], rows: str) -> str:
        totals = [f"sum(cast({name} as {_exact(column)})) as {name}" for name, column in columns]
        return f"select {', '.join([*keys, *totals])} from {rows}{' group by all' if keys else ''}"

    there = summed(
        ((dialect.name(x.old), x.old) for x in sums), [dialect.name(x.old) for x in by], old.scan.relation
    )
    here = summed(
        ((identifier(x.new.name), x.new) for x in sums), [identifier(x.new.name) for x in by], relation
    )
    with closing(old.beside(there)) as reading:
        ends = {before: reading.load(), after: session.keep(here)}
    return {name: replace(Side.of(session, rows), noun="group") for name, rows in ends.items()}


def _exact(column: Column) -> str:
    return {"float": "decimal(28, 9)", "integer": "decimal(28, 0)"}.get(column.kind, column.type)


def _column_pairs(
    lineage: Lineage, stage: Stage, before: str, after: str
) -> tuple[list[ColumnPair], list[ColumnPair]]:
    """The key, and all that is compared: the key, the audited columns, and columns of the same name."""
    old, new = lineage.columns(before), lineage.columns(after)

    def paired(names: Iterable[tuple[str | None, str | None]]) -> list[ColumnPair]:
        return [
            ColumnPair(old[folded(a)], new[folded(b)])
            for a, b in names
            if a and b and folded(a) in old and folded(b) in new
        ]

    keys = {point.object: point.key for point in lineage.evidence.flow.points}
    old_key, new_key = keys.get(before, ()), keys.get(after, ())
    # Two different keys are paired only if the later one can be the earlier one renamed.
    if len(old_key) != len(new_key) or old.keys() >= set(map(folded, new_key)):
        old_key = new_key = old_key or new_key
    key = paired(zip(old_key, new_key, strict=True))
    tracked = paired((track[before], track[after]) for track in stage.tracks)
    compared = list(dict.fromkeys([*key, *tracked, *namesakes([*old.values()], [*new.values()])]))
    return (key if len(key) == len(old_key) else []), compared
