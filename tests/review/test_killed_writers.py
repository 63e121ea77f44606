import itertools
import multiprocessing
import random
import signal

import pytest

import workbench as wb
from tests.review import victims
from tests.review.staged import Load, codes, column, finish, groups, outcomes, run, status

# Each process starts from one that has done the imports.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([victims.__name__, "psycopg", "duckdb", "filelock"])


def start(target, *arguments):
    process = processes.Process(target=target, args=arguments, daemon=True)
    process.start()
    return process


def was_killed(ws, action, turn):
    process = start(victims.die_at_commit, ws.path, action, turn)
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def test_twenty_processes_killed_at_random_lose_nothing_and_decide_nothing_twice(any_ws, tmp_path):
    size, people, chance = 40, [f"u{n}" for n in range(20)], random.Random(1)
    # Claims that lapse at once make the processes race for the same group.
    review = any_ws.add_review("customers", reviewers=people, approvers=people, claim_minutes=0.002)
    run(review, " | ".join(f"a{n} b{n}:90 c{n}:85" for n in range(1, size + 1)))
    progress = processes.Semaphore(0)
    workers = [
        start(victims.work, any_ws.path, user, tmp_path / f"{user}.notes", progress) for user in people
    ]
    for worker in chance.sample(workers, 18):
        for _ in range(chance.randint(1, 3)):
            assert progress.acquire(timeout=120)
        worker.kill()
    for worker in workers:
        worker.join()
    assert {worker.exitcode for worker in workers} <= {0, -signal.SIGKILL}
    review.configure(claim_minutes=15)
    while review.list(state=["waiting", "proposed"]).total:
        for user in people[:2]:
            victims.work(any_ws.path, user, tmp_path / f"{user}.notes", progress)
    review.write_back()

    log = review.log().query("action in ('decide', 'approve')")
    acknowledged = {line for notes in tmp_path.glob("*.notes") for line in notes.read_text().splitlines()}
    assert acknowledged <= {f"{row.action} {row.group} {row.user}" for row in log.itertuples()}
    assert log.groupby("group").action.agg(list).tolist() == [["decide", "approve"]] * size
    written = column(review)
    for row in log.query("action == 'decide'").itertuples():
        expected = "MSU" if int(row.user[1:]) % 2 else "MUS"
        assert "".join(written[f"{name}{row.group}"] for name in "abc") == expected
    assert (status(review), review.backlog()) == ("REVIEWED", [])


def test_a_collect_killed_at_any_commit_releases_nothing_early_and_is_completed(any_ws, review):
    run(review, "a b:90")
    finish(review, unmatch=["b"])
    for turn in itertools.count():
        job_run_id = review.publish(groups(f"a b:99 | c{turn} d{turn}:90"))
        killed = was_killed(any_ws, "collect", turn)
        assert column(review, "outcome", job_run_id, view=True) in ({}, {"a": "alone", "b": "alone"})
        review.collect()
        assert (codes(review, job_run_id), review.list(job_run_id=job_run_id).total) == ("UUPP", 2)
        assert (review.backlog(), list(any_ws.path.glob("running/*/*"))) == ([], [])
        if not killed:
            break
    assert turn > 4


def test_an_approval_killed_at_any_commit_is_written_whole_or_not_at_all(any_ws, review):
    for turn in itertools.count():
        [job_run_id] = run(review, f"a{turn} b{turn}:90 c{turn}:90").runs
        ana = review.as_user("ana")
        group = ana.decide(ana.next(), unmatch=[f"c{turn}"])
        killed = was_killed(any_ws, "approve", turn)
        if review.get(group.id).state == "proposed":
            assert codes(review, job_run_id) == "PPP"
            review.as_user("ben").approve(group)
        assert codes(review, job_run_id) == "MSU" or (codes(review, job_run_id) == "PPP" and review.backlog())
        review.write_back()
        assert (codes(review, job_run_id), status(review, job_run_id)) == ("MSU", "REVIEWED")
        if not killed:
            break
    assert turn > 4
    assert len(outcomes(review)) == 3 * (turn + 1)


def test_a_feed_killed_at_any_commit_is_made_up_for_even_if_the_change_is_taken_back(ws, local):
    load = Load(local)
    run(local, "a b:99 | c-1")
    for turn in itertools.count():
        killed = was_killed(ws, "feed", turn)
        local.publish(groups(f"a b:99 | c{turn}"), only_changes=True, deleted=[f"c{turn - 1}"])
        local.collect()
        was_killed(ws, "changes", turn)
        load.apply()
        assert sorted(load.names.values()) == ["Name a", f"Name c{turn}"]
        if not killed:
            break
    assert turn > 3


@pytest.mark.parametrize("then", ["collect", "publish"])
def test_each_job_run_of_a_killed_publisher_has_one_line_in_the_log(ws, local, then):
    for turn in itertools.count():
        killed = was_killed(ws, "feed", turn)
        if then == "publish":
            local.publish(groups("a b:99"))
        local.collect()
        log = local.log()
        assert list(log.action).count("publish") == list(log.action).count("collect")
        if not killed:
            break
    assert turn > 2


def what_a_load_gets(review):
    """Entity ids depend on when a load first asked, so the surviving records stand for them."""
    records, best = review.cross_reference(), review.best_records()
    survivors = dict(zip(records.entity_id, records.surviving_record_id, strict=True))
    return (
        sorted(zip(records.source_record_id, records.surviving_record_id.fillna(""), strict=True)),
        sorted(zip(best.entity_id.map(survivors), best.name, best.records_merged, strict=True)),
        sorted(review.log().query("action in ('decide', 'correct')").action),
        review.backlog(),
    )


def test_daily_jobs_killed_at_random_statements_end_as_if_undisturbed(any_ws, tmp_path):
    calm, chance = wb.Workspace(tmp_path / "calm"), random.Random(2)
    reviews = [each.add_review("customers", reviewers=["ana"]) for each in (any_ws, calm)]
    load, kills = Load(reviews[0]), 0
    for day in range(3):
        for turn in (chance.randrange(60), chance.randrange(300)):
            process = start(victims.feed_day, any_ws.path, day, turn)
            process.join()
            assert process.exitcode in (0, -signal.SIGKILL)
            kills += process.exitcode != 0
            load.apply()
        for each in (any_ws, calm):
            victims.feed_day(each.path, day)
    load.check()
    assert (what_a_load_gets(reviews[0]), kills > 3) == (what_a_load_gets(reviews[1]), True)


@pytest.mark.parametrize("action", ["join", "reopen"])
def test_a_join_or_reopening_killed_at_any_commit_is_whole_or_absent(ws, local, action):
    for turn in itertools.count():
        text = f"a{turn} b{turn}:99 | c{turn}"
        runs = [*run(local, text).runs, *run(local, text).runs]
        local.entity_events()
        killed = was_killed(ws, action, turn)
        found = [outcomes(local, n) for n in runs]
        assert found == [column(local, "outcome", n, view=True) for n in runs]
        assert [*map(len, found)] in ([3, 3], [3, 0] if action == "join" else [1, 1])
        if not killed:
            break
    assert (turn > 1, local.backlog()) == (True, [])
