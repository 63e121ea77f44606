"""Compares the rows that enter a stage with those that leave it, in the way that its steps allow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from workbench.errors import counted
from workbench.explain.causes.step_facts import StepFacts
from workbench.explain.diff.sides import Side
from workbench.explain.diff.words import Words, listed
from workbench.explain.lineage.part import Part
from workbench.explain.lineage.partial_queries import FromWhere
from workbench.explain.trace.context import Context, Traced, out_of_date
from workbench.explain.trace.parts.changed_values import PartValues
from workbench.explain.trace.parts.moved_rows import (
    lost_and_doubled,
    outer_join_rows,
    removed_by_last_clauses,
)
from workbench.explain.trace.parts.set_operations import of_set_operation
from workbench.explain.trace.parts.splits import Branch, branch_of, split
from workbench.explain.trace.remote_stages import narrowed_ends, stays_remote
from workbench.explain.trace.row_diff import are_equal, compared, compared_or_summed, secrets_across
from workbench.explain.trace.stage_facts import facts_without_sql
from workbench.explain.trace.stage_rows import StageRows, stacked
from workbench.explain.trace.stages import Stage


class StageDiff:
    def __init__(self, context: Context, stage: Stage, later: Sequence[Stage] = ()) -> None:
        self._context, self._lineage, self._stage, self._later = context, context.lineage, stage, later
        self._parts = {name: part for name in stage.carriers if (part := context.lineage.part(name))}

    def found(self) -> Iterator[Traced]:
        yield from self._in_steps()
        yield from self._out_of_date()
        yield from self._set_aside()

    def _in_steps(self) -> Iterator[Traced]:
        """A part is taken in two halves: which rows pass, and what is then made of them."""
        stage, context = self._stage, self._context
        has_plain_readers = any(name not in self._parts for name in stage.carriers)
        if (
            not stage.is_step
            or stays_remote(self._lineage, stage)
            or (has_plain_readers and (len(stage.before) > 1 or len(stage.after) == 1))
        ):
            yield from self._as_a_whole()
            return
        values = {}
        for name, part in self._parts.items():
            self._lineage.prepare(part)
            if part.select:
                values[name] = PartValues(context, part, stage.carriers[name], stage.tracked(name))
        for feed in stage.before:
            readers = [
                (x, each.source)
                for x in stage.carriers
                for each in stage.carriers[x]
                if each.source.feed == feed
            ]
            passing = [
                FromWhere.of(self._parts[x], source, values[x].counted_if)
                for x, source in readers
                if x in values
            ]
            whole = [
                name
                for name in (*(x for x, _ in readers), *{feed}.intersection(stage.after))
                if name not in values
            ]
            if len(passing) + len(whole) > 1:
                yield from self._split(feed, passing, whole)
            elif (
                passing and passing[0].part.name not in context.taken_as_branches and not passing[0].is_whole
            ):
                yield from lost_and_doubled(context, passing[0], self._rows(feed))
            for each in passing:
                if each.source.nullable and self._counts_rows(each.part):
                    yield from outer_join_rows(context, each, len(stage.tracks))
        for name, part in self._parts.items():
            if name not in values:
                yield from of_set_operation(context, part, stage)
                continue
            yield from values[name].found()
            if part.tail:
                yield from removed_by_last_clauses(context, part, self._made(name))

    def _counts_rows(self, part: Part) -> bool:
        """Whether a row with no amount matters from here on."""
        route, tracked = self._context.route, self._stage.tracked(part.name)
        counts = any(tracked[at] is None for at in route.summed) or (route.functions and not route.only_adds)
        return bool(counts) and len(self._stage.carriers[part.name]) == 1

    def _rows(self, name: str) -> StageRows:
        return self._context.rows(name, self._stage.tracked(name))

    def _made(self, name: str) -> StageRows:
        return self._context.rows(name, self._stage.tracked(name), self._lineage.as_made(name))

    def _out_of_date(self) -> Iterator[Traced]:
        """Where a table that dbt built is not what its SQL gives now."""
        context, lineage = self._context, self._lineage
        for name in self._stage.carriers:
            if problem := lineage.why_not_followed(name):
                context.notes.append(f"{name} {problem}. Its rows were compared with those of its input.")
            elif name in self._parts and lineage.rebuilt(name):
                facts = StepFacts(
                    name, "", f"what the SQL of {name} gives now", f"{name} as built", secrets=lineage.secrets
                )
                if found := list(compared(context, self._made(name), self._rows(name), facts, {})):
                    context.notes.append(out_of_date(name))
                    yield from found

    def _set_aside(self) -> Iterator[Traced]:
        """The rows that fail a check with overflow=."""
        context, lineage = self._context, self._lineage
        for name in (each for each in self._stage.carriers if each in lineage.evidence.flow.overflow_checks):
            made = lineage.before_overflow(name)
            table = context.session.keep(f"from {made.relation} except all from {lineage.relation(name)}")
            if count := context.session.count(table):
                rows = context.rows(name, self._stage.tracked(name), Side(table, made.columns, count))
                words = Words.of(f"The checks at {name} set {counted(count, 'row')} aside.")
                yield context.moved(name, "rejected", "error rows", words, rows)

    def _split(self, feed: str, passing: Sequence[FromWhere], whole: Sequence[str]) -> Iterator[Traced]:
        old = self._rows(feed)
        branches = [branch_of(self._context, each, old) for each in passing]
        branches += [Branch(name, self._made(name) if name != feed else old) for name in whole]
        branches.sort(key=lambda each: self._lineage.place[each.name])
        return split(self._context, old, branches, self._later)

    def _as_a_whole(self) -> Iterator[Traced]:
        stage, context, lineage = self._stage, self._context, self._lineage
        names = (*stage.before, *stage.after)
        is_plain = all(
            x in lineage.objects and {*stage.tracked(x)} <= {None, *lineage.columns(x)} for x in names
        )
        narrowed = narrowed_ends(lineage, stage, context.notes) if is_plain else {}
        made = {
            name: lineage.as_made(name)
            for name in stage.carriers
            if name in lineage.evidence.flow.overflow_checks
        }
        old, new = (
            stacked(
                context.session,
                [context.rows(x, stage.tracked(x), narrowed.get(x) or made.get(x)) for x in end],
            )
            for end in (stage.before, stage.after)
        )
        if are_equal(context, old, new):
            return
        name = stage.after[0]
        if stage.is_step and len(stage.after) == 1:
            facts = facts_without_sql(context, name, stage.before, old.side)
        else:
            ends = (listed([lineage.called(x) for x in end]) for end in (stage.before, stage.after))
            facts = StepFacts(
                lineage.step_of(name), "", next(ends), next(ends), secrets=secrets_across(context, old, new)
            )
        facts, step_sql = (
            replace(facts, sees_all=not narrowed),
            lineage.step_sql(name) if stage.is_step else None,
        )
        if step_sql and step_sql.tree.find(exp.Pivot, exp.Group) and not lineage.part(name):
            context.notes.append(
                f"The trace came as far as {name}, whose query groups rows and cannot be run again piece "
                "by piece. Make the grouping a step of its own."
            )
            return
        may_group = (
            len(stage.after) == 1
            and not narrowed
            and name in lineage.objects
            and lineage.objects[name].kind != "target"
        )
        compare = compared_or_summed if may_group and (not step_sql or step_sql.aggregates) else compared
        yield from compare(context, old, new, facts, self._renames(old, new))

    def _renames(self, old: StageRows, new: StageRows) -> Mapping[str, str | None]:
        if self._stage.is_step and (step_sql := self._lineage.step_sql(new.name)):
            return {**dict.fromkeys(step_sql.made_anew), **step_sql.renames}
        ends = self._context.declared(old.name, new.name)
        keys_correspond = len(ends) == 2 and len(ends[0]) == len(ends[1])
        pairs = zip(ends[1], ends[0], strict=True) if keys_correspond else ()
        return {later: earlier for later, earlier in pairs if later not in old.columns}
