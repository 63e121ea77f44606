"""DuckDB computes only what a query needs, so a step's fault could hide behind a Count."""

import pandas as pd
import pytest

import workbench as wb
from workbench.engine.session import Session


@pytest.fixture
def flow(tmp_path):
    rows = pd.DataFrame({"id": [1, 2, 2**62], "code": ["1", "2", "x"], "note": "long text"})
    rows.to_parquet(tmp_path / "s.parquet")
    return wb.Flow("steps", folder=tmp_path).source("S", "s.parquet")


@pytest.mark.parametrize(
    "query",
    [
        "select id, code::int as number from S",
        "select code::int from S",
        "select * replace (id * 4 as id) from S",
        "select id * 4 as ID from S",
        "select columns('id') * 4 from S",
        "select id from S union all select id * 4 as other from S",
        "with T as (select id * 4 as big from S) select big as id from T",
        "select id from S union all values ('x'::bigint)",
    ],
)
def test_a_count_does_not_hide_a_column_that_cannot_be_computed(ws, flow, query):
    with pytest.raises(wb.WorkbenchError, match="Step BAD failed") as caught:
        ws.run(flow.sql("BAD", query).audit("BAD").rule("$Count_BAD > 0"))
    assert caught.value.run.status == "Error"


@pytest.mark.parametrize("query", ["select id, code::int as number from S", "from S where code::int > 0"])
@pytest.mark.parametrize("audit", [True, False])
def test_a_later_step_that_avoids_the_fault_does_not_hide_it(ws, flow, tmp_path, query, audit):
    flow = flow.sql("BAD", query).sql("FEW", "select id from BAD where id < 3").target("DW", "dw.parquet")
    with pytest.raises(wb.WorkbenchError, match="Step BAD failed"):
        ws.run(flow.audit("DW").rule("$Count_DW = 2"), audit=audit)
    assert not (tmp_path / "dw.parquet").exists()


def test_the_proof_takes_no_query_of_its_own_and_skips_copied_columns(ws, flow, monkeypatch):
    queries, rows = [], Session.rows
    monkeypatch.setattr(Session, "rows", lambda session, sql: queries.append(sql) or rows(session, sql))
    flow = flow.sql("A", "select * replace (id - 1 as id) from S").sql("B", "select *, -id as minus from A")
    ws.run(flow.target("DW", "dw.parquet").audit("A"))
    (proof,) = [sql for sql in queries if "hash(" in sql]
    assert 'count(*), max(hash("id")) from "A"' in proof
