"""Audit points, and the names of their labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from workbench.audit.statistics import Count, Statistic
from workbench.errors import WorkbenchError

COUNT_ERROR = "CountError"


@dataclass(frozen=True)
class Label:
    names: tuple[str, ...]
    """The shortest first."""
    object: str
    function: str
    statistic: Statistic

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def meaning(self) -> str:
        return f"{COUNT_ERROR if self.function == COUNT_ERROR else self.statistic} at {self.object}"


@dataclass(frozen=True)
class AuditPoint:
    object: str
    statistics: tuple[Statistic, ...]
    key: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    """Columns, each of which may be written day(column) or month(column)."""

    def __post_init__(self) -> None:
        if self.by and any(statistic.needs_order for statistic in self.statistics):
            raise WorkbenchError(f"An ordered checksum cannot be taken by group. Drop by= at {self.object}.")

    def labels(self) -> tuple[Label, ...]:
        return self._labels

    @cached_property
    def _labels(self) -> tuple[Label, ...]:
        """Kept, because each change to a flow asks every point again."""
        return tuple(self._named())

    def _named(self) -> Iterator[Label]:
        uses = Counter(statistic.function for statistic in self.statistics)
        for statistic in self.statistics:
            function = statistic.function
            short, long = _name(function, self.object), _name(function, self.object, *statistic.label_parts)
            generated = tuple(dict.fromkeys([short, long])) if uses[function] == 1 else (long,)
            yield Label(_chosen(statistic.label) or generated, self.object, function, statistic)
            if isinstance(statistic, Count):
                names = _chosen(statistic.error_label) or (_name(COUNT_ERROR, self.object),)
                yield Label(names, self.object, COUNT_ERROR, statistic)


def _name(*parts: str) -> str:
    return "$" + re.sub(r"\W", "_", "_".join(parts))


def _chosen(name: str | None) -> tuple[str, ...]:
    if name is None:
        return ()
    if not (isinstance(name, str) and re.fullmatch(r"\$?(?![Gg]_)[^\W\d]\w*", name)):
        raise WorkbenchError(
            f"{name!r} cannot name a label. Use letters, digits and _, and do not start with a digit or G_."
        )
    return ("$" + name.removeprefix("$"),)


def distinct_labels(points: Iterable[AuditPoint]) -> tuple[Label, ...]:
    labels = tuple(label for point in points for label in point.labels())
    holders: dict[str, Label] = {}
    for label in labels:
        for name in label.names:
            if (other := holders.setdefault(name.casefold(), label)) is not label:
                raise WorkbenchError(
                    f"Two labels are named {name}: {other.meaning} and {label.meaning}. Give one a label=."
                )
    return labels
