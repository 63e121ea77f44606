import random
from datetime import date

import pandas as pd
import pytest

import workbench as wb
from tests.auditing import failed
from workbench import checks

ORDERS = pd.DataFrame(
    {
        "id": range(200),
        "customer_id": [99 if n % 8 == 0 else n % 5 for n in range(200)],
        "channel": ["app" if n % 4 == 0 else "web" for n in range(200)],
        "region": ["Nroth" if n in (5, 6) else "North" for n in range(200)],
        "price": [10] * 200,
        "discount": [15 if n == 7 else 1 for n in range(200)],
    }
)
CUSTOMERS = pd.DataFrame({"customer_id": range(5), "customer": list("abcde"), "most": [20, 20, 20, 20, 5]})
BASE = wb.Flow("orders").source("ORDERS", ORDERS).source("CUSTOMERS", CUSTOMERS)
FLOW = BASE.sql(
    "ENRICHED",
    "select o.* rename (region as area), customer, most, price - discount as net "
    "from ORDERS o left join CUSTOMERS using (customer_id)",
).sql("FINAL", "with kept as (from ENRICHED where id <> 6) from kept")


def cause_of(ws, flow, name, check):
    (cause,) = failed(ws, flow.check(name, check)).explain().causes
    return cause


def test_nulls_arose_in_a_join_and_share_a_channel(ws):
    run = failed(
        ws, FLOW.check("FINAL", checks.NotNull("customer", name="Has a customer"), checks.Unique("id"))
    )
    (cause,) = run.explain().causes
    assert (cause.step, cause.rows) == ("ENRICHED", 25)
    assert "no match in CUSTOMERS" in cause.text and "customer_id 99" in cause.text
    assert "99" not in cause.plain_text
    for each in (run, ws.history.run(run.id)):
        assert list(each.rows("Has a customer")["id"].sort_values()) == list(range(0, 200, 8))
    assert run.rows(cause).equals(run.rows("Has a customer"))
    assert run.rows("FINAL: id is unique").empty


def test_a_value_that_passing_rows_have_too_is_told_with_their_number(ws):
    data = ORDERS.assign(note=[None if n % 8 == 0 else "x" for n in range(200)]).drop(columns="customer_id")
    cause = cause_of(ws, wb.Flow("f").source("T", data), "T", checks.NotNull("note"))
    assert cause.text == (
        '25 rows fail "T: note is not NULL". T arrived so. '
        "All 25 have channel 'app', as do 25 of the 175 that pass."
    )


@pytest.mark.parametrize(
    ("check", "step", "words"),
    [
        (checks.OneOf("area", ["North"]), "ORDERS", "It has area 'Nroth'. ORDERS arrived with that value."),
        (checks.Between("net", 0), "ENRICHED", "made that value: net is computed as price - discount."),
        (
            checks.Holds("price <= most", where="most notnull"),
            "ENRICHED",
            "first to have these values in one row",
        ),
        (checks.Holds("price > discount"), "ORDERS", "ORDERS arrived with those values."),
        (checks.Holds("most > 0"), "ENRICHED", "left most NULL in 25 rows"),
        (checks.References("customer_id", "CUSTOMERS"), "ORDERS", "no match in CUSTOMERS: customer_id 99."),
    ],
)
def test_bad_values_are_followed_to_where_they_first_appear(ws, check, step, words):
    cause = cause_of(ws, FLOW, "FINAL", check)
    assert cause.step == step
    assert words in cause.text


def test_only_the_branch_that_brought_a_value_is_blamed(ws):
    flow = BASE.source("LATE", ORDERS.tail(2).assign(region="Nroth"))
    flow = flow.sql("ALL_ORDERS", "from ORDERS where id > 9 union all from LATE")
    cause = cause_of(ws, flow, "ALL_ORDERS", checks.OneOf("region", ["North"]))
    assert cause.step == "LATE" and "ORDERS arrived" not in cause.text


