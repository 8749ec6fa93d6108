"""Where kg keeps its files."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

log = logging.getLogger(__name__)

_APPLICATION = "clinical-kg"


def home() -> Path:
    """KG_HOME: the local database and the runs."""
    return _folder("KG_HOME", platformdirs.user_data_path(_APPLICATION))


def cache() -> Path:
    """KG_CACHE: downloads and encoded names, all of which can be made again."""
    return _folder("KG_CACHE", platformdirs.user_cache_path(_APPLICATION))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()


@contextmanager
def exclusive(path: Path, activity: str) -> Iterator[None]:
    """Hold the lock file `path`, first waiting for any other process that does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info(f"Waiting for another kg that is {activity}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
