"""Writes a file or a folder so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".*partial"
"""Matches what a killed process may have left behind."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a free path beside `path`, and move what was written there to `path` afterwards.

    If the block raises, what it wrote is deleted, and `path` stays as it was.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        remove(partial)  # in a container, each process may have the same id
        yield partial
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():  # on a read-only disk, unlink fails even for a file that is not there
        path.unlink()
