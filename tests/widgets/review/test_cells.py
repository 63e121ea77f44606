import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from widgets.review.cells import cell


@pytest.mark.parametrize(
    ("value", "other", "shown", "look"),
    [
        ("5 N. Elm", "5 N ELM", "5 N. Elm", "agrees"),
        ("5101 Elm Way", "5121 ELM", "51<mark>0</mark>1 Elm <mark>Way</mark>", "differs"),
        ("Elm Day Care", "Elm", "Elm <mark>Day Care</mark>", "differs"),
        ("Jo Elm", "Jo Elm Jr", "<u>Jo Elm</u>", "differs"),
        ("121 Elm", "5121 Elm", "<u>121</u> Elm", "differs"),
        ("Elm Street", "Elm St", "Elm St<mark>reet</mark>", "differs"),
        ("-15.25", "15.25", "<mark>-</mark>15.25", "differs"),
        ("Flat 1-2", "Flat 12", "Flat 1-2", "differs"),
        ("020 7946 0327", "+442079460327", "<mark>0</mark>20 7946 0327", "differs"),
        ("", "Elm", "—", "empty"),
        ("Elm", "", "Elm", ""),
    ],
)
def test_what_is_marked(value, other, shown, look):
    found = cell(value, other)
    assert (re.sub(r' title="[^"]*"', "", found.html), found.look) == (shown, look)


@given(st.text("aAİß<&> .-1", min_size=1), st.text("aAİß<&> .-1"))
def test_marking_keeps_the_value_and_adds_no_other_markup(value, other):
    bare = re.sub(r"</?(mark|u)\b[^>]*>", "", cell(value, other).html)
    assert "<" not in bare and html.unescape(bare) == value
