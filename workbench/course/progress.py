"""A learner's checks and resets, one to a line, in the one file that they hand in."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from workbench.course.exercise import Status
from workbench.errors import WorkbenchError

FILE = "progress.jsonl"


class Event(msgspec.Struct, frozen=True, omit_defaults=True):
    student: str
    exercise: str
    title: str
    status: Status | Literal["Reset"]
    score: float = 0
    topic: str = ""
    at: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))


def record(folder: Path, event: Event) -> None:
    with (folder / FILE).open("ab") as file:
        file.write(msgspec.json.encode(event) + b"\n")


def read_events(path: Path) -> list[Event]:
    if not path.exists():
        return []
    try:
        return msgspec.json.Decoder(Event).decode_lines(path.read_text(encoding="utf-8-sig"))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise WorkbenchError(
            f"{path} is not a learner's progress: {error}. Ask for the file again."
        ) from None
