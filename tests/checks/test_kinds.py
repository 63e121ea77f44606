import time
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import workbench as wb
from tests.checks.support import checked, csv, failing
from workbench.checks import Between, Columns, Fresh, Holds, Matches, NotNull, OneOf, References, Unique

NAN, INF = float("nan"), float("inf")
NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)


def column(*values, kind=None):
    return pa.table({"x": pa.array(values, kind)})


def test_a_null_fails_only_not_null_and_holds(ws):
    checks = NotNull("x"), Unique("x"), OneOf("x", [1]), Between("x", 0, 5), Matches("x", "1")
    found = failing(ws, column(1, None, None), *checks, References("x", "T"), Holds("x > 0"))
    assert found == [2, 0, 0, 0, 0, 0, 2]


def test_nan_passes_nothing(ws):
    checks = NotNull("x"), Between("x", 0, None), Between("x", None, 9), OneOf("x", [1]), Holds("x >= 0")
    assert failing(ws, column(1.0, NAN, INF), *checks, Holds("isnan(x) or x > 0")) == [1, 1, 2, 2, 1, 0]


def test_every_row_of_a_repeated_key_fails(ws):
    data = pa.table({"a": ["x", "x", "X", "x ", "xy", "x"], "b": ["yz", "yz", "yz", "yz", "z", None]})
    assert failing(ws, data, Unique("a"), Unique("a", "b"), Unique(["a"], where="b = 'z'")) == [3, 2, 0]
    assert failing(ws, column(0.0, -0.0, 2.0**53, 2.0**53 + 2), Unique("x")) == [2]
    assert failing(ws, column([1], [1], [1, None]), Unique("x")) == [2]


@pytest.mark.parametrize("repeats", [0, 2])
def test_a_long_tables_key_is_judged_by_its_hashes_first(ws, repeats):
    keys = np.concatenate([np.arange(200_000), np.arange(repeats)])
    assert failing(ws, pa.table({"x": keys}), Unique("x")) == [2 * repeats]


def test_text_is_compared_exactly(ws):
    data = column("North", "north", "North ", "Nörth", "No\u0308rth", "", "it's", "a\0b")
    assert failing(ws, data, OneOf("x", ["North", "Nörth", "it's", "a\0b", None])) == [4]


def test_a_collation_hides_no_difference(ws):
    flow = wb.Flow("f").source("S", column("a", "A")).sql("T", "select x collate nocase as x from S")
    flow = flow.check("T", OneOf("x", ["a"]), Unique("x")).on_failure(raise_exception=False)
    assert list(ws.run(flow).checks["failing"]) == [1, 0]


def test_values_take_the_columns_type(ws):
    assert failing(ws, column(1, 2, 3), OneOf("x", ["1", "two", 2.5, np.int64(3)])) == [1]
    assert failing(ws, column("1", "01"), OneOf("x", [1])) == [1]
    assert failing(ws, column(True, False), OneOf("x", [np.True_]), OneOf("x", ["false"])) == [1, 1]
    assert failing(ws, column(0.1, 0.2, kind=pa.float32()), OneOf("x", [0.1]), Between("x", 0.1, 0.2)) == [
        1,
        0,
    ]
    assert failing(ws, column(0, 1, 2, kind=pa.int8()), Between("x", 0.5, 1.5), Between("x", -INF, 999)) == [
        2,
        0,
    ]
    assert failing(ws, column(2**63 - 1), Between("x", 0, 2**63 - 2), OneOf("x", [2**63 - 2])) == [1, 1]
    cents = column(Decimal("0.10"), Decimal("0.30"))
    assert failing(ws, cents, Between("x", 0.1, 0.3), Between("x", Decimal("0.101"), 0.299)) == [0, 2]


def test_a_day_as_an_end_includes_that_day(ws):
    moments = column(datetime(2026, 1, 31, 23, 59), datetime(2026, 2, 1), datetime(2025, 12, 31, 23, 59))
    assert failing(ws, moments, Between("x", date(2026, 1, 1), "2026-01-31")) == [2]
    assert failing(ws, column(date(2026, 1, 1), date(2026, 1, 2)), Between("x", "2026-01-01 08:00")) == [1]
    berlin = datetime(2026, 3, 10, 13, tzinfo=timezone(timedelta(hours=1)))
    assert failing(ws, column(NOON, NOON + timedelta(seconds=1)), Between("x", None, berlin)) == [1]


