"""A table's expected columns, and finding them in a file as people save it."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

from kg.parsing.choices import fold
from kg.parsing.files import InputFile

_DELIMITERS = ",\t;|"
_HEADER_WITHIN_LINES = 30


_folded_alias = cache(fold)


@dataclass(frozen=True)
class Candidate:
    """One of the first lines, split at one of the delimiters, with its cells folded.

    `titles` are the cells as they are written.
    """

    line: int
    delimiter: str
    cells: tuple[str, ...]
    titles: tuple[str, ...]
    quoted: bool


@dataclass(frozen=True)
class Header(Candidate):
    """`names` holds the layout's columns that the file has, each with the name it goes by."""

    names: dict[str, str]
    missing: list[str]

    def title(self, column: str) -> str:
        """The header of one of the layout's columns, as the file writes it."""
        return self.titles[self.cells.index(fold(self.names[column]))]

    def others(self) -> dict[int, str]:
        """The headers that the layout does not know, by their position."""
        known = set(map(fold, self.names.values()))
        pairs = enumerate(zip(self.cells, self.titles, strict=True))
        return {n: title or f"column {n + 1}" for n, (cell, title) in pairs if cell not in known}


def candidates(file: InputFile) -> list[Candidate]:
    """Every way in which the file might have a header."""
    return _split(tuple(file.head[:_HEADER_WITHIN_LINES]) or ("",))


@lru_cache(maxsize=4)
def _split(lines: tuple[str, ...]) -> list[Candidate]:
    found = []
    for number, line in enumerate(lines, start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            titles = tuple(cell.strip("'\x01 \t\ufeff") for cell in cells)
            found.append(Candidate(number, delimiter, tuple(map(fold, cells)), titles, '"' in line))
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
    home_made: bool = False
    """Whether users make such tables, so that other columns may matter."""
    selectable: bool = True
    """Whether --where applies, if it is home-made."""
    nameable: tuple[str, ...] = ()
    """The columns whose header the user can give, as with --code-column."""

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        return {**self.required, **self.optional}

    def matches(self, file: InputFile) -> bool:
        return not self.header(file).missing

    def header(self, file: InputFile) -> Header:
        """The first row that lacks the fewest of the required columns."""
        named = {
            column: (title,)
            for column, title in file.choices.columns.items()
            if column in self.nameable and has_column(file, title)
        }
        required = {column: named.get(column, usual) for column, usual in self.required.items()}
        if self.headless:
            best = Candidate(0, *self.headless, self.headless[1], quoted=False)
        else:
            best = min(candidates(file), key=lambda row: len(_missing(required, row)))
        names = {
            column: alias
            for column, aliases in (self.columns | named).items()
            for alias in reversed(aliases)
            if _folded_alias(alias) in best.cells
        }
        # A header that the user has given one column is not also another's by its usual name.
        taken = {fold(title): column for column, (title,) in named.items()}
        names = {key: name for key, name in names.items() if taken.get(fold(name), key) == key}
        lacking = [usual[0] for column, usual in required.items() if column not in names]
        return Header(**vars(best), names=names, missing=lacking)


def has_column(file: InputFile, header: str) -> bool:
    return any(_folded_alias(header) in row.cells for row in candidates(file))


def _missing(required: Mapping[str, tuple[str, ...]], row: Candidate) -> list[str]:
    return [
        column
        for column, aliases in required.items()
        if not any(_folded_alias(alias) in row.cells for alias in aliases)
    ]
