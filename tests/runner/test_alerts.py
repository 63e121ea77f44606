import json
import logging
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from click.testing import CliRunner

import workbench as wb
from tests.auditing import SALES, failed, split
from tests.support import free_port
from workbench.cli.main import main
from workbench.settings import Smtp

SECRET = "T0PSECRET"
GOOD = wb.Flow("nightly").sql("A", "select 1").audit("A").rule("$Count_A = 1").on_failure(wb.Notify("team"))


@pytest.fixture
def hook(any_ws):
    """A webhook that is the workspace's channel `team`."""
    state = SimpleNamespace(posts=[], paths=[], status=200, ws=any_ws)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if state.status == 200:
                state.posts.append(body)
                state.paths.append(self.path)
            self.send_response(state.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.port = server.server_port
        url = f"http://127.0.0.1:{state.port}/hooks/{SECRET}?token={SECRET}"
        any_ws.configure(channels={"team": {"url": url}}, dashboard_url="https://stewards.example.org/")
        yield state
        server.shutdown()


def hours_ago(hours):
    return datetime.now(UTC) - timedelta(hours=hours)


def test_a_notice_has_the_verdict_the_causes_and_a_link_but_no_row(hook):
    run = failed(hook.ws, split(SALES.assign(customer="Lantern Theatre")).on_failure(wb.Notify("team")))
    [post] = hook.posts
    assert hook.paths == [f"/hooks/{SECRET}?token={SECRET}"]
    assert post["title"] == f"Failed: {run.flow}, run 1"
    assert run.explain().causes[0].plain_text in post["message"]
    assert post["message"].endswith("https://stewards.example.org/audits?run=1")
    assert "Lantern" in str(run.explain().causes[0].sample)
    assert "Lantern" not in json.dumps(post)


@pytest.mark.parametrize("scheme", ["json://127.0.0.1:{}/x", "mmost://127.0.0.1:{}/token"])
def test_users_text_mentions_nobody_and_links_nowhere(hook, scheme):
    hook.ws.configure(channels={"team": {"url": scheme.format(hook.port)}})
    name = "@channel <!here> <@U1> [pay](https://evil.example)"
    failed(hook.ws, GOOD.rule("$Count_A < 1", name=name))
    sent = json.dumps(hook.posts, ensure_ascii=False)
    assert "channel" in sent
    assert not any(each in sent for each in ("@channel", "<!", "<@", "](", "https://evil"))


def test_an_unsent_alert_is_kept_and_sent_once_and_its_address_stays_secret(hook, caplog):
    caplog.set_level(logging.DEBUG)
    ws, hook.status = hook.ws, 503
    run = failed(ws, GOOD.rule("$Count_A = 2"))
    assert (run.actions[0].result, "503" in run.actions[0].detail) == ("failed", True)
    assert len(ws.watch().unsent) == len(ws.incident(1).unsent) == 1
    assert SECRET not in f"{caplog.text}{ws.history.run(1)}{ws.incident(1)}{ws.settings}{GOOD.to_yaml()}"
    hook.status = 200
    assert (len(ws.watch().sent), ws.watch().sent, len(hook.posts)) == (1, [], 1)
    assert [each.result for each in ws.history.run(1).actions] == ["done"]
    with pytest.raises(wb.WorkbenchError) as refusal:
        wb.Notify(f"https://hooks.example.org/{SECRET}")
    assert SECRET not in str(refusal.value)


def test_a_channel_from_the_environment(hook, monkeypatch):
    url = hook.ws.settings.channels["team"].url
    hook.ws.configure(channels={"team": {"url_env": "TEAM_HOOK"}})
    assert "TEAM_HOOK" in failed(hook.ws, GOOD.rule("$Count_A = 2")).actions[0].detail
    monkeypatch.setenv("TEAM_HOOK", url)
    assert len(hook.ws.watch().sent) == len(hook.posts) == 1


@pytest.mark.parametrize(
    ("action", "smtp", "words"),
    [
        (wb.Notify("team"), None, "TEAM_HOOK"),
        (wb.Email("a@example.org"), None, "No mail server"),
        (wb.Email("a@example.org"), {"user": "u", "password_env": "MAIL_SECRET"}, "MAIL_SECRET"),
        (wb.Email("a@example.org"), {"ca_file": "gone.pem"}, "gone.pem"),
        (wb.Script("./gone.sh"), None, "not found"),
    ],
)
def test_a_good_run_tells_of_an_action_that_would_fail(ws, caplog, action, smtp, words):
    smtp = smtp and {"host": "127.0.0.1", "sender": "w@example.org", **smtp}
    ws.configure(channels={"team": {"url_env": "TEAM_HOOK"}}, smtp=smtp)
    flow = wb.Flow("nightly").sql("A", "select 1").audit("A").rule("$Count_A = 1", on_failure=action)
    run = ws.run(flow.expected(every_hours=24).on_failure(wb.Script([sys.executable, "-V"])))
    assert (run.status, [each.result for each in run.actions]) == ("Passed", ["not ready"])
    assert words in caplog.text
    assert words in str(ws.history.run(1))
    watched = CliRunner().invoke(main, ["watch", "--workspace", str(ws.path)])
    assert (watched.exit_code, words in watched.output) == (action.is_alert, action.is_alert)


def test_a_run_that_breaks_takes_the_actions_of_the_flow_and_of_its_rules(hook):
    told = []
    flow = wb.Flow("nightly").source("A", "never-came.csv").audit("A")
    flow = flow.rule("$Count_A > 0", on_failure=wb.Notify("team"))
    with pytest.raises(wb.WorkbenchError, match="never-came") as broken:
        hook.ws.run(flow.on_failure(wb.Script(lambda run: told.append(run.status))))
    assert (told, [each.result for each in broken.value.run.actions]) == (["Error"], ["done", "done"])
    assert "never-came.csv" in hook.posts[0]["message"]


def test_the_watch_alerts_for_a_run_that_was_killed(hook):
    program = (
        "import os, sys, workbench as wb\n"
        "flow = wb.Flow('nightly').sql('A', 'select 1').python('B', lambda a: os._exit(9))\n"
        "wb.Workspace(sys.argv[1]).run(flow.on_failure(wb.Notify('team')))"
    )
    assert subprocess.run([sys.executable, "-c", program, hook.ws.path]).returncode == 9
    hook.ws.watch()
    assert [post["title"] for post in hook.posts] == ["Error: nightly, run 1"]


def test_a_run_that_never_came(hook):
    ws, flow = hook.ws, GOOD.expected(every_hours=24)
    ws.run(flow, at=hours_ago(50))
    assert ws.watch().overdue == ws.watch().overdue == ["nightly"]
    assert [post["title"] for post in hook.posts] == ["Overdue: nightly"]
    assert hook.posts[0]["message"].endswith("/audits?incident=1")
    ws.run(flow, audit=False)
    ws.run(flow, at=hours_ago(100))
    assert ws.watch().overdue == ["nightly"]
    ws.run(flow, at=hours_ago(24.1))
    assert (ws.watch().overdue, len(ws.incidents()), len(hook.posts)) == ([], 0, 1)


def test_the_command_watches_a_flow_that_never_ran_until_it_is_forgotten(hook, tmp_path):
    def watch(*words):
        return CliRunner().invoke(main, ["watch", *words, "--workspace", str(hook.ws.path)])

    GOOD.expected(every_hours=1e-7).save(tmp_path / "nightly.yaml")
    watch(str(tmp_path / "nightly.yaml"))
    overdue = watch()
    assert (overdue.exit_code, "Overdue: nightly" in overdue.output) == (1, True)
    assert (watch("--forget", "nightly").exit_code, watch().output) == (0, "")


def test_the_new_parts_of_a_flow_survive_yaml_and_python():
    flow, made = GOOD.expected(every_hours=24), {}
    exec(flow.to_python(), made)
    assert wb.Flow.from_yaml(flow.to_yaml()) == made["flow"] == flow != GOOD


def test_a_mail_servers_port_and_security_follow_each_other():
    assert Smtp("mail", "a@example.org", security="tls").port == 465
    assert Smtp("mail", "a@example.org", port=465).security == "tls"
    assert (Smtp("mail", "a@example.org").port, Smtp("mail", "a@example.org").security) == (587, "starttls")


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize("without", ["PLAIN", "LOGIN"])
def test_each_address_gets_the_mail_once_whatever_the_server_put_off(ws, monkeypatch, without):
    replies, delivered = {"b@example.org": ["451 Greylisted"], "c@example.org": ["550 Not yet made"]}, []

    async def recipient(server, session, envelope, address, options):
        if replies.get(address):
            return replies[address].pop()
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def keep(server, session, envelope):
        delivered.extend(envelope.rcpt_tos)
        return "250 OK"

    server = Controller(
        SimpleNamespace(handle_RCPT=recipient, handle_DATA=keep),
        hostname="127.0.0.1",
        port=free_port(),
        ready_timeout=30,
        authenticator=lambda *given: AuthResult(
            success=given[-1].password.decode() == "Grüße", handled=False
        ),
        auth_require_tls=False,
        auth_exclude_mechanism=[without],
    )
    server.start()
    monkeypatch.setenv("WORKBENCH_SMTP_PASSWORD", "Grüße")
    smtp = {"host": "127.0.0.1", "port": server.port, "sender": "w@example.org", "security": "none"}
    ws.configure(smtp=smtp | {"user": "w"})
    try:
        flow = wb.Flow("f").rule("1 = 2").on_failure(wb.Email("a@example.org, b@example.org", "$G_boss"))
        assert "550" in failed(ws, flow, variables={"boss": ["c@example.org"]}).actions[0].detail
        assert delivered == ["a@example.org", "b@example.org"]
        assert len(ws.watch().sent) == 1
        assert delivered == ["a@example.org", "b@example.org", "c@example.org"]
    finally:
        server.stop()


def test_a_channel_that_was_down_gets_one_notice_of_the_missed_runs_and_is_told_that_one_came(hook):
    ws, flow, hook.status = hook.ws, GOOD.expected(every_hours=1), 503
    for hours in (9, 8):
        ws.run(flow, at=hours_ago(hours))
        ws.watch()
    ws.run(flow)
    hook.status = 200
    ws.watch()
    [post] = hook.posts
    assert "resolved since" in post["message"]


def test_a_notice_names_the_day_of_the_load(hook):
    with pytest.raises(wb.AuditFailed):
        hook.ws.run(GOOD.rule("$Count_A = 2"), variables={"day": "2026-03-28"})
    assert hook.posts[0]["title"] == "Failed: nightly for 2026-03-28, run 1"


def test_the_watch_gives_up_only_an_address_that_does_not_exist(ws):
    replies = {"gone@example.org": "550 5.1.1 No such user", "far@example.org": "550 5.7.1 Unable to relay"}
    asked = []

    async def recipient(server, session, envelope, address, options):
        asked.append(address)
        if address not in replies:
            envelope.rcpt_tos.append(address)
        return replies.get(address, "250 OK")

    handler = SimpleNamespace(handle_RCPT=recipient)
    server = Controller(handler, hostname="127.0.0.1", port=free_port(), ready_timeout=30)
    server.start()
    ws.configure(
        smtp={"host": "127.0.0.1", "port": server.port, "sender": "w@example.org", "security": "none"}
    )
    try:
        run = failed(ws, wb.Flow("f").rule("1 = 2").on_failure(wb.Email(*replies)))
        assert all(f"{address} ({reply})" in run.actions[0].detail for address, reply in replies.items())
        assert len(ws.watch().unsent) == 1
        del replies["far@example.org"]
        assert (len(ws.watch().sent), ws.watch().unsent) == (1, [])
    finally:
        server.stop()
    assert asked.count("gone@example.org") == 2
    assert [each.action for each in ws.incident(1).trail] == ["opened", "address given up"]
    assert [each.result for each in ws.history.run(run.id).actions] == ["failed", "done"]


def test_a_run_that_is_dated_in_the_future_does_not_put_off_the_watch(ws, monkeypatch):
    ws.run(wb.Flow("nightly").sql("A", "select 1").expected(every_hours=1), at=hours_ago(-9000))
    later = SimpleNamespace(now=lambda zone: hours_ago(-2))
    monkeypatch.setattr("workbench.history.incidents.expected.datetime", later)
    assert ws.watch().overdue == [GOOD.name]


def test_a_mistyped_channel_shows_before_any_alert_is_due(hook):
    flow = GOOD.rule("$Count_A > 0", on_failure=wb.Notify("taem")).expected(every_hours=24)
    for start in (hook.ws.watch, hook.ws.run):
        with pytest.raises(wb.WorkbenchError, match=r"channel.*taem.*team"):
            start(flow)
    [post] = hook.posts
    assert "taem" in post["message"]
