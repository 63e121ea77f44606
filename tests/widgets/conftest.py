import shutil

import pytest

import widgets
import workbench as wb
from tests.widgets.designing import Driver
from workbench.bundle import bundled


@pytest.fixture
def designing(ws, tmp_path, monkeypatch):
    """Opens designers in a folder that holds sales.csv."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(bundled("sample_data") / "sales.csv", tmp_path)
    opened = []

    def open_designer(flow=None, **options):
        opened.append(widgets.AuditDesigner(ws, flow, **options))
        opened[-1].wait()
        return Driver(opened[-1])

    yield open_designer
    for designer in opened:
        designer.close()


@pytest.fixture
def north(designing):
    """A flow that keeps three of the six sales."""
    flow = wb.Flow("north").source("SALES", "sales.csv").sql("NORTH", "from SALES where region = 'North'")
    return flow.target("DW", "dw.csv").audit(["SALES", "DW"], wb.Count(), wb.Sum("amount"))
