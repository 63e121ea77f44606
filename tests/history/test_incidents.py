import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

import workbench as wb
from workbench import checks
from workbench.cli.main import main


@pytest.fixture
def night(tmp_path):
    """Runs a flow on a file with so many rows, or on none: it wants more than 2, and more than 1."""
    file = tmp_path / "orders.csv"
    flow = (
        wb.Flow("orders")
        .source("ORDERS", file)
        .audit("ORDERS")
        .rule("$Count_ORDERS > 2", name="Enough")
        .rule("$Count_ORDERS > 1", name="Any")
        .on_failure(raise_exception=False)
    )

    def run(ws, rows, *actions, **options):
        file.unlink(missing_ok=True)
        if rows is not None:
            file.write_text("id,name\n" + "".join(f"{n},a\n" for n in range(rows)))
        with suppress(wb.WorkbenchError):
            ws.run(flow.on_failure(*actions), explain=False, **options)
        return ws.history.latest("orders")

    return run


def states(ws):
    return ws.incidents()[["kind", "state", "first_run", "last_run"]].to_numpy().tolist()


def test_bad_nights_are_one_incident_that_a_pass_closes(any_ws, night):
    for _ in range(3):
        assert night(any_ws, 2).incident == 1
    assert states(any_ws) == [["failed", "open", 1, 3]]
    night(any_ws, None)
    assert states(any_ws) == [["failed", "open", 1, 3], ["broken", "open", 4, 4]]
    night(any_ws, 3)
    assert states(any_ws) == []
    assert [each.action for each in any_ws.incident(1).trail] == ["opened", *["happened again"] * 2, "closed"]
    assert len(any_ws.incidents(resolved=True)) == 2


def test_only_the_load_that_failed_can_close_it(ws, night):
    night(ws, 2, variables={"region": "North"})
    night(ws, None, variables={"region": "North"})
    night(ws, 3, variables={"region": "North"}, at=datetime.now(UTC) - timedelta(days=30))
    night(ws, 3, variables={"region": "North"}, audit=False)
    night(ws, 3, variables={"region": "South"})
    assert [kind for kind, *_ in states(ws)] == ["failed", "broken"]
    night(ws, 3, variables={"REGION": "North"})
    assert states(ws) == []


def test_a_rule_that_was_dropped_has_not_passed(ws):
    flow = wb.Flow("orders").sql("ORDERS", "select 1").audit("ORDERS").on_failure(raise_exception=False)
    ws.run(flow.rule("$Count_ORDERS > 5"))
    ws.run(flow.rule("$Count_ORDERS > 0"))
    assert states(ws) == [["failed", "open", 1, 1]]


def test_a_rename_neither_alerts_anew_nor_keeps_it_open(ws):
    flow = wb.Flow("orders").sql("A", "select -1 as n").audit("A", wb.Sum("n")).rule("$Sum_A > 0")
    flow = flow.check("A", checks.Between("n", 0)).on_failure(raise_exception=False)
    ws.run(flow, explain=False)
    ws.incident(1).acknowledge("ana")
    flow = flow.rename("A", "B")
    ws.run(flow, explain=False)
    assert states(ws) == [["failed", "acknowledged", 1, 2]]
    ws.run(flow.change("B", "select 1 as n").rename("B", "C").rename_label("$Sum_C", "$Total"))
    assert states(ws) == []


def test_it_closes_once_no_more_rows_are_set_aside_than_allowed(ws, tmp_path):
    wanted = checks.Between("n", 2, overflow=tmp_path / "bad.csv", allow=1)
    for first, left in ((0, 1), (1, 0)):
        flow = wb.Flow("orders").sql("A", f"from range({first}, 5) as t(n)").check("A", wanted)
        ws.run(flow.on_failure(raise_exception=False), explain=False)
        assert len(states(ws)) == left


def test_it_names_the_days_that_are_left_however_they_are_spelt(ws, night):
    for day in ("2026-03-01", "2026-03-02"):
        night(ws, 2, variables={"day": day})
    night(ws, 3, variables={"day": "20260301"})
    assert ws.incident(1).still_to_pass == "Still to pass: Enough for day=2026-03-02."


