"""Lists the files in a folder, without opening any."""

import os
from collections.abc import Iterator
from pathlib import Path

from kg.errors import InputError


def files_at(path: Path) -> Iterator[Path]:
    """Yield the file at `path`, or those below it in order."""
    if path.is_dir():
        yield from _below(path)
    elif path.is_file():
        yield path
    else:
        raise InputError(path, None, "there is no such file or folder. Check the path.")


def _below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(Path(error.filename), None, f"cannot be read: {error.strerror}.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (resolved := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(resolved)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        paths = (Path(parent, name) for name in sorted(names) if not is_clutter(name))
        yield from (path for path in paths if path.is_file())


def is_clutter(name: str) -> bool:
    """Recognise hidden files, macOS's resource forks, and Excel's lock on an open workbook."""
    return name.startswith((".", "__MACOSX", "~$")) and name != ".."
