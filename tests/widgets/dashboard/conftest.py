import pytest

from widgets.dashboard import pages
from workbench.server.visit import visit_environment


@pytest.fixture
def visit(ws, monkeypatch):
    """`visit("ana", "review?group=2")` gives the widget that the server would show."""
    for name, roles in {"ada": ["administrator"], "ana": ["reviewer"], "ben": ["viewer", "approver"]}.items():
        ws.accounts.add(name, roles=roles)

    def open_page(user, address):
        page, _, query = address.partition("?")
        for name, value in visit_environment(ws, user, query).items():
            monkeypatch.setenv(name, value)
        return getattr(pages, page)()

    return open_page
