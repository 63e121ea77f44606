import os
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.auditing import split


def whole_flow():
    inner = (
        wb.Flow("inner")
        .source("RAW", "in.csv")
        .sql("KEPT", "from RAW where x > 0", drops="x <= 0")
        .audit("KEPT")
    )
    return (
        wb.Flow("no")
        .source("EU", wb.File("eu.csv", types={"amount": "decimal"}, overflow="bad.csv"))
        .source("US", wb.Table("warehouse", "orders"))
        .source("FX", wb.Query("warehouse", "select * from rates"))
        .sql("ALL", "select *\nfrom EU\nunion all from US")
        .python("TIDY", "tidying:tidy", inputs=["ALL", "FX"], overflow="untidy.csv")
        .embed("SUB", inner, inputs={"RAW": "TIDY"})
        .target("DW", wb.File("dw.xlsx", sheet="2026", mode="append"))
        .audit("EU", wb.Count(error_label="Bad"), wb.Checksum("a", "b", ordered=True), key=["a", "b"])
        .audit("DW", wb.Sum("on", label="Total"), by="day(sold)")
        .same_rows("ALL", "TIDY")
        .function("exists", os.getcwd)
        .rule("$Bad = 0 # none\nand exists() > ''", name="No bad rows", on_failure=wb.Script("say 'a b'"))
        .rule("$Total > 0", raise_exception=True, each_group=False)
        .on_failure(wb.Email("a@example.org", "$G_team"), raise_exception=False)
        .sensitive("iban")
        .visible_to("steward")
    )


def test_a_flow_comes_back_as_it_was_saved(tmp_path):
    whole_flow().save(tmp_path / "flow.yaml")
    assert wb.Flow.load(tmp_path / "flow.yaml") == whole_flow()


def test_loading_runs_no_code(tmp_path):
    (tmp_path / "loud.py").write_text("raise SystemExit('imported')")
    (tmp_path / "flow.yaml").write_text("flow: f\nsources: {A: a.csv}\nsteps: {B: {python: 'loud:f'}}")
    assert wb.Flow.load(tmp_path / "flow.yaml").object("B").describe() == "loud:f"


def test_a_password_is_never_written():
    flow = wb.Flow("f").source("A", wb.Table("postgresql://me:hunter2@127.0.0.1/dw", "orders"))
    assert "hunter2" not in flow.to_yaml() + repr(flow) + repr(flow.objects)


@pytest.mark.parametrize("flow", [split(), wb.Flow("f").source("A", "a.csv").python("B", lambda rows: rows)])
def test_what_yaml_cannot_hold_is_refused(flow):
    with pytest.raises(wb.WorkbenchError, match="YAML cannot hold"):
        flow.to_yaml()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("flow: f\nrule: [1 = 1]", "unknown field `rule`"),
        ("flow: f\nrules: 1 = 1", "Expected a list, got text, at `rules`"),
        ("flow: f\nsources: {A: {file: a.csv, overflo: b.csv}}", "Did you mean overflow"),
        ("flow: f\naudit: {A: {statistics: [Sun: x]}}", "Did you mean Sum"),
        ("flow: f\nrules: [1 = 1]\nrules: []", "line 3"),
        ("flow: f\nrules:\n\t- 1 = 1", "line 3.*tabs"),
        ("flow: !!python/object/apply:os.getcwd []", "line 1"),
        ("flow: " + "[" * 5000, "nesting depth|nested more than"),
        ("a: &a [1, 1]\nb: &b [*a, *a]\nflow: *b", "alias|Expected|unknown"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_an_error(text, words):
    with pytest.raises(wb.WorkbenchError, match=words):
        wb.Flow.from_yaml(text)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


_odd = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=4)
    | st.sampled_from(["EU", "Count", "file", "\0"]),
    lambda each: st.lists(each, max_size=2) | st.dictionaries(st.sampled_from(["file", "Sum", "x", 1]), each),
    max_leaves=3,
)


@settings(max_examples=150)
@given(st.integers(0, 10_000), _odd)
def test_any_document_gives_a_flow_or_our_own_error(place, value):
    document = yaml.safe_load(whole_flow().to_yaml())
    every = list(places(document))
    holder, key = every[place % len(every)]
    holder[key] = value
    with suppress(wb.WorkbenchError):
        flow = wb.Flow.from_yaml(yaml.safe_dump(document, sort_keys=False))
        assert wb.Flow.from_yaml(flow.to_yaml()).name == flow.name


def test_a_statistic_of_ones_own_is_not_saved_to_be_lost():
    class Total(wb.Sum):
        pass

    with pytest.raises(wb.WorkbenchError, match="YAML cannot hold Total"):
        wb.Flow("f").source("A", "a.csv").audit("A", Total("x")).to_yaml()
