import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reports.pages import parsed, texts
from tests.reports.runs import MARKUP
from workbench.reports.layout import lay_out
from workbench.reports.picture import Node, picture


@st.composite
def flows(draw):
    inputs = {"n0": []}
    for number in range(1, draw(st.integers(1, 30))):
        inputs[f"n{number}"] = draw(st.lists(st.sampled_from(list(inputs)), max_size=3, unique=True))
    return inputs


@settings(max_examples=40)
@given(flows())
def test_arrows_point_right_and_nothing_overlaps(inputs):
    layout = lay_out(inputs)
    assert all(layout.column[feed] < layout.column[name] for name, feeds in inputs.items() for feed in feeds)
    for one, other in combinations(layout.height, 2):
        assert one[1] != other[1] or abs(layout.height[one] - layout.height[other]) > 0.999

    svg = parsed(picture([Node(name, "sql", feeds, 1234567) for name, feeds in inputs.items()])).svg
    assert len(svg.select(".wb-flow-line")) == sum(map(len, inputs.values()))
    for box in svg.select("g"):
        x, y = map(int, re.findall(r"-?\d+", box["transform"]))
        assert 0 < x < x + int(box.rect["width"]) < int(svg["width"])
        assert 22 < y < int(svg["height"]) - 22


def test_objects_become_buttons_whose_names_stay_text():
    name = f'"{MARKUP}'
    html = picture(
        [Node(name, "source", rows=1200), Node("B", "target", [name, "gone"])], action="pick", selected="B"
    )
    buttons = parsed(html).select("g[role=button][data-action=pick]")
    assert [(each["data-value"], each["aria-pressed"]) for each in buttons] == [
        (name, "false"),
        ("B", "true"),
    ]
    assert texts(html, ".wb-flow-count") == ["1,200"]
