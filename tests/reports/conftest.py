import pytest

import workbench as wb
from tests.reports.runs import faulty_flow, recorded


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    return recorded(wb.Workspace(folder / "workspace"), faulty_flow(folder))
