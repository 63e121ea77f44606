import shutil

import pytest

from tests.course.teaching import workbench
from workbench.course import Course


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class") / "ana"
    assert workbench("start", folder, "--student", "Ana Núñez").exit_code == 0
    return folder


@pytest.fixture
def folder(started, tmp_path):
    return shutil.copytree(started, tmp_path / "ana")


@pytest.fixture
def course(folder):
    return Course(folder)
