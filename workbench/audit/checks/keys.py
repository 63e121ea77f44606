"""Checks of keys. Each needs a join, and so a query of its own beside its object's scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from workbench.audit.checks.base import Check, checked_names, together
from workbench.audit.dialects import Dialect
from workbench.audit.measure import Measure, Tally
from workbench.audit.rows import Rows
from workbench.calls import public, require_type, spread
from workbench.engine.canonical import text_beside
from workbench.engine.types import Column, find_column
from workbench.errors import WorkbenchError


@dataclass(frozen=True)
class KeyCheck(Check):
    """A row with a NULL in its key passes."""

    columns: str | Sequence[str]

    fails_if_found: ClassVar[bool]

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    def measured(self, rows: Rows) -> Measure:
        """Only the rows checked. Those of `failing_rows` are counted afterwards."""
        self.resolve(rows.columns, rows.name)
        return Measure((self._count(rows),), lambda checked: Tally(None, checked or 0))

    def lookup(self, rows: Rows) -> tuple[str, str]:
        """A relation of keys, and the condition on which a row matches one."""
        raise NotImplementedError

    def failing_test(self, rows: Rows) -> str:
        exists = "exists (select 1 from {} as others where {})".format(*self.lookup(rows))
        return f"{self._has_key(rows)} and {'' if self.fails_if_found else 'not '}{exists}"

    def failing_rows(self, rows: Rows) -> str:
        if not rows.dialect.runs_any_sql:
            return super().failing_rows(rows)
        # For NOT EXISTS, DuckDB would first store all the rows.
        (others, on), join = self.lookup(rows), "semi" if self.fails_if_found else "anti"
        return f"(select * from {self.keyed_rows(rows)} as audited {join} join {others} as others on {on})"

    def keyed_rows(self, rows: Rows) -> str:
        return f"(select * from {rows.relation} as audited where {self._has_key(rows)})"

    def _has_key(self, rows: Rows) -> str:
        tests = [f"{rows.dialect.name(column)} is not null" for column in self.judged_columns(rows.columns)]
        return " and ".join([*tests, *([rows.sql(self.condition)] if self.condition else [])])


def _as_keys(values: Sequence[str]) -> tuple[str, str]:
    """A select list that names the values, and a condition that equates those names with other values."""
    names = [f"_workbench_key_{place}" for place in range(len(values))]
    return ", ".join(map("{} as {}".format, values, names)), " and ".join(f"{name} = {{}}" for name in names)


@public
@dataclass(frozen=True, init=False)
class Unique(KeyCheck):
    """The columns are one key. Every row of a repeated key fails."""

    default_dimension = "uniqueness"
    fails_if_found = True

    def __init__(self, *columns: str | Sequence[str], **options: Any) -> None:
        vars(self).update(columns=checked_names("Unique", spread(columns)))
        self._take_options(options)

    @property
    def demand(self) -> str:
        return f"{together(self.columns)} is unique"

    def key(self, rows: Rows) -> list[str]:
        return [rows.dialect.comparable(column) for column in self.judged_columns(rows.columns)]

    def lookup(self, rows: Rows) -> tuple[str, str]:
        values, keyed = self.key(rows), self.keyed_rows(rows)
        selected, equal = _as_keys(values)
        places = ", ".join(str(place + 1) for place in range(len(values)))
        repeated = f"(select {selected} from {keyed} as keyed group by {places} having count(*) > 1)"
        return repeated, equal.format(*values)


@public
@dataclass(frozen=True)
class References(KeyCheck):
    """Each key is among those of another object. `keys` are its columns, by default of the same names."""

    other: str
    keys: str | Sequence[str] | None = None

    default_dimension = "integrity"
    fails_if_found = False

    def __post_init__(self) -> None:
        require_type("The object that References looks in", self.other, str)
        columns = checked_names("References", self.columns)
        keys = columns if self.keys is None else checked_names("References", self.keys)
        if len(keys) != len(columns):
            raise WorkbenchError(f"References needs as many columns of {self.other} as {together(columns)}.")
        vars(self).update(columns=columns, keys=keys)
        super().__post_init__()

    @property
    def demand(self) -> str:
        return f"{together(self.columns)} is in {self.other}.{together(self.keys or ())}"

    @property
    def other_objects(self) -> tuple[str, ...]:
        return (self.other, *super().other_objects)

    def renamed(self, objects: Mapping[str, str]) -> Self:
        return replace(super().renamed(objects), other=objects.get(self.other.casefold(), self.other))

    def lookup(self, rows: Rows) -> tuple[str, str]:
        other = rows.other(self.other)
        pairs = [
            _comparable(rows.dialect, own, find_column(other.columns, key, other.name))
            for own, key in zip(self.judged_columns(rows.columns), self.keys or (), strict=True)
        ]
        selected, equal = _as_keys([theirs for _, theirs in pairs])
        keys = f"(select {selected} from {other.relation} as looked_up)"
        return keys, equal.format(*(own for own, _ in pairs))


def _comparable(dialect: Dialect, own: Column, theirs: Column) -> tuple[str, str]:
    """Columns of unlike types meet as text, where a cast would make the code 007 equal the number 7."""
    kinds = {own.kind, theirs.kind}
    if own.type == theirs.type or (len(kinds) == 1 and own.kind not in ("float", "decimal", "other")):
        return dialect.comparable(own), dialect.comparable(theirs)
    if kinds == {"date", "timestamp"}:
        return dialect.name(own), dialect.name(theirs)
    one, other = (dialect.canonical(dialect.name(each), each) for each in (own, theirs))
    return text_beside(one, own, theirs), text_beside(other, theirs, own)