def test_nanoseconds_count(ws):
    times = pd.Series(
        pd.to_datetime(["2026-01-01 00:00:00.000000001", "2026-01-01 23:59:59.999999999", None])
    )
    for each in (times, times.dt.tz_localize("UTC")):
        ends = Between("x", each[1]), Between("x", "0001-01-01", "2026-01-01"), Between("x", None, date.max)
        assert failing(ws, pd.DataFrame({"x": each}), *ends, OneOf("x", each.to_numpy())) == [1, 0, 0, 0]


def test_an_end_may_lie_beyond_the_columns_type(ws):
    data = column(Decimal("0.5"), kind=pa.decimal128(38, 30))
    ends = Between("x", 10**12), Between("x", -1e300, 1e300), Between("x", "0.5" + "0" * 30 + "1")
    assert failing(ws, data, *ends, OneOf("x", [10**50, 0.5])) == [1, 0, 1, 0]


def test_a_pattern_must_fit_the_whole_value(ws):
    data = column("ab", "abc", "ab\n", "xab", "c")
    assert failing(ws, data, Matches("x", "ab"), Matches("x", "ab|c"), Matches("x", "^ab$")) == [4, 3, 4]
    assert failing(ws, column("", "a", None), Matches("x", "a"), Matches("x", "a?"), Matches("x", "")) == [
        1,
        0,
        1,
    ]
    assert failing(ws, column(12345, 1234), Matches("x", r"\d{5}")) == [1]


def test_keys_of_unlike_types_meet_as_text(ws):
    others = {"P": column(7, 8, 8, None)}
    assert failing(ws, column("7", "007", "x", None), References("x", "P"), others=others) == [2]
    assert failing(ws, column(7.0, 7.5, NAN), References("x", "p", "X"), others=others) == [2]
    assert failing(ws, column(7), References("x", "P"), others={"P": column(kind=pa.int8())}) == [1]
    pairs = pa.table({"a": [1, 1, 2], "b": [1, 2, None]})
    assert failing(ws, pairs, References(["a", "b"], "T", ["b", "a"])) == [1]


def test_a_condition_may_read_variables_and_other_objects(ws):
    checks = (
        Holds("x in (from P)"),
        Holds("x > $G_least -- a remark"),
        NotNull("x", where="x is distinct from $G_least"),
    )
    assert failing(ws, column(1, 2, None), *checks, others={"P": column(1)}, variables={"least": 1}) == [
        2,
        2,
        1,
    ]


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        (NotNull("amont"), "Did you mean amount"),
        (Unique("amont"), "Did you mean amount"),
        (References("amount", "T", "amont"), "Did you mean amount"),
        (NotNull("amount", where="amont > 0", warn=True), "amont"),
        (Unique("amount", where="amont > 0"), "amont"),
        (Holds('"amont" is not null', allow="100%"), "amont"),
        (Holds("amount"), "true or false"),
        (Holds("sum(amount) > 0"), "aggregate"),
        (Holds("code::int > 0"), "Conversion Error"),
        (Holds("amount > $G_least"), "$G_least"),
        (Between("code", 1, 20), "code holds text"),
        (Between("code", "1", "20"), "code holds text"),
        (Between("amount", "a", "b"), "amount holds integer"),
        (OneOf("code", ["SE", False]), "in quotes"),
        (Fresh("amount", days=1), "dates"),
    ],
)
def test_a_check_that_cannot_be_computed_fails_and_spoils_no_other(ws, check, reason):
    run = checked(
        ws, pa.table({"amount": [1, 2], "code": ["10", "secret"]}), OneOf("amount", [1], warn=True), check
    )
    assert run.status == "Failed"
    assert list(run.checks["result"]) == ["Warning", "Not checked"]
    assert reason in run.verdicts[1].detail
    assert "secret" not in str(run)


