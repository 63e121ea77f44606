"""A retry of a broken run appends what is missing, and nothing twice."""

import pandas as pd
import pytest
import sqlalchemy as sa
from msgspec.structs import replace

import workbench as wb


def broken_before(target, ws, flow, **options):
    def stop(line):
        if line == f"Publishing {target}":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ws.run(flow, progress=stop, **options)


@pytest.fixture
def load(tmp_path):
    def of_day(day, log="log.csv"):
        flow = wb.Flow("load", folder=tmp_path).source("IN", pd.DataFrame({"day": [day]}))
        return flow.target("LOG", wb.File(log, mode="append")).target("COPY", "copy.csv")

    return of_day


def days(tmp_path):
    return wb.read(tmp_path / "log.csv")["day"].tolist()


def test_a_retry_finds_rows_that_look_like_escapes(ws, load, tmp_path):
    broken_before("COPY", ws, load("\\N"))
    ws.run(load("\\N"))
    assert (tmp_path / "log.csv").read_text().count("\\N") == 1


def test_a_retry_that_comes_after_another_load(ws, load, tmp_path):
    broken_before("COPY", ws, load(1))
    ws.run(load(2), append_again=True)
    ws.run(load(1))
    assert days(tmp_path) == [1, 2]
    ws.run(load(1))
    assert days(tmp_path) == [1, 2, 1], "Once the retry has ended well, the same rows are a new load"


@pytest.mark.parametrize(
    ("first", "second"), [({}, {}), ({"day": "2026-03-28"}, {"day": "20260328"}), ({"most": 1}, {"most": 2})]
)
def test_a_retry_from_a_changed_source_asks(ws, load, tmp_path, first, second):
    broken_before("COPY", ws, load(1), variables=first)
    for _ in range(2):
        with pytest.raises(wb.WorkbenchError, match="have changed since"):
            ws.run(load(2), variables=second)
    assert days(tmp_path) == [1]
    ws.run(load(2), variables=second, append_again=True)
    ws.run(load(3), variables=second)
    assert days(tmp_path) == [1, 2, 3]


@pytest.mark.parametrize(("name", "step"), [("day", "day"), ("region", "day, $G_region as region")])
def test_another_day_or_region_is_a_new_load_and_leaves_the_retry_open(ws, tmp_path, name, step):
    def load(value):
        flow = wb.Flow("load", folder=tmp_path).source("A", pd.DataFrame({"day": [value]}))
        flow = flow.sql("B", f"select {step} from A").target("LOG", wb.File("log.csv", mode="append"))
        return flow.target("COPY", "copy.csv")

    broken_before("COPY", ws, load(1), variables={name: "2026-03-28"})
    ws.run(load(2), variables={name: "2026-03-29"})
    with pytest.raises(wb.WorkbenchError, match="have changed since"):
        ws.run(load(3), variables={name: "2026-03-28"})
    assert days(tmp_path) == [1, 2]


def test_the_same_rows_on_the_next_day_are_asked_about(ws, load):
    broken_before("COPY", ws, load(1), variables={"day": "2026-03-28"})
    with pytest.raises(wb.WorkbenchError, match="have changed since"):
        ws.run(load(1), variables={"day": "2026-03-29"})


def test_a_broken_run_that_had_no_rows_holds_up_nothing(ws, load, tmp_path):
    ws.run(load(1))
    empty = wb.Flow("load", folder=tmp_path).source("IN", pd.DataFrame({"day": [1]})[:0])
    broken_before(
        "COPY", ws, empty.target("LOG", wb.File("log.csv", mode="append")).target("COPY", "copy.csv")
    )
    ws.run(load(2))
    assert days(tmp_path) == [1, 2]


