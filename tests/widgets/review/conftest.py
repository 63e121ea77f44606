import pytest

from tests.review.staged import PEOPLE


@pytest.fixture
def review(ws):
    return ws.add_review("customers", **PEOPLE)
