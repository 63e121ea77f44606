"""Numbers that come from the browser as text."""

from workbench.errors import WorkbenchError


def whole_number(written: str, what: str) -> int:
    if not (written.isascii() and written.isdecimal() and len(written) < 10):
        raise WorkbenchError(f"{written[:40]!r} is not the number of a {what}.")
    return int(written)


def decimal_number(written: str, what: str) -> float:
    try:
        return float(written)
    except ValueError:
        raise WorkbenchError(f"Give {what} as a number, such as 80.") from None
