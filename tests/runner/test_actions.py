import json
import sqlite3
import ssl
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import workbench as wb
from tests.auditing import SALES, failed, split
from tests.support import free_port


def test_email_then_script_then_raise_and_all_after_the_record(ws, mailbox):
    ws.configure(smtp=mailbox.settings)
    seen = []
    script = wb.Script(lambda run: seen.append((len(mailbox.messages), ws.history.run(run.id).status)))
    flow = split().on_failure(script, wb.Email("a@example.org, b@example.org", "$G_team"))
    run = failed(ws, flow, variables={"team": "c@example.org"})
    assert seen == [(1, "Failed")]
    assert mailbox.messages[0]["To"] == "a@example.org, b@example.org, c@example.org"
    assert "6 against 5" in mailbox.messages[0].get_body("plain").get_content()
    assert [action.result for action in ws.history.run(run.id).actions] == ["done", "done"]


def test_a_rules_action_is_taken_only_when_that_rule_fails(ws):
    calls = []
    flow = split().rule("$Count_NORTH = 3", on_failure=wb.Script(lambda run: calls.append("north")))
    failed(ws, flow.rule("$Count_SOUTH = 3", on_failure=wb.Script(lambda run: calls.append("south"))))
    assert calls == ["south"]


def test_a_command_gets_the_report_and_no_shell(ws, tmp_path):
    copy = "import sys; open(sys.argv[1], 'w').write(sys.stdin.read())"
    report = tmp_path / "$HOME; report.json"
    failed(ws, split().on_failure(wb.Script([sys.executable, "-c", copy, report])))
    assert json.loads(report.read_text())["labels"]["$Sum_SALES"] == "666.5"


def test_an_action_that_fails_or_hangs_does_not_stop_the_next(ws):
    nobody = {"host": "127.0.0.1", "port": free_port(), "sender": "workbench@example.org"}
    ws.configure(smtp=nobody, action_timeout_seconds=1)
    release = threading.Event()
    flow = split().on_failure(
        wb.Email("a@example.org"),
        wb.Script(lambda run: release.wait()),
        wb.Script([sys.executable, "-c", "import time; time.sleep(600)"]),
        wb.Script("no-such-program"),
        wb.Script(lambda run: sys.exit(3)),
        wb.Script(lambda run: None),
    )
    results = [action.result for action in failed(ws, flow).actions]
    release.set()
    assert results == ["failed", "timed out", "timed out", "failed", "failed", "done"]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*request.split(), "-keyout", path, "-out", path], check=True, capture_output=True)
    return path


@contextmanager
def secure_server(security, certificate, on_data):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    tls = (
        {"tls_context": context}
        if security == "starttls"
        else {"ssl_context": context, "auth_require_tls": False}
    )
    controller = Controller(
        SimpleNamespace(handle_DATA=on_data),
        hostname="127.0.0.1",
        port=free_port(),
        ready_timeout=30,
        authenticator=lambda *given: AuthResult(success=given[-1].password == b"s3cret-word", handled=False),
        **tls,
    )
    controller.start()
    try:
        yield {"host": "127.0.0.1", "port": controller.port, "sender": "w@example.org", "security": security}
    finally:
        controller.stop()


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_with_encryption_and_a_login(ws, certificate, monkeypatch, security):
    logins = []

    async def keep(server, session, envelope):
        logins.append(session.authenticated)
        return "250 OK"

    def result(password, **settings):
        monkeypatch.setenv("MAIL", password)
        ws.configure(smtp=smtp | {"user": "w", "password_env": "MAIL"} | settings)
        return failed(ws, split().on_failure(wb.Email("a@example.org")), explain=False).actions[0].result

    with secure_server(security, certificate, keep) as smtp:
        assert result("s3cret-word") == "failed", "A certificate that nobody vouches for is refused"
        assert result("wrong-word", ca_file=str(certificate)) == "failed"
        assert result("s3cret-word", ca_file=str(certificate)) == "done"
    assert logins == [True]
    assert not any(b"-word" in path.read_bytes() for path in ws.path.iterdir() if path.is_file())


def test_a_mail_server_that_stops_halfway(ws, certificate):
    async def hang_up(server, session, envelope):
        server.transport.abort()
        return "250 OK"

    with secure_server("tls", certificate, hang_up) as smtp:
        ws.configure(smtp=smtp | {"ca_file": str(certificate)})
        run = failed(ws, split().on_failure(wb.Email("a@example.org"), wb.Script(lambda run: None)))
    assert [action.result for action in run.actions] == ["failed", "done"]


@pytest.fixture
def log_table(ws):
    ws.configure(datastores={"DW": "sqlite:///dw.db"})
    with closing(sqlite3.connect(ws.path / "dw.db")) as database:
        database.executescript("create table recon (name, rows, day)")
        yield lambda: database.execute("select * from recon").fetchall()


def test_a_logging_rule_logs_on_failure_too_and_once(ws, log_table):
    log = r"""sql('DW', 'insert into recon values (
        \'SALES\',[ $Count_SALES ], { to_char( sysdate(), \'YYYY-MM-DD\' ) } )
        ') is NULL"""
    run = failed(ws, split().rule(f"$Count_SALES = $Count_NORTH\nAND {log}").rule(log))
    assert [verdict.result for verdict in run.verdicts] == ["Failed", "Failed", "Passed"]
    assert log_table() == [("SALES", 6, f"{run.started_at.astimezone():%Y-%m-%d}")]


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ("sql('DW', 'select count(*) from recon') = 0", "Passed"),
        ("sql('DW', 'select name from recon') is null", "Passed"),
        ("sql('DW', 'select count(*) from [$G_table]') = 0", "Passed"),
        ("sql('DW', 'select {$G_text}') = $G_text", "Passed"),
        (r"sql('DW', 'select \'<{$G_text}>\'') = '<' || $G_text || '>'", "Passed"),
        ("sql('DW', 'select [$G_text]') is null", "Not checked"),
        ("sql('DW', 'select ' || $G_text) is null", "Not checked"),
        ("sql('DW', 'select * from missing') is null", "Not checked"),
        ("nvl(sql('Elsewhere', 'select 1'), 1) = 1", "Not checked"),
    ],
)
def test_sql_in_a_rule(ws, log_table, rule, result):
    flow = wb.Flow("sales").source("SALES", SALES).rule(rule, raise_exception=False)
    run = ws.run(flow, variables={"table": "recon", "text": "'; drop table recon; -- :x \\"})
    assert (run.verdicts[0].result, log_table()) == (result, [])
