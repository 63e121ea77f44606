"""The causes of changed values, column by column: how they changed, and in which rows."""

from collections.abc import Iterator, Sequence
from itertools import count as numbers
from typing import NamedTuple

from workbench.audit.findings import Cause
from workbench.audit.samples import Cell, take_sample
from workbench.engine.quoting import identifier
from workbench.engine.types import NUMERIC
from workbench.errors import counted
from workbench.explain.causes.finding import Finding
from workbench.explain.causes.row_patterns import Contrast, common_trait
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.causes.value_tests import Change, fitting_changes, operands
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, folded
from workbench.explain.diff.row_pairs import KIND, RowPairs
from workbench.explain.diff.sides import HEADINGS
from workbench.explain.diff.words import Words, listed, shown

_MOST_COLUMNS = 30
"""Each takes a dozen queries, and nobody reads a thousand causes."""
_MOST_PLACED, _COLUMNS_SEARCHED = 8, 60
_ROWS_TRIED = 5_000


class _Part(NamedTuple):
    """The rows in which one column changed in one way."""

    pair: ColumnPair
    own: str
    """A test of the pairs."""
    rows: int
    change: Change | None


def changed_values(pairing: RowPairs, facts: StepFacts, condition: str = "true") -> Iterator[Finding]:
    counts, placed = pairing.changes_by_column(condition), numbers()
    pairs = list(counts)
    for pair in pairs[:_MOST_COLUMNS]:
        parts = _parts(pairing, facts, pair, f"{pairing.changed(pair)} and {condition}", counts[pair])
        for number, part in enumerate(parts):
            where = _where(pairing, facts, part) if next(placed) < _MOST_PLACED else ""
            yield _finding(pairing, facts, part, where, more=number > 0)
    if rest := pairs[_MOST_COLUMNS:]:
        test = f"{pairing.changed_beside(pairs[:_MOST_COLUMNS])} and {condition}"
        yield _of_the_rest(pairing, facts, rest, test)


def _parts(pairing: RowPairs, facts: StepFacts, pair: ColumnPair, changed: str, count: int) -> list[_Part]:
    """`changed` is a test of the pairs, which `count` of them meet."""
    session = pairing.session
    every = operands(pair, f"{pairing.table} where {changed}")
    tried = session.keep(f"from {every} limit {_ROWS_TRIED}")
    changes = _credible_changes(pairing, facts, pair, tried)
    choice = "".join(f"when try({change.test}) then {at} " for at, change in enumerate(changes))
    way = f"case {choice}else {len(changes)} end" if changes else "0"
    counted = tried if count <= _ROWS_TRIED else every
    ways = session.rows(f"select {way}, count(*) from {counted} group by 1 order by 1")
    session.drop(tried)
    return [
        _Part(
            pair,
            changed if len(ways) == 1 else f"rowid in (select _pair from {every} where {way} = {at})",
            rows,
            changes[at] if at < len(changes) else None,
        )
        for at, rows in ways
    ]


def _narrow(pairing: RowPairs, pairs: Sequence[ColumnPair], test: str) -> str:
    """Both sides of only these columns: a query that names thousands is slow to plan."""
    cells = ", ".join(dict.fromkeys(pair.stored(which) for pair in pairs for which in BOTH))
    return f"(select {cells} from {pairing.table} where {test})"


def _credible_changes(pairing: RowPairs, facts: StepFacts, pair: ColumnPair, tried: str) -> list[Change]:
    changes = fitting_changes(pairing.session, pair, tried, pairing.sides.new.relation)
    if facts.secrets.hides(pair.old.name, pair.new.name):
        changes = [
            each for each in changes if each.reason not in ("offset", "became zero") and not each.plain
        ]
    if facts.formula(folded(pair.new.name)) and [each.reason for each in changes].count("scaled") > 1:
        changes = [change for change in changes if change.reason != "scaled"]  # The formula says more.
    if facts.formula(folded(pair.new.name)):
        changes = [change for change in changes if change.reason != "converted"]
    return changes


