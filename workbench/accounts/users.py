"""Users and their roles."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from workbench.accounts.passwords import hash_password, matches
from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.settings import EMAIL_ADDRESS
from workbench.store.database import Store
from workbench.store.tables.accounts import sessions, users

ROLES = ("viewer", "reviewer", "approver", "administrator")
DEFAULT_ROLES = ("viewer", "reviewer", "approver")
"""Enough for the work of any review that names the user, and for no other."""

_NAME = re.compile(r"\w([\w .@'\\+-]{0,98}\w)?")
_ACTIVE = users.c.roles != ""
_ROLES_OF = sa.select(users.c.roles).where(users.c.name == sa.bindparam("name"))


@dataclass(frozen=True)
class User:
    name: str
    roles: frozenset[str]
    email: str | None = None

    @property
    def listed_roles(self) -> list[str]:
        return [role for role in ROLES if role in self.roles]


@public
class Accounts:
    """`by` names the signed-in user who asks for a change, who must then be an administrator."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def add(
        self,
        name: str,
        password: str | None = None,
        *,
        roles: Iterable[str] = DEFAULT_ROLES,
        email: str | None = None,
        by: str | None = None,
    ) -> User:
        """With no password, the user can come in only through a sign-on proxy."""
        if not _NAME.fullmatch(name):
            raise WorkbenchError(
                f"{name!r} cannot be a user's name. Use up to 100 letters and digits, "
                "with spaces or . @ ' \\ + - _ between them."
            )
        granted = checked_roles(roles)
        values = {
            "email": _checked_email(email),
            "roles": " ".join(granted),
            "password_hash": None if password is None else hash_password(password),
        }
        with self.store.write() as connection:
            self._authorize(connection, by)
            if (taken := _spelled_like(connection, name)) is not None:
                raise WorkbenchError(f"There is already a user {taken.name}. Choose another name.")
            if not connection.execute(users.update().where(users.c.name == name).values(values)).rowcount:
                connection.execute(users.insert().values(name=name, **values))
        return User(name, frozenset(granted), email or None)

    def remove(self, name: str, *, by: str | None = None) -> None:
        """Ends the user's sessions. Their decisions keep their name."""
        if name == by:
            raise WorkbenchError("You cannot remove yourself. Ask another administrator.")
        self._change(name, by, roles="", password_hash=None, email=None)

    def set_password(self, name: str, password: str, *, by: str | None = None) -> None:
        """Ends the user's sessions."""
        self._change(name, by, password_hash=hash_password(password))

    def set_roles(self, name: str, roles: Iterable[str], *, by: str | None = None) -> None:
        checked = checked_roles(roles)
        if name == by and "administrator" not in checked:
            raise WorkbenchError("You cannot give up your own administrator role. Ask another administrator.")
        self._change(name, by, roles=" ".join(checked))

    def set_email(self, name: str, email: str | None, *, by: str | None = None) -> None:
        self._change(name, by, email=_checked_email(email))

    def list(self) -> builtins.list[User]:
        with self.store.read() as connection:
            return _everyone(connection)

    def find(self, name: str) -> User | None:
        row = self._row(name)
        return None if row is None else as_user(row)

    def find_in_any_case(self, name: str) -> User | None:
        with self.store.read() as connection:
            return _spelled_like(connection, name)

    def verify(self, name: str, password: str) -> User | None:
        row = self._row(name)
        correct = matches(None if row is None else row.password_hash, password)
        return as_user(row) if row is not None and correct else None

    def roles_of(self, connection: sa.Connection, name: str) -> frozenset[str] | None:
        """None for a name that never had an account; empty for a removed user."""
        roles = connection.execute(_ROLES_OF, {"name": name}).scalar()
        return None if roles is None else frozenset(roles.split())

    def _row(self, name: str) -> sa.Row[Any] | None:
        if not _NAME.fullmatch(name):
            return None
        with self.store.read() as connection:
            return connection.execute(users.select().where(users.c.name == name, _ACTIVE)).first()

    def _authorize(self, connection: sa.Connection, by: str | None) -> None:
        if by is not None and "administrator" not in (self.roles_of(connection, by) or ()):
            raise WorkbenchError("Only an administrator can change users.")

    def _change(self, name: str, by: str | None, **values: str | None) -> None:
        with self.store.write() as connection:
            self._authorize(connection, by)
            change = users.update().where(users.c.name == name, _ACTIVE).values(values)
            if not connection.execute(change).rowcount:
                raise unknown("user", name, [user.name for user in _everyone(connection)])
            if "password_hash" in values:
                connection.execute(sessions.delete().where(sessions.c.user_name == name))


def checked_roles(roles: Iterable[str]) -> list[str]:
    wanted = {roles} if isinstance(roles, str) else set(roles)
    for role in wanted.difference(ROLES):
        raise unknown("role", role, ROLES)
    if not wanted:
        raise WorkbenchError(f"Give at least one role: {', '.join(ROLES)}.")
    return [role for role in ROLES if role in wanted]


def as_user(row: sa.Row[Any]) -> User:
    return User(row.name, frozenset(row.roles.split()), row.email)


def _checked_email(email: str | None) -> str | None:
    if email and not EMAIL_ADDRESS.fullmatch(email):
        raise WorkbenchError(f"{email!r} is not an email address.")
    return email or None


def _everyone(connection: sa.Connection) -> list[User]:
    return [as_user(row) for row in connection.execute(users.select().where(_ACTIVE).order_by(users.c.name))]


def _spelled_like(connection: sa.Connection, name: str) -> User | None:
    return next((user for user in _everyone(connection) if user.name.casefold() == name.casefold()), None)
