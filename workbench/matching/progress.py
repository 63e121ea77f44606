"""Says what a long match is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Step = Callable[[str], None]
_STEPS = 7
_LONG = 50_000


@contextmanager
def reporting(progress: Step | bool | None, rows: int) -> Iterator[Step]:
    """By default a bar, for a table large enough to take over a second."""
    if callable(progress):
        yield progress
    elif progress or (progress is None and rows >= _LONG):
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        watched = console.is_terminal or console.is_jupyter
        with Progress(console=console, transient=True, disable=not watched, refresh_per_second=2) as bar:
            task = bar.add_task("", total=_STEPS)

            def step(doing: str) -> None:
                bar.update(task, description=doing, advance=1, refresh=True)
                if progress and not watched:
                    console.print(doing, highlight=False)

            yield step
    else:
        yield lambda _: None
