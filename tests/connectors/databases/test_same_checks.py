"""Random checks of awkward rows give the same in DuckDB, PostgreSQL and Spark."""

import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

import workbench as wb
from tests.checks.support import checked
from tests.connectors.databases.clients import audited, report_of
from workbench import checks
from workbench.audit.dialects import NotPortable, dialect_named
from workbench.audit.rows import Rows
from workbench.engine.types import Column

NOW = datetime(2026, 3, 29, 1, 30, tzinfo=UTC)
WALL = datetime(2026, 3, 29, 2, 30)  # Berlin's clocks skip it.
TEXTS = ["a", "A", "a ", "", "ab", "a\n", "\n", "a\rb", "é", "e\u0301", "٣", "7", "007", "a\\b", "it's", "a%"]
TEXTS += ["${x}", "😀", "\uffee", "a_b", "a-b", "\u00a0", "\x0b", "\u2028", "Z]"]
# The values, and the type in Arrow, PostgreSQL and Spark.
COLUMNS = {
    "n": ([0, 1, -1, 7, 2**31 - 1], pa.int32(), "integer", "int"),
    "big": ([0, 7, 2**53 + 1, -(2**40)], pa.int64(), "bigint", "long"),
    "d": (
        [Decimal(x) for x in ("0", "7", "0.10", "-1.25")],
        pa.decimal128(9, 2),
        "numeric(9,2)",
        "decimal(9,2)",
    ),
    "f": ([0.0, -0.0, 0.1, 0.1 + 0.2, 7.0, float("nan"), float("inf")], pa.float64(), "float8", "double"),
    "r": ([0.5, 0.1, 7.0, float("nan")], pa.float32(), "real", "float"),
    "t": (TEXTS, pa.string(), 'text collate "und-x-icu"', "string"),
    "u": (TEXTS[:12], pa.string(), "varchar(9)", "string"),
    "day": ([date(2026, 3, 28), date(2026, 3, 29), date(9999, 12, 31)], pa.date32(), "date", "date"),
    "wall": (
        [WALL, datetime(2026, 3, 28), WALL + timedelta(microseconds=1)],
        pa.timestamp("us"),
        "timestamp",
        "timestamp_ntz",
    ),
    "zoned": (
        [NOW, NOW - timedelta(hours=2), NOW + timedelta(days=9)],
        pa.timestamp("us", "UTC"),
        "timestamptz",
        "timestamp",
    ),
    "flag": ([True, False], pa.bool_(), "boolean", "boolean"),
}
PIECES = [
    "a",
    "b",
    ".",
    r"\d",
    r"\w",
    r"\s",
    r"\S",
    r"\W",
    "[a-z]",
    "[^a]",
    r"[\w-]",
    r"[a\]Z]",
    r"\\",
    "é",
    "(a|A|)",
]
PIECES += ["(?:ab)", "(?i)a", r"\pL", "^", "$", "|", "[[:alpha:]]", r"\$\{x\}", r"\b", "'", "[a&&b]", r"\n"]
CONDITIONS = [
    "n > 0",
    "n + big > 0 or big < 7",
    "n - 1 <= d",
    "d * 4 = -5",
    "abs(d) between 0.1 and 7",
    "big in (7, 9007199254740993)",
    "n not in (1, 7)",
    "f >= 0.3",
    "f = 0",
    "f <> f",
    "r = 0.1",
    "r < f",
    "t < 'b'",
    "t = u",
    "t >= u",
    "t <> 'a'",
    "t in ('a\\b', 'it''s', '${x}')",
    "t like 'a_'",
    "t not like 'a%'",
    "t like 'a\\%'",
    "t like '_'",
    "length(t) = 1",
    "coalesce(u, '') = ''",
    "coalesce(n, 0.5) > d",
    "t is not null",
    "u is distinct from 'a'",
    "not flag",
    "flag = true",
    "day >= '2026-03-29'",
    "day < date '2026-03-29'",
    "wall = '2026-03-29 02:30:00'",
    "wall >= day",
    "zoned <= wall",
    "zoned < '2026-03-29 00:00:00'",
    "zoned >= date '2026-03-29'",
    "lower(t) = 'a'",
    "n / 2 = 3.5",
    "n = '7'",
    "n is null or not (d < 0 and flag)",
    "n not between 0 and 1",
    "not n is null",
    "n > 0 is null",
    "flag is not true",
]