def test_a_python_step_is_blamed_only_for_what_it_changed(ws):
    flow = BASE.python("COPY", lambda rows: rows, "ORDERS")
    flow = flow.python("TYPO", lambda rows: rows.assign(region=rows.region.where(rows.id != 9, "Nroth")))
    known = checks.OneOf("region", ["North"])
    assert [cause_of(ws, flow, name, known).step for name in ("COPY", "TYPO")] == ["ORDERS", "TYPO"]


def test_a_join_that_repeats_rows_and_a_filter_that_loses_keys(ws):
    twice = FLOW.change("CUSTOMERS", pd.concat([CUSTOMERS, CUSTOMERS.tail(1)]))
    cause = cause_of(ws, twice, "FINAL", checks.Unique("id"))
    assert (cause.step, cause.rows) == ("ENRICHED", 70) and "twice in CUSTOMERS" in cause.text
    active = BASE.sql("ACTIVE", "from CUSTOMERS where most > 5")
    cause = cause_of(
        ws, active, "ORDERS", checks.References("customer_id", "ACTIVE", where="customer_id < 9")
    )
    assert cause.step == "ACTIVE" and cause.text.endswith("It is in CUSTOMERS, but not in ACTIVE.")


def test_in_your_own_pipeline_a_fault_lies_between_two_points(ws):
    with pytest.raises(wb.AuditFailed), ws.audit("mine") as audit:
        audit.point("RAW", ORDERS)
        audit.point("NET", ORDERS.assign(price=ORDERS.price - ORDERS.discount), checks.Between("price", 0))
    assert "The step from RAW to NET" in audit.run.explain().causes[0].text


def test_warnings_rows_set_aside_and_allowed_rows_are_kept_too(ws, tmp_path):
    flow = FLOW.check(
        "FINAL",
        checks.Between("net", 0, name="warned", warn=True),
        checks.OneOf("area", ["North"], name="allowed", allow=1),
        checks.NotNull("customer", name="aside", overflow=tmp_path / "bad.csv"),
    )
    run = ws.run(flow)
    assert [len(run.rows(name)) for name in ("warned", "allowed", "aside")] == [1, 1, 25]
    assert [(cause.check, cause.step) for cause in run.explain().causes] == [
        ("warned", "ENRICHED"),
        ("aside", "ENRICHED"),
    ]


def test_a_stale_table_shows_its_newest_rows(ws):
    days = pd.DataFrame({"day": [date(2020, 1, 1), date(2020, 1, 2), date(9999, 12, 31)]})
    run = failed(
        ws, wb.Flow("f").source("T", days).check("T", checks.Fresh("day", days=1), checks.Columns(["x"]))
    )
    assert run.explain().causes[0].text.endswith("in the last 1 day. The newest is 2020-01-02.")
    assert list(run.rows(run.checks["check"][0])["day"]) == [date(2020, 1, 2)]
    assert "x is missing" in run._repr_html_()


def test_sensitive_values_and_purged_rows_are_nowhere(ws):
    flow = FLOW.check(
        "FINAL", checks.Matches("area", "N.rth", name="area"), checks.Unique("area", name="key")
    )
    run = failed(ws, flow.sensitive("region"))
    assert "Nroth" not in f"{run} {run._repr_html_()} {run.rows('area').to_dict()}" and "'North'" not in str(
        run
    )
    run = failed(ws, flow)
    assert "Nroth" in str(run) and "Nroth" not in repr(
        [*run.without_rows().verdicts, run.without_rows().explanation]
    )
    ws.history.purge(0)
    with pytest.raises(wb.WorkbenchError, match="purged"):
        ws.history.run(run.id).rows("area")


