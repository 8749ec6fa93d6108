"""Workbooks and Parquet files, given to the table reader as if they were saved as text.

A cell that is stored as a number or a date starts with TYPED, since as a code it may be wrong.
"""

import csv
import hashlib
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kg.parsing.files import MAX_LINE_BYTES, InputFile

TYPED = "\x01"
UNCOMPUTED = "\x02"
"""Stands for a formula whose value the workbook does not hold."""
MAX_PARQUET_ROWS = 10_000_000

_WORKBOOK_FAULTS = (zipfile.BadZipFile, AttributeError, KeyError, OSError, SyntaxError, ValueError)
_HEAD_ROWS = 100
_EXACT_IN_A_SPREADSHEET = 10**15


@dataclass(frozen=True)
class _Grid(InputFile):
    @cached_property
    def head(self) -> list[str]:
        return list(self._as_text(self._rows(_HEAD_ROWS)))

    def lines(self, large: bool = False) -> Iterator[str]:
        return self._as_text(self._rows(None))

    def streamed_lines(self) -> Iterator[str]:
        return self.lines()

    def _rows(self, count: int | None) -> Iterator[list[str]]:
        raise NotImplementedError

    def _as_text(self, rows: Iterable[list[str]]) -> Iterator[str]:
        size = 0
        for number, cells in enumerate(rows, start=1):
            buffer = io.StringIO()
            writer = csv.writer(buffer, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n")
            writer.writerow(" ".join(cell.splitlines()) for cell in cells)
            line = buffer.getvalue()
            if len(line) > MAX_LINE_BYTES:
                problem = f"the row is longer than the limit of {MAX_LINE_BYTES:,} bytes."
                raise self.error(number, f"{problem} Shorten it.")
            size += len(line)
            self.check_size(size)
            yield line

    def _content(self) -> io.BytesIO:
        self.check(by_line=False)
        with self.open() as stream:
            return io.BytesIO(stream.read())


@dataclass(frozen=True)
class ParquetFile(_Grid):
    def _rows(self, count: int | None) -> Iterator[list[str]]:
        try:
            packed = self.member or self.path.suffix.lower() == ".gz"
            table = pl.scan_parquet(self._content() if packed else self.path.resolve(), glob=False)
            if count is None and table.select(pl.len()).collect().item() > MAX_PARQUET_ROWS:
                problem = f"it has more than the limit of {MAX_PARQUET_ROWS:,} rows. Split it."
                raise self.error(None, problem)
            yield table.collect_schema().names()
            for values in table.head(count or MAX_PARQUET_ROWS).collect().iter_rows():
                yield list(map(_text, values))
        except pl.exceptions.PolarsError as error:
            problem = "the Parquet data is damaged or cut short. Write the file again."
            raise self.error(None, problem) from error


@dataclass(frozen=True)
class Sheet(_Grid):
    """One sheet of an xlsx workbook. It is `alone` if no other has anything on it."""

    title: str = ""
    hidden: bool = False
    alone: bool = True

    @property
    def label(self) -> str:
        return super().label if self.alone else f"{super().label} ({self.title})"

    @property
    def names(self) -> str:
        return f"{super().label} {self.title}"

    def sha256(self) -> str:
        """That of the workbook, and of the title too if there are several sheets."""
        whole = super().sha256()
        return whole if self.alone else hashlib.sha256(f"{whole}{self.title}".encode()).hexdigest()

    @property
    def place(self) -> Path:
        return Path(f"{self.path} (sheet {self.title})")

    def all_sheets(self) -> list["Sheet"]:
        with self._workbook() as book:
            return [
                replace(self, title=sheet.title, hidden=sheet.sheet_state != "visible")
                for sheet in book.worksheets
            ]

    def _rows(self, count: int | None) -> Iterator[list[str]]:
        lacking = self._uncomputed() if count is None else set()
        with self._workbook(with_merges=count is None) as book:
            sheet = book[self.title]
            if book.read_only:
                sheet.reset_dimensions()  # some programs record too few rows
            else:
                _fill_merged_rows(sheet)
            for row in islice(sheet.iter_rows(), count):
                yield [
                    UNCOMPUTED
                    if lacking and _is_unset(cell) and cell.coordinate in lacking
                    else _shown(cell.value, cell.number_format)
                    for cell in row
                ]

    def _uncomputed(self) -> set[str]:
        """The formulas' cells, if no spreadsheet has worked out their values."""
        with self._workbook(values=False) as book, zipfile.ZipFile(self._content()) as archive:
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            deferred = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            unset = rb"</f>(<v ?/>|<v></v>|</c>" + rb"|<v>0</v>" * deferred + rb")"
            if not any(re.search(unset, sheet) for sheet in sheets):
                return set()
            book[self.title].reset_dimensions()
            cells = (cell for row in book[self.title].iter_rows() for cell in row)
            return {cell.coordinate for cell in cells if cell.data_type == "f"}

    @contextmanager
    def _workbook(self, with_merges: bool = False, values: bool = True) -> Iterator[Any]:
        """Merged cells can be seen only in a workbook that is held whole in memory."""
        import openpyxl  # slow to import, and seldom needed

        content = self._content()
        try:
            with zipfile.ZipFile(content) as archive:
                self.check_size(sum(part.file_size for part in archive.infolist()))
                sheets = (name for name in archive.namelist() if "worksheets/" in name)
                whole = with_merges and any(b"mergeCell " in archive.read(name) for name in sheets)
            with warnings.catch_warnings(action="ignore"):  # about styles that it does not know
                book = openpyxl.load_workbook(content, read_only=not whole, data_only=values)
            with closing(book):
                yield book
        except _WORKBOOK_FAULTS as error:
            raise self.error(None, "the workbook cannot be read. Save the sheet as CSV.") from error


def _fill_merged_rows(sheet: Any) -> None:
    """A cell that is merged over several rows, as a parent often is, holds for each of them."""
    for area in list(sheet.merged_cells.ranges):
        value = area.start_cell.value
        sheet.unmerge_cells(area.coord)
        for row in range(area.min_row, area.max_row + 1):
            sheet.cell(row, area.min_col, value)


def _is_unset(cell: Any) -> bool:
    """Libraries store no value for a formula, or 0. One that gave empty text is of another type."""
    return hasattr(cell, "coordinate") and cell.data_type == "n" and not cell.value


def _shown(value: Any, number_format: str | None) -> str:
    """A number is whole only if the sheet holds all its digits and shows no other zeros."""
    if type(value) is int and (
        value >= _EXACT_IN_A_SPREADSHEET or re.search(r"00|0\.0", number_format or "")
    ):
        return f"{TYPED}{float(value)}"
    return _text(value)


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_IN_A_SPREADSHEET:
        value = int(value)  # a gap in a column of whole numbers makes them floats
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return "|".join(map(_text, value))
    return value if isinstance(value, str) else f"{TYPED}{value}"
