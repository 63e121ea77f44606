"""Slow work on one thread of its own, so that a click is answered while data is still being read."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from widgets.base import explained

T = TypeVar("T")
_GRACE = 0.2


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T | None = None
    error: str = ""
    pending: bool = False


class Background:
    """Hold `lock` for every call. `on_answer` is called with it held, unless someone is in `wait`."""

    def __init__(self, on_answer: Callable[[], None]) -> None:
        self.lock = threading.Condition()
        self._on_answer = on_answer
        self._answers: dict[Hashable, Answer[Any]] = {}
        self._wanted: dict[Hashable, Callable[[], Any]] = {}
        self._working = False
        self._current: object = None
        self._waiting = 0

    @property
    def idle(self) -> bool:
        return not self._wanted

    def ask(self, key: Hashable, work: Callable[[], T]) -> Answer[T]:
        """Work is done in the order asked, and once for each key."""
        if key in self._answers:
            return self._answers[key]
        self._wanted.setdefault(key, work)
        if not self._working:
            self._working = True
            threading.Thread(target=self._work, name="designer").start()
        return Answer(pending=True)

    def withdraw(self) -> None:
        """Drop the work that has not begun."""
        self._wanted.clear()

    def break_off(self, interrupt: Callable[[], None]) -> None:
        """Call `interrupt` now and then until the work that has begun is over."""

        def insist(work: object) -> None:
            with self.lock:
                while not self.lock.wait_for(lambda: self._current is not work, _GRACE):
                    interrupt()

        if self._current:
            threading.Thread(target=insist, args=[self._current]).start()

    def keep_only(self, current: Callable[[Any], bool]) -> None:
        self._answers = {key: answer for key, answer in self._answers.items() if current(key)}

    def wait(self, seconds: float | None) -> None:
        """Until all work is over, or for so long."""
        self._waiting += 1
        try:
            self.lock.wait_for(lambda: not self._working, seconds)
        finally:
            self._waiting -= 1

    def _work(self) -> None:
        while True:
            with self.lock:
                if self.idle:
                    self._working = False
                    self.lock.notify_all()
                    return
                key, work = next(iter(self._wanted.items()))
                self._current = work
            answer = attempt(work)
            with self.lock:
                self._answers[key], self._current = answer, None
                self._wanted.pop(key, None)
                if not self._waiting:
                    attempt(self._on_answer)


def attempt(work: Callable[[], T]) -> Answer[T]:
    try:
        return Answer(work())
    except (Exception, SystemExit) as error:
        return Answer(error=explained(error, "The designer's preview"))
