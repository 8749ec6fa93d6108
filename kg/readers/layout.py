"""A table's expected columns, and finding them in a file as people save it."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

from kg.readers.files import InputFile

_DELIMITERS = ",\t;|"
_HEADER_WITHIN_LINES = 30


def fold(header: str) -> str:
    """Headers are compared in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", header).lower()


_folded_alias = cache(fold)


@dataclass(frozen=True)
class Candidate:
    """One of the first lines, split at one of the delimiters, with its cells folded."""

    line: int
    delimiter: str
    cells: tuple[str, ...]
    quoted: bool


@dataclass(frozen=True)
class Header(Candidate):
    """`names` holds the layout's columns that the file has, each with the name it goes by."""

    names: dict[str, str]
    missing: list[str]


def candidates(file: InputFile) -> list[Candidate]:
    """Every way in which the file might have a header."""
    return _split(tuple(file.head[:_HEADER_WITHIN_LINES]) or ("",))


@lru_cache(maxsize=4)
def _split(lines: tuple[str, ...]) -> list[Candidate]:
    found = []
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            found.append(Candidate(number, delimiter, tuple(map(fold, cells)), '"' in line))
    return found


@dataclass(frozen=True)
class Layout:
    """A table's columns, each with the headers that it goes by, best first."""

    required: Mapping[str, tuple[str, ...]]
    optional: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    text_codes: tuple[str, ...] = ()
    """The columns in which a workbook's or Parquet file's number may have lost zeros."""
    whole_codes: tuple[str, ...] = ()
    """The columns of codes that a whole number spells rightly."""
    bare_tabs: bool = False
    """Whether the publisher's tab-separated file has no quoting, so that a quote is text."""
    streamed: bool = False
    """Whether the file is UTF-8 by its specification, and may be larger than memory."""
    large: bool = False
    """Whether the file may be larger than memory, in which case it must be UTF-8."""
    headless: tuple[str, tuple[str, ...]] | None = None
    """For a file with no header: its delimiter, and the header that it would have."""
    literal: bool = False
    """Whether NA, None and the like are text. Otherwise they stand for an empty cell."""
    private: bool = False
    """Whether cells may hold patient data, which no message may repeat."""

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {**self.required, **self.optional}

    def matches(self, file: InputFile) -> bool:
        return not self.header(file).missing

    def header(self, file: InputFile) -> Header:
        """The first row that lacks the fewest of the required columns."""
        if self.headless:
            best = Candidate(0, *self.headless, quoted=False)
        else:
            best = min(candidates(file), key=lambda row: len(self._missing(row)))
        names = {
            column: alias
            for column, aliases in self.columns.items()
            for alias in reversed(aliases)
            if _folded_alias(alias) in best.cells
        }
        return Header(**vars(best), names=names, missing=self._missing(best))

    def _missing(self, row: Candidate) -> list[str]:
        return [
            aliases[0]
            for aliases in self.required.values()
            if not any(_folded_alias(alias) in row.cells for alias in aliases)
        ]
