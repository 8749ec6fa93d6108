"""The one reader of tables. Every cell stays text."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from kg.parsing.choices import fold
from kg.parsing.files import InputFile
from kg.parsing.grids import TYPED, UNCOMPUTED, Sheet
from kg.parsing.layout import Layout
from kg.parsing.text import tidy, within_quotes

NULLS = ["NA", "N/A", "#N/A", "NULL", "null", "None", "nan", "NaN", "\\N"]

_ROWS_AT_ONCE = 100_000
_LINES_AT_ONCE = 300_000
"""For rows of many lines, such as whole notes."""
_OTHER_CELL_LENGTH = 1000
_JOINT = "\x1f"
_QUOTED_WORD = re.compile(r'(?<![^\t])"[^"\t]+"[^"\t\n][^\t\n]*')
"""A typed cell such as "Big" ward, whose first quote is text."""
_RECORDS = pl.Schema({"line": pl.Int64(), "text": pl.String()})


class Table:
    """The rows below the header of a file that has the layout's columns.

    They come in parts, each with `line` and all of the layout's columns. A blank or absent
    cell is the empty string. Blank rows, and the header where files were joined, are left out.

    Those of a home-made table also have `wanted`, which is false where --where leaves a row out,
    and the start of each other cell: `others` has the frame's names for those, with their headers.
    """

    def __init__(self, file: InputFile, layout: Layout) -> None:
        self.file, self.layout = file, layout
        self.header = header = layout.header(file)
        if header.missing:
            problem = f"there is no column called {' or '.join(map(repr, header.missing))}."
            raise file.error(None, f"{problem} Check the header row.")
        for name in header.names.values():
            if header.cells.count(fold(name)) > 1:
                raise file.error(header.line, f"two columns are called {name!r}. Remove one.")
        self.positions = {key: header.cells.index(fold(n)) for key, n in header.names.items()}
        self._bare = layout.bare_tabs and header.delimiter == "\t" and not header.quoted
        self._conditions = [
            (header.cells.index(fold(condition.header)), condition)
            for condition in (
                file.choices.conditions() if layout.home_made and layout.selectable else ()
            )
            if fold(condition.header) in header.cells
        ]
        settled = {position for position, _ in self._conditions}
        self._others = {
            position: title
            for position, title in header.others().items()
            if layout.home_made and position not in settled and not file.choices.ignores(title)
        }
        self.others = {f"other {position}": title for position, title in self._others.items()}

    def note_usage(self) -> None:
        """Put the columns in the load's report."""
        header, usage = self.header, self.file.usage
        # Of two columns of the layout that share a header, the first says what it is read as.
        roles = {position: column for column, position in reversed(self.positions.items())}
        told = self.layout.home_made
        usage.used = {header.titles[n]: roles[n].replace("_", " ") * told for n in sorted(roles)}
        usage.unused = [title for n, title in header.others().items() if header.cells[n]]
        for position, _ in self._conditions:
            role = usage.used.get(title := header.titles[position], "").removesuffix("--where")
            usage.use(title, f"{role} --where".lstrip())

    def titles(self) -> list[int]:
        """The lines above the header that hold something."""
        above = enumerate(self.file.head[: self.header.line][:-1], start=1)
        return [number for number, text in above if fold(text)]

    def parts(self) -> Iterator[pl.DataFrame]:
        if self.layout.streamed:
            lines = self.file.streamed_lines()
        else:
            lines = self.file.lines(self.layout.large)
        below = islice(lines, self.header.line, None)
        for records in self._bare_records(below) if self._bare else self._quoted_records(below):
            yield self._columns(records)

    def _bare_records(self, lines: Iterator[str]) -> Iterator[pl.DataFrame]:
        first = self.header.line + 1
        while texts := list(islice(lines, _ROWS_AT_ONCE)):
            self._check_ending(first + len(texts) - 1, texts[-1], texts[-1].count("\t") + 1)
            text = pl.Series("text", texts).str.replace_many({_JOINT: " ", "\t": _JOINT})
            yield text.to_frame().with_row_index("line", first).cast(_RECORDS)
            first += len(texts)
        if first == self.header.line + 1:
            yield _RECORDS.to_frame()

    def _quoted_records(self, lines: Iterator[str]) -> Iterator[pl.DataFrame]:
        delimiter = self.header.delimiter
        spanned: list[str] = []

        def remembered() -> Iterator[str]:
            for text in lines:
                spanned.append(text)
                if delimiter == "\t" and '"' in text:
                    text = _QUOTED_WORD.sub(lambda cell: _quoted(cell[0]), text)
                yield text.replace(_JOINT, " ")

        reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True)
        line = self.header.line + 1
        numbers: list[int] = []
        texts: list[str] = []
        try:
            for cells in reader:
                if len(spanned) > 1 or spanned[0][-1] != "\n":
                    self._check_quotes(line, spanned)
                    self._check_ending(line, spanned[-1], len(cells))
                numbers.append(line)
                texts.append(_JOINT.join(cells))
                line += len(spanned)
                spanned.clear()
                if len(texts) == _ROWS_AT_ONCE or line - numbers[0] > _LINES_AT_ONCE:
                    yield pl.DataFrame([numbers, texts], _RECORDS, orient="col")
                    numbers, texts = [], []
        except csv.Error as error:
            problem = f"the row cannot be read ({error}). Check that its quotes are paired."
            raise self.file.error(line, problem) from error
        yield pl.DataFrame([numbers, texts], _RECORDS, orient="col")

    def _check_quotes(self, line: int, spanned: list[str]) -> None:
        """In a file written without quoting, two stray quotes would swallow the rows between."""
        delimiter = self.header.delimiter
        whole = [text.count(delimiter) == len(self.header.cells) - 1 for text in spanned]
        if any(whole[1:]) and (delimiter == "\t" or (all(whole) and not self.layout.private)):
            problem = "a quote opens here and closes in a later row. Remove it, or quote the cell."
            raise self.file.error(line, problem)

    def _check_ending(self, line: int, text: str, cells: int) -> None:
        if text.strip() and not text.endswith("\n") and cells < len(self.header.cells):
            remedy = "The file looks cut short: copy it again, or end its last line."
            raise self.file.error(line, f"{self._widths(cells)} {remedy}")

    def _widths(self, cells: int) -> str:
        return f"the row has {cells} cells and the header has {len(self.header.cells)}."

    def _columns(self, records: pl.DataFrame) -> pl.DataFrame:
        filled = records.filter(pl.col("text").str.contains(rf"[^\s{_JOINT}\x00\ufeff]"))
        split = filled.select("line", cells=pl.col("text").str.split(_JOINT))
        self._check_widths(split)
        cells = {column: _cell(position) for column, position in self.positions.items()}
        others = {f"other {n}": _cell(n).str.head(_OTHER_CELL_LENGTH) for n in self._others}
        wanted = {"wanted": self._wanted()} if self.layout.home_made else {}
        rows = self._without_headers(split.select("line", **cells, **others, **wanted))
        self._check_types(rows)
        if isinstance(self.file, Sheet):
            self._check_formulas(split)
        rows = rows.with_columns(_plain(pl.col(name)).replace(NULLS, "") for name in others)
        text = tidy(pl.col(list(cells)).str.replace_all(TYPED, "", literal=True))
        absent = {column: pl.lit("") for column in self.layout.columns if column not in cells}
        text = text if self.layout.literal else text.replace(NULLS, "")
        rows = rows.with_columns(text, **absent)
        quoted = [
            column for column in cells if self._bare and rows[column].str.starts_with('"').any()
        ]
        return rows.with_columns(unquoted(pl.col(column)) for column in quoted)

    def _wanted(self) -> pl.Expr:
        """Two conditions that ask for values of one column offer a choice. All else must hold."""
        asked: dict[int, list[pl.Expr]] = {}
        barred = [pl.lit(False)]
        for position, condition in self._conditions:
            cell = _plain(_cell(position)).str.to_lowercase()
            found = cell.is_in(condition.values) | cell.str.strip_suffix(".0").is_in(
                condition.values
            )
            (barred if condition.negated else asked.setdefault(position, [])).append(found)
        return pl.all_horizontal(
            ~pl.any_horizontal(barred), *map(pl.any_horizontal, asked.values())
        )

    def _check_formulas(self, split: pl.DataFrame) -> None:
        tested = (position for position, _ in self._conditions)
        for position in sorted({*self.positions.values(), *self._others, *tested}):
            title = self.header.titles[position]
            remedy = "Open the workbook in a spreadsheet and save it, which stores the values"
            remedy += f", or give --ignore-column {title!r}." if position in self._others else "."
            for line in split.filter(_cell(position) == UNCOMPUTED)["line"].head(1):
                problem = f"the cell under {title!r} is a formula with no stored value."
                raise self.file.error(line, f"{problem} {remedy}")

    def _check_widths(self, split: pl.DataFrame) -> None:
        width = len(self.header.cells)
        wide = split.filter(pl.col("cells").list.len() > width)
        wide = wide.filter(pl.col("cells").list.slice(width).list.join("").str.contains(r"\S"))
        for line, cells in wide.head(1).iter_rows():
            remedy = f"Put quotes around text that holds a {self.header.delimiter!r}."
            raise self.file.error(line, f"{self._widths(len(cells))} {remedy}")

    def _without_headers(self, rows: pl.DataFrame) -> pl.DataFrame:
        def repeats(column: str) -> pl.Expr:
            letters = self.header.cells[self.positions[column]]
            return pl.col(column).str.contains(r"(?i)^[\W_]*" + r"[\W_]*".join(letters) + r"\W*$")

        first, *others = map(repeats, self.positions)
        return rows.remove(
            pl.col("line").is_in(rows.filter(first).filter(others)["line"].implode())
        )

    def _check_types(self, rows: pl.DataFrame) -> None:
        for column in self.positions.keys() & {*self.layout.text_codes, *self.layout.whole_codes}:
            typed = rows.filter(pl.col(column).str.starts_with(TYPED))
            if column not in self.layout.text_codes:
                typed = typed.remove(pl.col(column).str.contains(rf"^({TYPED}\d+\|?)+$"))
            for line, cell in typed.select("line", column).head(1).iter_rows():
                value = "the code" if self.layout.private else repr(cell.replace(TYPED, ""))
                raise self.file.error(
                    line,
                    f"{value} is stored as a number or a date, and so may have lost zeros or "
                    "digits (1.10 becomes 1.1). Fill the column from the original codes, as text.",
                )


def _cell(position: int) -> pl.Expr:
    return pl.col("cells").list.get(position, null_on_oob=True).fill_null("")


def _plain(cell: pl.Expr) -> pl.Expr:
    return cell.str.strip_chars(f"{TYPED} \t\r\n\N{NO-BREAK SPACE}")


def _quoted(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""'))


def unquoted(cell: pl.Expr) -> pl.Expr:
    """Where a file had no quoting, Excel quotes each cell that has a comma or a quote."""
    excel = cell.str.contains(r'^"([^"]|"")*(,|"")([^"]|"")*"$')
    return pl.when(excel).then(within_quotes(cell)).otherwise(cell)
