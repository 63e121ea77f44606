import pytest

from workbench.engine.session import Session


@pytest.fixture
def queries(monkeypatch):
    """The SQL that DuckDB is given to run."""
    seen = []
    for name in ("rows", "execute"):
        real = getattr(Session, name)
        monkeypatch.setattr(Session, name, lambda self, sql, real=real: seen.append(sql) or real(self, sql))
    return seen
