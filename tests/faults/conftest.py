import os
import signal
import subprocess
import sys

import pytest

# Dies just before its nth call that changes a file or commits, so the moments that matter are all tried.
_DYING = """
import functools, os, signal, sqlite3, sys
left = int(sys.argv[1])
def step(*_):
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)
class Connection(sqlite3.Connection):
    def commit(self):
        if self.total_changes != getattr(self, "committed", 0):
            step()
        self.committed = self.total_changes
        super().commit()
sqlite3.connect = sqlite3.dbapi2.connect = functools.partial(sqlite3.connect, factory=Connection)
sys.addaudithook(lambda event, _: event in ("os.rename", "os.link", "shutil.rmtree") and step())
import workbench as wb
"""


@pytest.fixture
def killed_at(tmp_path):
    """Runs a program that is killed at its nth step, or at none for 0. False if it ended before that."""

    def run(step, program):
        (tmp_path / "tmp").mkdir(exist_ok=True)
        done = subprocess.run(
            [sys.executable, "-c", _DYING + program, str(step)],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
            capture_output=True,
            text=True,
        )
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        return done.returncode != 0

    return run
