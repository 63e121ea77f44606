"""What the browser sends with an action. Anyone who is signed in can write one, so none of it is trusted."""

import msgspec


class Request(msgspec.Struct, frozen=True):
    turn: int
    """The screen's turn that the user had before them."""
    value: str = ""
    text: str = ""
    """The answer to the button's question."""
    form: dict[str, list[str]] = {}

    def field(self, name: str) -> str:
        return self.form.get(name, [""])[0].strip()
