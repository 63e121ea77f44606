"""What the comparisons of one route share: its measures, its keys, and the way in which causes are placed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

from msgspec import structs
from sqlglot import exp

from workbench.audit.findings import Cause
from workbench.audit.measure import EXACT
from workbench.audit.samples import cells_of, take_sample
from workbench.engine.quoting import identifier
from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.explain.causes.finding import Finding
from workbench.explain.causes.search import findings
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.column_pairs import BOTH, ColumnPair, as_decimal, folded
from workbench.explain.diff.row_pairs import RowPairs
from workbench.explain.diff.sides import Side
from workbench.explain.diff.words import Words, listed
from workbench.explain.lineage.clauses import as_written, column_names
from workbench.explain.lineage.graph import Lineage
from workbench.explain.trace.measures import Measures
from workbench.explain.trace.passed_groups import PassedGroups
from workbench.explain.trace.routes import Route
from workbench.explain.trace.stage_rows import StageRows, track_column_pairs

_OF_A_JOIN = ("no match", "repeated match")


class Traced(NamedTuple):
    """A finding, with what is needed to work out its effect on the route's totals."""

    finding: Finding
    column_pairs: Sequence[ColumnPair | None]
    """Each of the route's tracks, as the finding's rows name it."""
    rows_gained: int | None = None
    """What it did to the count, where its rows do not show that."""
    factors: Mapping[int, Decimal] | None = None
    """By track, where the rule scales a column that the finding shows as it is."""

    def effect(self, session: Session, at: int | None, counts: bool = False) -> Decimal:
        """What it did to the sum of a track. With no track, or one that `counts` rows, to their number."""
        if pair := self.column_pairs[at] if self.column_pairs and at is not None else None:
            return EXACT.multiply(_amount(session, self.finding, pair), (self.factors or {}).get(at or 0, 1))
        if not (counts or at is None):
            return Decimal(0)
        if self.rows_gained is not None or not self.finding.which:
            return Decimal(self.rows_gained or 0)
        return Decimal(session.count(self.finding.rows) * (1 if self.finding.which == "new" else -1))

    def saying(self, cause: Cause) -> "Traced":
        return self._replace(finding=replace(self.finding, cause=cause))

    def reworded(self, opening: str, other: str) -> "Traced":
        cause = self.finding.cause
        text, plain = (
            other + x.removeprefix(opening) if x.startswith(opening) else x
            for x in (cause.text, cause.plain_text)
        )
        return self.saying(structs.replace(cause, text=text, plain_text=plain))


def _amount(session: Session, finding: Finding, pair: ColumnPair) -> Decimal:
    """An amount may be text for a part of its way."""
    if "text" not in pair.kinds or not (finding.which or finding.changed == pair):
        return finding.amount(session, pair)
    sides = [finding.which] if finding.which else BOTH
    names = {x: identifier(pair[x].name) if finding.which else pair.stored(x) for x in sides}
    cells = ", ".join(f"{as_decimal(name, pair[which])} as {name}" for which, name in names.items())
    numbers = ColumnPair(Column(pair.old.name, "DECIMAL(38,15)"), Column(pair.new.name, "DECIMAL(38,15)"))
    rows = f"(select {cells} from {finding.rows})"
    return replace(finding, rows=rows, changed=finding.changed and numbers).amount(session, numbers)


def out_of_date(name: str) -> str:
    return f"{name} is not what its SQL gives now: it or its inputs have changed since. Run dbt again."


def stale_cause(name: str) -> Cause:
    return Cause(name, "stale", 0, out_of_date(name), out_of_date(name), "out of date")


def how_computed(lineage: Lineage, column: str, formula: exp.Expr) -> Words:
    """To follow "it is computed". A formula may hold values, so the plain form names only its columns."""
    used = column_names(formula)
    return lineage.secrets.words(
        [column, *used], f"as {as_written(formula)}", f"from {listed(used) or 'no column'}"
    )


def cause_of(
    lineage: Lineage, name: str, kind: str, reason: str, words: Words, rows: str, column: str | None = None
) -> Cause:
    """For a sentence that the SQL itself proves for all these rows."""
    session = lineage.session
    sample = take_sample(session, rows, cells_of(session.columns(rows), lineage.secrets.hides))
    return Cause(lineage.step_of(name), kind, session.count(rows), *words, reason, column, sample)


@dataclass
class Context:
    lineage: Lineage
    measures: Measures
    route: Route
    notes: list[str]
    taken_as_branches: set[str] = field(default_factory=set)
    """The parts whose filters and joins have been taken as the branches of an earlier split."""

    def __post_init__(self) -> None:
        self.session = self.lineage.session
        self.passed_groups = PassedGroups(self.session, self.route)

    def rows(self, name: str, tracked: Sequence[str | None], side: Side | None = None) -> StageRows:
        return StageRows(name, self.measures.added_to(side or self.lineage.side(name), tracked), tracked)

    def keys(self, *names: str) -> list[list[str]]:
        """Those declared at these objects, and then at the route's ends."""
        return self.declared(*names, *self.route.upstream, *self.route.downstream)

    def declared(self, *names: str) -> list[list[str]]:
        keys = {point.object: list(map(folded, point.key)) for point in self.lineage.evidence.flow.points}
        return [keys[x] for x in names if keys.get(x)]

    def key_of(self, rows: StageRows) -> list[str]:
        return next((key for key in self.keys(rows.name) if rows.columns.keys() >= set(key)), [])

    def facts(self, name: str, before: str = "") -> StepFacts:
        lineage, step = self.lineage, self.lineage.step_of(name)
        return StepFacts(
            step, lineage.title(name), before, lineage.called(name, step), secrets=lineage.secrets
        )

    def causes(
        self, pairing: RowPairs, facts: StepFacts, old: StageRows, new: StageRows, by_old_rows: bool = False
    ) -> Iterator[Traced]:
        pairing = self.passed_groups.left_out_of(pairing, old, None if by_old_rows else new)
        facts = replace(facts, secrets=facts.secrets.on_both_sides(pairing.sides.shared))
        return (Traced(each, track_column_pairs(old, new)) for each in findings(pairing, facts))

    def moved(self, name: str, kind: str, reason: str, words: Words, rows: StageRows) -> Traced:
        cause = cause_of(self.lineage, name, kind, reason, words, rows.side.relation)
        return Traced(
            Finding(cause, rows.side.relation, "new" if kind == "added" else "old"),
            track_column_pairs(rows, rows),
        )

    def placed(self, traced: Traced, name: str, clause: str = "") -> Traced:
        """Names the clause of a part that is at fault."""
        clause = clause or ("join" if traced.finding.cause.reason in _OF_A_JOIN else "")
        return traced.reworded(self.lineage.title(name), self.lineage.title(name, clause))