def test_dates_that_could_be_read_two_ways_are_not_compared_as_text(ws, tmp_path):
    data = csv(tmp_path, "ordered,shipped\n01/02/2026,02/01/2026\n")
    assert failing(ws, data, Holds("shipped >= ordered"), Between("ordered", "0", "9")) == [None, None]


def test_a_late_row_of_a_long_file_is_seen(ws, tmp_path):
    rows = "".join(f"{n},,05/01/2026\n" for n in range(60_000))
    data = csv(tmp_path, f"id,late,day\n{rows}x,-1,25/01/2026\n")
    checks = (
        Between("late", 0),
        Between("day", None, "2026-01-20"),
        Between("id", 0),
        Columns({"id": "integer"}, extra=True),
    )
    assert failing(ws, data, *checks) == [1, 1, None, 1]


def test_an_empty_table_passes_the_checks_of_rows_and_is_not_fresh(ws, tmp_path):
    checks = (
        NotNull("x"),
        Unique("x"),
        Between("x", 0, 1),
        Holds("x > 0"),
        Columns({"x": "date", "y": "text"}),
    )
    run = checked(ws, csv(tmp_path, "x,y\n"), *checks, Fresh("x", days=1))
    assert list(run.checks["result"]) == ["Passed"] * 5 + ["Failed"]
    assert run.verdicts[0].detail == "no rows to check"


def test_columns_names_each_difference(ws, tmp_path):
    data = csv(tmp_path, "ID,amount,note,new\nA1,5,,x\n")
    expected = {"id": "integer", "amount": "decimal", "note": "date", "gone": "text"}
    run = checked(ws, data, Columns(expected), Columns(["id", "amount"], extra=True))
    assert run.verdicts[0].detail == "gone is missing; new was added; ID is text, not integer"
    assert list(run.checks["failing"]) == [3, 0]
    assert failing(ws, column(5), Columns({"x": "decimal"}), Columns({"x": "number"})) == [1, 0]


def test_fresh_is_not_fooled_by_the_future_or_by_a_zone(ws, monkeypatch):
    hour = timedelta(hours=1)
    assert failing(ws, column(NOON - 2 * hour), Fresh("x", hours=2), Fresh("x", minutes=119), at=NOON) == [
        0,
        1,
    ]
    assert failing(ws, column(date(2026, 3, 1), date(9999, 12, 31)), Fresh("x", days=2), at=NOON) == [1]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        wall = column(datetime(2026, 3, 10, 12))
        found = failing(ws, wall, Fresh("x", hours=8), Fresh("x", hours=9), at=NOON)
    time.tzset()
    assert found == [1, 0]


def test_allow_and_warn(ws):
    data = pd.DataFrame({"x": [None] * 2 + [1] * 198})
    options = [{"allow": 2}, {"allow": 1}, {"allow": "1%"}, {"allow": "0.99%"}, {"warn": True}]
    run = checked(ws, data, *(NotNull("x", **each) for each in options))
    assert list(run.checks["result"]) == ["Passed", "Failed", "Passed", "Failed", "Warning"]
    assert run.checks["check"].is_unique
    assert run.verdicts[1].detail == "2 of 200 rows fail, 1 allowed"
    assert checked(ws, data, NotNull("x", warn=True)).status == "Passed"


