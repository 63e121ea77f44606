"""Users and their roles."""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import sqlalchemy as sa

from workbench.accounts.passwords import hash_password, matches
from workbench.calls import public
from workbench.errors import WorkbenchError, unknown
from workbench.settings import EMAIL_ADDRESS
from workbench.store.database import Store
from workbench.store.tables.accounts import sessions, users

ROLES = ("viewer", "reviewer", "approver", "administrator")
AUDIT_ROLES = ("viewer", "administrator")
"""Either lets a user see the audits."""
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
    has_password: bool = False
    must_change_password: bool = False

    @property
    def listed_roles(self) -> list[str]:
        return [role for role in ROLES if role in self.roles]


@public
class Accounts:
    """`by` names the signed-in user who asks for a change, who must then be an administrator.

    A password that is `temporary`, as is any that `by` sets for someone else, is changed at its first use.
    """

    def __init__(self, store: Store, on_leave: Callable[[sa.Connection, str, str | None], None]) -> None:
        """`on_leave` takes a name out of the reviews' teams, in the transaction that removes its user."""
        self.store, self._on_leave = store, on_leave

    def add(
        self,
        name: str,
        password: str | None = None,
        *,
        roles: Iterable[str] = DEFAULT_ROLES,
        email: str | None = None,
        temporary: bool = False,
        by: str | None = None,
    ) -> User:
        """With no password, the user can come in only through the company's sign-on."""
        check_name(name)
        values = {
            "email": _checked_email(email),
            "roles": " ".join(checked_roles(roles)),
            "subject": None,
            **_password_values(password, temporary or by is not None),
        }
        with self.store.write() as connection:
            self.check_administrator(connection, by)
            if (taken := _spelled_like(connection, name)) is not None:
                raise WorkbenchError(f"There is already a user {taken.name}. Choose another name.")
            if connection.execute(users.update().where(users.c.name == name).values(values)).rowcount:
                # The name was someone else's, and a script may have put it back into their teams.
                self._on_leave(connection, name, by)
            else:
                connection.execute(users.insert().values(name=name, **values))
            return as_user(connection.execute(users.select().where(users.c.name == name)).one())

    def remove(self, name: str, *, by: str | None = None) -> None:
        """Ends the user's sessions and takes them out of every team. Their decisions keep their name."""
        if name == by:
            raise WorkbenchError("You cannot remove yourself. Ask another administrator.")
        self._change(name, by, {"roles": "", "password_hash": None, "email": None})

    def change(
        self,
        name: str,
        *,
        roles: Iterable[str] | EllipsisType = ...,
        email: str | EllipsisType | None = ...,
        password: str | EllipsisType | None = ...,
        temporary: bool = False,
        by: str | None = None,
    ) -> None:
        """All of it, or nothing. A new password ends the user's sessions; None switches to the sign-on."""
        values: dict[str, Any] = {"name": name}
        if not isinstance(roles, EllipsisType):
            values["roles"] = " ".join(checked_roles(roles))
            if name == by and "administrator" not in values["roles"]:
                raise WorkbenchError(
                    "You cannot give up your own administrator role. Ask another administrator."
                )
        if not isinstance(email, EllipsisType):
            values["email"] = _checked_email(email)
        if not isinstance(password, EllipsisType):
            values |= _password_values(password, temporary or by not in (None, name))
        self._change(name, by, values)

    def set_password(self, name: str, password: str, *, by: str | None = None) -> None:
        self.change(name, password=password, by=by)

    def set_roles(self, name: str, roles: Iterable[str], *, by: str | None = None) -> None:
        self.change(name, roles=roles, by=by)

    def change_own_password(self, name: str, password: str) -> None:
        if self.verify(name, password):
            raise WorkbenchError("That is the password that you have. Choose another.")
        self.change(name, password=password)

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

    def check_administrator(self, connection: sa.Connection, by: str | None) -> None:
        if by is not None and "administrator" not in (self.roles_of(connection, by) or ()):
            raise WorkbenchError(f"Only an administrator can do that, and {by} is not one.")

    def _row(self, name: str) -> sa.Row[Any] | None:
        if not _NAME.fullmatch(name):
            return None
        with self.store.read() as connection:
            return connection.execute(users.select().where(users.c.name == name, _ACTIVE)).first()

    def _change(self, name: str, by: str | None, values: dict[str, Any]) -> None:
        with self.store.write() as connection:
            self.check_administrator(connection, by)
            change = users.update().where(users.c.name == name, _ACTIVE).values(values)
            if not connection.execute(change).rowcount:
                raise unknown("user", name, [user.name for user in _everyone(connection)])
            if values.get("roles") == "":
                self._on_leave(connection, name, by)
            if "password_hash" in values:
                connection.execute(sessions.delete().where(sessions.c.user_name == name))


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise WorkbenchError(
            f"{name!r} cannot be a user's name. Use up to 100 letters and digits, "
            "with spaces or . @ ' \\ + - _ between them."
        )


def _password_values(password: str | None, temporary: bool) -> dict[str, Any]:
    if password is None:
        return {"password_hash": None, "password_is_temporary": False, "subject": None}
    return {"password_hash": hash_password(password), "password_is_temporary": temporary}


def checked_roles(roles: Iterable[str]) -> list[str]:
    wanted = {roles} if isinstance(roles, str) else set(roles)
    for role in wanted.difference(ROLES):
        raise unknown("role", role, ROLES)
    if not wanted:
        raise WorkbenchError(f"Give at least one role: {', '.join(ROLES)}.")
    return [role for role in ROLES if role in wanted]


def as_user(row: sa.Row[Any]) -> User:
    return User(
        row.name,
        frozenset(row.roles.split()),
        row.email,
        bool(row.password_hash),
        bool(row.password_is_temporary),
    )


def _checked_email(email: str | None) -> str | None:
    if email and not EMAIL_ADDRESS.fullmatch(email):
        raise WorkbenchError(f"{email!r} is not an email address.")
    return email or None


def _everyone(connection: sa.Connection) -> list[User]:
    return [as_user(row) for row in connection.execute(users.select().where(_ACTIVE).order_by(users.c.name))]


def _spelled_like(connection: sa.Connection, name: str) -> User | None:
    return next((user for user in _everyone(connection) if user.name.casefold() == name.casefold()), None)
