"""A limit on guessing passwords, shared by every server on the store."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from workbench.accounts.sessions import digest
from workbench.accounts.users import Accounts, User
from workbench.errors import WorkbenchError
from workbench.store.tables.accounts import sign_in_attempts as attempts

WINDOW_MINUTES = 5
MOST_FOR_NAME_AT_ADDRESS, MOST_FOR_NAME, MOST_AT_ADDRESS = 5, 25, 100


class TooManyAttempts(WorkbenchError):
    pass


def attempt_sign_in(accounts: Accounts, name: str, password: str, address: str) -> User | None:
    # People type their password into the box for the name, so the name is not kept as typed.
    name_digest, now = digest(name.casefold()), datetime.now(UTC)
    same_name, same_address = attempts.c.name_digest == name_digest, attempts.c.address == address
    limits = [
        (same_name & same_address, MOST_FOR_NAME_AT_ADDRESS),
        (same_name, MOST_FOR_NAME),
        (same_address, MOST_AT_ADDRESS),
    ]
    # An attempt counts as wrong until it proves right, so that guesses sent together gain nothing.
    with accounts.store.write() as connection:
        if not accounts.store.is_sqlite:
            connection.exec_driver_sql(f"lock table {attempts.name} in exclusive mode")
        connection.execute(
            attempts.delete().where(attempts.c.made_at < now - timedelta(minutes=WINDOW_MINUTES))
        )
        for condition, most in limits:
            if connection.execute(sa.select(sa.func.count()).where(condition)).scalar_one() >= most:
                raise TooManyAttempts(f"Too many attempts. Wait {WINDOW_MINUTES} minutes, then try again.")
        connection.execute(attempts.insert().values(name_digest=name_digest, address=address, made_at=now))
    known = accounts.find_in_any_case(name)
    user = accounts.verify(known.name if known else name, password)
    if user:
        with accounts.store.write() as connection:
            connection.execute(attempts.delete().where(same_name, same_address))
    return user
