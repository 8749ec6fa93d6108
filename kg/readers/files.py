"""Input files as bytes and as text."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import charset_normalizer

from kg.errors import InputError

_HEAD_BYTES = 2**16
_INVISIBLE = dict.fromkeys(map(ord, "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))


@dataclass(frozen=True)
class InputFile:
    """A file, unpacked on the way if its name ends in .gz."""

    path: Path

    @property
    def label(self) -> str:
        """The file's name without its extensions."""
        return Path(self.path.stem).stem if self._packed else self.path.stem

    @cached_property
    def head(self) -> list[str]:
        """The first lines, by which the format is known. A file that is not text has none."""
        with self.open() as stream:
            text = _decode(stream.read(_HEAD_BYTES))
        return list(io.StringIO(text or "", newline=None))

    def lines(self) -> list[str]:
        with self.open() as stream:
            text = _decode(stream.read())
        if text is None:
            raise InputError(self.path, None, "this is not readable text. Save it as UTF-8.")
        return list(io.StringIO(text, newline=None))

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        try:
            with gzip.open(self.path) if self._packed else self.path.open("rb") as stream:
                yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            problem = "the gzip data is damaged or cut short. Download or pack the file again."
            raise InputError(self.path, None, problem) from error
        except OSError as error:
            raise InputError(self.path, None, f"cannot be read: {error.strerror}.") from error

    @property
    def _packed(self) -> bool:
        return self.path.suffix.lower() == ".gz"


def tidy(text: str) -> str:
    """One spelling for text that looks the same: single spaces, composed accents."""
    return unicodedata.normalize("NFC", " ".join(text.translate(_INVISIBLE).split()))


def _decode(data: bytes) -> str | None:
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return None if match is None else str(match)