def test_each_group_is_judged_alone(ws):
    data = pa.table({"g": ["a"] * 9 + ["b"], "x": [*range(9), 0], "day": [NOON] * 9 + [None]})
    checks = Unique("x", allow="20%"), NotNull("day", allow="10%"), Fresh("day", days=1), NotNull("x")
    run = checked(ws, data, *checks, by="g", at=NOON)
    assert [[each.group for each in verdict.failed_groups] for verdict in run.verdicts] == [["g b"]] * 3 + [
        []
    ]
    assert list(run.checks["failing"]) == [2, 1, 1, 0]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: NotNull(), "names of columns"),
        (lambda: NotNull("x", alow=1), "Did you mean allow"),
        (lambda: NotNull("x", allow=0.01), '"1%"'),
        (lambda: NotNull("x", allow="101%"), '"1%"'),
        (lambda: NotNull("x", warn="no"), "True or False"),
        (lambda: NotNull("x", where=""), "SQL condition"),
        (lambda: NotNull("x", dimension="valid"), "validity"),
        (lambda: OneOf("x", "North"), "list of values"),
        (lambda: OneOf("x", []), "at least one"),
        (lambda: Matches("x", "(?<=a)b"), "no look-around"),
        (lambda: Holds("columns(*) > 0"), "makes several"),
        (lambda: Between("x"), "needs an end"),
        (lambda: Between("x", 9, 1), "lower end first"),
        (lambda: Between("x", NAN, 1), "not nan"),
        (lambda: Holds("x > 0) or (true"), "SQL condition"),
        (lambda: Holds("'x' is not null"), "reads no column"),
        (lambda: References(["a", "b"], "P", "id"), "as many"),
        (lambda: Columns({"x": "integr"}), "Did you mean integer"),
        (lambda: Fresh("x"), "needs an age"),
        (lambda: Fresh("x", days=1, allow=1), "never fail"),
        (lambda: wb.Flow("f").source("T", column(1)).check("T", References("x", "P")), "No object P"),
        (lambda: wb.Flow("f").source("T", column(1)).check("T", wb.Count()), "not a check"),
        (lambda: wb.Flow("f").source("T", column(1)).check("T"), "at least one check"),
    ],
)
def test_mistakes_are_refused_at_once(make, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        make()


def test_a_subquery_finds_no_row_by_mistaking_whose_column_is_meant(ws):
    wanted = [
        "id in (select id from K)",
        "id in (select key from K)",
        "T.id > 1 and id in (select id from T)",
    ]
    wanted += ['exists (from K where K.key = "T".id)', "exists (from T as next where next.id = T.id + 1)"]
    others = {"K": pd.DataFrame({"key": [1]})}
    assert failing(ws, pd.DataFrame({"id": [1, 2, 3]}), *map(Holds, wanted), others=others) == [
        None,
        2,
        1,
        2,
        1,
    ]
    with pytest.raises(wb.WorkbenchError, match="finds any row"):
        Holds("exists (from K where K.id = id)")


@pytest.mark.parametrize(
    "condition, holds",
    [
        ("i >= '1.4'", False),
        ("i < '1.4' and 'é' <> 'e' and i = '1.0'", True),
        ("i in ('1.4', '2')", False),
        ("i between '1.4' and 3", False),
        ("i + 1 = ' 24e-1'", False),
        ("case i when '0.5' then true else false end", False),
        ("d >= '1.254'", False),
        ("exists (from T as other where other.d = '1.254')", False),
        ("i = '1.4'::int and code = '1.4' and code <> '1.40'", True),
        ("code in (1, 2)", False),
        ("trim(code) = i", False),
        ("code <> '' and i < 'inf'::double", True),
        ("code::text = 1 or cast(code as varchar) = 1", False),
        ("code.trim() = 1.4 and cast(code as int) = 1", True),
        ("code = 1.4 and code::int = 1", True),
        ("blank > 0 or i >= '1.4'", False),
        ("day >= '2026-03-01 12:00'", False),
        ("day = '2026-03-01 00:00' and day = date '2026-03-01 12:00'", True),
        ("second >= '2026-03-01 10:00:00.4'", False),
        ("second <= '2026-03-01 11:00:00+02:00'", False),
    ],
)
def test_text_is_not_rounded_to_fit_the_other_side(ws, condition, holds):
    row = {"i": [1], "d": [Decimal("1.25")], "code": ["1.4"], "day": [date(2026, 3, 1)], "blank": [None]}
    data = pa.table(row | {"second": pa.array([datetime(2026, 3, 1, 10)], pa.timestamp("s"))})
    assert failing(ws, data, Holds(condition), Holds("i = 0", where=condition)) == [not holds, holds]


def test_an_explanation_selects_the_rows_that_the_label_counted(ws):
    flow = wb.Flow("f").source("A", column(1, 2)).audit("A", wb.Count(where="x < '1.4'", label="Low"))
    assert "A has 1 row that $Low counts" in str(ws.preview(flow.rule("$Low = 0")).run().explain())
