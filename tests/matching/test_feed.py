"""Several tables, a day's changes against a master, and looking one record up."""

import pandas as pd
import pytest

import workbench as wb
from tests.matching.generated import generated
from tests.matching.tables import CUSTOMERS, PERSON, groups, matched, mistyped, strangers, sure, table

SAP = {
    "record_id": "KUNNR", "first_name": "NAME_FIRST", "last_name": "NAME_LAST", "birth_date": "BIRTHDT",
    "email": "SMTP_ADDR", "phone": "TELF1", "street": "STRAS", "city": "ORT01", "postcode": "PSTLZ",
}  # fmt: skip


@pytest.fixture(params=["all rows", "indexed"])
def either_way(request, monkeypatch):
    if request.param == "indexed":
        monkeypatch.setattr("workbench.matching.feed.feed._WORTH_AN_INDEX", 0)


@pytest.fixture(scope="module")
def customers():
    return pd.read_csv(CUSTOMERS, dtype=str).drop(columns="updated")


def match(frame, **options):
    return wb.match(frame, **{"id": "id", "progress": False} | options)


def test_tables_whose_columns_differ_match_as_one_would(customers):
    first = customers["source"] == "crm"
    crm, erp = (customers[rows].drop(columns="source") for rows in (first, ~first))
    one = match(pd.concat([crm, erp]), id="record_id")
    sap = erp.rename(columns=SAP).iloc[:, ::-1]
    two = match({"crm": crm, "erp": sap}, id={"crm": "record_id", "erp": "KUNNR"})
    assert groups(two) == groups(one)
    assert list(two.records)[:3] == ["source", "record_id", "first_name"]
    assert "NAME_LAST is taken for last_name" in two.notes[0]


def test_a_full_name_meets_its_parts_and_columns_can_be_paired_by_hand():
    crm = table(PERSON, *strangers(30))
    erp = pd.DataFrame(
        {
            "id": "A" + crm["id"].astype(str),
            "full_name": crm["first_name"] + " " + crm["last_name"],
            "x": crm["phone"],
        }
    )
    found = match({"crm": crm, "erp": erp}, columns={"erp": {"x": "phone"}})
    assert groups(found) == sorted([str(at), f"A{at}"] for at in range(1, 31))


def test_a_feed_with_other_headers_is_paired_or_refused(customers):
    master = match(customers, id="record_id")
    copies = customers[:50].assign(record_id="N" + customers["record_id"][:50]).rename(columns=SAP)
    assert match(copies, id="KUNNR", existing=master).records["match_group_number"][-50:].notna().all()
    with pytest.raises(wb.WorkbenchError, match="No column of the new rows was found to say who"):
        match(pd.DataFrame({"record_id": ["N1"], "amount": [12.5]}), id="record_id", existing=master)


@pytest.mark.parametrize("kind", ["people", "firms", "songs"])
def test_days_of_changes_match_as_well_as_everything_at_once(kind, either_way):
    frame = generated(kind, 600).drop(columns="source")
    later = frame.duplicated("entity")
    matches, now = match(frame[~later], truth="entity"), frame[~later]
    for day in range(3):
        new, changed, deleted = frame[later][day::3], frame[~later][day:30:3], list(now["id"][40:45])
        changed = changed.assign(id=list(changed["id"][::-1]))
        matches = match(pd.concat([new, changed]), existing=matches, deleted=deleted, truth="entity")
        now = pd.concat([now, new, changed]).drop_duplicates("id", keep="last").query("id not in @deleted")
        assert matches.deleted == [("", id) for id in deleted]
    assert sorted(matches.records["id"]) == sorted(now["id"])
    assert matches.quality()["f1"][0] > match(now, truth="entity").quality()["f1"][0] - 0.01
    assert (
        matches.records.groupby("match_group_number")["match_group_rank"].agg(lambda ranks: sum(ranks == "M"))
        == 1
    ).all()
    assert not matches.explain(*now["id"][100:102]).grouped


def test_the_records_compared_do_not_grow_with_the_master(monkeypatch):
    monkeypatch.setattr("workbench.matching.feed.feed._WORTH_AN_INDEX", 0)
    people = strangers(5000)
    new = table(PERSON, *map(mistyped, people[:20])).assign(id=range(9001, 9021))
    found = match(new, existing=match(table(PERSON, *people)))
    assert groups(found) == [[at, 9000 + at] for at in range(1, 21)]
    assert found._records.size <= 120
    assert len(found.evidence()) == 20


def test_a_bridge_joins_two_groups_and_its_deletion_parts_them(either_way):
    columns = ["first_name", "last_name", "email", "phone", "street"]
    mailed, housed = (
        ["Ingrid", "Vasquez", "ingrid.v@example.org", None, None],
        ["Ingrid", "Thorne", None, "0117 496 0001", "4 Mill Lane"],
    )
    old = matched(columns, mailed, mailed, housed, housed)
    bridged = match(table(columns, [*mailed[:3], *housed[3:]]).assign(id=5), existing=old)
    assert (groups(old), groups(bridged)) == ([[1, 2], [3, 4]], [[1, 2, 3, 4, 5]])
    assert groups(match(table(columns), existing=bridged, deleted=[5, 99])) == groups(old)


