"""The errors that a user can cause, and the words that messages and reports share."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

_MOST_CHOICES_SHOWN = 20
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))
_QUOTED = re.compile(r"""(?<!\w)['"].*['"]""", re.DOTALL)
_OPTION = re.compile(r"""\b(types=\{"[^"]*": "\w+"\}|(dates|decimal|encoding|mode|overflow)="[\w.,-]+")""")
_DUCKDB_INTERRUPTS = ("Query interrupted", "failed: KeyboardInterrupt:")
_LIBRARIES = (__file__.removesuffix("errors.py"), os.__file__.removesuffix("os.py"))


class WorkbenchError(Exception):
    """Says what went wrong, where, and what to do."""

    run: Any = None
    """The recorded run, if this error ended one."""
    plain = ""
    """The message without row values, where these are not all in quotes."""

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the user's own lines and the message, and none of our frames."""
        from traceback import extract_tb

        lines = []
        for error in filter(None, [self, self.__cause__]):
            for frame in extract_tb(error.__traceback__):
                if "site-packages" not in frame.filename and not frame.filename.startswith(_LIBRARIES):
                    place = "" if frame.name == "<module>" else f" in {frame.name}"
                    lines.append(f"Line {frame.lineno}{place}: {frame.line}")
        return [*lines, f"{type(self).__name__}: {self}"]


def was_interrupted(error: BaseException | None) -> bool:
    """DuckDB may answer Ctrl-C with an error of its own, and so may a clean-up that it has upset."""
    if error is None or isinstance(error, WorkbenchError):
        return False
    if isinstance(error, KeyboardInterrupt) or str(error).rstrip().endswith(_DUCKDB_INTERRUPTS):
        return True
    return was_interrupted(error.__cause__ or error.__context__)


def without_quoted(message: str) -> str:
    """Our own messages put a row's values in quotes."""
    # The quotes of a remedy, as in dates="dmy", neither begin nor end a value.
    quoted = _QUOTED.search(_OPTION.sub(lambda option: " " * len(option[0]), message))
    return f"{message[: quoted.start()]}'•••'{message[quoted.end() :]}" if quoted else message


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def ago(moment: datetime) -> str:
    seconds = max(1, int((datetime.now(UTC) - moment).total_seconds()))
    unit, length = next((unit for unit in _UNITS if seconds >= unit[1]), ("second", 1))
    return f"{counted(seconds // length, unit)} ago"


def advice(name: str, choices: Iterable[str]) -> str:
    """The nearest valid name or, where none is near, the valid names."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]}?"
    return listing(by_folded.values())


def listing(choices: Iterable[str]) -> str:
    names = list(choices)
    if not names:
        return "There are none."
    hidden = len(names) - _MOST_CHOICES_SHOWN
    more = f" and {hidden} more" if hidden > 0 else ""
    return f"Choose from: {', '.join(names[:_MOST_CHOICES_SHOWN])}{more}."


def unknown(kind: str, name: str, choices: Iterable[str], where: str = "") -> WorkbenchError:
    """For example: No column amont in ORDERS. Did you mean amount? Choose from: id, amount."""
    names = list(choices)
    hints = dict.fromkeys([advice(name, names), listing(names)])
    return WorkbenchError(f"No {kind} {name}{f' in {where}' if where else ''}. {' '.join(hints)}")
