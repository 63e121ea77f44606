from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from hypothesis import settings

import workbench as wb
from tests.servers import running_postgres
from tests.support import free_port

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def ws(tmp_path):
    return wb.Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_ws(request, ws):
    """A workspace on each kind of store."""
    if request.param == "postgresql":
        ws.configure(store=request.getfixturevalue("postgres_url"))
    yield ws
    ws.store.close()


@pytest.fixture
def mailbox():
    """A plain SMTP server: `ws.configure(smtp=mailbox.settings)`, then read `mailbox.messages`."""
    from aiosmtpd.controller import Controller

    messages = []

    async def keep(server, session, envelope):
        messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    port = free_port()
    controller = Controller(
        SimpleNamespace(handle_DATA=keep), hostname="127.0.0.1", port=port, ready_timeout=30
    )
    controller.start()
    smtp = {"host": "127.0.0.1", "port": port, "sender": "workbench@example.org", "security": "none"}
    yield SimpleNamespace(settings=smtp, messages=messages)
    controller.stop()
