"""The user's own functions, and the folder in which a flow's parts are looked for."""

import sqlite3
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

import workbench as wb
from tests.auditing import SALES
from workbench.cli.main import main


@pytest.fixture
def folder_with(tmp_path):
    def make(name, code):
        (tmp_path / name).mkdir()
        (tmp_path / name / "own_steps.py").write_text(code)
        return tmp_path / name

    yield make
    sys.modules.pop("own_steps", None)


def trimming(folder):
    return wb.Flow("f", folder=folder).sql("A", "from range(5)").python("P", "own_steps:trim").audit("P")


def test_a_flow_never_runs_the_module_of_another_that_has_the_same_name(ws, folder_with):
    first, second = (trimming(folder_with(str(n), f"def trim(rows): return rows[:{n}]")) for n in (1, 2))
    assert ws.run(first).labels["$Count_P"] == 1
    with pytest.raises(wb.WorkbenchError, match="imported under the same name"):
        ws.run(second)


def test_an_embedded_flow_finds_its_modules_and_its_database_in_its_own_folder(ws, tmp_path, folder_with):
    folder = folder_with("inner", "def trim(rows): return rows[:2]")
    for place, rows in ((folder, 3), (tmp_path, 6)):
        with closing(sqlite3.connect(place / "dw.db")) as database:
            SALES[:rows].to_sql("sales", database)
    inner = trimming(folder).source("DW", wb.Table("sqlite:///dw.db", "sales")).audit("DW")
    labels = ws.run(wb.Flow("outer", folder=tmp_path).embed("E", inner)).labels
    assert (labels["$Count_P_E"], labels["$Count_DW_E"]) == (2, 3)


def test_a_step_that_exits_is_a_run_that_broke(ws, folder_with):
    folder = folder_with("flow", "def trim(rows): raise SystemExit(0)")
    trimming(folder).save(folder / "f.yaml")
    result = CliRunner().invoke(main, ["run", str(folder / "f.yaml"), "--workspace", str(ws.path)])
    assert (result.exit_code, "sys.exit(0)" in result.output) == (2, True)


def test_two_lambdas_are_two_functions(ws):
    inner = wb.Flow("inner").source("A", SALES).function("fine", lambda: False).rule("fine()")
    with pytest.raises(wb.WorkbenchError, match="each have their own function fine"):
        wb.Flow("outer").function("fine", lambda: True).embed("E", inner)
    flow = wb.Flow("f").sql("A", "from range(5)")
    with ws.preview(flow.python("P", lambda rows: rows[:1])) as preview:
        assert preview.count("P") == 1
        preview.follow(flow.python("P", lambda rows: rows[:2]))
        assert preview.count("P") == 2


def test_an_async_script_is_not_recorded_as_done(ws):
    async def tell(run):
        pass

    flow = wb.Flow("f").rule("1 = 2").on_failure(wb.Script(tell), raise_exception=False)
    assert "is async" in ws.run(flow).actions[0].detail