def test_it_is_open_exactly_while_some_load_has_not_passed(ws, night):
    chance, failing = random.Random(7), set()
    for _ in range(25):
        region, rows = chance.choice("NS"), chance.choice([1, 2, 3, 3])
        audit = chance.random() > 0.2
        night(ws, rows, variables={"region": region}, audit=audit)
        if audit:
            failing = failing | {region} if rows < 3 else failing - {region}
        assert len(states(ws)) == bool(failing)


def test_once_acknowledged_it_alerts_only_for_something_new(any_ws, night, mailbox):
    any_ws.configure(smtp=mailbox.settings)
    scripted = []
    actions = wb.Email("a@example.org"), wb.Script(scripted.append)
    night(any_ws, 2, *actions)
    seen = any_ws.incident(1).acknowledge("ana", "The supplier sends it again")
    assert (seen.state, seen.owner) == ("acknowledged", "ana")
    assert [each.result for each in night(any_ws, 2, *actions).actions] == ["held back", "done"]
    assert (len(mailbox.messages), len(scripted)) == (1, 2)
    night(any_ws, 1, *actions)
    assert (len(mailbox.messages), any_ws.incident(1).state, any_ws.incident(1).owner) == (2, "open", "ana")
    with pytest.raises(wb.WorkbenchError, match="since you looked"):
        seen.resolve("ana", "Sent again")


def test_resolving_and_accepting_are_separate(ws, night):
    night(ws, 2)
    assert ws.incident(1).accept("ana", "A holiday").accepted.by == "ana"
    assert ws.incident(1).state == "open"
    night(ws, 2)
    with pytest.raises(wb.WorkbenchError, match="reason"):
        ws.incident(1).resolve("ana", " ")
    resolved = ws.incident(1).resolve("ana", "A short week").comment("ben", "Agreed")
    assert [(each.by, each.note) for each in resolved.trail if each.by] == [
        ("ana", "A holiday"),
        ("ana", "A short week"),
        ("ben", "Agreed"),
    ]
    assert ws.history()["accepted"].tolist() == [True, False]
    with pytest.raises(wb.WorkbenchError, match="resolved already"):
        resolved.acknowledge("ana")
    assert night(ws, 2).incident == 2


def test_the_store_checks_roles_and_keeps_the_trail(any_ws, night):
    for name, roles in {"vi": ["viewer"], "ana": ["viewer", "reviewer"], "ben": ["administrator"]}.items():
        any_ws.accounts.add(name, roles=roles)
    incident = any_ws.incident(night(any_ws, 2).incident)
    for refused in (
        lambda: incident.acknowledge("vi"),
        lambda: incident.comment("nobody", "Hello"),
        lambda: incident.assign("ana", "vi"),
        lambda: incident.assign("ana", "benn"),
        lambda: incident.accept("ana", "Looks right"),
    ):
        with pytest.raises(wb.WorkbenchError):
            refused()
    assert incident.assign("ana", "ben").owner == "ben"
    assert incident.assign("ana").owner == "ana"
    assert len(any_ws.incident(1).trail) == 3
    for change in ("update incident_log set note = 'x'", "delete from incident_log"):
        with pytest.raises(wb.WorkbenchError, match="cannot be changed"), any_ws.store.write() as connection:
            connection.exec_driver_sql(change)


def test_the_commands(ws, night):
    def command(*words):
        done = CliRunner().invoke(main, ["incident", *words, "--workspace", str(ws.path), "--json"])
        assert done.exit_code == 0, done.output
        return json.loads(done.output)

    night(ws, 2)
    assert [each["summary"] for each in command("list")] == ["Enough"]
    assert command("acknowledge", "1", "--user", "ana")["owner"] == "ana"
    assert command("assign", "1", "ben")["owner"] == "ben"
    command("comment", "1", "Asked the supplier")
    command("accept", "1", "A holiday")
    assert command("resolve", "1", "Done")["state"] == "resolved"
    assert len(command("show", "1")["trail"]) == 6
    assert (command("list"), len(command("list", "--all"))) == ([], 1)


