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
from typing import IO, cast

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
        """What tells this input from every other."""
        return self.path

    @property
    def names(self) -> str:
        """All that the file is called, which may say what it holds."""
        return self.label

    @cached_property
    def usage(self) -> Usage:
        """Filled in as the file is read."""
        return Usage(str(self.place))

    def error(self, line: int | None, problem: str) -> InputError:
        return InputError(self.place, line, problem)

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head(self) -> list[str]:
        """The first lines, by which the format is known."""
        return list(io.StringIO(self.opening, newline=None))

    @cached_property
    def opening(self) -> str:
        data = self.start
        if len(data) == _HEAD_BYTES and (end := data.rfind(b"\n")) > 0:
            data = data[: end + end % 2]  # so as not to end within a character, in any encoding
        return data.decode(encoding_of(data, self.choices.encoding), "replace")

    def lines(self, large: bool = False) -> Iterator[str]:
        """The text of a file that people may have saved in any of the usual encodings.

        A `large` file may be past MAX_DECODED_BYTES, and is then streamed: as UTF-8, unless the
        user has given an encoding.
        """
        if self.check(MAX_STREAMED_BYTES if large else MAX_BYTES) > MAX_DECODED_BYTES and large:
            problem = "a table of this size must be UTF-8. Save it as that, or give --encoding."
            self.usage.encoding = self.choices.encoding
            return self._streamed(problem, self.choices.encoding or UTF8)
        return io.TextIOWrapper(io.BytesIO(self._decoded().encode()), encoding="utf-8")

    def text(self) -> str:
        """As `lines`, for a format whose lines may be of any length."""
        self.check(by_line=False)
        return self._decoded()

    def streamed_lines(self) -> Iterator[str]:
        """The text of a file that is UTF-8 by its specification, however large."""
        self.check(MAX_STREAMED_BYTES)
        problem = "this format is UTF-8, and the file is not. Use it as it was published."
        return self._streamed(problem, UTF8)

    def check(self, limit: int = MAX_BYTES, *, by_line: bool = True) -> int:
        """Refuse a file that is damaged or past a limit, before any time goes into parsing it.

        Returns its unpacked size.
        """
        blocks = self.blocks(limit)
        return sum(map(len, self._with_short_lines(blocks) if by_line else blocks))

    def _decoded(self) -> str:
        with self.open() as stream:
            data = stream.read()
        encoding = encoding_of(data, self.choices.encoding)
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            problem = f"this is not {encoding.removesuffix('-sig')} text."
            line = data.count(b"\n", 0, error.start) + 1
            raise self.error(
                line, f"{problem} Give its --encoding, or save it as UTF-8."
            ) from error
        if encoding != UTF8:
            found = re.search(r"[^\0-\x7f]\w{0,20}", text)
            start = re.search(r"\w*$", text[: found.start()][-20:]) if found else None
            self.usage.encoding = encoding
            self.usage.sample = start[0] + found[0] if found and start else None
        return text

    def _streamed(self, problem: str, encoding: str) -> Iterator[str]:
        try:
            with self.open() as stream:
                yield from io.TextIOWrapper(stream, encoding=encoding)
        except UnicodeDecodeError as error:
            raise self.error(None, problem) from error

    def sha256(self) -> str:
        """The hash of the unpacked bytes."""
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
        raise self.error(
            None, f"{problem} No release is so large: check that it is the right file."
        )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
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
        try:
            return archive.open(self.member.name)
        except RuntimeError as error:
            problem = "the zip has a password or an unusual compression. Unpack it first."
            raise self.error(None, problem) from error

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """The bytes that are known without unpacking, and those on the disk."""
        if self.member:
            return self.member.size, self.member.packed_size
        size = self.path.stat().st_size
        return size, size

    def blocks(self, limit: int, size: int = MAX_LINE_BYTES) -> Iterator[bytes]:
        """The unpacked bytes, of which there may be `limit`."""
        self.check_size(self._sizes[0], limit)
        total = 0
        with self.open() as stream:
            while block := stream.read(size):
                total += len(block)
                self.check_size(total, limit)
                yield block

    def _with_short_lines(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """A line within one block is short enough, so only those across blocks are measured."""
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
    """A file's own hash, or of several the hash of theirs, in whatever order they come."""
    hashes = sorted(file.sha256() for file in files)
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()
