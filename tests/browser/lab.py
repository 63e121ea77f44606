"""A real JupyterLab on loopback, and notebooks open in it."""

import ast
import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import v4

from tests.browser.served import eventually

_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # Cells out of view would otherwise leave the page.
    "notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
    "statusbar-extension/plugin": {"visible": False},
}

_READY = """async () => {
  await jupyterapp.restored;
  jupyterapp.shell.collapseLeft();
  const panel = jupyterapp.shell.currentWidget;
  await panel.context.ready;
  await panel.sessionContext.ready;
  await panel.sessionContext.session.kernel.info;
}"""

_RUN = """async (code) => {
  const notebook = jupyterapp.shell.currentWidget.content;
  const index = notebook.widgets.length;
  notebook.model.sharedModel.addCell({cell_type: "code", source: code});
  notebook.activeCellIndex = index;
  await jupyterapp.commands.execute("notebook:run-cell");
  const error = notebook.widgets[index].model.toJSON().outputs.find((each) => each.output_type === "error");
  return [index, error ? error.traceback.join("\\n") : ""];
}"""

_VALUE = """async (expression) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  const request = {code: "", silent: true, user_expressions: {value: expression}};
  return (await kernel.requestExecute(request).done).content.user_expressions.value;
}"""


@dataclass
class Notebook:
    page: object
    folder: Path
    """The kernel's working folder."""

    def run(self, code):
        """Runs a new cell, and gives the locator of its output. A traceback fails the test."""
        index, traceback = self.page.evaluate(_RUN, code)
        assert not traceback, traceback
        output = self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea").first
        output.evaluate("element => element.scrollIntoView()")
        return output

    def value(self, expression):
        """The value in the kernel, which must be made of Python literals."""
        answer = self.page.evaluate(_VALUE, f"repr(({expression}))")
        assert answer["status"] == "ok", "\n".join(answer["traceback"])
        return ast.literal_eval(ast.literal_eval(answer["data"]["text/plain"]))

    def theme(self, name):
        """Light or Dark. It lasts for the server, so set it back."""
        theme = f"JupyterLab {name}"
        self.page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", theme)
        self.page.wait_for_selector(f"body[data-jp-theme-name='{theme}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")


@dataclass
class Lab:
    url: str
    token: str
    root: Path

    @contextmanager
    def notebook(self, page):
        """An empty notebook in a folder of its own, with a fresh kernel."""
        folder = Path(tempfile.mkdtemp(prefix="n", dir=self.root))
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(v4.new_notebook(metadata=kernel), folder / "notebook.ipynb")
        page.goto(
            f"{self.url}lab/workspaces/{folder.name}/tree/{folder.name}/notebook.ipynb?token={self.token}"
        )
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext !== undefined")
        page.evaluate(_READY)
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        try:
            yield Notebook(page, folder)
        finally:
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")


@contextmanager
def running_lab():
    with tempfile.TemporaryDirectory() as temporary:
        home, token = Path(temporary), secrets.token_hex()
        (home / "root").mkdir()
        for plugin, values in _SETTINGS.items():
            file = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(values))
        folders = {f"JUPYTER_{kind.upper()}_DIR": str(home / kind) for kind in ("config", "data", "runtime")}
        environment = os.environ | folders | {"JUPYTER_TOKEN": token, "IPYTHONDIR": str(home / "ipython")}
        command = [
            *(
                sys.executable,
                "-m",
                "jupyterlab",
                "--no-browser",
                "--allow-root",
                "--ip=127.0.0.1",
                "--port=0",
            ),
            f"--ServerApp.root_dir={home / 'root'}",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.extension_manager=readonly",
            "--ServerApp.log_level=WARN",
        ]
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
            announcement = home / "runtime" / f"jpserver-{process.pid}.json"
            try:
                eventually(lambda: announcement.exists() and announcement.stat().st_size, seconds=180)
                yield Lab(json.loads(announcement.read_text())["url"], token, home / "root")
            finally:
                process.terminate()
