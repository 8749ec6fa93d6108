"""Writes output files so that they appear whole or not at all."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hcoe.common.atomic import atomic, remove
from kg.errors import KgError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is written without fault.

    It is gathered in memory, since polars and torch turn a full disk into errors of their own.
    """
    with streaming(path) as file, io.BytesIO() as gathered:
        yield gathered
        file.write(gathered.getvalue())


@contextmanager
def streaming(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Do as `replacing`, but straight to the disk, with the permissions `mode` from the start."""
    if path.exists() and not path.is_file():
        raise KgError(f"{path} is not an ordinary file. Give the name of a file to write.")
    with atomic(path) as partial:
        partial.touch(mode, exist_ok=False)
        with partial.open("wb") as file:
            yield file


@contextmanager
def together(*paths: Path) -> Iterator[None]:
    """Delete those of `paths` that are new if the block raises, so that no half report is left."""
    new = [path for path in paths if not path.exists()]
    try:
        yield
    except BaseException:
        for path in new:
            remove(path)
        raise


def check_free(*paths: Path) -> None:
    """Refuse a place that is taken or cannot be written, before the work and not after it."""
    for path in paths:
        if path.exists():
            raise KgError(f"{path} is already there. Delete it, or give another `out=`.")
        with replacing(path):
            pass
        path.unlink()


def check_suffix(path: Path, content: str, *suffixes: str) -> None:
    """Refuse a name that promises another format. One with no suffix promises none."""
    if path.suffix.lower() not in (*suffixes, ""):
        raise KgError(f"{str(path)!r} would hold {content}. End its name in {suffixes[0]}.")
