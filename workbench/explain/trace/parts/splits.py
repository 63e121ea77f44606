"""Compares the rows of one object with those that its several readers let pass, taken together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from workbench.engine.quoting import identifier, identifiers
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.sides import Side
from workbench.explain.diff.words import listed
from workbench.explain.lineage.partial_queries import FromWhere, qualified, reading, with_clauses
from workbench.explain.trace.context import Context, Traced
from workbench.explain.trace.parts.moved_rows import passing_rows
from workbench.explain.trace.row_diff import compared
from workbench.explain.trace.stage_facts import facts_of_part, facts_without_sql
from workbench.explain.trace.stage_rows import StageRows, stacked
from workbench.explain.trace.stages import Stage

_MOSTLY_SHARED = 1.5


@dataclass
class Branch:
    name: str
    rows: StageRows
    chain: Sequence[FromWhere] = ()
    """The parts through which the rows have passed, if it is SQL."""


def split(
    context: Context, old: StageRows, branches: Sequence[Branch], later: Sequence[Stage]
) -> Iterator[Traced]:
    lineage, branches = context.lineage, _followed_until_apart(context, old, branches, later)
    steps = [lineage.step_of(each.name) for each in branches]
    within = steps[0] if len(set(steps)) == 1 else ""
    named: dict[str, Branch] = {}
    for branch, step in zip(branches, steps, strict=True):
        part = lineage.part(branch.name) if branch.name != old.name else None
        stands_alone = sum(other in lineage.ancestry[step] for other in steps) == 1
        name = step if stands_alone else part.label if part and within else lineage.called(branch.name)
        named[name if name not in named else f"{name} ({len(named) + 1})"] = branch
    own = [replace(_facts(context, old, branch), step=name) for name, branch in named.items()]
    facts = StepFacts(
        own[0].step,
        "",
        lineage.called(old.name, within),
        listed(list(named)),
        secrets=lineage.secrets,
        branches=own,
    )
    new = stacked(context.session, [replace(branch.rows, name=name) for name, branch in named.items()])
    for traced in compared(context, old, new, facts, {}):
        placed = context.placed(traced, named[traced.finding.cause.step].name)
        yield _in_steps(placed, dict(zip(named, steps, strict=True)))


def _in_steps(traced: Traced, steps: Mapping[str, str]) -> Traced:
    """A cause names the flow's steps. Branches within one step are that step's own affair."""
    cause = traced.finding.cause
    branches = tuple(dict.fromkeys(map(steps.__getitem__, cause.branches)))
    cause = structs.replace(cause, step=steps[cause.step], branches=branches)
    if len(branches) != 1:
        return traced.saying(cause)
    kind = "lost" if cause.kind == "in none" else "doubled"
    return traced.saying(structs.replace(cause, kind=kind, branches=())).reworded("", f"In {cause.step}, ")


def _facts(context: Context, old: StageRows, branch: Branch) -> StepFacts:
    if branch.chain:
        return facts_of_part(context, branch.chain[-1], old.side)
    return facts_without_sql(context, branch.name, [old.name], old.side)


def _followed_until_apart(
    context: Context, old: StageRows, branches: Sequence[Branch], later: Sequence[Stage]
) -> Sequence[Branch]:
    """Branches often start by renaming columns, and only then take their own share of the rows."""
    tried, best = list(branches), branches

    def total(some: Sequence[Branch]) -> int:
        return sum(each.rows.side.count for each in some)

    while total(tried) > old.side.count:
        least = 0 if total(tried) >= _MOSTLY_SHARED * old.side.count else old.side.count
        wide = [(at, each) for at, each in enumerate(tried) if each.rows.side.count >= least]
        ahead = [(at, step) for at, each in wide if (step := _next(context, each, later))]
        if not ahead:
            break
        at, passing = max(ahead, key=lambda each: tried[each[0]].rows.side.count)
        chain = [*tried[at].chain, passing]
        tried[at] = Branch(passing.part.name, _through(context, old, chain), chain)
        if total(tried) < total(best):
            best = list(tried)
    context.taken_as_branches.update(each.part.name for branch in best for each in branch.chain[1:])
    return best


def _next(context: Context, branch: Branch, later: Sequence[Stage]) -> FromWhere | None:
    """The one part that reads the branch, if the branch has so far only chosen rows and columns."""
    last = branch.chain[-1].part if branch.chain else None
    stages = [each for each in later if branch.name in each.before]
    if not last or last.aggregates or last.tail or len(stages) != 1 or len(stages[0].after) != 1:
        return None
    (name,), tracked = stages[0].after, filter(None, stages[0].tracked(branch.name))
    part, carriers = context.lineage.part(name), stages[0].carriers.get(name, ())
    copies = all(last.copied_from(x) for each in tracked for x in context.measures.factors(each))
    if not (part and part.select and copies and len(carriers) == 1):
        return None
    context.lineage.prepare(part)
    return FromWhere.of(part, carriers[0].source)


def _through(context: Context, old: StageRows, chain: Sequence[FromWhere]) -> StageRows:
    """The old rows that pass all these parts. Each row is carried along in a column of its own."""
    columns = list(context.lineage.columns(old.name).values())
    cells = (f"{identifier(x.name)} := {qualified(chain[0].source, x.name)}" for x in columns)
    row = f"struct_pack({', '.join(cells)})"
    rows = identifier(old.name)
    for at, passing in enumerate(chain[:-1]):
        select = reading(with_clauses(passing.part, (), [f"{row} as _carried_{at}"]), passing.source, rows)
        rows, row = f"(from ({select}))", qualified(chain[at + 1].source, f"_carried_{at}")
    carried = (
        f"select unnest(_carried) from ({chain[-1].query(f'{row} as _carried', rows)}) where _carried notnull"
    )
    table = context.session.keep(f"from ({carried}) as carried({identifiers(x.name for x in columns)})")
    return context.rows(old.name, old.tracked, Side(table, columns, context.session.count(table)))


def branch_of(context: Context, passing: FromWhere, old: StageRows) -> Branch:
    return Branch(passing.part.name, passing_rows(context, passing, old), [passing])