def test_a_retry_tells_two_tables_of_one_name_apart(ws, tmp_path, postgres_url):
    first, second = (
        wb.Table(url, "log", mode="append") for url in (postgres_url, f"sqlite:///{tmp_path}/b.db")
    )
    flow = wb.Flow("load").source("IN", pd.DataFrame({"id": [1]})).target("A", first).target("B", second)
    ws.run(flow)
    broken_before("B", ws, flow)
    wider = wb.Flow("load").source("IN", pd.DataFrame({"id": [1], "more": [1]})).target("A", first)
    with pytest.raises(wb.WorkbenchError, match=r"Choose from: id\.$"):
        ws.run(wider)
    ws.run(flow)
    assert (len(wb.read(first)), len(wb.read(second))) == (2, 2)


def test_a_load_into_another_database_is_no_retry(ws, tmp_path):
    dev, prod = (wb.Table(f"sqlite:///{tmp_path}/{name}.db", "log", mode="append") for name in "ab")
    broken_before("COPY", ws, stamped(tmp_path, dev, ["a"]))
    ws.run(stamped(tmp_path, prod, ["a"]))
    ws.run(stamped(tmp_path, dev, ["a"]))
    assert (len(wb.read(dev)), len(wb.read(prod))) == (1, 1)


def test_a_retry_that_names_the_sheet(ws, tmp_path):
    broken_before("COPY", ws, stamped(tmp_path, wb.File("log.xlsx", mode="append"), ["a"]))
    run = ws.run(stamped(tmp_path, wb.File("log.xlsx", mode="append", sheet="Sheet1"), ["a"]))
    assert run.objects[2].fate == "already published"


