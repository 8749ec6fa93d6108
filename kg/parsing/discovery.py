"""The inputs behind the paths that a user gives: folders, zips and workbooks are opened."""

import os
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from kg.errors import InputError
from kg.parsing.choices import Choices
from kg.parsing.files import InputFile, Member
from kg.parsing.grids import ParquetFile, Sheet

MAX_ZIP_MEMBERS = 1000

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1"
_PROGRAMS = (".jar", ".war", ".whl")
"""Zips that hold no data of the user's, such as the cpt4.jar of an Athena download."""
_WORKBOOK_PART = "xl/workbook.xml"
_DOCUMENT_PART = "[Content_Types].xml"


def discover(path: Path, choices: Choices | None = None) -> Iterator[InputFile]:
    """The inputs at or below `path`."""
    if not (path.is_dir() or path.is_file()):
        raise InputError(path, None, "there is no such file or folder. Check the path.")
    for file in _below(path) if path.is_dir() else [path]:
        yield from _opened(InputFile(file, None, choices or Choices()))


def single_file(path: Path, choices: Choices | None = None) -> InputFile:
    """The one input at `path`, which may be packed or a workbook."""
    found = [] if path.is_dir() else list(discover(path, choices))
    found = [file for file in found if not (isinstance(file, Sheet) and file.hidden)]
    if len(found) != 1:
        raise InputError(path, None, "it is a folder, or has several files or sheets. Give one.")
    return found[0]


def _below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(Path(error.filename), None, f"cannot be read: {error.strerror}.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (resolved := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(resolved)
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_clutter(name))
        yield from (path for path in paths if path.is_file())


def _is_clutter(name: str) -> bool:
    """Hidden files, macOS's resource forks, and Excel's lock on an open workbook."""
    return name.startswith((".", "__MACOSX", "~$")) and name != ".."


def _opened(file: InputFile) -> Iterator[InputFile]:
    if file.start.startswith(_PARQUET):
        yield ParquetFile(file.path, file.member, file.choices)
    elif not file.start.startswith(_ZIP) or file.path.suffix.lower() in _PROGRAMS:
        yield file
    elif file.member is None:
        yield from _unzipped(file)
    elif file.path.suffix.lower() == ".xlsx":
        yield from _sheets(file)
    else:
        yield file


def is_nested_zip(file: InputFile) -> bool:
    return file.member is not None and file.path.suffix.lower() == ".zip"


def _unzipped(file: InputFile) -> Iterator[InputFile]:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
    names = {entry.filename for entry in entries}
    if _WORKBOOK_PART in names:
        yield from _sheets(file)
    elif _DOCUMENT_PART in names:
        yield file
    elif len(entries) > MAX_ZIP_MEMBERS:
        problem = f"the zip holds more than the limit of {MAX_ZIP_MEMBERS:,} files."
        raise file.error(None, f"{problem} Unpack the ones to load.")
    else:
        for entry in entries:
            parts = PurePosixPath(entry.filename.replace("\\", "/").lstrip("/")).parts
            if not entry.is_dir() and not any(map(_is_clutter, parts)):
                member = Member(file.path, entry.filename, entry.file_size, entry.compress_size)
                yield from _opened(InputFile(file.path.joinpath(*parts), member, file.choices))


def _sheets(file: InputFile) -> list[Sheet]:
    """The sheets that are not empty, or else the first."""
    sheets = Sheet(file.path, file.member, file.choices).all_sheets()
    filled = [sheet for sheet in sheets if "".join(sheet.head).strip('"\t\n')] or sheets[:1]
    return filled if len(filled) == 1 else [replace(sheet, alone=False) for sheet in filled]
