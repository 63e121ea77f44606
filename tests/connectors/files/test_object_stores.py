"""Sources and targets on s3://, against a server on this machine."""

import os
import random
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date, timedelta
from decimal import Decimal as D
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import boto3
import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.connectors.files.helpers import audited, loaded, saved, values
from workbench.connectors.contract import Context
from workbench.connectors.files.objects import lock
from workbench.connectors.files.objects.store import Store
from workbench.engine.session import Session

ROWS = pd.DataFrame(
    {"id": [1, 2], "amount": [D("1.50"), D("2.25")], "day": date(2026, 9, 25), "name": ["Zoë", None]}
)


@pytest.fixture(scope="module")
def endpoint():
    """With made-up credentials, and no search for others."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")
        ]:
            patch.delenv(name)
        settings = {
            "ACCESS_KEY_ID": "test",
            "SECRET_ACCESS_KEY": "test",
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
        }
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        with subprocess.Popen(
            [sys.executable, Path(__file__).with_name("s3_server.py")], stdout=subprocess.PIPE
        ) as server:
            try:
                url = f"http://127.0.0.1:{int(server.stdout.readline())}"
                patch.setenv("AWS_ENDPOINT_URL", url)
                yield url
            finally:
                server.kill()


class Bucket:
    def __init__(self, endpoint):
        self.client, self.name = boto3.client("s3", endpoint_url=endpoint), uuid.uuid4().hex
        self.client.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self / key

    def files(self):
        listed = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return [each["Key"] for each in listed if not each["Key"].endswith("/")]


@pytest.fixture
def bucket(endpoint):
    return Bucket(endpoint)


def counter(endpoint, name):
    return int(build_opener(ProxyHandler({})).open(f"{endpoint}/_{name}").read())


def noise(rows, columns=1):
    return pd.DataFrame(np.random.default_rng(1).integers(2**50, size=(rows, columns))).add_prefix("c")


@pytest.mark.parametrize("name", ["a b.csv", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_a_target_is_replaced_appended_to_and_read(ws, bucket, name):
    for mode in ("append", "replace", "append"):
        run = loaded(ws, ROWS, wb.File(bucket / f"out/{name}", mode=mode), wb.Sum("amount"))
        assert run.labels["$Sum_OUT"] == D("3.75")
    assert values(bucket / f"out/{name}") == values(pd.concat([ROWS, ROWS]))
    assert bucket.files() == [f"out/{name}"]


def test_a_saved_flow_keeps_its_urls_and_writes_two_sheets(ws, tmp_path, bucket):
    flow = wb.Flow("two").source("SRC", bucket.put("in.csv", b"id\n1\n"))
    for name in ("North", "South"):
        flow = flow.target(name, wb.File(bucket / "out.xlsx", sheet=name, mode="replace"), input="SRC")
    flow.save(tmp_path / "flow.yaml")
    ws.run(wb.Flow.load(tmp_path / "flow.yaml"))
    assert [values(bucket / "out.xlsx", sheet=name) for name in ("North", "South")] == [{"id": [1]}] * 2


def test_a_failed_audit_publishes_nothing(ws, bucket):
    flow = (
        wb.Flow("f").source("SRC", ROWS).target("OUT", bucket / "out.csv").audit("OUT").rule("$Count_OUT = 3")
    )
    with pytest.raises(wb.WorkbenchError):
        ws.run(flow)
    assert bucket.files() == []


def test_partition_folders_are_columns_and_a_flow_does_not_read_its_target(ws, bucket):
    for day, amount in (("2026-03-31", "1.5"), ("2026-04-01", "2.255")):
        bucket.put(f"orders/day={day}/p.parquet", pd.DataFrame({"amount": [D(amount)]}).to_parquet())
    bucket.put("orders/_SUCCESS", b"")
    for url in ("orders/day=*/*.parquet", "orders/**/*.parquet", "orders/"):
        assert values(bucket / url) == {
            "amount": [D("1.5"), D("2.255")],
            "day": [date(2026, 3, 31), date(2026, 4, 1)],
        }
        with pytest.raises(wb.WorkbenchError, match="which SRC reads"):
            loaded(ws, bucket / url, bucket / "orders/day=2026-04-02/p.parquet")


def test_a_glob_reads_every_page_of_a_listing(bucket, endpoint):
    for n in range(25):
        bucket.put(f"in/{n:02}.csv", b"id\n%d\n" % n)
    assert values(bucket / "in/*.csv") == {"id": list(range(25))}
    assert counter(endpoint, "pages") >= 2


def test_parquet_fetches_only_the_columns_used(ws, bucket, endpoint):
    rows = noise(20_000, 30)
    url, before = bucket.put("wide.parquet", content := rows.to_parquet()), counter(endpoint, "sent")
    flow = wb.Flow("f").source("SRC", url).sql("ODD", "select c9 from SRC where c9 % 2 = 1")
    run = ws.run(flow.audit("SRC", wb.Sum("c3")).audit("ODD", wb.Count()))
    assert (run.labels["$Sum_SRC"], run.labels["$Count_ODD"]) == (sum(rows.c3.tolist()), sum(rows.c9 % 2))
    assert counter(endpoint, "sent") - before < len(content) / 5


@pytest.mark.parametrize("moment", [pd.Timestamp(1001), pd.Timestamp("9999-12-31 10:00:00.000001")])
def test_int96_times_are_whole(bucket, moment):
    content = pd.DataFrame({"at": [moment, None]}).to_parquet(use_deprecated_int96_timestamps=True)
    assert values(bucket.put("a.parquet", content)) == {"at": [moment, None]}


def test_a_missing_or_denied_key_is_named(ws, bucket):
    bucket.put("in/open.csv", b"id\n1\n")
    with pytest.raises(wb.WorkbenchError, match="There is no file s3://"):
        wb.read(bucket / "in/none*.csv")
    for use in (
        lambda: wb.read(bucket.put("in/denied.csv", b"id\n2\n")),
        lambda: wb.read(bucket / "in/*.csv"),
        lambda: loaded(ws, ROWS, wb.File(bucket / "in/denied.csv", mode="append")),
        lambda: loaded(ws, ROWS, bucket / "read-only/out.csv"),
    ):
        with pytest.raises(wb.WorkbenchError, match="Check the credentials"):
            use()


def test_a_cut_connection_gives_no_part_of_a_file(ws, bucket):
    rows = noise(100_000)
    for url in (
        bucket.put("cut/a.csv", rows.to_csv(index=False).encode()),
        bucket.put("cut/a.parquet", rows.to_parquet()),
    ):
        with pytest.raises(wb.WorkbenchError, match="NETWORK_CONNECTION"):
            audited(ws, url, wb.Sum("c0"))
    old = bucket.put("cut/out.csv", b"id\n1\n")
    with pytest.raises(wb.WorkbenchError, match="Cannot write"):
        loaded(ws, noise(900_000), old)
    assert values(old) == {"id": [1]}


def test_a_change_during_a_run_is_noticed(tmp_path, bucket):
    url = bucket.put("log.csv", b"id\n1\n")
    with Session() as session:
        context = Context(session, tmp_path)
        reading = wb.File(url).open(context)
        with closing(wb.File(url, mode="append").stage(context, "(select 3 as id)")) as staged:
            bucket.put("log.csv", b"id\n2\n")
            for step in (reading.verify, staged.publish):
                with pytest.raises(wb.WorkbenchError, match="changed"):
                    step()
    assert values(url) == {"id": [2]}


def test_appends_from_several_workspaces_lose_no_row(tmp_path, bucket):
    url, writers = bucket.put("log.csv", b"id\n0\n"), range(1, 5)
    together = threading.Barrier(len(writers))

    def append(number):
        (folder := tmp_path / str(number)).mkdir()
        with Session() as session:
            context = Context(session, folder, workspace=folder)
            with closing(wb.File(url, mode="append").stage(context, f"(select {number} as id)")) as staged:
                together.wait()
                with suppress(wb.WorkbenchError):
                    staged.publish()
                    return number

    with ThreadPoolExecutor(len(writers)) as pool:
        (appended,) = filter(None, pool.map(append, writers))
    assert (values(url), bucket.files()) == ({"id": [0, appended]}, ["log.csv"])


def test_a_dead_writers_lock_is_waited_for_and_then_broken(ws, bucket, monkeypatch):
    url = bucket.put("log.csv", b"id\n0\n")
    upload = lock.new_upload_key(Store(url)).partition("/")[2]
    for key in (upload, lock.marker_of(upload)):
        bucket.put(key, b"")
    monkeypatch.setattr(lock, "_WAIT_SECONDS", 0)
    with pytest.raises(wb.WorkbenchError, match="Another run is writing"):
        loaded(ws, ROWS, url)
    monkeypatch.setattr(lock, "_ABANDONED_AFTER", timedelta(0))
    loaded(ws, ROWS, url)
    assert bucket.files() == ["log.csv"]


@pytest.mark.parametrize(
    "url", ["s3://key:secret@lake/a.csv", "abfs://lake/a.csv?sig=secret", "https://u:secret@x/a.csv"]
)
def test_a_url_with_a_secret_is_refused_and_not_repeated(url):
    with pytest.raises(wb.WorkbenchError) as refusal:
        wb.File(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("name", ["out", "out/", "new/"])
def test_a_folder_is_no_target(ws, bucket, name):
    loaded(ws, ROWS, bucket / "out/a.parquet")
    with pytest.raises(wb.WorkbenchError, match="Cannot write"):
        loaded(ws, ROWS, bucket / name)
    assert bucket.files() == ["out/a.parquet"]


WRITER = """
import os, sys, workbench as wb
from workbench.connectors.files.objects.target import StagedObject as Staged
def announcing(real):
    return lambda *given: (print(flush=True), real(*given), print(flush=True))[1]
