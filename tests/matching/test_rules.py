"""Break groups, decisive columns, vetoes, sources and decisions."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.matching.tables import PERSON, groups, matched, mistyped, strangers, sure, table, with_duplicates

MIRA, IVO, PIA = strangers(3)


def decisions(*rows):
    return pd.DataFrame(rows, columns=["left_id", "right_id", "decision"])


def test_break_groups_must_be_equal_and_blank_equals_only_blank():
    rows = [[*MIRA, land] for land in ("DE", "de", "FR", None, None)]
    matches = matched([*PERSON, "land"], *rows, break_groups="land")
    assert groups(matches) == [[1, 2], [4, 5]]
    assert matches.explain(1, 3).reason == "They are in different break groups: land differs."


def test_a_veto_holds_through_a_record_that_lacks_the_value():
    matches = matched([*PERSON, "tax"], *([*MIRA, tax] for tax in ("A771", None, "B402")), veto="tax")
    assert groups(matches) in ([[1, 2]], [[2, 3]])
    assert sure(matches) == []
    assert matches.explain(1, 3).score == 0


def test_a_decisive_column_matches_alone_but_not_by_a_placeholder():
    rows = [*MIRA, "A771"], [*IVO, "a-771"], [*PIA, "n/a"], [*strangers(1, seed=5)[0], "n/a"]
    matches = matched([*PERSON, "tax"], *rows, decisive="tax")
    assert groups(matches) == sure(matches) == [[1, 2]]
    assert matches.explain(1, 2).reason == "tax is decisive, and agrees."


def test_a_decisive_value_of_many_records_makes_one_group():
    matches = matched([*PERSON, "tax"], *([*row, "A771"] for row in strangers(5)), decisive="tax")
    assert sure(matches) == [[1, 2, 3, 4, 5]]


def test_a_decisive_column_needs_no_other():
    rows = [[f"K{at % 150}"] for at in range(300)]
    matches = matched(["code"], *rows, kinds={"code": "ignore"}, decisive="code")
    assert sure(matches) == [[at, at + 150] for at in range(1, 151)]
    assert len(matches.evidence()) == 150


def test_ids_may_repeat_across_sources():
    frame = table(PERSON, MIRA, mistyped(MIRA), IVO).assign(id=[1, 1, 2], system=["crm", "erp", "erp"])
    matches = wb.match(frame, id="id", source="system")
    assert matches.explain(("crm", 1), ("erp", 1)).grouped
    assert not matches.explain(("crm", 1), 2).grouped
    with pytest.raises(wb.WorkbenchError, match=r"Name it as \(source, id\)"):
        matches.explain(1, 2)


def test_sources_without_duplicates_are_linked_one_to_one():
    rival = [*MIRA[:2], None, None, MIRA[4], None]
    frame = table(PERSON, MIRA, MIRA, rival, mistyped(MIRA)).assign(system=["a", "b", "b", "c"])
    matches = wb.match(frame, id="id", source="system", unique_in_source=True)
    assert groups(matches) == [[1, 2, 4]]
    assert matches.explain(2, 3).reason == "They are from one source, which holds no duplicates."


def test_two_equal_candidates_for_one_partner_are_never_sure():
    frame = table(PERSON, MIRA, MIRA, MIRA).assign(system=["a", "b", "b"])
    assert sure(wb.match(frame, id="id", source="system", unique_in_source=True)) == []


def test_links_among_many_copies_are_never_sure():
    frame = table(PERSON, *[MIRA] * 1000).assign(system=["a", "b"] * 500)
    matches = wb.match(frame, id="id", source="system", unique_in_source=True)
    assert sure(matches) == []
    assert "are like another of their own source" in matches.notes[-1]


def test_an_unmatch_holds_through_a_third_record():
    matches = matched(PERSON, MIRA, MIRA, MIRA, decisions=decisions((2, 1, "unmatch")))
    assert groups(matches) in ([[1, 3]], [[2, 3]])
    assert matches.explain(1, 2).reason == "A reviewer un-matched them."


def test_a_match_holds_and_is_not_asked_again():
    matches = matched(PERSON, MIRA, IVO, PIA, decisions=decisions((1, 2, "match"), (1, 9, "match")))
    assert sure(matches) == [[1, 2]]
    assert matches.notes == ["1 of the decisions name a record that is not in this table, or is now another."]


def test_the_later_of_two_decisions_holds():
    assert groups(matched(PERSON, MIRA, MIRA, decisions=decisions((1, 2, "match"), (2, 1, "unmatch")))) == []


def test_an_unknown_decision_is_refused():
    with pytest.raises(wb.WorkbenchError, match="not 'maybe'"):
        matched(PERSON, MIRA, IVO, decisions=decisions((1, 2, "maybe")))


def test_decisions_teach_the_model_about_pairs_that_nobody_saw():
    people = strangers(300)
    parents = [
        [*row[:2], "1931" + other[2][4:], *row[3:]]
        for row, other in zip(people[:40], people[40:], strict=False)
    ]
    frame = table(PERSON, *people, *parents, *map(mistyped, people[100:160]))

    def score_after(decision):
        taught = decisions(*((at, 300 + at, decision) for at in range(1, 31)))
        return wb.match(frame, id="id", decisions=taught).explain(40, 340).score

    assert score_after("unmatch") < 80 <= score_after("match")


def test_a_review_feeds_the_next_match(ws):
    frame = table(PERSON, MIRA, ["Edda", *MIRA[1:]], IVO)
    review = ws.add_review("people", reviewers=["ana"])
    review.publish(wb.match(frame, id="id"))
    review.collect()
    ana = review.as_user("ana")
    ana.decide(ana.next(), master="1", unmatch=["2"])
    assert groups(wb.match(frame, id="id", decisions=review.decisions())) == []


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from(["match", "unmatch"])), max_size=8
    )
)
def test_no_unmatched_pair_shares_a_group(decided):
    frame = with_duplicates(5, 4)
    found = groups(wb.match(frame, id="id", decisions=decisions(*decided)))
    latest = {frozenset((a, b)): word for a, b, word in decided if a != b}
    for pair, word in latest.items():
        together = any(pair <= set(group) for group in found)
        assert not together if word == "unmatch" else together or "unmatch" in latest.values()
