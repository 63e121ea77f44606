from datetime import UTC, date, datetime

import pytest

from tests.review.staged import PEOPLE, Foreign, column, finish, groups, outcomes, refused, run, sql
from tests.servers import running_mariadb


def test_an_edit_withholds_a_merge_until_it_is_put_back_or_reviewed(review):
    review.publish(groups("a b:90 | c d:99 | e").assign(loaded_at="never"))
    review.collect()
    done, everything = finish(review), outcomes(review)
    sql(review, "update customers_match_result set loaded_at = 'today'")
    assert outcomes(review) == column(review, "outcome", view=True) == everything
    sql(review, "update customers_match_result set name = 'X' || name where source_record_id > 'a'")
    assert outcomes(review) == column(review, "outcome", view=True) == {"e": "alone"}
    sql(review, "update customers_match_result set name = 'Name d' where source_record_id = 'd'")
    sql(review, "update customers_match_result set name = 'Name c' where source_record_id = 'c'")
    assert review.reopen(done, "Edited").members[1].values["name"] == "XName b"
    finish(review)
    assert outcomes(review) == column(review, "outcome", view=True) == everything


@pytest.mark.parametrize("kind", ["text", ""])
@pytest.mark.parametrize(
    ("old", "new"),
    [("'A' || char(0) || 'b'", "'A' || char(0) || 'c'"), ("'A'", "'A' || char(0)"), ("x'31'", "'31'")],
)
def test_sqlite_sees_an_edit_after_a_nul_and_of_a_blob_into_its_hex(local, kind, old, new):
    local.publish(groups("a b:99 | c"))
    table = local._ledger.tables(local.setup).names.table
    sql(local, f"alter table {table} add column note {kind}")
    sql(local, f"update {table} set note = {old}")
    local.collect()
    assert len(outcomes(local)) == len(column(local, "outcome", view=True)) == 3
    sql(local, f"update {table} set note = {new} where source_record_id = 'b'")
    assert outcomes(local) == column(local, "outcome", view=True) == {"c": "alone"}


def test_runs_with_other_columns_and_very_many_share_the_view(local):
    run(local, "a b:99")
    local.publish(
        groups("c d:99").join(groups("c d:99")[["name"] * 600].set_axis(range(600), axis=1).add_prefix("c"))
    )
    assert local.collect().notices == []
    assert [len(column(local, "outcome", n, view=True)) for n in (1, 2)] == [2, 2]


def test_sqlite_reads_one_run_of_the_view_with_no_more_work_than_all(local):
    run(local, " | ".join(f"a{n} b{n}:99" for n in range(300)))

    def work(condition):
        steps = []
        with local._ledger.tables(local.setup).read() as connection:
            connection.connection.set_progress_handler(lambda: steps.append(1), 100)
            query = f"select * from customers_match_result_released where {condition}"
            assert len(connection.exec_driver_sql(query).all()) == 600
        return len(steps)

    assert work("job_run_id = '1'") < 2 * work("true")


def test_the_view_keeps_its_grants_and_holds_in_any_time_zone_on_postgresql(ws, postgres_url):
    ws.configure(store=postgres_url)
    review = ws.add_review("A" * 40, **PEOPLE)
    rows = groups("a b:99").assign(born=date(1980, 2, 1), seen=datetime(2024, 1, 2, tzinfo=UTC))
    review.publish(rows)
    review.collect()
    tables = review._ledger.tables(review.setup)
    view = f"{tables.names.table}_released"
    sql(review, f"grant select on {view} to public; create view mine as select name from {view}")
    review.publish(rows.assign(extra=1))
    assert review.collect().notices == []
    with refused("born must change its type.*Nothing was published"):
        review.publish(rows.assign(born="unknown"))
    sql(review, "drop view mine")
    review.publish(rows.assign(born="unknown", seen="never"))
    assert review.collect().runs == [3]
    with tables.read() as connection:
        connection.exec_driver_sql("set local timezone = 'Asia/Tokyo'; set local datestyle = 'German'")
        query = (
            f"select count(*), count(extra), has_table_privilege('public', '{view}', 'select') from {view}"
        )
        assert connection.exec_driver_sql(query).one() == (6, 2, True)
    ws.store.close()


@pytest.fixture
def mariadb_url():
    with running_mariadb() as server:
        yield server.new_database()


def test_a_staging_table_in_mariadb(ws, mariadb_url):
    foreign = Foreign(mariadb_url)
    review = ws.add_review("customers", staging=foreign.staging, pending_code="P", **PEOPLE)
    foreign.write("a A:90 | c d:99 | e | é")
    assert review.collect().notices == []
    finish(review)
    assert len(review.entities.search("name")) == 6
    foreign.sql("update match_result set name = upper(name) where source_record_id = 'd'")
    expected = {"a": "master", "A": "merged", "e": "alone", "é": "alone"}
    assert outcomes(review) == column(review, "outcome", view=True) == expected
