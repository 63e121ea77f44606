"""Argon2 hashes of passwords."""

import secrets
from functools import cache

from workbench.errors import WorkbenchError

SHORTEST, LONGEST = 8, 1024


def hash_password(password: str) -> str:
    from argon2 import PasswordHasher

    if not SHORTEST <= len(password) <= LONGEST:
        raise WorkbenchError(f"A password needs {SHORTEST} to {LONGEST:,} characters.")
    return PasswordHasher().hash(password)


def matches(stored_hash: str | None, password: str) -> bool:
    """Takes as long with no hash, so that the time does not tell which names exist."""
    from argon2 import PasswordHasher
    from argon2.exceptions import VerificationError

    try:
        return PasswordHasher().verify(stored_hash or _unguessable_hash(), password)
    except VerificationError:
        return False


@cache
def _unguessable_hash() -> str:
    return hash_password(secrets.token_urlsafe())
