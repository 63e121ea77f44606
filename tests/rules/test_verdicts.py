from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.rules import Scope, evaluate, format_value, parse

SCOPE = Scope(
    labels={"$Count_A": 6, "$Count_B": 5, "$Sum_A": Decimal("617165.91"), "$Null": None},
    unknown={"$Avg_EMPTY": "amount has no values"},
    variables={"$G_least": "6", "$G_region": "North", "$G_most": "1,000"},
    functions={"double": lambda number: 2 * number, "broken": lambda: 1 / 0},
    now=datetime(2026, 3, 28, 2, 30, tzinfo=UTC),
)


def cases():
    for block in Path(__file__).with_name("verdicts.txt").read_text().split("\n\n")[1:]:
        result, *rules = block.strip().splitlines()
        yield from ((rule, result.rstrip(":")) for rule in rules)


def outcome(rule):
    return evaluate(parse(rule), SCOPE)


@pytest.mark.parametrize(("rule", "result"), list(cases()))
def test_verdict(rule, result):
    assert outcome(rule).result == result


def test_a_failure_shows_the_comparison_that_failed():
    found = outcome("$Sum_A > 0 and $Count_A = $Count_B")
    assert (found.left, found.operator, found.right, found.gap) == (6, "=", 5, 1)
    assert found.labels == ("$Count_A", "$Count_B")


@pytest.mark.parametrize("hours", [-8, 0, 10])
def test_the_clock_is_local_in_any_zone(hours):
    scope = Scope(
        labels={"$Max_loaded": datetime(2026, 3, 28, 0, 30), "$Max_utc": datetime(2026, 3, 28, tzinfo=UTC)},
        now=datetime(2026, 3, 28, 2, 30, tzinfo=timezone(timedelta(hours=hours))),
    )
    for rule in (
        "now() between sysdate() and sysdate() + 1",
        "(now() - $Max_loaded) * 24 = 2",
        f"(now() - $Max_utc) * 24 = 2.5 - ({hours})",
    ):
        assert evaluate(parse(rule), scope).result == "Passed", rule


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\u2028"])
def test_a_comment_ends_with_any_kind_of_line(end):
    assert outcome(f"$Count_A = 6  # the orders{end}and $Count_B = 6").result == "Failed"


def test_a_division_by_zero_is_named():
    assert (
        outcome("$Count_A / ($Count_B - 5) > 1").reason == "Division by zero, in $Count_A / ($Count_B - 5)."
    )


def test_only_digits_that_never_end_are_cut():
    assert format_value(Fraction(2000, 3)) == "666.666666…"
    assert format_value(Fraction(1, 3 * 10**9)) == "0.000000000333333…"
    assert format_value(Decimal("1234567.123456789012345678")) == "1,234,567.123456789012345678"


def _joined(parts):
    (left, a), sign, (right, b) = parts
    if sign == "/" and b == 0:
        return left, a
    return f"({left} {sign} {right})", {"+": a + b, "-": a - b, "*": a * b, "/": b and a / b}[sign]


numbers = st.decimals(-(10**20), 10**20, places=3).map(lambda number: (f"({number})", Fraction(number)))
sums = st.recursive(
    numbers, lambda each: st.tuples(each, st.sampled_from("+-*/"), each).map(_joined), max_leaves=8
)


@given(sums)
def test_arithmetic_is_exact(case):
    text, value = case
    assert outcome(f"{text} * {value.denominator} = {value.numerator}").result == "Passed"
    assert outcome(f"{text} * {value.denominator} = {value.numerator} + 1e-60").result == "Failed"


@given(
    st.lists(st.tuples(st.sampled_from(["and", "or"]), st.booleans(), st.booleans()), min_size=1, max_size=7)
)
def test_precedence_is_that_of_sql(parts):
    import sqlite3
    from contextlib import closing

    text = "1 = 1" + "".join(
        f" {word} {'not ' * negated}2 + {int(true)} * 2 = 4" for word, negated, true in parts
    )
    with closing(sqlite3.connect(":memory:")) as database:
        (expected,) = database.execute(f"select {text}").fetchone()
    assert outcome(text).result == ("Passed" if expected else "Failed")
