import pytest
from bs4 import BeautifulSoup

import workbench as wb
from workbench.course.colleague import COLLEAGUE, errors_in, groups_of, true_decision
from workbench.course.people import Truth, fates, match_customers


def split(course, rule):
    return course.begin("1.1").audit(["ORDERS", "NORTH", "SOUTH"]).rule(rule)


def page(feedback):
    return BeautifulSoup(feedback._repr_html_(), "html.parser")


def test_a_missed_fault_stays_hidden_and_only_the_first_hint_is_open(course):
    feedback = course.check("1.1", split(course, "$Count_ORDERS <= $Count_NORTH + $Count_SOUTH"))
    assert feedback.mark.summary == "Your rules caught 2 of 3 faults and raised no false alarm."
    shown = page(feedback)
    assert "have no region" in shown.text and "in both halves" not in shown.text
    assert [step.has_attr("open") for step in shown("details")] == [True, False]


def test_a_rule_that_always_fails_earns_nothing_and_uncovers_nothing(course):
    feedback = course.check("1.1", split(course, "'<img src=x>' = 'y'"))
    assert (feedback.mark.status, feedback.mark.score) == ("Wrong", 0)
    assert "have no region" not in page(feedback).text
    assert "<img src=x>" in page(feedback).text and not page(feedback).img


def test_todays_numbers_do_not_pass_for_a_rule(course):
    today = len(wb.read(course.place("1.1").data / "orders.csv"))
    mark = course.check("1.1", split(course, f"$Count_NORTH + $Count_SOUTH = {today}")).mark
    assert (mark.status, mark.topic) == ("Wrong", "false_alarm")


def test_another_right_answer_passes_and_a_check_takes_no_action(course):
    alarms = []
    flow = split(course, "$Count_ORDERS - $Count_SOUTH - $Count_NORTH = 0").on_failure(
        wb.Script(alarms.append)
    )
    assert course.check("1.1", flow).mark.status == "Right"
    assert (alarms, len(course.ws.history())) == ([], 0)


def test_a_repair_that_balances_but_loads_the_wrong_rows_is_wrong(course):
    flow = course.begin("4.1").change("REGIONAL", "select * from ORDERS")
    mark = course.check("4.1", flow.change("PRICED", "select *, 'Paper' as category from TIDY")).mark
    assert (mark.status, mark.score) == ("Wrong", 0)


@pytest.mark.parametrize(
    ("number", "answer", "message"),
    [
        ("1.1", "$Count_A = $Count_B", "checks a flow"),
        ("4.2", ["seven"], "list of order ids"),
        ("5.1", 95, "two scores"),
        ("5.1", (95, 80), "runs upwards"),
        ("5.2", None, "checks a match"),
        ("6.3", [1], "checks a DataFrame"),
        ("9.9", None, "No exercise 9.9"),
    ],
)
def test_an_answer_of_the_wrong_sort_is_explained_and_is_no_attempt(course, number, answer, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        course.check(number, answer)
    assert course.progress()["attempts"].sum() == 0


def test_a_review_is_explained_only_when_whole_and_the_colleague_returns_the_slip(course, capsys):
    review, truth = course.begin("6.1"), Truth(course.place("6.1"))
    desk = review.as_user(course.student)
    slip = next(group for group in groups_of(review) if errors_in(group.proposal, truth).merged)
    desk.decide(slip)
    mark = course.check("6.1").mark
    course.ask_colleague("6.1")
    assert (mark.status, mark.findings, desk.returned()) == ("Unfinished", (), [])

    while group := desk.next():
        desk.decide(group, true_decision(group, truth))
    mark = course.check("6.1").mark
    assert mark.status == "Wrong"
    assert [each.cells[0] for each in mark.findings if not each.right] == [str(slip.number)]
    course.ask_colleague("6.1")
    assert (
        f"Sam (simulated) approved {len(mark.findings) - 1} decisions and returned 1"
        in capsys.readouterr().out
    )

    again = course.begin("6.1").as_user(course.student).next()
    desk.decide(again, true_decision(again, truth))
    assert course.check("6.1").mark.status == "Right"
    row = course.progress().loc["6.1"]
    assert (row["attempts"], row["first_score"] < 100, row["best_score"]) == (2, True, 100)


def test_the_simulated_reviewer_errs_both_ways_and_an_approver_may_override(course):
    review, truth = course.begin("6.2"), Truth(course.place("6.2"))
    desk = review.as_user(course.student)
    errors = [errors_in(group.decision, truth) for group in groups_of(review)]
    assert (sum(each.merged for each in errors), sum(each.apart for each in errors)) == (2, 2)
    while group := desk.next():
        assert group.decided_by == COLLEAGUE
        desk.override(group, true_decision(group, truth), reason="Checked.")
    assert course.check("6.2").mark.score == 1


def test_the_best_records_are_a_right_load_too(course):
    assert course.check("6.3", course.begin("6.3").best_records()).mark.status == "Right"


@pytest.mark.parametrize("student", ["Cy", "Dee", "李明", "Éloi"])
def test_between_a_third_and_two_thirds_of_a_learners_groups_need_a_change(course, student):
    course.student = student
    course.deal_again("6.1")
    place = course.place("6.1")
    truth = Truth(place)
    needs = [
        not true_decision(each, truth).same_entities(each.proposal) for each in groups_of(course.begin("6.1"))
    ]
    assert 1 / 3 <= sum(needs) / len(needs) <= 2 / 3
    assert fates(match_customers(place), truth).reviewed == len(needs)
