"""Input files as bytes and as text, within the limits on their size."""

import gzip
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, igzip_lib

from kg.errors import InputError
from kg.parsing.choices import Choices, Usage
from kg.parsing.encoding import UTF8, encoding_of

MAX_LINE_BYTES = 100_000
MAX_BYTES = 2**30
MAX_DECODED_BYTES = 2**28
MAX_STREAMED_BYTES = 2**34
MAX_EXPANSION = 200
"""How many times its packed size a file may unpack to. Real ones reach 33."""

_ANY_EXPANSION_BYTES = 2**26
_HEAD_BYTES = 2**16
_GZIP = b"\x1f\x8b"
_ISAL_ERROR = cast(type[Exception], igzip_lib.IsalError)
_DAMAGE = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, _ISAL_ERROR)


@dataclass(frozen=True)
class Member:
    """A file's place in a zip."""

    archive: Path
    name: str
    size: int
    packed_size: int


@dataclass(frozen=True)
class InputFile:
    """A file, unpacked on the way. The `path` of a zip's member continues that of the zip."""

    path: Path
    member: Member | None = None
    choices: Choices = field(default_factory=Choices, compare=False)

    @property
    def label(self) -> str:
        """The file's name without its extensions."""
        return Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem

    @property
    def place(self) -> Path:
        """A path that is this input's alone, by which it is known again after an edit."""
        return self.path

    @property
    def names(self) -> str:
        """Its name and any title, whose words may say what it holds."""
        return self.label

    @property
    def shown(self) -> Path:
        """What the report calls this input."""
        return self.place

    @cached_property
    def usage(self) -> Usage:
        """What was read of the file, filled in as it is read."""
        return Usage(str(self.shown))

    @cached_property
    def headers(self) -> dict[Any, Any]:
        """The header that each layout has found in it."""
        return {}

    def position(self, line: int) -> str:
        return f"line {line}"

    def error(self, line: int | None, problem: str) -> InputError:
        return InputError(self.place, line, problem)

    @contextmanager
    def refusing(self, problem: str, *faults: type[Exception]) -> Iterator[None]:
        """Report any of a library's `faults` as this file's `problem`."""
        try:
            yield
        except faults as error:
            raise self.error(None, problem) from error

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head(self) -> list[str]:
        """The first lines, by which the format is recognised."""
        return list(io.StringIO(self.opening, newline=None))

    @cached_property
    def opening(self) -> str:
        data = self.start
        if len(data) == _HEAD_BYTES and (end := data.rfind(b"\n")) > 0:
            data = data[: end + end % 2]  # so as not to end within a character, in any encoding
        return data.decode(encoding_of(data, self.choices.encoding), "replace")

    def lines(self, large: bool = False) -> Iterator[str]:
        """Yield the lines of a file that people may have saved in any of the usual encodings.

        A `large` file may be past MAX_DECODED_BYTES, and is then streamed: as UTF-8, unless the
        user has given an encoding.
        """
        if large and self._streamed_size() > MAX_DECODED_BYTES:
            problem = "a table of this size must be UTF-8. Save it as that, or give `encoding=`."
            self.usage.encoding = self.choices.encoding
            return self._streamed(problem, self.choices.encoding or UTF8)
        data = b"".join(self._with_short_lines(self.blocks(MAX_BYTES)))
        return io.TextIOWrapper(io.BytesIO(self._decoded(data).encode()), encoding="utf-8")

    def text(self) -> str:
        """Decode the file as `lines` does, for a format whose lines may be of any length."""
        return self._decoded(self.content())

    def content(self) -> bytes:
        """Read all the unpacked bytes."""
        return b"".join(self.blocks(MAX_BYTES))

    def streamed_lines(self) -> Iterator[str]:
        """Yield the lines of a file that is UTF-8 by its specification, however large."""
        self._streamed_size()
        problem = "this format is UTF-8, and the file is not. Use it as it was published."
        return self._streamed(problem, UTF8)

    def _streamed_size(self) -> int:
        """Measure the file. Damage or a broken limit is refused before time goes into parsing."""
        return sum(map(len, self._with_short_lines(self.blocks(MAX_STREAMED_BYTES))))

    def _decoded(self, data: bytes) -> str:
        encoding = encoding_of(data, self.choices.encoding)
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            name = encoding.removesuffix("-sig")
            problem = f"this is not {name} text. Give its `encoding=`, or save it as UTF-8."
            line = data.count(b"\n", 0, error.start) + 1
            raise self.error(line, problem) from error
        if encoding != UTF8:
            found = re.search(r"[^\0-\x7f]\w{0,20}", text)
            start = re.search(r"\w*$", text[: found.start()][-20:]) if found else None
            self.usage.encoding = encoding
            self.usage.sample = start[0] + found[0] if found and start else None
        return text

    def _streamed(self, problem: str, encoding: str) -> Iterator[str]:
        with self.refusing(problem, UnicodeDecodeError), self.open() as stream:
            yield from io.TextIOWrapper(stream, encoding=encoding)

    def sha256(self) -> str:
        """Hash the unpacked bytes."""
        digest = hashlib.sha256()
        for block in self.blocks(MAX_STREAMED_BYTES):
            digest.update(block)
        return digest.hexdigest()

    def check_size(self, size: int, limit: int = MAX_BYTES) -> None:
        """Refuse the file if it may not unpack to `size` bytes."""
        if size > limit:
            problem = f"it holds more than the limit of {limit // 2**30} GiB for its format."
        elif size > _ANY_EXPANSION_BYTES and size > MAX_EXPANSION * self._sizes[1]:
            problem = f"it unpacks to more than the limit of {MAX_EXPANSION} times its size."
        else:
            return
        remedy = "No release is so large: check that it is the right file."
        raise self.error(None, f"{problem} {remedy}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        try:
            if "start" in vars(self) and len(self.start) < _HEAD_BYTES:  # then that is all of it
                yield io.BytesIO(self.start)
                return
            with ExitStack() as stack:
                stream = stack.enter_context(self._open_packed(stack))
                packed = stream.read(len(_GZIP)) == _GZIP
                stream.seek(0)
                yield cast(IO[bytes], stack.enter_context(igzip.open(stream))) if packed else stream
        except _DAMAGE as error:
            problem = "the packed data is damaged or cut short. Download or pack the file again."
            raise self.error(None, problem) from error
        except OSError as error:
            raise self.error(None, f"cannot be read: {error.strerror or error}.") from error

    def _open_packed(self, stack: ExitStack) -> IO[bytes]:
        if self.member is None:
            return self.path.open("rb")
        archive = stack.enter_context(zipfile.ZipFile(self.member.archive))
        problem = "the zip has a password or an unusual compression. Unpack it first."
        with self.refusing(problem, RuntimeError):
            return archive.open(self.member.name)

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """The size that is known without unpacking, and the size on the disk."""
        if self.member:
            return self.member.size, self.member.packed_size
        size = self.path.stat().st_size
        return size, size

    def blocks(self, limit: int, size: int = MAX_LINE_BYTES) -> Iterator[bytes]:
        """Yield the unpacked bytes, and refuse more than `limit` of them."""
        self.check_size(self._sizes[0], limit)
        total = 0
        with self.open() as stream:
            while block := stream.read(size):
                total += len(block)
                self.check_size(total, limit)
                yield block

    def _with_short_lines(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Refuse a line that is too long. Only one that spans blocks can be."""
        line, unended = 1, 0
        for block in blocks:
            end = b"\n" if b"\n" in block else b"\r"
            if unended + len(block.partition(end)[0]) > MAX_LINE_BYTES:
                problem = f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes."
                raise self.error(line, f"{problem} Check that its line ends are not lost.")
            unended = len(block.rpartition(end)[2]) + (0 if end in block else unended)
            line += block.count(end)
            yield block


def joint_hash(files: Iterable[InputFile]) -> str:
    """Return one file's own hash, or the hash of several files' hashes in any order."""
    hashes = sorted(file.sha256() for file in files)
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
