"""Audit points, and the names of their labels."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from workbench.audit.checks import Check
from workbench.audit.dialects import Period
from workbench.audit.statistics import Count, Statistic
from workbench.errors import WorkbenchError

COUNT_ERROR = "CountError"
_SIGNS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne", "!=": "ne", "-": "minus"}


@dataclass(frozen=True)
class Label:
    names: tuple[str, ...]
    """The shortest first."""
    object: str
    function: str
    statistic: Statistic
    title: str = ""
    """A check's name."""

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
    """The checks come last."""
    key: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    """Columns, each of which may be written day(column) or month(column)."""

    def __post_init__(self) -> None:
        if self.by and any(statistic.needs_order for statistic in self.statistics):
            raise WorkbenchError(f"An ordered checksum cannot be taken by group. Drop by= at {self.object}.")
        ordered = sorted(self.statistics, key=lambda each: isinstance(each, Check))
        vars(self).update(statistics=tuple(ordered))

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(each for each in self.statistics if isinstance(each, Check))

    def renamed(self, objects: Mapping[str, str]) -> "AuditPoint":
        """`objects` gives new names by the case-folded old ones."""
        statistics = tuple(each.renamed(objects) for each in self.statistics)
        return replace(self, object=objects.get(self.object.casefold(), self.object), statistics=statistics)

    def labels(self) -> tuple[Label, ...]:
        return self._labels

    @cached_property
    def _labels(self) -> tuple[Label, ...]:
        """Kept, because each change to a flow asks every point again."""
        return tuple(self._named())

    def _named(self) -> Iterator[Label]:
        uses = Counter(statistic.function for statistic in self.statistics)
        # A statistic with where= takes the short name from none that covers all the rows.
        whole_uses = Counter(each.function for each in self.statistics if not each.where)
        titles = Counter[str]()
        for statistic in self.statistics:
            function = statistic.function
            if isinstance(statistic, Check):
                yield self._of_check(statistic, titles)
                continue
            parts = (*statistic.label_parts, *(["where", _words(statistic.where)] if statistic.where else []))
            short, long = _name(function, self.object), _name(function, self.object, *parts)
            is_alone = (uses if statistic.where else whole_uses)[function] == 1
            generated = tuple(dict.fromkeys([short, long])) if is_alone else (long,)
            yield Label(_chosen(statistic.label) or generated, self.object, function, statistic)
            if isinstance(statistic, Count) and not statistic.where:
                names = _chosen(statistic.error_label) or (_name(COUNT_ERROR, self.object),)
                yield Label(names, self.object, COUNT_ERROR, statistic)

    def _of_check(self, check: Check, titles: Counter[str]) -> Label:
        """Checks that differ only in what their words leave out, such as allow=, are numbered."""
        title = check.name or f"{self.object}: {check}"
        titles[title] += 1
        if titles[title] > 1:
            if check.name:
                raise WorkbenchError(f"Two checks of {self.object} are named {title}. Rename one.")
            title += f" ({titles[title]})"
        mark = hashlib.sha256(f"{self.object} {title}".encode()).hexdigest()[:8]
        generated = _name(check.function, self.object, *check.column_names[:3], mark)
        return Label(_chosen(check.label) or (generated,), self.object, check.function, check, title)


def split_period(by: str) -> tuple[str, Period | None]:
    """An entry of `by=` as a column's name and a period: month(paid) gives paid and "month"."""
    found = re.fullmatch(r"(day|month)\((.+)\)", by, re.IGNORECASE)
    return (found[2], cast("Period", found[1].lower())) if found else (by, None)


def _words(condition: str) -> str:
    """As in amount_lt_0."""
    return "_".join(_SIGNS.get(word, word) for word in re.findall(r"\w+|[<>!]=|<>|[<>=-]", condition))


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
