from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.rules import FUNCTIONS, RuleError, Scope, check, evaluate, parse, rename_labels
from workbench.rules.parser import MAX_DEPTH, MAX_LENGTH

LABELS = ["$Sum_DW", "$Count_A"]


def mistake(rule):
    with pytest.raises(RuleError) as caught:
        check(parse(rule), LABELS)
    return caught.value


@pytest.mark.parametrize(
    ("rule", "marked", "suggestion"),
    [
        ("$Sum_DWH > 0", "$Sum_DWH", "$Sum_DW"),
        ("$Count_A == 1", "==", "="),
        ("1 = 1 && 2 = 2", "&&", "AND"),
        ("Count_A > 1", "Count_A", "$Count_A"),
        ("rond($Sum_DW) > 1", "rond", "round"),
        ("$Sum_DW > 10,000", ",", None),
        ("$Count_A >= least(5, 1,000)", ",", None),
        ("$Sum_DW + 1", "$Sum_DW + 1", None),
        ("sql('DW', 'select [$Sum_DWH]') > 0", "$Sum_DWH", "$Sum_DW"),
    ],
)
def test_an_error_has_a_place_and_a_suggestion(rule, marked, suggestion):
    error = mistake(rule)
    assert (rule[error.position : error.position + error.length], error.suggestion) == (marked, suggestion)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("", "ends too soon"),
        ("$Sum_DW >", "ends too soon"),
        ("1 = 1 and\n'open", "Line 2, column 1"),
        ("round() > 1", "round(number, places)"),
        ("'\ud800' = 'a'", "half of a character"),
        ("1 < 2 < 3", "Join comparisons with AND"),
        ("previous(1) = 1", "needs one label"),
        ("__import__('os') = 1", "No function __import__"),
        ("1" * (MAX_LENGTH + 1), "Split it"),
        ("abs(" * (MAX_DEPTH + 1) + "1" + ")" * (MAX_DEPTH + 1), "nested"),
        ("-" + " -" * 20_000 + "1 = 1", "nested"),
        ("1e999999999 = 1", "too many digits"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_an_error_says_what_to_do(rule, words):
    assert words in str(mistake(rule))


def test_renaming_touches_only_labels():
    rule = "$a = $ab # $a\nand '$a' = sql('DW', 'select [$A]')"
    assert rename_labels(rule, {"$a": "$b"}) == "$b = $ab # $a\nand '$a' = sql('DW', 'select [$b]')"


_PIECES = [
    *LABELS,
    *(f"{name}(" for name in FUNCTIONS),
    *"()'[]{},+-*/%=<>#\\\n\0.",
    "||",
    "$G_x",
    "0",
    "1.5",
]
_PIECES += ["and", "or", "not", "is", "null", "in", "like", "between", "'2026-03-28'", "'5%'", "1e30"]
_values = st.recursive(
    st.sampled_from([*LABELS, "0", "-1", "0.5", "1e300", "null", "true", "'x'", "'9999-12-31'", "sysdate()"]),
    lambda each: (
        st.builds("({} {} {})".format, each, st.sampled_from([*"+-*/%=<", "||", "like", "or"]), each)
        | st.builds(
            "{}({})".format, st.sampled_from(list(FUNCTIONS)), st.lists(each, max_size=3).map(",".join)
        )
    ),
    max_leaves=6,
)


@settings(max_examples=600)
@given(
    st.text()
    | st.lists(st.sampled_from(_PIECES)).map(" ".join)
    | st.builds("{} = {}".format, _values, _values)
)
def test_any_text_gives_a_verdict_or_our_own_error(rule):
    scope = Scope(labels=dict.fromkeys(LABELS, 3), sql=lambda *_: None)
    with suppress(RuleError):
        assert evaluate(parse(rule), scope).result in ("Passed", "Failed", "Not checked", "Waiting")
