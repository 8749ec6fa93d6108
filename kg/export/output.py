"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kg.errors import KgError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is written without fault."""
    if path.exists() and not path.is_file():
        raise KgError(f"{path} is not an ordinary file. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_free(*paths: Path) -> None:
    """Refuse a place that is taken or cannot be written, before the work and not after it."""
    for path in paths:
        if path.exists():
            raise KgError(f"{path} is already there. Delete it, or give another --out.")
        with replacing(path):
            pass
        path.unlink()


def check_suffix(path: Path, content: str, *suffixes: str) -> None:
    """Refuse a name that promises another format. One with no suffix promises none."""
    if path.suffix.lower() not in (*suffixes, ""):
        raise KgError(f"{str(path)!r} would hold {content}. End its name in {suffixes[0]}.")
