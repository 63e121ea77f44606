import subprocess
import threading
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from click.testing import CliRunner

import workbench as wb
from tests.auditing import SALES, failed, split
from workbench.cli.main import main

GROUPS = 60


def start_review(ws):
    ids = range(2 * GROUPS)
    pairs = {
        "id": ids,
        "name": "Ada",
        "group": [n // 2 for n in ids],
        "rank": ["M", "S"] * GROUPS,
        "score": 90,
    }
    review = ws.add_review("people", reviewers=["ana"])
    review.publish(pd.DataFrame(pairs), id="id", group="group", rank="rank", score="score")
    review.collect()
    return review.as_user("ana")


def restore(backup, request):
    restored = wb.Workspace(backup)
    if (backup / "store.dump").exists():
        url = request.getfixturevalue("postgres").new_database()
        command = ["pg_restore", "--no-owner", "--dbname", url.replace("+psycopg", ""), backup / "store.dump"]
        subprocess.run(command, check=True)
        restored.configure(store=url)
    request.addfinalizer(restored.store.close)
    return restored


def test_a_backup_taken_while_a_steward_works_can_be_restored(any_ws, tmp_path, request):
    run, desk, decided = failed(any_ws, split()), start_review(any_ws), []
    (any_ws.path / "notes.txt").write_text("kept")
    under_way = threading.Event()

    def work():
        while group := desk.next():
            decided.append(desk.decide(group))
            under_way.set()

    steward = threading.Thread(target=work)
    steward.start()
    assert under_way.wait(60)
    before = len(decided)
    backup = any_ws.backup(tmp_path / "backup")
    steward.join()

    restored = restore(backup, request)
    review = restored.review("people")
    review.write_back()
    done = review.list(state="done").total
    assert len(decided) == GROUPS
    assert before <= done == len(review.released()) / 2
    assert restored.history.run(run.id) == run
    assert (backup / "notes.txt").read_text() == "kept"


def test_a_backup_overwrites_nothing(ws, tmp_path):
    for place in (tmp_path, ws.path / "inside"):
        with pytest.raises(wb.WorkbenchError, match="new folder outside"):
            ws.backup(place)
    result = CliRunner().invoke(main, ["backup", str(tmp_path / "b"), "--workspace", str(tmp_path / "typo")])
    assert (result.exit_code, "no workspace" in result.output) == (2, True)


def test_purging_erases_old_row_values_and_keeps_the_figures(any_ws):
    def run_with(name, days_ago):
        flow = split(SALES.assign(customer=name))
        return failed(any_ws, flow, at=datetime.now(UTC) - timedelta(days_ago))

    old, recent = run_with("Olde Customer", 40), run_with("Recent Customer", 20)
    assert "Olde Customer" in old.explain().causes[0].sample.rows[0]
    result = CliRunner().invoke(main, ["purge", "--older-than", "30", "--workspace", str(any_ws.path)])
    assert result.output == "Erased the row values of 1 run.\n"
    purged = any_ws.history.run(old.id)
    assert (purged.explain().causes[0].sample, purged.labels, purged.verdicts) == (
        None,
        old.labels,
        old.verdicts,
    )
    assert any_ws.history.run(recent.id) == recent
    any_ws.store.close()
    assert not any(b"Olde Customer" in path.read_bytes() for path in any_ws.path.glob("*.db*"))


def test_settings_refuse_a_password_and_an_unknown_key(ws):
    with pytest.raises(wb.WorkbenchError, match="password_env"):
        ws.configure(datastores={"DW": "postgresql://me:hunter2@127.0.0.1/dw"})
    with pytest.raises(wb.WorkbenchError, match="unknown field `smpt`"):
        ws.configure(smpt={})
    assert not (ws.path / "workspace.yaml").exists()
    with pytest.raises(wb.WorkbenchError, match="password_env"):
        ws.configure(store="postgresql://me@127.0.0.1/dw?password=hunter2")


def test_a_backup_holds_a_linked_store_and_a_duckdb_file_named_like_sqlite(ws, tmp_path):
    (ws.path / "workbench.db").symlink_to(tmp_path / "workbench.db")
    ws.run(wb.Flow("f").source("A", SALES).target("T", wb.File(ws.path / "dw.db", table="t", mode="replace")))
    backup = ws.backup(tmp_path / "backup")
    ws.run(wb.Flow("later"))
    assert wb.Workspace(backup).history()["flow"].tolist() == ["f"]
    assert len(wb.read(backup / "dw.db")) == 6


def test_a_change_of_settings_keeps_what_someone_else_has_changed(ws):
    wb.Workspace(ws.path).configure(memory_limit="1GB")
    ws.configure(action_timeout_seconds=5)
    assert wb.Workspace(ws.path).settings.memory_limit == "1GB"
