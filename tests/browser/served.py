"""The real server on loopback, and people signed in to it."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
from nbformat import v4

PASSWORD = "correct horse battery"


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path

    def __post_init__(self):
        self._at_start = set()
        self._at_start = self.kernel_pids()

    def kernel_pids(self):
        """The children of the process that kernels are forked from, but for the first, which tidies."""
        helpers = psutil.Process(self.process.pid).children()
        return {kernel.pid for helper in helpers for kernel in helper.children()} - self._at_start


def add_user(ws, name, *roles):
    return ws.accounts.add(name, PASSWORD, roles=roles or ("viewer", "reviewer", "approver"))


@contextmanager
def serving(ws, *options):
    """`options` are those of `workbench serve`."""
    command = [sys.executable, "-m", "workbench", "serve", "--workspace", ws.path, "--port", "0", *options]
    with (
        tempfile.NamedTemporaryFile(suffix=".log") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            announced = re.search(r"https?://\S+", process.stdout.readline())
            assert announced, Path(log.name).read_text()
            yield Server(announced[0], process, Path(log.name))
        finally:
            process.terminate()
            process.wait()
            print(Path(log.name).read_text(), file=sys.stderr)


def sign_in(page, server, name, path="", password=PASSWORD):
    """Follows a link to `path`, as someone who is not yet signed in."""
    page.goto(server.url + path)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
    return page


def publish(ws, name, *cells, roles=("viewer",)):
    """Lists a notebook of the analyst's own. A cell that starts with # is Markdown."""
    made = [(v4.new_markdown_cell if cell.startswith("#") else v4.new_code_cell)(cell) for cell in cells]
    nbformat.write(v4.new_notebook(cells=made), ws.path / f"{name}.ipynb")
    listed = {"notebook": f"{name}.ipynb", "roles": roles}
    ws.configure(dashboards={**ws.settings.dashboards, name: listed})


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen"
        time.sleep(0.05)


def settled(page):
    """Until the review screen has answered every key, and has been up long enough to be decided on."""
    page.wait_for_selector(".rv[data-seen]:not([aria-busy=true])")
    return page


def press(page, keys):
    """As fast as they can be typed."""
    settled(page)
    for key in keys.split():
        page.keyboard.press(key)
    return settled(page)
