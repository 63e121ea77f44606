import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from workbench.accounts import throttle
from workbench.accounts.sessions import Sessions
from workbench.accounts.throttle import TooManyAttempts, attempt_sign_in
from workbench.cli.main import main
from workbench.errors import WorkbenchError
from workbench.store.tables.accounts import sessions, sign_in_attempts, users

PASSWORD = "correct horse"


def test_only_an_argon2_hash_and_a_digest_of_the_token_are_stored(any_ws):
    any_ws.accounts.add("ana", PASSWORD)
    token = Sessions(any_ws.store).start("ana")
    with any_ws.store.read() as connection:
        stored = str([connection.execute(table.select()).all() for table in (users, sessions)])
    assert "$argon2id$" in stored and PASSWORD not in stored and token not in stored
    assert any_ws.accounts.verify("ana", PASSWORD).name == "ana"
    assert any_ws.accounts.verify("ana", PASSWORD + " ") is None
    assert any_ws.accounts.verify("a\0na", PASSWORD) is None


def test_a_user_without_a_password_cannot_sign_in_with_any(ws):
    ws.accounts.add("ana")
    assert ws.accounts.verify("ana", "") is None


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ANA", {}, "already a user ana"),
        ("<b>", {}, "cannot be a user's name"),
        ("ben\n", {}, "cannot be a user's name"),
        ("ben", {"password": "short"}, "needs 8 to"),
        ("ben", {"roles": ["reviwer"]}, "Did you mean reviewer"),
        ("ben", {"roles": []}, "at least one role"),
        ("ben", {"email": "a@b\nBcc: c@d"}, "not an email address"),
        ("ben", {"by": "ana"}, "Only an administrator"),
    ],
)
def test_refused_users(ws, name, options, message):
    ws.accounts.add("ana")
    with pytest.raises(WorkbenchError, match=message):
        ws.accounts.add(name, **options)
    assert [user.name for user in ws.accounts.list()] == ["ana"]


def test_an_administrator_cannot_lock_themselves_out_and_a_former_one_changes_nothing(ws):
    accounts = ws.accounts
    for name in ("ada", "eve"):
        accounts.add(name, roles=["administrator"])
    with pytest.raises(WorkbenchError, match="remove yourself"):
        accounts.remove("ada", by="ada")
    with pytest.raises(WorkbenchError, match="your own administrator role"):
        accounts.set_roles("ada", ["viewer"], by="ada")
    accounts.set_roles("eve", ["viewer"], by="ada")
    with pytest.raises(WorkbenchError, match="Only an administrator"):
        accounts.set_roles("eve", ["administrator"], by="eve")


def test_sessions_end_with_sign_out_a_new_password_removal_and_time(any_ws):
    accounts, kept = any_ws.accounts, Sessions(any_ws.store)

    def expire(_):
        with any_ws.store.write() as connection:
            connection.execute(sessions.update().values(expires_at=datetime.now(UTC)))

    def remove_and_add_again(_):
        accounts.remove("ana")
        accounts.add("ana")

    accounts.add("ana")
    for end in (
        kept.end,
        lambda _: accounts.set_password("ana", PASSWORD),
        remove_and_add_again,
        expire,
    ):
        token = kept.start("ana")
        assert kept.find(token).user.name == "ana"
        end(kept.find(token))
        assert kept.find(token) is None


def test_guesses_sent_together_are_throttled_for_a_while_and_for_that_address(any_ws):
    any_ws.accounts.add("ana", PASSWORD)

    def guess(password, address="first"):
        try:
            return attempt_sign_in(any_ws.accounts, "Ana", password, address)
        except TooManyAttempts:
            return "refused"

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(guess, ["wrong"] * 9))
    assert answers.count(None) == throttle.MOST_FOR_NAME_AT_ADDRESS
    assert guess(PASSWORD) == "refused"
    assert guess(PASSWORD, "second").name == "ana"
    with any_ws.store.write() as connection:
        earlier = datetime.now(UTC) - timedelta(minutes=throttle.WINDOW_MINUTES + 1)
        connection.execute(sign_in_attempts.update().values(made_at=earlier))
    assert guess(PASSWORD).name == "ana"


def test_the_user_command(ws):
    def run(*arguments, typed=None):
        return CliRunner().invoke(main, ["user", *arguments, "--workspace", str(ws.path)], input=typed)

    assert "No users yet" in run("list").output
    assert run("add", "ana", "--password-stdin", "--email", "a@example.org", typed=PASSWORD).exit_code == 0
    assert run("roles", "ana", "administrator").exit_code == 0
    assert json.loads(run("list", "--json").output) == [
        {"name": "ana", "roles": ["administrator"], "email": "a@example.org"}
    ]
    assert "another one" not in run("password", "ana", typed="another one\nanother one\n").output
    assert ws.accounts.verify("ana", "another one")
    mistyped = run("remove", "anna")
    assert mistyped.exit_code == 2 and "Did you mean ana?" in mistyped.output
    assert run("remove", "ana").exit_code == 0
    assert ws.accounts.list() == []


def test_the_commands_set_temporary_passwords_and_hand_work_over(ws):
    def user(words):
        arguments = ["user", *words.split(), "--workspace", str(ws.path)]
        return CliRunner().invoke(main, arguments, input="a long password\n").output

    user("add ana --password-stdin")
    user("add cy --password-stdin --keep-password")
    assert [each.must_change_password for each in ws.accounts.list()] == [True, False]
    review = ws.add_review("customers", reviewers=["ana"])
    assert "customers, team default: 0 to review, now with cy." in user("remove ana --hand-over-to cy")
    assert list(review.setup.reviewers) == ["cy"]
    user("password cy --no-password")
    assert not ws.accounts.find("cy").has_password
