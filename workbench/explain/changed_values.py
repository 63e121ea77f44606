"""The causes of changed values, column by column."""

from collections import Counter
from collections.abc import Iterator

from workbench.audit.findings import Cause
from workbench.explain.changes import Change, fitting_changes, operands
from workbench.explain.finding import Finding, sample
from workbench.explain.pairing import Pairing
from workbench.explain.scene import Scene
from workbench.explain.sides import HEADINGS
from workbench.explain.twins import BOTH, Twin, folded
from workbench.explain.words import Words, listed, shown


def changes_by_column(pairing: Pairing, condition: str = "true") -> dict[Twin, int]:
    """Only the columns that changed, the most changed first."""
    twins = pairing.sides.values
    if not pairing.counts["changed"]:
        return {}
    # With a FILTER for each column, the time would grow with the square of their number.
    counts = ", ".join(f"sum({pairing.changed(twin)}::int)" for twin in twins)
    (found,) = pairing.session.rows(f"select {counts} from {pairing.table} where {condition}")
    changed = Counter({twin: count for twin, count in zip(twins, found, strict=True) if count})
    return dict(changed.most_common())


def changed_values(pairing: Pairing, scene: Scene, condition: str = "true") -> Iterator[Finding]:
    session = pairing.session
    for twin in changes_by_column(pairing, condition):
        rows = f"(from {pairing.table} where {pairing.changed(twin)} and {condition})"
        changes = fitting_changes(session, twin, rows)
        if scene.secrets.hides(twin.old.name, twin.new.name):
            changes = [change for change in changes if change.reason not in ("offset", "became zero")]
        if scene.formula(folded(twin.new.name)) and [each.reason for each in changes].count("scaled") > 1:
            changes = [change for change in changes if change.reason != "scaled"]  # The formula says more.
        choice = "".join(f"when try({change.test}) then {at} " for at, change in enumerate(changes))
        way = f"case {choice}else {len(changes)} end" if changes else "0"
        sorted_out = f"(select *, {way} as way from (select *, {operands(twin)} from {rows}))"
        ways = session.rows(f"select way, count(*) from {sorted_out} group by 1 order by 1")
        for number, (at, count) in enumerate(ways):
            change = changes[at] if at < len(changes) else None
            lead = scene.change(twin.new.name if scene.title else twin.name, count, more=number > 0)
            yield _finding(pairing, scene, twin, f"(from {sorted_out} where way = {at})", count, lead, change)


def _finding(
    pairing: Pairing, scene: Scene, twin: Twin, rows: str, count: int, lead: str, change: Change | None
) -> Finding:
    secrets, names = scene.secrets, (twin.old.name, twin.new.name)
    cells = [
        (HEADINGS.get(key.name, key.name), secrets.cell(key.stored("old"), key.old))
        for key in pairing.sides.key
    ]
    cells += [
        (f"{twin.name} {when}", secrets.cell(twin.stored(which), twin[which]))
        for which, when in zip(BOTH, ("before", "after"), strict=True)
    ]
    some = sample(pairing.session, rows, cells)
    *_, old, new = some.rows[0]
    pair = f"{shown(old, twin.old)} → {shown(new, twin.new)}"
    example = f" ({pair})" if count == 1 else f" (such as {pair})"
    how: str | Words = f": {change.words}" if change else ", with no known pattern"
    if not change and (formula := scene.formula(folded(twin.new.name))):
        computed = f": it is computed from {listed(formula.columns)}" if formula.columns else ": it is set"
        how = secrets.words([*names, *formula.columns], f": it is computed as {formula.written}", computed)
    words = Words.of(lead, how, secrets.words(names, example, ""), ".")
    cause = Cause(scene.step, "changed", count, *words, change.reason if change else "", twin.name, some)
    return Finding(cause, rows, changed=twin)
