"""A table's expected columns, and finding them in a file as people save it."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from kg.readers.files import InputFile

_DELIMITERS = ",\t;|"
_HEADER_WITHIN_LINES = 30


def fold(header: str) -> str:
    """Headers are compared in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", header).lower()


@dataclass(frozen=True)
class Header:
    """`names` holds the layout's columns that the file has, each with the name it goes by."""

    line: int
    delimiter: str
    cells: list[str]
    names: dict[str, str]
    missing: list[str]


@dataclass(frozen=True)
class Layout:
    """A table's columns, each with the headers that it goes by, best first."""

    required: Mapping[str, tuple[str, ...]]
    optional: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    bare_tabs: bool = False
    """Whether the publisher's tab-separated file has no quoting, so that a quote is text."""
    private: bool = False
    """Whether cells may hold patient data, which no message may repeat."""

    def matches(self, file: InputFile) -> bool:
        return not self.header(file).missing

    def header(self, file: InputFile) -> Header:
        """The first row that lacks the fewest of the required columns."""
        return min(self._candidates(file), key=lambda header: len(header.missing))

    def _candidates(self, file: InputFile) -> Iterator[Header]:
        columns = {**self.required, **self.optional}
        for number, line in enumerate(file.head[:_HEADER_WITHIN_LINES] or [""], start=1):
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                folded = set(map(fold, cells))
                names = {
                    column: alias
                    for column, aliases in columns.items()
                    for alias in reversed(aliases)
                    if fold(alias) in folded
                }
                missing = [found[0] for key, found in self.required.items() if key not in names]
                yield Header(number, delimiter, cells, names, missing)
