import csv
import json
import shutil
from xml.etree import ElementTree

import nbformat
import pytest
from click.testing import CliRunner
from nbformat import v4

from tests.course.teaching import own_lesson, workbench
from workbench.cli.main import main
from workbench.course import Course

FIRST = "1-audit-points-and-labels.ipynb"


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sources(path):
    return [cell.source for cell in nbformat.read(path, as_version=4).cells]


def work_on(path):
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        cell.source += "\n# mine" * ("course.check" in cell.source)
    notebook.cells.append(v4.new_markdown_cell("My notes"))
    nbformat.write(notebook, path)


def own_course(tmp_path, name, student):
    lessons = own_lesson(tmp_path / "lessons")
    assert workbench("start", tmp_path / name, "--student", student, "--lessons", lessons).exit_code == 0
    return Course(tmp_path / name)


def test_starting_again_overwrites_nothing_and_brings_back_what_is_missing(folder):
    work_on(folder / FIRST)
    (folder / "data/exercise-1.1/orders.csv").write_text("mine")
    before = contents(folder)
    (folder / "2-rules-and-tolerances.ipynb").unlink()
    told = json.loads(workbench("start", folder, "--student", "Ana Núñez", "--json").output)
    assert told["written"] == ["2-rules-and-tolerances.ipynb"]
    assert contents(folder) == before


@pytest.mark.parametrize(("student", "message"), [("Ben", "course of Ana Núñez"), (" ", "own name")])
def test_a_folder_is_one_learners(folder, student, message):
    before = contents(folder)
    result = workbench("start", folder, "--student", student)
    assert (result.exit_code, message in result.output, contents(folder)) == (2, True, before)


def test_verifying_a_learners_folder_says_where_the_solutions_are(folder):
    result = workbench("verify", folder)
    assert (result.exit_code, "workbench course solutions" in result.output) == (2, True)


def test_the_name_seeds_the_data(tmp_path):
    places = [own_course(tmp_path, *each).place("7.1") for each in [("a", "Ana"), ("b", "Ben"), ("c", "Ana")]]
    ana, ben, ana_again = (contents(place.data) for place in places)
    assert ana == ana_again != ben


def test_a_reset_restores_one_exercise_and_keeps_the_rest(folder):
    fresh, data = sources(folder / FIRST), contents(Course(folder).place("1.2").data)
    work_on(folder / FIRST)
    mine = sources(folder / FIRST)
    kept = json.loads(workbench("reset", folder, "1.2", "--json").output)["kept"]
    assert sources(kept) == mine
    left = [source for source in sources(folder / FIRST) if source not in fresh]
    assert left == ['course.check("1.1", split.flow)\n# mine', "My notes"]
    assert len(sources(folder / FIRST)) == len(mine)
    assert contents(Course(folder).place("1.2").data) != data


def test_results_gather_folders_and_files_into_a_table_and_a_chart(tmp_path):
    names = ["=1+1 <b>", "Ben", "Ben"]
    ana, ben, _ = (own_course(tmp_path, str(at), name) for at, name in enumerate(names))
    counted = ana.begin("7.1").audit(["SENT", "LOADED"]).rule("$Count_SENT = $Count_LOADED")
    ben.check("7.1", counted)
    for answer in (counted, counted.same_rows("SENT", "LOADED"), ana.begin("7.1")):
        ana.check("7.1", answer)
    shutil.copy(ben.folder / "progress.jsonl", tmp_path / "ben-progress (1).jsonl")

    assert "Ben: 0 of 1 right" in workbench("results", "--workspace", tmp_path).output
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        wanted = ("student", "status", "attempts", "first_score", "best_score", "stuck_on")
        rows = [[row[column] for column in wanted] for row in csv.DictReader(file)]
    assert rows == [
        ["'=1+1 <b>", "Right", "2", "50", "100", ""],
        ["Ben", "Wrong", "1", "50", "50", "refunds"],
        ["Ben (2)", "Not attempted", "0", "", "", ""],
    ]
    assert {*names, "✓ 2", "✕ 1"} <= set(ElementTree.parse(tmp_path / "results.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("content", "message"), [(None, "No progress"), (b'{"stud', "not a learner's"), (b"", "empty")]
)
def test_results_need_progress_that_can_be_read(tmp_path, content, message):
    if content is not None:
        (tmp_path / "progress.jsonl").write_bytes(content)
    result = workbench("results", "--workspace", tmp_path)
    assert (result.exit_code, message in result.output) == (2, True)


def test_a_teacher_adds_an_exercise_and_a_learner_gets_it(tmp_path, folder):
    solutions = tmp_path / "solutions"
    workbench("solutions", solutions)
    assert list(Course(own_lesson(solutions)).exercises)[-2:] == ["6.3", "7.1"]
    assert "holds solutions" in workbench("start", solutions, "--student", "Ben").output
    assert workbench("verify", own_lesson(tmp_path / "own")).exit_code == 0
    workbench("start", folder, "--student", "Ana Núñez", "--lessons", solutions)
    assert "# Your code goes here." in sources(folder / "7-own.ipynb")[-1]
    assert Course(folder).progress().loc["7.1", "status"] == "Not attempted"


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (("hint: refunds", "hint: lost"), 1, "Expected: Wrong, with the hints for lost"),
        ((".same_rows(", ".same_row("), 2, "Exercise 7.1 raised AttributeError"),
        (("### END SOLUTION", ""), 2, "cell 3: put a solution between"),
        (("course.check", "print"), 2, "must end in a cell with course.check"),
        (("kind: rules", "kind: quiz"), 2, "7-own.ipynb, cell 2"),
        (("sign_flipped", "sign_fliped"), 2, "Did you mean sign_flipped?"),
    ],
)
def test_a_teachers_slip_is_named(tmp_path, change, code, message):
    result = workbench("verify", own_lesson(tmp_path, change))
    assert (result.exit_code, message in result.output) == (code, True), result.output


def test_lab_opens_a_course_at_its_first_lesson_and_adds_nothing(folder, monkeypatch):
    commands, before = [], contents(folder)
    monkeypatch.setattr("os.execv", lambda _, command: commands.append(command))
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", "")
    CliRunner().invoke(main, ["lab", "--workspace", str(folder)], catch_exceptions=False)
    assert f"--LabApp.default_url=/lab/tree/{FIRST}" in commands[0]
    assert contents(folder) == before
