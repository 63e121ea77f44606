"""What the browser sends with an action. Anyone who is signed in can write one, so none of it is trusted."""

import msgspec

from workbench.errors import WorkbenchError


class Request(msgspec.Struct, frozen=True):
    turn: int
    """The screen's turn that the user had before them."""
    value: str = ""
    text: str = ""
    """The answer to the button's question."""
    form: dict[str, list[str]] = {}

    def field(self, name: str) -> str:
        return self.form.get(name, [""])[0].strip()


def whole_number(written: str, what: str) -> int:
    if not (written.isascii() and written.isdecimal() and len(written) < 10):
        raise WorkbenchError(f"{written[:40]!r} is not the number of a {what}.")
    return int(written)


def decimal_number(written: str, what: str) -> float:
    try:
        return float(written)
    except ValueError:
        raise WorkbenchError(f"Give {what} as a number, such as 80.") from None
