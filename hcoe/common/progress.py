"""Progress on standard error: a bar in a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import TextIO

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

LOG_INTERVAL_SECONDS = 15


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Show the progress of `total` steps, and yield the function that counts steps as done.

    With no `total` the steps are only counted, and the bar goes when they are done.
    """
    console = _console(sys.stderr)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=console,
        disable=total == 0 or (total is None and not console.is_terminal),
        redirect_stdout=False,
    )
    task_id = bar.add_task(label, total=total)
    (task,) = bar.tasks
    last_line = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal last_line
        bar.advance(task_id, steps)
        if (
            total != 0
            and not console.is_terminal
            and time.monotonic() - last_line > LOG_INTERVAL_SECONDS
        ):
            last_line = time.monotonic()
            left = timedelta(seconds=round(task.time_remaining or 0))
            rest = "" if total is None else f" of {total:,}, {left} left"
            console.out(f"{label}: {task.completed:,.0f}{rest}")

    with bar:
        bar.live.transient = True  # a bar that failed gives way to the error message
        yield advance
        bar.live.transient = total is None


@lru_cache(maxsize=1)
def _console(stream: TextIO) -> Console:
    """Bars that share a console can be shown one within another."""
    return Console(file=stream, force_jupyter=False)  # rich's bars need a widget library there