def table(seed, size=60):
    chance = random.Random(seed)
    return pa.table(
        {
            name: pa.array([chance.choice([*values, None]) for _ in range(size)], kind)
            for name, (values, kind, _, _) in COLUMNS.items()
        }
    )


def random_check(chance):
    name, other = chance.choice(list(COLUMNS)), chance.choice(list(COLUMNS))
    values = [value for value in COLUMNS[name][0] if value == value]
    options = {"where": chance.choice(CONDITIONS)} if chance.random() < 0.25 else {}
    match chance.randrange(14):
        case 0:
            return checks.NotNull(name, **options)
        case 1:
            return checks.Unique(*{name: 0, other: 0, "t": 0}, **options)
        case 2:
            return checks.References(name, "P", chance.choice([name, other]), **options)
        case 3 | 4:
            return checks.OneOf(name, chance.sample(values, 2), **options)
        case 5 | 6:
            return checks.Between(name, *chance.sample([chance.choice(values), None], 2), **options)
        case 7:
            return checks.Fresh(
                chance.choice(["day", "wall", "zoned"]), hours=chance.choice([0.1, 30]), **options
            )
        case 8 | 9 | 10:
            return checks.Holds(chance.choice(CONDITIONS), **options)
    pieces = [chance.choice(PIECES) for _ in range(chance.randint(1, 3))]
    pattern = "".join(
        x + ("" if x in "^$|" else chance.choice(["", "", "*", "+?", "?", "{1,2}"])) for x in pieces
    )
    return checks.Matches("t" if chance.random() < 0.8 else name, pattern, **options)


def stays_there(check, dialect):
    columns = [Column(name, kind) for name, kind in DUCKDB_TYPES.items()]
    other = Rows("P", "P", columns, dialect_named(dialect))
    try:
        check.failing_test(Rows("T", "T", columns, other.dialect, other=lambda _: other))
    except (NotPortable, wb.WorkbenchError):
        return False
    return True


DUCKDB_TYPES = dict(
    zip(
        COLUMNS,
        [
            "INTEGER",
            "BIGINT",
            "DECIMAL(9,2)",
            "DOUBLE",
            "FLOAT",
            "VARCHAR",
            "VARCHAR",
            "DATE",
            "TIMESTAMP",
            "TIMESTAMP WITH TIME ZONE",
            "BOOLEAN",
        ],
        strict=True,
    )
)


def results(ws, data, parent, wanted, by):
    run = checked(ws, data, *wanted, others={"P": parent}, at=NOW, by=by)
    return {
        each.title: (each.check.failing, each.check.rows, each.detail, each.groups_failed)
        for each in run.verdicts
    }, run


def compare(ws, seed, size, stored, dialect, title):
    chance = random.Random(seed)
    wanted = [random_check(chance) for _ in range(size)] + [checks.Holds(each) for each in CONDITIONS]
    rows, parent = table(seed), table(seed + 1, 6)
    theirs, by = (stored(rows, "t"), stored(parent, "p")), "flag" if seed % 2 else None
    portable = [check for check in wanted if stays_there(check, dialect)]
    assert len(portable) > len(wanted) / 2
    found, run = results(ws, *theirs, portable, by)
    assert report_of(run, "T").method == f"computed in {title}"
    assert found == results(ws, rows, parent, portable, by)[0]
    sums = [
        kind("r", where="f < 8 and t <> 'a)'") for kind in (wb.Sum, wb.CountDistinct, wb.Max, wb.Checksum)
    ]
    there, here = (audited(ws, data, *sums, wb.Avg("d", where="flag")) for data in (theirs[0], rows))
    assert (there.labels, report_of(there, "T").method) == (here.labels, f"computed in {title}")
    some = checks.Unique("n", "t"), checks.References("t", "P"), checks.Fresh("day", hours=1, where="n > 7")
    there, here = (checked(ws, a, *some, others={"P": b}, explain=True) for a, b in (theirs, (rows, parent)))
    assert [x.check.sample.kept for x in there.verdicts] == [x.check.sample.kept for x in here.verdicts]
    others = [check for check in wanted if check not in portable]
    assert results(ws, *theirs, others, by)[0] == results(ws, rows, parent, others, by)[0]


