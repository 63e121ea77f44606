"""The objects of a flow and the parts of its queries, as one graph with the rows of each.

A step is taken apart when it is first asked about. Its last part bears the step's own name.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from sqlglot import exp
from sqlglot.errors import SqlglotError

from workbench.engine.session import Session
from workbench.engine.types import Column
from workbench.errors import WorkbenchError
from workbench.explain.diff.column_pairs import folded
from workbench.explain.diff.sides import Side
from workbench.explain.diff.words import Secrets, listed
from workbench.explain.lineage.models import are_alike, parse_model
from workbench.explain.lineage.part import Origin, Part, Source
from workbench.explain.lineage.sensitive_columns import with_related_columns
from workbench.explain.lineage.split import Splitter
from workbench.explain.lineage.step_sql import StepSql, parse_step
from workbench.flows.evidence import Evidence
from workbench.flows.parts import Model, SourceObject, SqlStep

FEW_ROWS = 100_000
"""Up to so many, storing a part's rows costs less than computing them again for each question."""

log = logging.getLogger("workbench")


class Lineage:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.objects = evidence, evidence.flow.plain_objects
        self.place: dict[str, float] = {name: at for at, name in enumerate(self.objects)}
        self.ancestry: dict[str, set[str]] = {}
        """Each object or part, and the objects that it comes from."""
        for name, each in self.objects.items():
            self.ancestry[name] = {name}.union(*(self.ancestry[feed] for feed in each.inputs))
        self._columns: dict[str, Mapping[str, Column]] = {}
        self._parts: dict[str, Part | None] = {}
        self._counts: dict[str, int] = {}
        self._rebuilt: dict[str, Side | None] = {}
        self._problems: dict[str, str] = {}
        self._settled: set[str] = set()

    @property
    def session(self) -> Session:
        return self.evidence.session

    def in_order(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(names, key=self.place.__getitem__))

    def is_point(self, name: str) -> bool:
        """A point of a user's own pipeline brings its rows like a source, and has inputs like a step."""
        each = self.objects.get(name)
        return bool(each and each.kind == "source" and each.inputs and not self.model(name))

    def model(self, name: str) -> Model | None:
        each = self.objects.get(name)
        return each.model if isinstance(each, SourceObject) else None

    def why_not_followed(self, name: str) -> str:
        """Of a dbt model whose SQL cannot be followed, as in "is a Python model"."""
        if not (model := self.model(name)) or model.kind in ("source", "seed") or self.part(name):
            return ""
        return model.problem or self._problems.get(name) or "has SQL that cannot be run again piece by piece"

    def rebuilt(self, name: str) -> Side | None:
        """What a dbt model's SQL gives now in its warehouse, if the table may hold something else."""
        model = self.model(name)
        if not (model and model.query and model.kind != "ephemeral" and (part := self.part(name))):
            return None
        if name not in self._rebuilt:
            again, stored = Side(self.rerun(part), self.session.columns(part.view), 0), self.side(name)
            relation = (
                ""
                if are_alike(self.session, again, stored, part.names)
                else self.evidence.opened(model.query).load()
            )
            self._rebuilt[name] = Side.of(self.session, relation) if relation else None
        return self._rebuilt[name]

    def is_stale(self, name: str, columns: Collection[str]) -> bool:
        """Whether a dbt model's table differs, in these columns, from what its SQL gives now."""
        fresh = self.rebuilt(name)
        return bool(fresh and not are_alike(self.session, fresh, self.side(name), columns))

    def step_sql(self, name: str) -> StepSql | None:
        """Of a step's whole query."""
        step = self.objects.get(name)
        if step and (model := self.model(name)) and model.sql:
            return parse_model(model.sql, model.dialect, model.relations, step.inputs)
        return parse_step(self.evidence.bound(step.sql)) if isinstance(step, SqlStep) else None

    def part(self, name: str) -> Part | None:
        """None for an object without SQL, and for a query that cannot be run again piece by piece."""
        if name not in self._parts:
            self._parts[name] = None
            if (step_sql := self.step_sql(name)) and step_sql.is_repeatable:
                try:
                    self._split(name, step_sql)
                except (WorkbenchError, SqlglotError):
                    log.debug("Could not take %s apart", name, exc_info=True)
        return self._parts[name]

    def _split(self, step: str, step_sql: StepSql) -> None:
        for feed in self.objects[step].inputs:
            self.evidence.relation(feed)
        inputs = {feed: self.columns(feed) for feed in self.objects[step].inputs}
        parts = Splitter(self.session, step, inputs).parts(step_sql.tree)
        if parts[-1].names != list(self.columns(step)):
            if self.model(step):
                self._problems[step] = "has other columns than its SQL now gives, so it is out of date"
                return
            # DuckDB names a column that has no alias after its SQL, which has been written anew.
            parts[-1] = replace(parts[-1], columns=self.evidence.columns(step))
        for at, part in enumerate(parts, 1):
            self._parts[part.name] = part
            self.place[part.name] = self.place[step] - 1 + at / len(parts)
            if part.name != step:
                self._columns[part.name] = dict(zip(part.names, part.columns, strict=True))
                self.ancestry[part.name] = set().union(*(self.ancestry[x] for x in part.feeds.values()))
                self._hide_in(part)

    def _hide_in(self, part: Part) -> None:
        """An inner column may have a name that the whole query never shows."""
        given = [name for feed in part.feeds.values() for name in self.columns(feed)]
        if self.secrets.hides(*given):
            for name in part.names:
                origins = [each.column for each in part.origins(name)]
                if self.secrets.hides(*origins) or not (
                    name in given or part.copied_from(name) or name in self._defined(part.step)
                ):
                    self.hide(name)

    def _defined(self, step: str) -> set[str]:
        step_sql = self.step_sql(step)
        return {alias for alias, _ in step_sql.definitions} if step_sql else set()

    def step_of(self, name: str) -> str:
        return name if name in self.objects else self._inner(name).step

    def _inner(self, name: str) -> Part:
        part = self._parts[name]
        assert part
        return part

    def inputs(self, name: str) -> tuple[str, ...]:
        part = self.part(name)
        return tuple(part.feeds.values()) if part else self.objects[name].inputs

    def called(self, name: str, within: str = "") -> str:
        """What a sentence calls it, where the sentence has already named the step `within`."""
        if name in self.objects:
            return name
        part = self._inner(name)
        return part.label if part.step == within else f"{part.label} in {part.step}"

    def title(self, name: str, clause: str = "") -> str:
        """The subject of a sentence: "Step FILTER", or "In REVENUE, the join in priced"."""
        part = self.part(name)
        if part and part.label:
            return f"In {part.step}, {f'the {clause} in ' if clause else ''}{part.label}"
        each = self.objects[name]
        if self.model(name) and each.inputs:
            return f"Model {name}"
        if self.is_point(name):
            return f"The step from {listed(each.inputs)} to {name}"
        return f"{each.kind.capitalize() if each.kind in ('source', 'target') else 'Step'} {name}"

    def columns(self, name: str) -> Mapping[str, Column]:
        if name not in self._columns:
            self._columns[name] = {folded(column.name): column for column in self.evidence.columns(name)}
        return self._columns[name]

    def relation(self, name: str) -> str:
        return self.evidence.relation(name) if name in self.objects else self.rerun(self._inner(name))

    def rerun(self, part: Part) -> str:
        """Its rows, computed again. They are stored if they are few, or if they might differ each time."""
        if part.name not in self._settled:
            self._settled.add(part.name)
            self.prepare(part)
            if not part.is_steady or not self.is_large(part.name):
                table = self.session.keep(f"from {part.view}")
                self.session.execute(f"create or replace temp view {part.view} as from {table}")
        return part.view

    def prepare(self, part: Part) -> None:
        """To be called before any variant of the part's SQL is run."""
        for feed in part.feeds.values():
            self.relation(feed)

    def is_large(self, name: str) -> bool:
        step = self.objects[self.step_of(name)]
        return any(self.evidence.count(each) > FEW_ROWS for each in step.inputs or [step.name])

    def count(self, name: str) -> int:
        if name in self.objects:
            return self.evidence.count(name)
        if name not in self._counts:
            part = self._inner(name)
            copies = part.select and part.passes_all and not (part.aggregates or part.tail)
            feed = part.sources[0].feed if copies and part.sources else ""
            self._counts[name] = self.count(feed) if feed else self.session.count(self.relation(name))
        return self._counts[name]

    def side(self, name: str) -> Side:
        return Side(self.relation(name), list(self.columns(name).values()), self.count(name))

    def as_made(self, name: str) -> Side:
        """With the rows that its checks then set aside. Of a dbt model, what its SQL gives now."""
        return self.rebuilt(name) or self.before_overflow(name)

    def before_overflow(self, name: str) -> Side:
        if name not in self.evidence.flow.overflow_checks:
            return self.side(name)
        relation = self.evidence.rows_before_overflow(name).relation
        return Side(relation, list(self.columns(name).values()), self.session.count(relation))

    def carriers(self, name: str, origins: Collection[str]) -> tuple[str, ...]:
        """The inputs that bring it the rows of `origins`, as against those that it only looks up."""
        part = self.part(name)
        if part and part.select:
            return tuple(each.feed for each in self.likeliest(part, origins)[:1])
        feeds = [feed for feed in self.inputs(name) if self.ancestry[feed].intersection(origins)]
        if part:
            return tuple(x for x in feeds if isinstance(part.tree, exp.Union) or x == self.inputs(name)[0])
        if len(feeds) < 2:
            return tuple(feeds)
        likest = max(feeds, key=lambda feed: self._likeness(feed, origins))
        is_point = self.is_point(name) or bool(self.model(name))
        if is_point:
            likest = next(
                x for x in feeds if 2 * self._likeness(x, origins) >= self._likeness(likest, origins)
            )
        reached = self.ancestry[likest].intersection(origins)
        return tuple(
            feed
            for feed in feeds
            if self.columns(feed).keys() == self.columns(likest).keys()
            or (is_point and self.ancestry[feed].intersection(origins) > reached & self.ancestry[feed])
        )

    def likeliest(self, part: Part, origins: Collection[str]) -> list[Source]:
        """The sources of a SELECT that come from `origins`, the one whose rows most likely go on first."""
        found = [
            x
            for x in part.sources
            if x.feed and not x.only_tested and self.ancestry[x.feed].intersection(origins)
        ]
        if len(found) > 1 and len(origins) < len(self.objects):
            found.sort(
                key=lambda x: (self.is_grouped(x.feed, origins), x.nullable, -self._likeness(x.feed, origins))
            )
        return found if len(origins) < len(self.objects) else sorted(found, key=lambda x: x.nullable)

    def is_grouped(self, name: str, origins: Collection[str]) -> bool:
        """Whether the rows of `origins` have been grouped or made distinct on their way to it."""
        while name not in origins and (feeds := self.carriers(name, origins)):
            part = self.part(name)
            if part and (part.aggregates or "distinct" in part.tail):
                return True
            name = feeds[0]
        return False

    def _likeness(self, feed: str, origins: Collection[str]) -> int:
        return len(
            {column for each in origins for column in self.columns(each)}.intersection(self.columns(feed))
        )

    def copied_from(self, name: str, column: str) -> list[Origin]:
        """The input columns of which this one is a plain copy. Without SQL, those of the same name."""
        if part := self.part(name):
            return [each for each in part.copied_from(column) if each.source.feed]
        feeds = (feed for feed in self.inputs(name) if column in self.columns(feed))
        return [Origin(Source(folded(feed), feed, list(self.columns(feed))), column) for feed in feeds]

    @cached_property
    def _hidden(self) -> set[str]:
        return with_related_columns(self, set(map(folded, self.evidence.flow.sensitive_columns)))

    def hide(self, column: str) -> None:
        self._hidden.add(column)

    @property
    def secrets(self) -> Secrets:
        return Secrets(self._hidden)
