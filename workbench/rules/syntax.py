"""A parsed rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property

from workbench.errors import WorkbenchError

HISTORY_FUNCTIONS = frozenset({"previous", "trailing_avg", "unusual"})


class RuleError(WorkbenchError):
    """A fault in a rule's text. `position` counts from 0; `suggestion` replaces `length` characters there."""

    def __init__(self, message: str, position: int = 0, length: int = 0, suggestion: str | None = None):
        super().__init__(message)
        self.position = position
        self.length = length
        self.suggestion = suggestion


class Kind(Enum):
    CONSTANT = auto()
    LABEL = auto()
    VARIABLE = auto()
    CALL = auto()
    CHAIN = auto()  # a + b - c, a * b or a || b; flat, so that a long sum is not deep
    NEGATIVE = auto()
    COMPARISON = auto()
    BETWEEN = auto()
    IN = auto()
    LIKE = auto()
    IS_NULL = auto()
    NOT = auto()
    AND = auto()
    OR = auto()
    STATEMENT = auto()  # the text of sql(): its parts are constants and substitutions
    SUBSTITUTION = auto()  # named "[" or "{"


_TESTS = (Kind.COMPARISON, Kind.BETWEEN, Kind.IN, Kind.LIKE, Kind.IS_NULL, Kind.NOT, Kind.AND, Kind.OR)


@dataclass(frozen=True, slots=True)
class Node:
    kind: Kind
    start: int
    end: int
    parts: tuple["Node", ...] = ()
    name: str = ""
    operators: tuple[str, ...] = ()
    constant: int | Decimal | str | bool | None = None

    @property
    def is_test(self) -> bool:
        """It compares or combines, and so gives true or false."""
        return self.kind in _TESTS or self.name in ("within", "unusual")

    @property
    def is_choice(self) -> bool:
        return self.name in ("ifthenelse", "decode")

    @property
    def conditions(self) -> tuple["Node", ...]:
        """Of a choice."""
        return self.parts[:-1:2]

    @property
    def branches(self) -> tuple["Node", ...]:
        """Of a choice: one for each condition, and then the default."""
        return (*self.parts[1::2], self.parts[-1])

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in the order written."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.parts))

    def names(self, kind: Kind) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.walk() if node.kind is kind))

    def error(self, message: str, suggestion: str | None = None) -> RuleError:
        """A call is marked by its name alone."""
        length = len(self.name) if self.kind is Kind.CALL else self.end - self.start
        return RuleError(message, self.start, length, suggestion)


@dataclass(frozen=True, repr=False)
class Expression:
    text: str
    root: Node

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return self.root.names(Kind.LABEL)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return self.root.names(Kind.VARIABLE)

    @cached_property
    def functions(self) -> tuple[str, ...]:
        return self.root.names(Kind.CALL)

    @cached_property
    def history_labels(self) -> tuple[str, ...]:
        """The labels whose earlier values the rule needs."""
        calls = (node for node in self.root.walk() if node.name in HISTORY_FUNCTIONS)
        return tuple(dict.fromkeys(call.parts[0].name for call in calls))

    def runs_read(self, label: str) -> int | None:
        """How many of the label's earlier values it needs; None if its text does not say."""
        calls = (x for x in self.root.walk() if x.name in HISTORY_FUNCTIONS and x.parts[0].name == label)
        counts = [1 if call.name == "previous" else call.parts[-1].constant for call in calls]
        whole = [count for count in counts if isinstance(count, int)]
        return max(whole) if len(whole) == len(counts) else None
