"""Sessions, kept in the store so that any server, command or page can end them."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from workbench.accounts.users import User, as_user
from workbench.store.database import Store
from workbench.store.tables.accounts import sessions, users

LIFETIME = timedelta(hours=12)


@dataclass(frozen=True)
class Session:
    id: str
    """The digest of the token. A copy of the store therefore signs nobody in."""
    user: User


class Sessions:
    def __init__(self, store: Store) -> None:
        self._store = store

    def start(self, name: str) -> str:
        """The token, which only the browser keeps."""
        token, now = secrets.token_urlsafe(32), datetime.now(UTC)
        with self._store.write() as connection:
            connection.execute(sessions.delete().where(sessions.c.expires_at < now))
            connection.execute(
                sessions.insert().values(id=digest(token), user_name=name, expires_at=now + LIFETIME)
            )
        return token

    def find(self, token: str) -> Session | None:
        return self.alive([digest(token)]).get(digest(token))

    def alive(self, ids: Collection[str]) -> dict[str, Session]:
        query = (
            sa.select(sessions.c.id, users)
            .join_from(sessions, users)
            .where(sessions.c.id.in_(ids), sessions.c.expires_at > datetime.now(UTC), users.c.roles != "")
        )
        with self._store.read() as connection:
            return {row.id: Session(row.id, as_user(row)) for row in connection.execute(query)}

    def end(self, session: Session) -> None:
        with self._store.write() as connection:
            connection.execute(sessions.delete().where(sessions.c.id == session.id))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
