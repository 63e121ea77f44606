"""A job run that repeats earlier decisions gets their codes at once."""

import pytest

import workbench as wb
from tests.review.staged import Foreign, codes, column, outcomes, status
from tests.servers import running_mariadb
from workbench.review.writeback import backlog

RUN = "a b:90 erp/c:85 | d e:90 f:60 | g h:99 | i"
NAMES = {"a": "Zoë | 李", "b": "O'Hara"}
EXPECTED = {"a": "merged", "b": "master", "d": "master", "e": "merged", "g": "master", "h": "merged"}
EXPECTED |= dict.fromkeys("cfi", "alone")


@pytest.fixture(scope="module")
def mariadb():
    with running_mariadb() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def table(request, tmp_path):
    if request.param == "sqlite":
        return Foreign(f"sqlite:///{tmp_path / 'stage.db'}")
    return Foreign(request.getfixturevalue(request.param).new_database())


def decided_once(ws, table, staging=None, pending_code="P"):
    review = ws.add_review(
        "x", staging=staging or table.staging, pending_code=pending_code, reviewers=["ana"]
    )
    table.write(RUN, **NAMES)
    review.collect()
    ana = review.as_user("ana")
    ana.decide(ana.open(1), master="b", unmatch=["c"])
    ana.decide(ana.open(2))
    table.write(RUN, 2, **NAMES)
    return review


def released(review):
    found = outcomes(review, 2)
    assert found == column(review, "outcome", 2, view=True)
    return found


def before_the_codes(monkeypatch, table, *statements):
    write = backlog.write_repeated
    monkeypatch.setattr(backlog, "write_repeated", lambda *given: table.sql(*statements) or write(*given))


def test_no_group_is_read_again_and_later_edits_are_noticed(ws, table, monkeypatch):
    review = decided_once(ws, table)
    with monkeypatch.context() as patch:
        patch.delattr(backlog, "CodeWriter")
        assert review.collect().decided_earlier == 2
    assert (codes(review, 2), status(review, 2), review.backlog()) == ("SMUMS----", "REVIEWED", [])
    assert released(review) == EXPECTED
    table.sql("update match_result set name = 'X' where job_run_id = 2 and source_record_id = 'e'")
    assert EXPECTED.keys() - released(review).keys() == {"d", "e"}
    review.reopen(review.open(1, 2), "A doubt")
    assert (codes(review, 2)[:3], released(review).keys()) == ("PPP", set("fghi"))


def test_a_row_edited_before_its_code_is_written_is_withheld(ws, table, monkeypatch):
    review = decided_once(ws, table)
    before_the_codes(monkeypatch, table, "update match_result set name = 'X' where source_record_id = 'e'")
    review.collect()
    assert EXPECTED.keys() - released(review).keys() == {"d", "e"}


def test_a_group_that_has_lost_a_row_gets_no_final_codes(ws, table, monkeypatch):
    review = decided_once(ws, table)
    before_the_codes(monkeypatch, table, "delete from match_result where source_record_id = 'e'")
    review.collect()
    [owed] = review.backlog()
    assert ("crm/e is gone" in owed.error, codes(review, 2), status(review, 2)) == (True, "SMUP----", "READY")
    assert EXPECTED.keys() - released(review).keys() == {"d", "e"}


def test_codes_that_their_column_shows_otherwise_are_still_released(ws, postgres_url):
    table = Foreign(postgres_url)
    table.sql("alter table match_result alter match_review_result type numeric(5, 2) using null")
    staging = wb.Staging(table.url, master_code=1, subordinate_code=2, unmatch_code=3)
    review = decided_once(ws, table, staging, pending_code=9)
    review.collect()
    assert (released(review), review.backlog()) == (EXPECTED, [])


def test_codes_that_cannot_be_written_are_owed_and_release_nothing(ws, tmp_path):
    table = Foreign(f"sqlite:///{tmp_path / 'stage.db'}")
    review = decided_once(ws, table, pending_code=None)
    table.sql("create trigger shut before update on match_result begin select raise(abort, 'shut'); end")
    assert "shut" in str(review.collect())
    assert (bool(review.backlog()), set("abde") & outcomes(review, 2).keys()) == (True, set())
    table.sql("drop trigger shut")
    assert (outcomes(review, 2), codes(review, 2), review.backlog()) == (EXPECTED, "SMUMS----", [])
