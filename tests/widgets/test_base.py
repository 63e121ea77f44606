import subprocess
import sys

from widgets.base import View
from workbench.errors import WorkbenchError
from workbench.reports.charts.cache import kept


class Counter(View):
    count = 0

    def draw(self):
        return f"<p>{self.count}</p>"

    def do_add(self, amount):
        if amount == "refused":
            raise WorkbenchError("Give a number.")
        self.count += int(amount)


def test_an_error_shows_in_place_until_the_next_action():
    view = Counter()
    view.act("add", "refused")
    assert (view.error, view.html) == ("Give a number.", "<p>0</p>")
    view.act("add", "2")
    assert (view.error, view.html) == ("", "<p>2</p>")


def test_an_unexpected_error_keeps_its_message_for_the_log(caplog):
    view = Counter()
    view.act("add", "private")
    assert "ValueError" in view.error
    assert "private" not in view.error
    assert "private" in caplog.text


def test_a_chart_part_is_made_once_and_needs_no_place_to_keep_it(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path))
    assert [kept("part", "altair", lambda text=text: text) for text in ("first", "second")] == [b"first"] * 2
    (tmp_path / "file").touch()
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "file"))
    assert kept("part", "altair", lambda: "third") == b"third"


def test_the_history_and_the_explorer_import_neither_pandas_nor_altair():
    program = "import sys, widgets; widgets.History; print({'pandas', 'altair'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