@pytest.mark.parametrize("copies", [1, 2])
def test_a_bridge_is_reviewed_unless_it_was_decided(either_way, copies):
    columns, person = [*PERSON, "email"], [*strangers(1, seed=5)[0], "kv17@example.org"]
    mailed, housed = [*person[:2], None, None, None, None, person[6]], [*person[:2], None, *person[3:6], None]
    others = [[*row, None] for row in strangers(50)]
    rows = table(columns, *[mailed] * copies, *[housed] * copies, *others)
    apart = pd.DataFrame({"left_id": [1], "right_id": [copies + 1], "decision": ["unmatch"]})
    old = match(rows, decisions=apart).records
    new = table(columns, person, others[0]).assign(id=[901, 902])
    bridged, joined = match(new, existing=old), [*range(1, 2 * copies + 1), 901]
    assert joined in groups(bridged)
    assert sure(bridged) == [[2 * copies + 1, 902]]
    assert "were apart" in bridged.explain(1, copies + 1).reason
    assert joined in sure(match(new, existing=old, decisions=apart.assign(decision="match")))


def test_decisions_and_decisive_columns_reach_records_that_look_unlike(either_way):
    people = [[*row, f"K{at:05}"] for at, row in enumerate(strangers(300))]
    old = matched([*PERSON, "code"], *people, people[9], kinds={"code": "ignore"}, decisive="code")
    one, other = strangers(2, seed=8)
    new = table([*PERSON, "code"], [*one, "K00004"], [*other, None]).assign(id=[901, 902])
    decided = pd.DataFrame({"left_id": [7, 10], "right_id": [902, 301], "decision": ["match", "unmatch"]})
    assert groups(match(new, existing=old, decisions=decided)) == [[5, 901], [7, 902]]


@pytest.mark.parametrize("saved", [False, True])
def test_a_source_keeps_its_pairs_of_columns_from_day_to_day(saved):
    rows = [[*row, f"77{at}04481"] for at, row in enumerate(strangers(12))]
    theirs = table(["a", "b", "c", "d", "e", "f", "g"], *rows).rename(columns={"id": "no"})
    pairs = {"gp": dict(zip("abcdefg", [*PERSON, "ssn"], strict=True))}
    tables = {"ward": table([*PERSON, "ssn"], *rows[:6]), "gp": theirs[6:]}
    old = wb.match(tables, id={"ward": "id", "gp": "no"}, columns=pairs)
    earlier = {"existing": old.records, "model": old.model} if saved else {"existing": old}
    new = {"gp": theirs[:2].assign(g=[rows[0][-1], "55120007"])}
    for options in ({}, {"columns": pairs}):
        fed = wb.match(new, id="no", **earlier, **options)
        assert list(fed.records.columns) == list(old.records.columns)
        assert groups(fed, above=95) == [[1, 1]]


def test_a_decision_holds_for_a_corrected_row_and_not_for_a_stranger_with_its_id():
    one, other, stranger = strangers(3)
    decided = pd.DataFrame({"left_id": [1], "right_id": [2], "decision": ["match"]})
    old = matched(PERSON, one, other, decisions=decided)
    assert groups(matched(PERSON, [*one[:3], *stranger[3:]], existing=old), above=95) == [[1, 2]]
    renamed = matched(PERSON, [one[0], *stranger[1:]], existing=old)
    assert (groups(renamed), groups(renamed, above=95)) == ([[1, 2]], [])
    assert "has changed since" in renamed.explain(1, 2).reason
    assert groups(matched(PERSON, stranger, existing=old.records, decisions=decided)) == []
    fed = matched(PERSON, stranger, existing=old)
    assert groups(fed) == []
    assert "now another" in fed.notes[0]


def test_a_name_is_not_paired_with_an_email_and_any_column_can_be_left_unpaired():
    people = strangers(30)
    hr = table([*PERSON[:3], "email"], *([*row[:3], f"{row[0]}.{row[1]}@example.org"] for row in people))
    pay = table(["payroll_name", "born"], *([f"{row[1]}, {row[0]}", row[2]] for row in people))
    assert wb.match({"hr": hr, "pay": pay}, id="id").records["email"].count() == 30
    apart = wb.match({"hr": hr, "pay": pay}, id="id", columns={"pay": {"born": None}})
    assert apart.records["born"].count() == apart.records["birth_date"].count() == 30


