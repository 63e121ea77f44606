import pytest

import workbench as wb
from tests.connectors.databases.test_reruns import DuckFile, held, loading


def test_no_row_is_lost_to_a_collation_or_a_rounded_variable(ws, tmp_path):
    dw = DuckFile(tmp_path / "dw.duckdb")
    dw.run("create table dw (id text collate nocase, amount int)", "insert into dw values ('a', 1), ('b', 2)")
    with pytest.raises(wb.WorkbenchError, match="comes twice"):
        ws.run(loading(dw.table("dw", mode="upsert", key="id"), id=["A", "a"], amount=[7, 8]))
    larger = dw.table("dw", mode="replace", where="amount >= $G_least")
    ws.run(loading(larger, id=["c"], amount=[3]), variables={"least": "1.4"})
    assert held(dw) == [("a", 1), ("c", 3)]