HARMLESS = [
    "select * from {feed}",
    "select * rename (cost as price) from (select * rename (price as cost) from {feed})",
    "with a as (from {feed} where id % 10 <> 3), b as (select * from a) select * from b",
    "select f.* from {feed} f left join CUSTOMERS c on c.customer_id = f.customer_id",
    "from {feed} where id < 90 union all from {feed} where id >= 90",
    "select distinct * from {feed}",
    "select * from {feed} qualify row_number() over (partition by id order by price) <= 2",
    None,
]
FAULTS = [
    (checks.NotNull("channel"), "select * replace (if(id % 50 = 1, null, channel) as channel) from {feed}"),
    (
        checks.Between("price", 0),
        "with x as (select * replace (if(id = 11, -price, price) as price) from {feed}) from x",
    ),
    (
        checks.OneOf("channel", ["app", "web"]),
        "select * replace (if(id > 190, upper(channel), channel) as channel) from {feed}",
    ),
    (
        checks.Holds("price < 100 * discount"),
        "select * replace (if(id = 21, price * 100, price) as price) from {feed}",
    ),
    (
        checks.Unique("id"),
        "select f.* replace (discount + n as discount) from {feed} f "
        "join (values (1, 0), (1, 1), (0, 0)) v(k, n) on k = (id = 41)::int",
    ),
]


@pytest.mark.parametrize("seed", range(5, 15))
def test_a_planted_fault_is_placed_at_its_step(ws, seed):
    chance = random.Random(seed)
    check, fault = FAULTS[seed % len(FAULTS)]
    queries = chance.choices(HARMLESS, k=3)
    queries.insert(guilty := chance.randrange(4), fault)
    flow, feed = BASE, "ORDERS"
    for place, query in enumerate(queries):
        name = f"S{place}"
        flow = (
            flow.sql(name, query.format(feed=feed))
            if query
            else flow.python(name, lambda rows: rows[::-1], feed)
        )
        feed = name
    cause = cause_of(ws, flow, feed, check)
    assert cause.step == f"S{guilty}", cause.text
    assert not any(f"S{place}" in cause.text.partition('". ')[2] for place in range(guilty + 1, 4)), (
        cause.text
    )


@pytest.mark.parametrize(
    "formula",
    ["coalesce(nullif(region, 'North'), '?')", "if(id < 2, '?', region)", "replace(region, 'No', '?')"],
)
def test_a_formula_is_not_blamed_for_a_value_that_it_only_passes_on(ws, formula):
    flow = BASE.sql("X", f"select id, {formula} as area from ORDERS where id < 7")
    text = cause_of(ws, flow, "X", checks.OneOf("area", ["North"])).text
    assert "ORDERS arrived with the values of 2 of them." in text and "Step X made the values of" in text


def test_a_stale_group_is_not_told_the_newest_row_of_another(ws):
    rows = pd.DataFrame({"shop": ["Aden", "Bonn"], "day": [date.today(), date(2020, 1, 2)]})
    flow = wb.Flow("f").source("A", rows).audit("A", by="shop")
    cause = cause_of(ws, flow, "A", checks.Fresh("day", days=1))
    assert cause.text.endswith("fails in 1 group; shop Bonn: no row has day in the last 1 day.")
    assert "Bonn" not in cause.plain_text


def test_a_subquerys_column_has_no_made_up_name(ws):
    most = "(select max(nullif(most, 5)) from CUSTOMERS where CUSTOMERS.customer_id = ORDERS.customer_id)"
    flow = BASE.sql("X", f"select id, {most} as most from ORDERS")
    assert "made the result NULL in 1 group" in cause_of(ws, flow, "X", checks.NotNull("most")).text


def test_a_cast_is_not_blamed_for_values_that_fail_together(ws):
    flow = BASE.sql("X", "select price::decimal(9, 2) as price, discount from ORDERS")
    assert (
        "ORDERS arrived with those values." in cause_of(ws, flow, "X", checks.Holds("discount < price")).text
    )


def test_values_from_two_columns_of_a_source_are_counted_together(ws):
    flow = BASE.sql("X", "select if(id = 5, region, channel) as word from ORDERS where id in (4, 5)")
    assert "ORDERS arrived with these values." in cause_of(ws, flow, "X", checks.OneOf("word", ["web"])).text