def test_a_retry_does_not_count_the_older_twin_of_a_rejected_row(ws, tmp_path):
    target = wb.Table(f"sqlite:///{tmp_path}/log.db", "log", mode="append", overflow="refused.csv")
    with sa.create_engine(target.datastore, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql("create table log (id integer primary key)")
        connection.exec_driver_sql("insert into log values (1)")
    flow = wb.Flow("load", folder=tmp_path).source("IN", pd.DataFrame({"id": [1, 2]}))
    broken_before("COPY", ws, flow := flow.target("LOG", target).target("COPY", "copy.csv"))
    with pytest.raises(wb.WorkbenchError, match="cannot be told from older"):
        ws.run(flow)


def test_a_retry_that_spells_the_target_another_way(ws, load, tmp_path):
    broken_before("COPY", ws, load(1))
    ws.run(load(1, log=tmp_path / "log.csv"))
    assert days(tmp_path) == [1]


def test_a_target_of_the_same_name_in_another_folder_is_not_skipped(ws, load, tmp_path):
    (tmp_path / "other").mkdir()
    broken_before("COPY", ws, load(1))
    elsewhere = wb.Flow("load", folder=tmp_path / "other", objects=load(1).objects)
    ws.run(elsewhere)
    assert days(tmp_path / "other") == [1]


@pytest.mark.parametrize(("name", "part"), [("dw.duckdb", "table"), ("dw.xlsx", "sheet")])
def test_another_part_of_the_same_file_is_not_skipped(ws, load, tmp_path, name, part):
    first, second = (wb.File(tmp_path / name, mode="append", **{part: each}) for each in "ab")
    flow = load(1).remove("LOG").remove("COPY").target("A", first).target("COPY", "copy.csv")
    broken_before("COPY", ws, flow)
    ws.run(flow.target("B", second))
    assert (len(wb.read(first)), len(wb.read(second))) == (1, 1)


def test_a_retry_on_another_machine_does_not_append_blindly(ws, load, tmp_path, postgres_url):
    ws.configure(store=postgres_url)
    broken_before("COPY", ws, load(1))
    # As a kill leaves it: only the first machine could tell that the run is dead.
    run = ws.history.run(1)
    objects = tuple(replace(each, fate="publishing") if each.fate else each for each in run.objects)
    ws.site.records.save(replace(run, status="Running", finished_at=None, objects=objects))
    other = wb.Workspace(tmp_path / "other")
    other.configure(store=postgres_url)
    with pytest.raises(wb.WorkbenchError, match="append_again"):
        other.run(load(1))
    assert days(tmp_path) == [1]
    for each in (ws, other):
        each.store.close()


TARGETS = [
    lambda: wb.File("log.csv", mode="append"),
    lambda: wb.File("log.parquet", mode="append"),
    lambda: wb.File("log.xlsx", mode="append"),
    lambda: wb.File("log.duckdb", table="log", mode="append"),
    lambda: wb.Table("sqlite:///log.db", "log", mode="append"),
]


def stamped(tmp_path, target, codes):
    rows = pd.DataFrame({"code": codes, "share": 1 / 3, "note": ""})
    flow = (
        wb.Flow("load", folder=tmp_path)
        .source("IN", rows)
        .sql("NOW", 'select *, random() as stamp from "IN"')
    )
    flow = flow.target("LOG", target).target("COPY", "copy.csv")
    return flow.audit(["IN", "LOG"], wb.Count(), wb.Checksum("code")).rule("$Checksum_IN = $Checksum_LOG")


@pytest.mark.parametrize("make", TARGETS)
def test_a_retry_audits_the_rows_that_the_target_holds(ws, tmp_path, make):
    ws.run(stamped(tmp_path, make(), ["007", "1"]))
    flow = stamped(tmp_path, make(), ["007", "007", "2"])
    broken_before("COPY", ws, flow)
    run = ws.run(flow, append_again=True)
    assert (run.status, run.labels["$Count_LOG"], run.objects[2].fate) == ("Passed", 3, "already published")


def test_a_retry_after_the_rows_were_taken_out(ws, load, tmp_path):
    ws.run(load(1))
    before = (tmp_path / "log.csv").read_bytes()
    broken_before("COPY", ws, load(2))
    (tmp_path / "log.csv").write_bytes(before)
    with pytest.raises(wb.WorkbenchError, match="0 of them can be found"):
        ws.run(load(2))
    ws.run(load(2), append_again=True)
    assert days(tmp_path) == [1, 2]

    broken_before("COPY", ws, load(3))
    (tmp_path / "log.csv").unlink()
    ws.run(load(3))
    assert days(tmp_path) == [3]


def test_a_retry_finds_its_rows_after_older_ones_were_purged(ws, tmp_path):
    target = wb.Table(f"sqlite:///{tmp_path}/log.db", "log", mode="append")
    ws.run(stamped(tmp_path, target, ["a", "b", "c"]))
    broken_before("COPY", ws, flow := stamped(tmp_path, target, ["a", "d"]))
    with sa.create_engine(target.datastore, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql("delete from log where code in ('b', 'c')")
    assert ws.run(flow).objects[2].fate == "already published"


def removing(tmp_path, target):
    """Gives a function that puts the target back as it is now."""
    if isinstance(target, wb.File):
        path = tmp_path / target.path
        content = path.read_bytes()
        return lambda: path.write_bytes(content)
    engine = sa.create_engine(target.datastore, poolclass=sa.NullPool)
    address = "_rowid_" if engine.dialect.name == "sqlite" else "ctid"

    def remove():
        with engine.begin() as connection:
            newest = f"select {address} from log order by 1 desc limit 2"
            connection.exec_driver_sql(f"delete from log where {address} in ({newest})")

    return remove


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx", "duckdb", "sqlite", "postgresql"])
def test_a_retry_does_not_take_identical_older_rows_for_its_own(ws, tmp_path, request, kind):
    if kind in ("sqlite", "postgresql"):
        url = f"sqlite:///{tmp_path}/log.db" if kind == "sqlite" else request.getfixturevalue("postgres_url")
        target = wb.Table(url, "log", mode="append")
    else:
        target = wb.File(tmp_path / f"log.{kind}", table="log" if kind == "duckdb" else None, mode="append")
    ws.run(stamped(tmp_path, target, ["a", "b", "c"]))
    flow, remove = stamped(tmp_path, target, ["a", "b"]), removing(tmp_path, target)
    broken_before("COPY", ws, flow)
    broken_before("COPY", ws, flow)
    assert len(wb.read(target)) == 5
    remove()
    with pytest.raises(wb.WorkbenchError, match="0 of them can be found"):
        ws.run(flow)
    assert ws.run(flow, append_again=True).status == "Passed"
    assert sorted(wb.read(target)["code"]) == ["a", "a", "b", "b", "c"]