@pytest.mark.parametrize("as_check", [False, True])
def test_an_acknowledged_incident_alerts_when_another_group_fails(any_ws, as_check):
    def state_after(*bad):
        rows = ", ".join(f"('{shop}', {-1 if shop in bad else 1})" for shop in ("Aden", "Bonn", "Cork"))
        flow = wb.Flow("f").sql("A", f"from (values {rows}) t(shop, n)").audit("A", wb.Sum("n"), by="shop")
        flow = flow.check("A", checks.Between("n", 0)) if as_check else flow.rule("$Sum_A > 0")
        any_ws.run(flow.on_failure(raise_exception=False), explain=False)
        return any_ws.incident(1).state

    state_after("Aden", "Bonn")
    seen = any_ws.incident(1).acknowledge("ana")
    assert [state_after("Aden", "Bonn"), state_after("Aden")] == ["acknowledged"] * 2
    assert state_after("Cork") == "open"
    with pytest.raises(wb.WorkbenchError, match="since you looked"):
        seen.acknowledge("ana")
    assert "Cork" not in str(any_ws.incident(1).acknowledge("ana").plain())


@pytest.mark.parametrize("as_check", [False, True])
def test_a_new_group_alerts_among_hundreds_that_fail(ws, as_check):
    def state_after(good):
        rows = f"select 'shop' || (1000 + range) as shop, if(range = {good}, 1, -1) as n from range(300)"
        flow = wb.Flow("f").sql("A", rows).audit("A", wb.Sum("n"), by="shop")
        flow = flow.check("A", checks.Between("n", 0)) if as_check else flow.rule("$Sum_A > 0")
        run = ws.run(flow.on_failure(raise_exception=False), explain=False)
        assert not run.without_rows().verdicts[0].failed_names
        return ws.incident(1).state

    state_after(250)
    ws.incident(1).acknowledge("ana")
    assert [state_after(250), state_after(260)] == ["acknowledged", "open"]


@pytest.mark.parametrize("bad", [2, None])
def test_an_acknowledged_incident_alerts_for_a_relapse(any_ws, night, bad):
    def state_after(day, rows):
        night(any_ws, rows, variables={"day": f"2026-03-0{day}"})
        return any_ws.incident(1).state

    state_after(1, bad)
    any_ws.incident(1).acknowledge("ana")
    assert [state_after(2, bad), state_after(3, 3), state_after(1, bad)] == ["acknowledged"] * 3
    state_after(4, 3)
    assert state_after(5, bad) == "open"


def test_a_second_rule_of_the_same_name_is_something_new(ws):
    for rows in (4, 1):
        flow = wb.Flow("f").sql("A", f"from range({rows})").audit("A").on_failure(raise_exception=False)
        ws.run(flow.rule("$Count_A > 5", name="Enough").rule("$Count_A > 2", name="Enough"), explain=False)
        assert ws.incident(1).state == "open"
        ws.incident(1).acknowledge("ana")


def test_a_region_has_been_failing_since_its_own_first_failure(ws, night):
    loads = [("S", 3), ("N", 2), ("S", 3), ("N", 2), ("S", 2)]
    runs = [night(ws, rows, variables={"region": region}) for region, rows in loads]
    assert [run.verdicts[0].failing_since for run in runs] == [None, None, None, 2, None]


def test_undecodable_bytes_are_replaced_in_a_note_and_refused_in_a_name(any_ws, night):
    def command(*words):
        return CliRunner().invoke(main, ["incident", *words, "--workspace", str(any_ws.path)])

    night(any_ws, 2)
    assert [command(action, "1", "caf\udce9\0").exit_code for action in ("comment", "accept")] == [0, 0]
    assert [entry.note for entry in any_ws.incident(1).trail[1:]] == ["caf��", "caf��"]
    refused = command("assign", "1", "Ren\udce9")
    assert (refused.exit_code, "Ren� has bytes that are not UTF-8" in refused.output) == (2, True)
