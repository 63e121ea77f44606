"""Variables in paths, their defaults, the run's clock, and looking back past a replay."""

import time
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest

import workbench as wb
from workbench.history.incidents import expected

NIGHT = datetime(2026, 3, 29, 4, 30).astimezone()


@pytest.fixture
def flow(tmp_path):
    (tmp_path / "in").mkdir()
    for day, rows in [(26, 1), (27, 2), (28, 3), (29, 4)]:
        pd.DataFrame({"id": range(rows)}).to_csv(tmp_path / f"in/orders_2026-03-{day}.csv", index=False)
    return wb.Flow("nightly", folder=tmp_path).source("IN", "in/orders_${G_day}.csv").audit("IN")


def test_the_default_is_yesterday_and_a_given_day_wins(ws, flow, tmp_path):
    flow = flow.variable("day", expression="sysdate() - 1").variable("kind", "orders")
    flow = flow.sql("NEXT", "select $G_day + 1 as day").target("OUT", "${G_kind}/${G_day:%Y/%m%d}.csv")
    flow.save(tmp_path / "flow.yaml")
    assert wb.Flow.load(tmp_path / "flow.yaml") == flow
    assert '.variable("day", expression="sysdate() - 1")' in flow.to_python()

    run = ws.run(flow, at=NIGHT)
    assert (run.labels["$Count_IN"], run.day, run.variables["$G_day"]) == (3, "2026-03-28", "2026-03-28")
    assert run.objects[0].description == "in/orders_2026-03-28.csv"
    ws.run(flow, variables={"DAY": "2026-03-26"})
    assert wb.read(tmp_path / "orders/2026/0326.csv")["day"].tolist() == [date(2026, 3, 27)]
    with ws.preview(flow, {"day": "2026-03-27"}) as preview:
        assert preview.count("IN") == 2


def test_an_embedded_flow_brings_its_defaults(ws, flow):
    outer = wb.Flow("outer").embed("E", flow.variable("day", date(2026, 3, 27)))
    assert ws.run(outer).labels["$Count_IN_E"] == 2