def _how(facts: StepFacts, pair: ColumnPair, change: Change | None) -> str | Words:
    if change:
        return Words(f": {change.words}", f": {change.plain or change.words}")
    if formula := facts.formula(folded(pair.new.name)):
        computed = f": it is computed from {listed(formula.columns)}" if formula.columns else ": it is set"
        names = [pair.old.name, pair.new.name, *formula.columns]
        return facts.secrets.words(names, f": it is computed as {formula.written}", computed)
    return ", with no known pattern"


def _where(pairing: RowPairs, facts: StepFacts, part: _Part) -> str | Words:
    """What the changed rows have that the others lack. A NULL or a 0 survives a scaling, so may not count."""
    pair, own, count, _ = part
    side, session = pairing.sides.old, pairing.session
    kept = side.count - count - pairing.counts["lost"]
    if not kept or not facts.sees_all:
        return ""
    rows, others = pairing.rows("old", own), pairing.others("old", f"({own}) or {KIND} = 'lost'")
    name = f"other {'kept ' if pairing.counts['lost'] else ''}{facts.noun}"
    columns = [each for each in side.columns if each != pair.old][:_COLUMNS_SEARCHED]
    trait = common_trait(Contrast(session, rows, count, others, kept, columns, facts.secrets, name))
    if not trait and pair.old.kind in NUMERIC:
        filled = f"(from {others} where {identifier(pair.name)} <> 0)"
        blanks = session.count(f"(from {side.relation} where ({identifier(pair.name)} <> 0) is not true)")
        if blanks and 0 < (fewer := session.count(filled)) < kept:
            name += f" with a nonzero {pair.name}"
            trait = common_trait(Contrast(session, rows, count, filled, fewer, columns, facts.secrets, name))
    return Words.of(" ", trait.words(count, rows)) if trait else ""


def _key_cells(pairing: RowPairs, facts: StepFacts) -> list[Cell]:
    return [
        Cell(HEADINGS.get(key.name, key.name), key.stored("old"), key.old, facts.secrets.hides(key.name))
        for key in pairing.sides.key
    ]


def _finding(pairing: RowPairs, facts: StepFacts, part: _Part, where: str | Words, more: bool) -> Finding:
    pair, own, count, change = part
    secrets, names = facts.secrets, (pair.old.name, pair.new.name)
    cells = _key_cells(pairing, facts) + [
        Cell(f"{pair.name} {when}", pair.stored(which), pair[which], secrets.hides(*names))
        for which, when in zip(BOTH, ("before", "after"), strict=True)
    ]
    rows = _narrow(pairing, [*pairing.sides.key, pair], own)
    some = take_sample(pairing.session, rows, cells, facts.keeps_rows)
    *_, old, new = some.rows[0]
    shift = f"{shown(old, pair.old)} → {shown(new, pair.new)}"
    example = f" ({shift})" if count == 1 else f" (such as {shift})"
    if change and change.reason == "recoded":
        example = ""
    opening = facts.change(pair.new.name if facts.title else pair.name, count, more)
    if facts.title and any(" × " in name for name in names) and not facts.formula(folded(pair.new.name)):
        # It is the rule that scales one side, so the step may have changed nothing.
        opening = f"{names[1]} differs from {names[0]} in {counted(count, 'row')} of {facts.step}"
    words = Words.of(opening, _how(facts, pair, change), secrets.words(names, example, ""), ".", where)
    cause = Cause(facts.step, "changed", count, *words, change.reason if change else "", pair.name, some)
    return Finding(cause, rows, changed=pair)


def _of_the_rest(pairing: RowPairs, facts: StepFacts, pairs: Sequence[ColumnPair], test: str) -> Finding:
    rows = f"(from {pairing.table} where {test})"
    count = pairing.session.count(rows)
    names = listed([pair.name for pair in pairs], total=len(pairs))
    text = f"{facts.change(f'at least one of {names}', count, more=False)}. These columns were not examined."
    some = (
        take_sample(pairing.session, rows, _key_cells(pairing, facts), facts.keeps_rows)
        if pairing.sides.key
        else None
    )
    return Finding(Cause(facts.step, "changed", count, text, text, sample=some))
