"""Writes a file or a folder so that it appears whole or not at all."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

PARTIAL = ".*partial"
"""Matches what a killed process may have left behind."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a free path beside `path`, and move what was written there to `path` afterwards.

    If the block raises, what it wrote is deleted, `path` stays as it was, and an OSError names
    `path`. What a killed process left on its way to the same `path` is deleted first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        for left in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            pid = left.stem.removeprefix(f".{path.name}.")
            # In a container, each process may have the same id.
            if left == partial or (pid.isdecimal() and not psutil.pid_exists(int(pid))):
                with suppress(OSError):  # another user's, or another process is deleting it too
                    remove(left)
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and str(error.filename or partial).startswith(str(partial)):
            error.filename = str(path)
        raise
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():  # on a read-only disk, unlink fails even for a file that is not there
        path.unlink()
