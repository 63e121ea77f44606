"""Builds the statement of sql() so that no substituted value can change its structure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from workbench.rules.values import PLAIN_NUMBER, Known, Unusable, Value, as_text, describe, is_moment, publish


@dataclass(frozen=True, eq=False)
class Parameter:
    """A value to bind, or to quote in the datastore's dialect."""

    value: Value

    # Python holds 1, 1.0 and True equal, and a cache of statements must not.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Parameter) and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(repr(self.value))


Statement: TypeAlias = tuple[str | Parameter, ...]

_SLOT = "\0"
_PLAIN_NAME = re.compile(r"[^\W\d]\w*(\.\w+)*")
_PLAIN_MOMENT = re.compile(r"[0-9T :.+-]+")
# What any common dialect takes as text, a quoted name or a comment. Each may run to the end, unclosed.
_ENCLOSED = re.compile(
    r"""(?P<text>'(?:[^']|'')*+')|'.*|"[^"]*"?|`[^`]*`?|\[[^]]*\]?|(?:--|\#)[^\n]*"""
    r"""|/\*.*?(?:\*/|\Z)|(?P<tag>\$\w*\$).*?(?:(?P=tag)|\Z)""",
    re.DOTALL,
)
# Dialects disagree on where these end, so nothing after one is known to be outside quotes.
_DISPUTED = re.compile(r"""['"].*\\['"]|/\*.*/\*|(?:--|\#|\[).*['"`]""", re.DOTALL)


def build(pieces: Sequence[tuple[str, Known | None]]) -> Statement:
    """Each piece is the rule's own SQL, marked "", or the value of a substitution, marked "[" or "{"."""
    sql, values = "", []
    for bracket, value in pieces:
        if bracket == "{":
            sql += _SLOT
            values.append(publish(value))
        elif bracket == "[":
            text = _plain(value, quoted=sql.count("'") % 2 == 1)
            # 5 -[ -1 ] must not start a comment.
            sql += " " + text if sql.endswith("-") and text.startswith("-") else text
        else:
            sql += str(value)
    if sql.count(_SLOT) != len(values):
        raise Unusable("A statement cannot hold a NUL character")
    sql, values = _lift_quoted(sql, values)
    first, *later = sql.split(_SLOT)
    parts: list[str | Parameter] = []
    for parameter, text in zip(values, later, strict=True):
        # A letter before a quote, as in E'...', changes how the quoted text is read.
        parts += [first + " " if re.search(r"[\w'&]\Z", first[-1:]) else first, Parameter(parameter)]
        first = text
    return tuple(part for part in [*parts, first] if part != "")


def _plain(value: Known | None, quoted: bool) -> str:
    if value is not None:
        text = as_text(value)
        if PLAIN_NUMBER.fullmatch(text) or _PLAIN_NAME.fullmatch(text):
            return text
        if quoted and is_moment(value) and _PLAIN_MOMENT.fullmatch(text):
            return text
    shown = "NULL" if value is None else describe(value)
    raise Unusable(f"[ ] and || take only numbers and plain names; use {{ }} for {shown}")


def _lift_quoted(sql: str, values: list[Value]) -> tuple[str, list[Value]]:
    """A quoted SQL string with a { } inside becomes one value as a whole."""
    result, lifted, done, disputed = "", [], 0, False
    pending = iter(values)
    for found in [*_ENCLOSED.finditer(sql), None]:
        between, enclosed = sql[done : found.start() if found else None], found[0] if found else ""
        if _SLOT in between + enclosed and disputed:
            raise Unusable("Databases read the quotes before this { } differently; simplify them")
        lifted += [next(pending) for _ in range(between.count(_SLOT))]
        if found and _SLOT in enclosed:
            if not found["text"]:
                raise Unusable("A { } cannot stand in a comment, a quoted name or an unclosed quote")
            first, *later = enclosed[1:-1].replace("''", "'").split(_SLOT)
            inner = [(next(pending), text) for text in later]
            whole = first + "".join(as_text(value) + text for value, text in inner if value is not None)
            lifted.append(None if any(value is None for value, _ in inner) else whole)
            enclosed = _SLOT
        disputed = disputed or bool(_DISPUTED.match(enclosed))
        result += between + enclosed
        done = found.end() if found else done
    return result, lifted
