import pytest

import workbench as wb
from tests.auditing import SALES, split


def test_a_notebook_shows_the_users_lines_and_none_of_ours(ws):
    def tidy(rows):
        return rows["no such column"]

    with pytest.raises(wb.WorkbenchError) as caught:
        ws.run(wb.Flow("f").source("A", SALES).python("TIDY", tidy))
    call, culprit, message = caught.value._render_traceback_()
    assert "ws.run(" in call
    assert culprit.endswith('in tidy: return rows["no such column"]')
    assert "Step TIDY failed: KeyError" in message


def test_checksums_differ_without_a_gap(ws):
    flow = split().audit(["NORTH", "SOUTH"], wb.Checksum("id"))
    with ws.preview(flow) as preview:
        verdict = preview.verdict("$Checksum_NORTH = $Checksum_SOUTH")
    assert (verdict.result, verdict.gap) == ("Failed", None)


def test_duckdbs_word_for_ctrl_c_is_an_interrupt(ws):
    def as_duckdb_does(line):
        if line.startswith("Auditing"):
            raise RuntimeError("Query interrupted")

    with pytest.raises(KeyboardInterrupt):
        ws.run(split(), progress=as_duckdb_does)
    assert ws.history.latest("sales").error == "The run was interrupted."