def test_a_new_row_that_fits_two_parted_firms_goes_to_review():
    columns, home = ["company", "street", "city", "phone"], ["Hafenweg 4", "Kiel", "0431 55012"]
    parted = pd.DataFrame({"left_id": [1], "right_id": [2], "decision": ["unmatch"]})
    rows = table(columns, *([f"Zeller Glas {form}", *home] for form in ("KG", "GmbH & Co. KG", "")))
    fed = wb.match(rows[2:], id="id", existing=wb.match(rows[:2], id="id", decisions=parted))
    for matches in fed, wb.match(rows, id="id", decisions=parted):
        assert (len(groups(matches)), groups(matches, above=95)) == (1, [])


def test_a_firm_with_a_new_phone_stays_in_its_group():
    firms = [
        [f"{row[1]} Bau GmbH", *row[3:], f"{row[1]}@example.org", f"DE8{row[5]}"] for row in strangers(150)
    ]
    columns = ["company", "street", "city", "phone", "email", "vat"]
    old = matched(columns, *firms, *([row[0].upper(), *row[1:]] for row in firms))
    fed = matched(columns, [*firms[0][:3], "0431 5501277", *firms[0][4:]], existing=old)
    assert groups(fed) == groups(old)


def test_a_feed_whose_dates_are_unclear_says_so(tmp_path):
    (tmp_path / "old.csv").write_text("id,name,born\n1,Ivo Tolv,25/09/2002\n2,Una Marsh,02/09/2002\n")
    (tmp_path / "new.csv").write_text("id,name,born\n3,Una Marsh,02/09/2002\n")
    old = wb.match(tmp_path / "old.csv", id="id")
    assert "born is text and not dates" in wb.match(tmp_path / "new.csv", id="id", existing=old).notes[0]
    assert wb.match(wb.File(tmp_path / "new.csv", dates="dmy"), id="id", existing=old).notes == []


def test_a_lookup_may_give_a_column_that_the_table_leaves_empty():
    rows = strangers(9)
    matches = matched([*PERSON, "job"], *([*row, None] for row in rows), kinds={"job": "category"})
    assert matches.lookup({"first_name": rows[0][0], "phone": rows[0][5], "job": "cook"})["id"][0] == 1


def test_a_feed_may_change_a_kind():
    old = matched(PERSON, *strangers(9))
    fed = wb.match(table(PERSON, *strangers(10))[9:], id="id", existing=old, kinds={"city": "category"})
    assert fed.model.kinds["city"] == "category"


def test_a_deleted_id_that_is_not_there_is_noted():
    fed = matched(PERSON, existing=matched(PERSON, *strangers(3)), deleted=[1, 99])
    assert (fed.size, fed.notes) == (2, ["1 of the ids in deleted= name no record of existing=."])


def test_a_record_cannot_be_both_new_and_deleted():
    with pytest.raises(wb.WorkbenchError, match="both deleted and in the new rows"):
        matched(PERSON, *strangers(1), existing=matched(PERSON, *strangers(2)), deleted=[1])


def test_a_partial_record_is_looked_up(customers):
    matches, wanted = match(customers, id="record_id"), customers.dropna().iloc[7]
    found = matches.lookup({"LAST_NAME": wanted["last_name"].upper(), "postcode": wanted["postcode"]})
    assert wanted["record_id"] in list(found["record_id"][:3])
    assert found["reason"][0] == "last_name: the same; postcode: the same."
    assert found["match_score"].is_monotonic_decreasing
    assert matches.lookup(wanted.to_dict(), 1)["match_score"][0] > 95
    assert matches.lookup({"last_name": "Qxzyw"}).empty
    with pytest.raises(wb.WorkbenchError, match="Did you mean postcode"):
        matches.lookup({"postcod": "QC8"})


def test_a_mistyped_name_is_looked_up():
    frame = generated("firms", 300)
    name = frame["company"][0]
    assert match(frame.drop(columns="entity")).lookup({"company": name[0] + name[2:]})["id"][0] in set(
        frame.query("entity == @frame.entity[0]")["id"]
    )


def test_a_match_beyond_the_memory_limit_is_refused(ws):
    ws.configure(memory_limit="30MB")
    assert match(table(PERSON, *strangers(10)), workspace=ws).size == 10
    with pytest.raises(wb.WorkbenchError, match="memory_limit is 30MB"):
        match(pd.DataFrame({"id": range(20_000), "company": "Larch Tools Ltd"}), workspace=ws)


def test_an_earlier_results_decisions_hold_until_a_later_one_overrules_them():
    mira, ivo = strangers(2)
    apart = pd.DataFrame({"left_id": [1], "right_id": [2], "decision": ["unmatch"]})
    monday = wb.match(table(PERSON, mira, [*mira[:5], None]), id="id").again(decisions=apart)
    tuesday = wb.match(table(PERSON, ivo).assign(id=3), id="id", existing=monday)
    assert tuesday.explain(1, 2).reason == "A reviewer un-matched them."
    copy = table(PERSON, mira).assign(id=4)
    assert groups(wb.match(copy, id="id", existing=tuesday)) == [[1, 4]]
    overruled = wb.match(copy, id="id", existing=tuesday, decisions=apart.assign(decision="match"))
    assert groups(overruled) == [[1, 2, 4]]
