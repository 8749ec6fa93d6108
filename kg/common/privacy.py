"""Closes kg's folders to other users, and leaves alone any that holds someone's other files."""

import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700

_LEFT_BY_SYSTEMS = {".DS_Store", "lost+found"}


def make_private(folder: Path, is_own: Callable[[set[str]], bool]) -> bool:
    """Create or close `folder`, if `is_own` takes the names of its entries for kg's.

    Returns whether it is private. Nothing is raised: whatever then writes there reports the fault.
    """
    with suppress(OSError, RuntimeError):  # the latter, for a user without a home directory
        folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
        if not mode & (stat.S_IRWXG | stat.S_IRWXO):
            return True
        names = {entry.name for entry in folder.iterdir()} - _LEFT_BY_SYSTEMS
        shared = mode & stat.S_ISVTX or folder == Path.home().resolve()
        if not shared and is_own(names):
            folder.chmod(mode & stat.S_IRWXU)
            return True
    return False
