"""The one reader of delimited tables. Every cell stays text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from kg.codes import SYSTEMS, concept_id, official_code
from kg.errors import InputError
from kg.readers.files import InputFile, tidy
from kg.readers.layout import Layout, fold

_NULLS = {"NA", "N/A", "#N/A", "NULL", "null", "None", "nan", "NaN", "\\N"}


@dataclass(frozen=True)
class Row:
    """A row's cells by column. A blank or absent cell is the empty string."""

    table: "Table"
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, problem: str) -> InputError:
        return InputError(self.table.file.path, self.line, problem)

    def concept(self, system: str, text: str) -> str:
        """The id for the code `text` of this row, which must be well formed."""
        # CCS puts codes in single quotes, and so do people who guard them from a spreadsheet.
        written = text.strip("' ").upper().removeprefix(f"{system}:")
        if code := official_code(system, written):
            return concept_id(system, code)
        # A misaligned cell of an annotation file may be a piece of the note.
        safe = not self.table.layout.private or re.fullmatch(r"[A-Za-z]?\d[\w.,+-]{0,24}", text)
        raise self.error(malformed(system, text if safe else None))


def malformed(system: str, text: str | None) -> str:
    """Why `text` is no code of `system`, and what to do."""
    value = "the code cell" if text is None else repr(text[:60])
    if system == "SNOMED" and re.fullmatch(r"\d{6,18}", text or ""):
        problem = f"{value} fails SNOMED's check digit."
    else:
        problem = f"{value} is not a code of {system}, such as {SYSTEMS[system].example}."
    if re.match(r"\d", text or ""):
        return (
            f"{problem} Correct it. If a spreadsheet took the column for numbers or dates, "
            "go back to the original file and import it as text."
        )
    return f"{problem} Correct it, or remove the row."


class Table:
    """The rows below the header of a file that has the layout's columns."""

    def __init__(self, file: InputFile, layout: Layout) -> None:
        self.file, self.layout = file, layout
        self.header = header = layout.header(file)
        if header.missing:
            problem = f"there is no column called {' or '.join(map(repr, header.missing))}."
            raise InputError(file.path, None, f"{problem} Check the header row.")
        self._folded = folded = [fold(cell) for cell in header.cells]
        for name in header.names.values():
            if folded.count(fold(name)) > 1:
                problem = f"two columns are called {name!r}. Rename or remove one."
                raise InputError(file.path, header.line, problem)
        self._positions = {key: folded.index(fold(name)) for key, name in header.names.items()}

    def __iter__(self) -> Iterator[Row]:
        found = False
        for line, cells in self._records():
            named = {
                column: _clean(cells[position])
                for column, position in self._positions.items()
                if position < len(cells)
            }
            found = True
            yield Row(self, line, named)
        if not found:
            raise InputError(self.file.path, None, "there are no rows below the header.")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        lines = self.file.lines()
        header = self.header
        bare = self.layout.bare_tabs and header.delimiter == "\t"
        bare = bare and '"' not in lines[header.line - 1]
        reader = csv.reader(
            lines[header.line :],
            delimiter=header.delimiter,
            quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )
        line = header.line + 1
        try:
            for cells in reader:
                if "".join(cells).strip() and not self._repeats_header(cells):
                    self._check_width(line, cells, ends_line=lines[line - 1].endswith("\n"))
                    self._check_quotes(line, lines[line : header.line + reader.line_num])
                    yield line, cells
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            problem = f"the row cannot be read ({error}). Check that its quotes are paired."
            raise InputError(self.file.path, line, problem) from error

    def _repeats_header(self, cells: list[str]) -> bool:
        """True where files were joined end to end."""
        return fold(cells[0]) == self._folded[0] and list(map(fold, cells)) == self._folded

    def _check_quotes(self, line: int, continued: list[str]) -> None:
        """In a file written without quoting, two stray quotes would swallow the rows between."""
        tabs = len(self.header.cells) - 1
        if self.header.delimiter == "\t" and any(text.count("\t") == tabs for text in continued):
            problem = "a quote opens here and closes in a later row. Remove it, or quote the cell."
            raise InputError(self.file.path, line, problem)

    def _check_width(self, line: int, cells: list[str], ends_line: bool) -> None:
        width = len(self.header.cells)
        if "".join(cells[width:]).strip():
            remedy = f"Put quotes around text that holds a {self.header.delimiter!r}."
        elif len(cells) < width and not ends_line:
            remedy = "The file looks cut short: copy it again, or end its last line."
        else:
            return
        problem = f"the row has {len(cells)} cells and the header has {width}. {remedy}"
        raise InputError(self.file.path, line, problem)


def _clean(cell: str) -> str:
    text = tidy(cell)
    return "" if text in _NULLS else text
