import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from tests.auditing import SALES, split
from workbench.cli.main import main


@pytest.fixture
def workbench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SALES.to_csv("sales.csv", index=False)
    split("sales.csv").save("failing.yaml")
    split("missing.csv").save("broken.yaml")
    split("sales.csv").rule("$Count_NORTH = $G_north").on_failure(raise_exception=False).save("lenient.yaml")
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("run failing.yaml", 1, "6 against 5"),
        ("run failing.yaml --no-audit", 0, "Not Audited"),
        ("run lenient.yaml --var north=3", 0, "Passed: $Count_NORTH"),
        ("run broken.yaml", 2, "missing.csv"),
        ("run nothing.yaml", 2, "Cannot read nothing.yaml"),
        ("run lenient.yaml --var north", 2, "NAME=VALUE"),
        ("run lenient.yaml --html lenient.yaml", 2, "is being read"),
    ],
)
def test_exit_codes(workbench, line, code, words):
    result = workbench(line)
    assert (result.exit_code, words in result.output) == (code, True), result.output


def test_reports_for_other_programs(workbench, tmp_path):
    report = json.loads(workbench("run failing.yaml --json --junit out.xml --html out.html").stdout)
    assert (report["status"], report["labels"]["$Sum_SALES"]) == ("Failed", "666.50")
    assert len(list(ElementTree.parse("out.xml").iter("failure"))) == 1
    assert "Count_SALES" in (tmp_path / "out.html").read_text()


def test_a_report_that_cannot_be_written_stops_the_load_before_it_begins(workbench, tmp_path):
    assert "no folder absent" in workbench("run lenient.yaml --var north=3 --junit absent/out.xml").output
    assert not (tmp_path / "workspace").exists()


def test_history(workbench):
    assert "There is no workspace" in workbench("history").output
    workbench("run failing.yaml")
    assert workbench("history other").output == "No runs of other yet.\n"
    assert [run["status"] for run in json.loads(workbench("history sales --json").stdout)] == ["Failed"]
    assert "$Count_SOUTH" in workbench("history --labels").output
    assert (
        json.loads(workbench("history --run 1 --accept known --json").stdout)["accepted"]["reason"] == "known"
    )


def test_trace_goes_to_standard_error(workbench):
    command = [sys.executable, "-m", "workbench", "run", "failing.yaml", "--trace", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "Failed")
    assert "sales: $Count_SOUTH = 2" in done.stderr


def test_help_imports_nothing_heavy():
    program = "import sys; from workbench.cli.main import main\n"
    program += "main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"duckdb", "pandas", "sqlalchemy", "tornado", "numpy"} & set(loaded)


def test_a_crash_does_not_look_like_a_failed_audit(workbench):
    program = "from workbench.cli.main import start; from workbench import Flow; Flow.load = None; start()"
    command = [sys.executable, "-c", program, "run", "failing.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, True)
