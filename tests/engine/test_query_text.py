import pytest

from workbench.engine.queries import parse_select


@pytest.mark.parametrize(
    ("query", "renamed"),
    [
        ("select 'é A' from /* A */ a -- A", "select 'é A' from /* A */ \"New A\" -- A"),
        ("select A.x from A", 'select A.x from "New A" as A'),
        ("with A as (from A) from A", 'with A as (from "New A") from A'),
        ("summarize A", 'summarize "New A"'),
    ],
)
def test_renaming_touches_only_the_table(query, renamed):
    assert parse_select(query).with_tables({"a": "New A"}) == renamed


def test_only_real_variables_and_semicolons_are_replaced():
    select = parse_select("select 'é;$G_a', $G_a /* ; */ from A; -- end")
    assert select.with_variables({"$G_a": "(1)"}) == "select 'é;$G_a', (1) /* ; */ from A -- end\n"
