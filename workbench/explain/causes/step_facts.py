"""What is known of the step between two sets of rows, apart from the rows: its conditions and joins."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from workbench.errors import counted
from workbench.explain.causes.join_causes import Link
from workbench.explain.diff.words import Secrets, Words, listed


@dataclass(frozen=True)
class Condition:
    sql: str
    """Over the old rows, under the alias ROWS."""
    written: str
    columns: tuple[str, ...]
    """Those of the old rows."""
    mentioned: tuple[str, ...] = ()
    """Those of any input."""

    def quoted(self, secrets: Secrets) -> Words:
        """A condition may name values, so the plain form names only its columns."""
        names = self.columns or self.mentioned
        plain = f"on {listed(names)}" if names else "as written"
        return secrets.words([*self.columns, *self.mentioned], self.written, plain)

    @classmethod
    def all_of(cls, parts: Sequence["Condition"]) -> "Condition":
        written = [
            f"({each.written})" if " OR " in each.written and len(parts) > 1 else each.written
            for each in parts
        ]
        columns = dict.fromkeys(column for each in parts for column in each.columns)
        mentioned = tuple(column for each in parts for column in each.mentioned)
        return cls(" and ".join(each.sql for each in parts), " AND ".join(written), tuple(columns), mentioned)


@dataclass(frozen=True)
class Join:
    """A join or an unnest, with what running it again has shown."""

    passes: str
    """SQL that is false for the rows that reach it and go no further."""
    repeated: str
    """SQL that holds for the rows that it multiplies."""
    lacking: Words
    """What the former have, such as "no match in PRODUCT"."""
    multiplying: Words
    link: Link | None = None
    """If it joins on nothing but equal columns."""
    keys: Callable[[str], str] = lambda rows: rows
    """From some of the rows to a relation with the link's columns, which an earlier join may bring."""


@dataclass(frozen=True)
class StepFacts:
    step: str
    """The object that the new rows are in."""
    title: str = ""
    """Such as "Step FILTER". Empty where nothing is known of how the old rows became the new ones."""
    before: str = ""
    """What to call the old rows."""
    after: str = ""
    noun: str = "row"
    secrets: Secrets = field(default_factory=Secrets)
    conditions: Sequence[Condition] = ()
    links: Sequence[Link] = ()
    joins: Sequence[Join] = ()
    """Each is tried by running it again."""
    partitions: Sequence[Sequence[str]] = ()
    formula: Callable[[str], Condition | None] = lambda _: None
    """How the step computes the column with this folded name."""
    feeds: Sequence[Link] = ()
    """The step's other inputs, linked to the new rows."""
    drops: Condition | None = None
    rejected: int = 0
    limit: int | None = None
    late_filter: Condition | None = None
    """The step's HAVING or QUALIFY."""
    branches: Sequence["StepFacts"] = ()
    """Of a split."""
    sees_all: bool = True
    """False if rows that are equal were left in their database, so that nothing can be said of them."""
    keeps_rows: bool = True
    """Whether a cause's rows are written out, to be kept with the run."""

    @property
    def tested_columns(self) -> Collection[str]:
        own = {column for condition in self.conditions for column in condition.columns}
        return own.union(*(branch.tested_columns for branch in self.branches))

    def _rows(self, count: int, more: bool) -> str:
        return counted(count, f"more {self.noun}" if more else self.noun)

    def opening(self, kind: str, count: int, more: bool = False) -> str:
        """What happened, with no full stop. For doubled rows, what they repeat is still to be said."""
        rows = self._rows(count, more)
        be, names = "is" if count == 1 else "are", [branch.step for branch in self.branches]
        if kind == "in none":
            places = f"neither {' nor '.join(names)}" if len(names) == 2 else f"none of {', '.join(names)}"
            return f"{rows} of {self.before} {be} in {places}"
        if kind == "in both":
            places = f"both {' and '.join(names)}" if len(names) == 2 else f"several of {', '.join(names)}"
            return f"{rows} of {self.before} {be} in {places}"
        if self.title:
            return f"{self.title} {'added' if kind == 'doubled' else kind} {rows}"
        if kind == "lost":
            return f"{rows} of {self.before} {be} missing from {self.after}"
        if kind == "added":
            return f"{rows} of {self.after} {be} not in {self.before}"
        return f"{rows} of {self.after}"

    def change(self, column: str, count: int, more: bool) -> str:
        rows = self._rows(count, more)
        if self.title:
            return f"{self.title} changed {column} in {rows}"
        return f"{column} differs in {rows} of {self.after}"