@pytest.mark.parametrize(
    ("variables", "words"), [({"dya": "2026-03-26"}, "Did you mean"), ({"day": "26.03.2026"}, "is a date")]
)
def test_a_slip_does_not_fall_back_on_the_default(ws, flow, variables, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        ws.run(flow.variable("day", expression="sysdate() - 1"), variables=variables)


@pytest.mark.parametrize("default", ["sysdate() - 1", "{expression: $Count_IN}", "{expression: sysdat()}"])
def test_a_wrong_default_is_refused_when_the_flow_is_loaded(default):
    with pytest.raises(wb.WorkbenchError):
        wb.Flow.from_yaml(f"flow: f\nvariables:\n  day: {default}")


@pytest.mark.parametrize(
    "value", ["..", "../x", "a/../..", "/x", "~", "*", "a?", "[ab]", "a\\b", "", None, "C:x"]
)
def test_a_value_cannot_lead_out_of_the_folder(ws, flow, value):
    flow = flow.target("OUT", "${G_name}/out.csv")
    with pytest.raises(wb.WorkbenchError, match="could lead out") as caught:
        ws.run(flow, variables={"day": "2026-03-26", "name": value})
    assert caught.value.run.status == "Error"


@pytest.mark.parametrize("zone", ["Etc/GMT+12", "Etc/GMT-14"])
def test_today_in_sql_is_a_rules_today(ws, monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    try:
        days = "select unnest([current_date, today(), now()::date, localtimestamp::date]) as day"
        flow = wb.Flow("f").sql("D", days).audit("D", wb.Min("day"), wb.Max("day"))
        flow = flow.rule("$Min_D = sysdate() and $Max_D = sysdate()")
        at = datetime(2026, 3, 1, 11, tzinfo=UTC)
        assert ws.run(flow, at=at).status == "Passed"
        today = wb.checks.Holds("day = current_date and day = now()::date", where="day <= localtimestamp")
        flow = wb.Flow("g").sql("D", f"select date '{at.astimezone().date()}' as day").check("D", today)
        assert ws.run(flow, at=at).checks[["rows", "failing"]].to_numpy().tolist() == [[1, 0]]
    finally:
        monkeypatch.undo()
        time.tzset()


@pytest.mark.parametrize("zone", ["Etc/GMT+12", "Etc/GMT-14"])
@pytest.mark.parametrize(
    "recent",
    [
        "wall > now() - interval {} hour",
        "current_timestamp - A.wall < interval {} hour",
        "date_diff('minute', wall::text::timestamp, now()) < {} * 60",
        "epoch(now()) - epoch(wall) < {} * 3600",
        "zoned > now() - interval {0} hour and wall between now() - interval {0} hour and now()",
        "seconds > epoch(now()) - {} * 3600",
        "utc > (now() at time zone 'UTC') - interval {} hour",
        "exists (from (select now()::timestamptz - interval {} hour as oldest) where wall > oldest)",
        "(select max(wall) from A) > now() - interval {} hour",
    ],
)
def test_a_time_with_no_zone_is_local_beside_now(ws, monkeypatch, zone, recent):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    try:
        then = datetime.now(UTC) - timedelta(hours=3)
        times = {"wall": then.astimezone().replace(tzinfo=None), "utc": then.replace(tzinfo=None)}
        flow = wb.Flow("f").source("A", pd.DataFrame([times | {"zoned": then, "seconds": then.timestamp()}]))
        for hours in (2, 4):
            test = recent.format(hours)
            flow = flow.sql(f"IN_{hours}", f"from A where {test}").audit(f"IN_{hours}")
            flow = flow.check("A", wb.checks.Holds(test, warn=True))
        run = ws.run(flow, explain=False)
        assert list(run.checks["failing"]) == [1, 0]
        assert (run.labels["$Count_IN_2"], run.labels["$Count_IN_4"]) == (0, 1)
    finally:
        monkeypatch.undo()
        time.tzset()


def test_a_stamp_that_is_compared_with_a_local_time_keeps_its_zone(ws):
    query = (
        "with t as (select timestamp '2020-01-01' as wall, now() as seen) from t where wall::timestamp < seen"
    )
    assert ws.preview(wb.Flow("f").sql("A", query)).rows("A")["seen"].dt.tz


def looked_back(ws, flow, **options):
    """What previous() gave."""
    return ws.run(flow.rule("previous($Count_IN) > 0"), **options).verdicts[0].left


def test_a_rule_looks_back_at_the_day_before_whatever_was_loaded_since(any_ws, flow):
    seen = [
        looked_back(any_ws, flow, variables={"day": f"2026-03-{day}"}) for day in (27, 27, 28, 26, 29, 28)
    ]
    assert seen == [None, None, 2, None, 3, 2]
    average = flow.rule("trailing_avg($Count_IN, 3) = 2")
    assert any_ws.run(average, variables={"day": date(2026, 3, 29)}).status == "Passed"


def counting(rows):
    return wb.Flow("f").source("IN", pd.DataFrame({"id": range(rows)})).audit("IN")


def test_a_run_that_is_dated_back_is_no_baseline_for_the_next(ws):
    seen = [looked_back(ws, counting(day), at=NIGHT + timedelta(days=day)) for day in (1, 3, 2, 4)]
    assert seen == [None, 1, 1, 3]


def test_a_cut_off_date_is_no_day(ws):
    def since(rows):
        return counting(rows).sql("NEW", "select 1 where current_date >= $G_since")

    assert [looked_back(ws, since(rows), variables={"since": "2020-01-01"}) for rows in (1, 2, 3)] == [
        None,
        1,
        2,
    ]


def test_each_region_looks_back_at_its_own_load(ws):
    loads = [(1, "N", 1), (1, "S", 100), (2, "N", 2), (2, "S", 200)]
    seen = [
        looked_back(ws, counting(n), variables={"day": f"2026030{day}", "region": at}) for day, at, n in loads
    ]
    assert seen == [None, None, 1, 100]


def test_a_backfill_is_judged_by_the_weekday_of_its_data(ws):
    def load(day, rows):
        flow = counting(rows).rule("not unusual($Count_IN)").on_failure(raise_exception=False)
        return ws.run(flow, variables={"day": day}, explain=False)

    days = [date(2026, 3, 1) + timedelta(days=n) for n in range(22) if n % 7 < 2]
    for day in days:
        ws.run(counting(10 if day.weekday() == 6 else 1000), variables={"day": day})
    assert load(date(2026, 3, 29), 10).status == "Passed"
    assert "On a Monday" in load(date(2026, 3, 30), 10).verdicts[0].detail
    *_, sunday, monday = ws.history.trend(ws.history.page(counting(1).name), "$Count_IN")
    assert (sunday.usual, monday.usual) == ((9, 11), (980, 1020))


def test_a_code_in_yaml_stays_as_it_is_written():
    flow = wb.Flow.from_yaml("flow: f\nvariables: {a: 0010, b: NO, c: 2026-03-01, d: 1.10, e: 5, f: true}")
    assert [each.value for each in flow.defaults.values()] == ["0010", "NO", "2026-03-01", "1.10", 5, True]
    assert wb.Flow.from_yaml(flow.to_yaml()) == flow


def came_at(ws):
    with ws.store.plain_sql() as sql:
        return expected._came_at(sql, "nightly")


@pytest.mark.parametrize("has_default", [True, False])
def test_a_backfill_is_not_the_run_that_is_waited_for(ws, flow, has_default):
    flow = flow.expected(every_hours=24)
    flow = flow.variable("day", expression="sysdate() - 1") if has_default else flow
    ws.run(flow, variables={"day": "2026-03-28"}, at=NIGHT)
    for day in ("2026-03-26", "2026-03-28"):
        ws.run(flow, variables={"day": day}, at=NIGHT + timedelta(days=1))
        assert came_at(ws) == NIGHT
    ws.run(flow, variables={"day": "2026-03-29"}, at=NIGHT + timedelta(days=1))
    assert came_at(ws) == NIGHT + timedelta(days=1)


def test_a_default_that_holds_the_time_does_not_keep_an_incident_open(ws):
    for rows in (1, 2):
        flow = counting(rows).variable("stamp", expression="now()").rule("$Count_IN > 1")
        run = ws.run(flow.on_failure(raise_exception=False))
        assert (len(ws.incidents()), run.day) == (2 - rows, "")


@pytest.mark.parametrize("dated", [True, False])
def test_a_region_is_never_held_against_another_that_takes_turns_with_it(any_ws, dated):
    def previous(day, region, rows):
        return looked_back(
            any_ws, counting(rows), variables=dict([("region", region), ("day", day)][: 1 + dated])
        )

    previous("2026-03-01", "North", 50)
    previous("2026-03-01", "South", 5)
    previous("2026-03-02", "South", 6)
    assert (previous("2026-03-03", "North", 51), previous("2026-03-03", "South", 7)) == (50, 6)
