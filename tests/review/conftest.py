import pytest

from tests.review.staged import PEOPLE, Foreign


@pytest.fixture
def review(any_ws):
    return any_ws.add_review("customers", **PEOPLE)


@pytest.fixture
def foreign(any_ws, request, tmp_path):
    """In the same kind of database as the store."""
    if any_ws.store.is_sqlite:
        return Foreign(f"sqlite:///{tmp_path / 'stage.db'}")
    return Foreign(request.getfixturevalue("postgres_url"))


@pytest.fixture
def local(ws):
    """For rules that no database has a part in."""
    return ws.add_review("customers", **PEOPLE)