for step in ("_upload", "publish"):
    setattr(Staged, step, announcing(getattr(Staged, step)))
real = Staged.publish
Staged.publish = lambda self: (real(self), sys.stdin.read())
wb.Workspace("workspace").run(wb.Flow.load("flow.yaml"), progress=False)
"""


@pytest.mark.parametrize("seed", range(int(os.environ.get("WORKBENCH_KILLS", 4))))
def test_a_killed_writer_leaves_a_whole_object_and_its_retry_appends_once(ws, tmp_path, bucket, seed):
    url, source = bucket.put("out.csv", b"id\n0\n"), saved(tmp_path, "id\n" + "1\n" * 50_000)
    wb.Flow("load").source("SRC", source).target("OUT", wb.File(url, mode="append")).save(
        tmp_path / "flow.yaml"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=tmp_path, **pipes) as writer:
        for _ in range(seed % 4 + 1):
            assert writer.stdout.readline()
        time.sleep(random.Random(seed).random() ** 3 / 20)
        writer.kill()
    assert len(wb.read(url)) in (1, 50_001)
    assert len(wb.read(bucket / "*")) in (1, 50_001)
    ws.run(wb.Flow.load(tmp_path / "flow.yaml"), progress=False)
    assert len(wb.read(url)) == 50_001
