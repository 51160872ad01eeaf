"""A progress bar that appears only once a job has proved slow, on a terminal or in Jupyter; and deadlines."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE_S = 2.0


class _Bar:
    def __init__(self) -> None:
        self.due = time.monotonic() + PATIENCE_S
        self.display: Progress | None = None

    def update(self, stage: str, fraction: float) -> None:
        if time.monotonic() < self.due:
            return
        if self.display is None:
            self.display = _open_display()
        self.display.update(self.display.task_ids[0], description=stage, completed=fraction)
        self.display.refresh()
        self.due = time.monotonic() + 0.2


def _open_display() -> "Progress":
    import warnings

    from rich.console import Console
    from rich.progress import Progress

    # A notebook's output area obeys carriage returns, so the terminal form needs no widget extension.
    console = Console(file=sys.stderr, force_terminal=True, force_jupyter=False, force_interactive=True)
    display = Progress(
        console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    )
    display.add_task("", total=1)
    with warnings.catch_warnings(action="ignore"):
        display.start()
    return display


_depth: ContextVar[int] = ContextVar("depth", default=0)
_bar: ContextVar[_Bar | None] = ContextVar("bar", default=None)
_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


@contextmanager
def job(*, quiet: bool = False) -> Iterator[None]:
    """Bracket a job. Only the outermost one is shown, so a sweep hides the runs inside it."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    bar = _Bar() if watched and not quiet and not _depth.get() else None
    depth_token, bar_token = _depth.set(_depth.get() + 1), _bar.set(bar)
    try:
        yield
    finally:
        _depth.reset(depth_token)
        _bar.reset(bar_token)
        if bar and bar.display:
            bar.display.stop()


class OutOfTime(BaseException):  # not an Exception, so that nothing takes it for a fault
    pass


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Work inside raises OutOfTime at its first report after this `time.time()`, which other machines share too."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def report(stage: str, fraction: float) -> None:
    """Say how far the current job has come. This is also where it stops, if its time is up."""
    if time.time() > _deadline.get():
        raise OutOfTime
    if bar := _bar.get():
        bar.update(stage, fraction)
