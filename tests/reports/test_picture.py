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

    page = parsed(picture([Node(name, "sql", feeds, 1234567) for name, feeds in inputs.items()]))
    assert sorted(box["data-object"] for box in page.select("g")) == sorted(inputs)
    for band in page.select("svg"):
        left, top, width, height = map(int, band["viewbox"].split())
        assert width < 1300
        assert len(band.select(".wb-flow-line")) == sum(map(len, inputs.values()))
        for box in band.select("g"):
            x, y = map(int, re.findall(r"-?\d+", box["transform"]))
            assert left < x < x + int(box.rect["width"]) < left + width
            assert top + 22 < y < top + height - 22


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


def test_a_source_sits_next_to_what_it_is_joined_to():
    layout = lay_out({"A": [], "RATES": [], "N": ["A"], "S": ["A"], "PRICED": ["N", "RATES"]})
    assert [layout.height[name, 1] for name in ("N", "RATES", "S")] == [0, 1, 2]
