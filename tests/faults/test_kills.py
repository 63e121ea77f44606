import itertools
import random
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

import workbench as wb
from tests.auditing import SALES
from workbench.cli.main import main
from workbench.engine.session import Session


def files_in(folder):
    return {path.name for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


@pytest.fixture
def load(tmp_path):
    (tmp_path / "out").mkdir()
    flow = (
        wb.Flow("load", folder=tmp_path)
        .source("IN", "in.csv")
        .target("LOG", wb.File("out/log.csv", mode="append"))
        .target("LATEST", "out/latest.parquet")
        .audit(["IN", "LOG"])
        .rule("$Count_IN = $Count_LOG")
    )
    flow.save(tmp_path / "load.yaml")
    return flow


def test_a_run_killed_at_any_step_leaves_whole_targets_and_a_retry_appends_once(
    ws, load, tmp_path, killed_at
):
    def batches(name):
        return wb.read(tmp_path / "out" / name)["batch"].tolist()

    SALES.assign(batch=0).to_csv(tmp_path / "in.csv", index=False)
    ws.run(load)
    fates = set()
    for step in itertools.count(1):
        SALES.assign(batch=step).to_csv(tmp_path / "in.csv", index=False)
        runs = len(ws.history())
        if not killed_at(step, "wb.Workspace('workspace').run(wb.Flow.load('load.yaml'))"):
            break
        run = ws.history.latest("load")
        if run.id > runs:
            said = [each.fate == "published" for each in run.objects[1:]]
            assert said == [step in batches("log.csv"), batches("latest.parquet") == [step] * 6]
            fates.add(tuple(said))
        if run.status == "Error" or run.id == runs:
            assert ws.run(load).status == "Passed"
        assert batches("log.csv") == [batch for batch in range(step + 1) for _ in range(6)]
    assert files_in(tmp_path / "out") == {"log.csv", "latest.parquet"}
    assert not files_in(ws.path / "running")
    assert fates == {(False, False), (True, False), (True, True)}


def until_killed(work, seconds):
    """A program that repeats `work` with a rising `n`, and is killed that long after its first round."""
    return f"""
import itertools, threading
for n in itertools.count():
    {work}
    if n == 0:
        threading.Timer({seconds}, os.kill, [os.getpid(), signal.SIGKILL]).start()
"""


def test_runs_killed_at_random_moments_append_each_batch_once(ws, load, tmp_path, killed_at):
    batch = load.sql("BATCH", 'select $G_n as n from "IN"')
    batch.change("LOG", load.object("LOG").target, input="BATCH").save(tmp_path / "load.yaml")
    SALES.to_csv(tmp_path / "in.csv", index=False)
    chance, first = random.Random(12), 0
    for _ in range(3):
        work = f"wb.Workspace().run(wb.Flow.load('load.yaml'), variables={{'n': {first} + n}})"
        assert killed_at(0, until_killed(work, chance.uniform(0.01, 0.2)))
        last = ws.history.latest("load")
        number = int(last.variables["$G_n"])
        if last.status != "Passed":
            ws.run(wb.Flow.load(tmp_path / "load.yaml"), variables={"n": number})
        first = number + 1
        assert wb.read(tmp_path / "out/log.csv")["n"].tolist() == [n for n in range(first) for _ in range(6)]


def test_a_migration_killed_at_a_random_moment_is_completed(tmp_path, killed_at):
    assert killed_at(0, until_killed("wb.Workspace(f'w{n:04}').store", random.Random(12).uniform(0.01, 0.1)))
    assert wb.Workspace(max(tmp_path.glob("w*"))).reviews.names() == []


def test_a_killed_migration_changes_nothing(tmp_path, killed_at):
    assert killed_at(1, "wb.Workspace('workspace').store")
    assert wb.Workspace(tmp_path / "workspace").history().empty


def test_the_next_session_clears_the_scratch_of_a_killed_one_and_no_other(tmp_path, killed_at):
    program = (
        "from workbench.engine.session import Session\nwith Session() as s: (s.scratch / 'rows').touch()"
    )
    assert killed_at(1, program)
    assert files_in(tmp_path / "tmp") == {"rows"}
    with Session(tmp_path / "tmp") as alive:
        (alive.scratch / "mine").touch()
        with Session(tmp_path / "tmp"):
            assert files_in(tmp_path / "tmp") == {"mine"}
    assert not list((tmp_path / "tmp").iterdir())


def test_one_flow_twice_at_once_appends_once(ws, load, tmp_path):
    SALES.to_csv(tmp_path / "in.csv", index=False)
    inside, release = threading.Event(), threading.Event()

    def wait(rows):
        inside.set()
        release.wait(120)
        return rows

    with ThreadPoolExecutor() as pool:
        first = pool.submit(ws.run, load.python("SLOW", wait))
        assert inside.wait(60)
        command = [sys.executable, "-m", "workbench", "run", "load.yaml"]
        second = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        release.set()
    assert (second.returncode, "running already" in second.stderr) == (2, True)
    assert (first.result().status, len(wb.read(tmp_path / "out/log.csv"))) == ("Passed", 6)


def test_an_interrupted_run_is_recorded_and_the_next_one_works(ws, load, tmp_path):
    SALES.to_csv(tmp_path / "in.csv", index=False)

    program = """
import signal, workbench as wb
signal.signal(signal.SIGALRM, signal.default_int_handler)
slow = wb.Flow.load("load.yaml").sql("SLOW", "select sum(hash(range)) from range(1000000000000)")
wb.Workspace().run(slow.audit("SLOW"), progress=lambda doing: doing == "Running SLOW" and signal.alarm(1))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, timeout=120)
    assert done.stderr.endswith(b"KeyboardInterrupt\n")
    assert ws.history.latest("load").error == "The run was interrupted."
    assert not files_in(tmp_path / "out")
    assert ws.run(load).status == "Passed"


def test_an_interrupt_that_a_notebook_remembers_leaves_no_table_locked(ws, tmp_path):
    with closing(sqlite3.connect(tmp_path / "dw.db")) as database:
        SALES.to_sql("sales", database, index=False)
    ws.configure(datastores={"DW": {"url": f"sqlite:///{tmp_path}/dw.db", "timeout_seconds": 1}})
    flow = wb.Flow("f").source("IN", SALES).target("DW", wb.Table("DW", "sales", mode="append"))

    def interrupt_with_rows_unread(connection, cursor, *_):
        unread = cursor.connection.execute("select * from sales")  # noqa: F841
        raise KeyboardInterrupt

    assert ws.history().empty
    sa.event.listen(sa.Engine, "after_cursor_execute", interrupt_with_rows_unread)
    try:
        with pytest.raises(KeyboardInterrupt) as remembered:
            ws.run(flow)
    finally:
        sa.event.remove(sa.Engine, "after_cursor_execute", interrupt_with_rows_unread)
    assert ws.run(flow).objects[1].fate == "published"
    assert remembered.tb


def test_a_store_that_breaks_before_publishing_is_no_success(ws, load, tmp_path):
    SALES.to_csv(tmp_path / "in.csv", index=False)
    with ws.store.write() as connection:
        connection.exec_driver_sql(
            "create trigger broken before update on runs begin select raise(fail, 'disk is full'); end"
        )
    result = CliRunner().invoke(main, ["run", str(tmp_path / "load.yaml"), "--workspace", str(ws.path)])
    assert (result.exit_code, "disk is full" in result.output) == (2, True)
    assert not files_in(tmp_path / "out")


@pytest.mark.parametrize("target", ["out/dw.csv", "out/dw.parquet"])
def test_a_full_disk_leaves_the_target_as_it_was(ws, tmp_path, target):
    import resource

    (tmp_path / "out").mkdir()
    flow = wb.Flow("big", folder=tmp_path).sql(
        "ROWS", "select md5(range::text) as id from range($G_rows::int)"
    )
    flow.target("DW", target).save(tmp_path / "big.yaml")
    ws.run(wb.Flow.load(tmp_path / "big.yaml"), variables={"rows": 3})
    done = subprocess.run(
        [sys.executable, "-m", "workbench", "run", "big.yaml", "--var", "rows=300000"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr, "too large" in done.stderr) == (2, False, True), (
        done.stderr
    )
    assert (len(wb.read(tmp_path / target)), len(files_in(tmp_path / "out"))) == (3, 1)
    assert ws.history("big")["status"].tolist() == ["Not Audited", "Error"]
