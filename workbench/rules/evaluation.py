"""Works out a rule's verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal, cast

from workbench.errors import WorkbenchError
from workbench.rules import operators, statement, trends
from workbench.rules.findings import Finding, combine, worst
from workbench.rules.functions import FUNCTIONS, allowance
from workbench.rules.scope import Scope
from workbench.rules.syntax import Expression, Kind, Node
from workbench.rules.values import (
    Cause,
    Known,
    Unknown,
    Unusable,
    Value,
    VariableText,
    admit,
    as_number,
    as_text,
    as_whole,
    describe,
    format_value,
    publish,
)

_LONGEST_QUOTE = 80
_MOST_RUNS_AVERAGED = 1000


@dataclass(frozen=True)
class Outcome:
    """The sides, the gap (left minus right) and the labels are those of the comparison that decided."""

    result: Literal["Passed", "Failed", "Not checked", "Waiting"]
    left: Value = None
    operator: str | None = None
    right: Value = None
    gap: int | Decimal | None = None
    reason: str = ""
    labels: tuple[str, ...] = ()


def evaluate(expression: Expression, scope: Scope) -> Outcome:
    finding = _Evaluator(expression.text, scope).condition(expression.root)
    labels = []
    try:
        # A branch that was not taken must not hide a label that is gone or broken.
        spelling = {written: scope.label_name(written) for written in expression.labels}
        labels = [spelling[written] for written in finding.node.names(Kind.LABEL)]
    except Unusable as problem:
        finding = Finding(Unknown(Cause.ERROR, str(problem)), expression.root)
        labels = list(expression.labels)
    outcome = Outcome(
        "Passed" if finding.truth is True else "Failed",
        publish(finding.left),
        finding.operator,
        publish(finding.right),
        cast("int | Decimal | None", publish(finding.gap)),
        finding.reason,
        tuple(dict.fromkeys(labels)),
    )
    if not isinstance(finding.truth, Unknown):
        return outcome
    waiting = finding.truth.cause is Cause.WAITING
    return replace(outcome, result="Waiting" if waiting else "Not checked", reason=finding.truth.reason)


@dataclass(frozen=True)
class _Evaluator:
    """An error is returned, not raised, so that the rest of the rule (a logging call, say) still runs."""

    text: str
    scope: Scope

    def condition(self, node: Node) -> Finding:
        try:
            return self._test(node) or self._truth_of(node)
        except (Unusable, ArithmeticError) as problem:
            return Finding(self._error(problem, node), node)

    def value(self, node: Node) -> Known | Unknown:
        try:
            finding = self._test(node)
            return finding.truth if finding else self._compute(node)
        except (Unusable, ArithmeticError) as problem:
            return self._error(problem, node)

    def _quote(self, node: Node) -> str:
        text = " ".join(self.text[node.start : node.end].split())
        return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"

    def _error(self, problem: Exception, node: Node) -> Unknown:
        words = str(problem) if isinstance(problem, Unusable) else "A value is out of range"
        whole = words.endswith((".", "?"))
        return Unknown(Cause.ERROR, words if whole else f"{words}, in {self._quote(node)}.")

    def _truth_of(self, node: Node) -> Finding:
        if node.name in ("ifthenelse", "decode"):
            branch = self._choose(node)
            return Finding(branch, node) if isinstance(branch, Unknown) else self.condition(branch)
        value = self._compute(node)
        if isinstance(value, bool | Unknown):
            return Finding(value, node)
        raise Unusable(f"Expected true or false but got {describe(value)}")

    def _test(self, node: Node) -> Finding | None:
        """None for a node that is not a test."""
        match node.kind:
            case Kind.AND | Kind.OR:
                return combine([self.condition(part) for part in node.parts], deciding=node.kind is Kind.OR)
            case Kind.NOT:
                return self.condition(node.parts[0]).negated()
            case Kind.COMPARISON:
                left, right = map(self.value, node.parts)
                return _compare(node, left, node.operators[0], right)
            case Kind.BETWEEN:
                return _between(node, *map(self.value, node.parts))
            case Kind.IN:
                left, *choices = map(self.value, node.parts)
                found = combine([_compare(node, left, "=", choice) for choice in choices], deciding=True)
                listed = ", ".join(format_value(publish(choice), separators=False) for choice in choices)
                return Finding(found.truth, node, left, "IN", f"({listed})")
            case Kind.LIKE:
                left, right = map(self.value, node.parts)
                truth = worst([left, right]) or operators.like(*_known([left, right]))
                return Finding(truth, node, left, "LIKE", right)
            case Kind.IS_NULL:
                left = self.value(node.parts[0])
                return Finding(_is_null(left) or worst([left]) or False, node, left, "IS")
            case Kind.CALL if node.name == "within":
                return _within(node, [self.value(part) for part in node.parts])
            case Kind.CALL if node.name == "unusual":
                return self._unusual(node)
        return None

    def _compute(self, node: Node) -> Known | Unknown:
        match node.kind:
            case Kind.CONSTANT:
                return self._admit(node.constant, node)
            case Kind.LABEL:
                return self._admit(self.scope.labels[self.scope.label_name(node.name)], node)
            case Kind.VARIABLE:
                given = self.scope.variable(node.name)
                return self._admit(VariableText(given) if isinstance(given, str) else given, node)
            case Kind.CALL:
                return self._call(node)
        values = [self.value(part) for part in node.parts]
        if unknown := worst(values):
            # A NULL elsewhere in the chain must not turn a division by zero into a NULL.
            if any(
                sign in "/%" and value == 0 for sign, value in zip(node.operators, values[1:], strict=True)
            ):
                raise Unusable("Division by zero")
            return unknown
        result, *others = _known(values)
        if node.kind is Kind.NEGATIVE:
            return operators.arithmetic(0, "-", as_number(result))
        for sign, other in zip(node.operators, others, strict=True):
            result = admit(operators.calculate(result, sign, other))
        return result

    def _admit(self, value: object, node: Node) -> Known | Unknown:
        if value is not None:
            return admit(value)
        if node.kind is Kind.CONSTANT:
            return Unknown(Cause.NULL, "The rule uses NULL as a value. To test for it, write IS NULL.")
        return Unknown(Cause.NULL, f"{self._quote(node)} is NULL (it has no value).")

    def _call(self, node: Node) -> Known | Unknown:
        match node.name:
            case "ifthenelse" | "decode":
                branch = self._choose(node)
                return branch if isinstance(branch, Unknown) else self.value(branch)
            case "sysdate":
                return self.scope.now.date()
            case "now":
                return self.scope.now
            case "sql":
                return self._sql(node)
            case "previous" | "trailing_avg":
                return self._looking_back(node)
        values = [self.value(part) for part in node.parts]
        unknown = worst(values)
        if node.name == "nvl":
            return unknown if unknown and unknown.cause is Cause.ERROR else values[_is_null(values[0])]
        if node.name not in FUNCTIONS:
            function = self.scope.function(node.name)
            return unknown or self._admit(_outside(f"{node.name}()", function, *map(publish, values)), node)
        if node.name == "to_char" and len(values) == 2 and node.parts[0].name == "sysdate":
            values[0] = self.scope.now  # SAP's sysdate() is a date, yet its time can be formatted
        return unknown or admit(cast("Callable[..., Known]", FUNCTIONS[node.name].apply)(*values))

    def _choose(self, node: Node) -> Node | Unknown:
        for condition, branch in zip(node.parts[::2], node.parts[1::2], strict=False):
            truth = self.condition(condition).truth
            if truth is not False:
                return branch if truth is True else truth
        return node.parts[-1]

    def _sql(self, node: Node) -> Known | Unknown:
        datastore = self.value(node.parts[0])
        pieces = [
            (piece.name, self.value(piece.parts[0]) if piece.parts else str(piece.constant))
            for piece in node.parts[1].parts
        ]
        if unknown := worst([datastore, *(value for _, value in pieces if not _is_null(value))]):
            if unknown.cause is Cause.NULL:
                raise Unusable("The datastore's name is NULL")
            return unknown
        built = statement.build([(mark, None if isinstance(v, Unknown) else v) for mark, v in pieces])
        if self.scope.sql is None:
            raise Unusable("sql() is called only in a run, not in a preview.")
        name = as_text(*_known([datastore]))
        return self._admit(_outside(f"sql() on {name}", self.scope.sql, name, built), node)

    def _looking_back(self, node: Node) -> Known | Unknown:
        label = self.scope.label_name(node.parts[0].name)
        earlier = [value for _, value in self.scope.history(label)]
        if node.name == "previous":
            if not earlier:
                return Unknown(Cause.WAITING, f"Waiting for a first good run with {label}.")
            return self._admit(earlier[0], node)
        count = self.value(node.parts[1])
        if isinstance(count, Unknown):
            return count
        runs = as_whole(count, 1, _MOST_RUNS_AVERAGED)
        numbers = [as_number(admit(value)) for value in earlier if value is not None][:runs]
        if len(numbers) < runs:
            return Unknown(
                Cause.WAITING, f"Waiting for history: {label} has {len(numbers)} of {runs} good runs."
            )
        return sum((Fraction(number) for number in numbers), Fraction()) / runs

    def _unusual(self, node: Node) -> Finding:
        value = self.value(node.parts[0])
        if isinstance(value, Unknown):
            return Finding(value, node)
        number = as_number(value)
        label = self.scope.label_name(node.parts[0].name)
        history, weekday = self.scope.history(label), f"{self.scope.now:%A}"
        usual = trends.usual_range(history, self.scope.now)
        if usual is None:
            reason = (
                f"Waiting for history: {label} needs {trends.FEWEST_RUNS} good runs, "
                f"{trends.FEWEST_ON_WEEKDAY} of them on a {weekday}, and has {len(history)} in all."
            )
            return Finding(Unknown(Cause.WAITING, reason), node, number)
        reason = f"On a {weekday}, {label} is usually from {' to '.join(map(format_value, usual))}."
        return replace(_between(node, number, *usual).negated(), reason=reason)


def _known(values: Sequence[Known | Unknown]) -> Sequence[Known]:
    """For use after `worst` has found no unknown among them."""
    return cast("Sequence[Known]", values)


def _is_null(value: Known | Unknown) -> bool:
    return isinstance(value, Unknown) and value.cause is Cause.NULL


def _outside(what: str, function: Callable[..., object], *arguments: object) -> object:
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        words = str(error) if isinstance(error, WorkbenchError) else f"{type(error).__name__}: {error}"
        raise Unusable(f"{what} failed: {' '.join(words.split())[:400].rstrip('.')}.") from None


def _compare(node: Node, left: Known | Unknown, comparator: str, right: Known | Unknown) -> Finding:
    if unknown := worst([left, right]):
        return Finding(unknown, node, left, comparator, right)
    left, right = operators.alike(*_known([left, right]))
    truth = operators.holds(left, comparator, right)
    return Finding(truth, node, left, comparator, right, operators.difference(left, right))


def _between(node: Node, value: Known | Unknown, low: Known | Unknown, high: Known | Unknown) -> Finding:
    return combine([_compare(node, value, ">=", low), _compare(node, value, "<=", high)], deciding=False)


def _within(node: Node, values: Sequence[Known | Unknown]) -> Finding:
    shown = format_value(publish(values[2]))
    if unknown := worst(values):
        return Finding(unknown, node, values[0], f"within {shown} of", values[1])
    left, right, tolerance = _known(values)
    left, right = operators.alike(left, right)
    gap = operators.difference(left, right)
    if gap is None:
        raise Unusable(f"Expected numbers or dates but got {describe(left)}")
    truth = operators.holds(operators.magnitude(gap), "<=", allowance(right, tolerance))
    return Finding(truth, node, left, f"within {shown} of", right, gap)