@pytest.mark.parametrize("seed", range(2))
def test_postgresql(ws, pg, seed):
    def stored(rows, name):
        pg.run(
            f"create table {name} ({', '.join(f'{column} {kinds[2]}' for column, kinds in COLUMNS.items())})"
        )
        pg.insert(name, [tuple(row.values()) for row in rows.to_pylist()])
        return pg.table(name)

    compare(ws, seed, 250, stored, "postgresql", "PostgreSQL")


def test_spark(ws, spark):
    schema = ", ".join(f"{column} {kinds[3]}" for column, kinds in COLUMNS.items())
    compare(ws, 6, 50, lambda rows, _: spark.classic.createDataFrame(rows, schema), "spark", "Spark")


def test_a_time_and_a_numeric_nan_in_postgresql(ws, pg):
    pg.run(
        "create table t (at time, d numeric)", "insert into t values ('08:00', 'NaN'), ('18:00', 1.123456789)"
    )
    wanted = checks.Between("at", time(7), "17:00"), checks.Between("d", 0, None), checks.Holds("d > 0")
    assert list(checked(ws, pg.table("t"), *wanted).checks["failing"]) == [1, 1, 1]


def test_a_numeric_with_a_nan_fails_alike_when_it_is_fetched(ws, pg):
    pg.run("create table t (d numeric)", "insert into t values ('NaN'), (10.0), (10.00), (1.50), (1.5), (1)")
    flow = wb.Flow("f").source("A", pg.table("t")).sql("B", "from A")
    for name in "AB":
        run = ws.run(flow.check(name, checks.NotNull("d", warn=True), checks.Unique("d", warn=True)))
        assert list(run.checks["failing"]) == [1, 4]


def test_of_a_long_table_only_the_failing_rows_are_fetched(ws, pg):
    pg.run("create table t as select n, n % 50000 as k from generate_series(1, 100001) as n")
    pg.run("create table p as select generate_series(1, 49999) as k")
    wanted = checks.Between("n", 2, name="low"), checks.References("k", "P", name="orphans")
    run = checked(ws, pg.table("t"), *wanted, others={"P": pg.table("p")}, explain=True)
    assert [sorted(run.rows(name)["n"]) for name in ("low", "orphans")] == [[1], [50_000, 100_000]]
    assert run.explain().causes[0].text.endswith("T arrived so.")
    assert report_of(run, "T").method == "computed in PostgreSQL"


def test_a_long_table_tells_what_its_failing_rows_share(ws, pg):
    columns = "n, nullif(n % 9000, 0) as k, case when n % 3000 = 0 then 'app' else 'web' end as channel"
    pg.run(
        f"create table t as select {columns}, nullif(n / 10, 77) as m from generate_series(1, 100001) as n"
    )
    run = checked(ws, pg.table("t"), checks.NotNull("k"), checks.NotNull("m"), explain=True)
    by_value, by_range = (each.text for each in run.explain().causes)
    assert by_value.endswith("All 11 have channel 'app', as do 22 of the 99,990 that pass.")
    assert by_range.endswith("All 10 have n from 770 to 779, and no passing row does.")
    assert report_of(run, "T").method == "computed in PostgreSQL"


def test_a_long_targets_failing_rows_are_traced_from_its_input(ws, pg):
    flow = wb.Flow("f").sql("A", "from range(100001) as t(n)").sql("B", "select n - 2 as n from A")
    flow = flow.target("DW", pg.table("dw", mode="replace")).check("DW", checks.Between("n", 0, warn=True))
    assert [each.step for each in ws.run(flow).explain().causes] == ["B"]
