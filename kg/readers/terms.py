"""A list of terms to place: one on each line, or in one column of a workbook."""

import logging
from itertools import islice
from pathlib import Path

import polars as pl

from kg.errors import InputError
from kg.parsing.discovery import single_file
from kg.parsing.grids import TYPED
from kg.parsing.text import tidy, within_quotes

log = logging.getLogger(__name__)

MAX_TERMS = 100_000

_CODE_FIRST = r"^[^\s,;|]*\d[^\s,;|]*[,;|][^\s\d]"
_OPEN_QUOTE = r'^"([^"]|"")*$'
_COLUMNS = r'\t|^"([^"]|"")*"[,;]|[,;]"([^"]|"")*"$'


def read_terms(path: Path) -> list[str]:
    """Blank lines are left out. No message repeats a term, since it may be about a patient."""
    file = single_file(path)
    numbered = ((number, text) for number, text in enumerate(file.lines(), start=1) if text.strip())
    lines = list(islice(numbered, MAX_TERMS + 1))
    if encoding := file.usage.encoding:
        log.warning(f"{path} was read as {encoding}. If that is wrong, save it as UTF-8.")
    if len(lines) > MAX_TERMS:
        raise InputError(path, None, f"it has more than {MAX_TERMS:,} terms. Split it.")
    table = pl.DataFrame(lines, {"line": pl.Int64, "text": pl.String}, orient="row")
    # A spreadsheet pads a row with its empty cells, and quotes one that holds a comma or a quote.
    text = pl.col("text").str.replace(r'([\s,;]|[\t,;]"")*$', "").str.strip_chars_start()
    table = table.with_columns(text).remove(pl.col("text").is_in(["", '""']))
    _check_one_cell_per_line(path, table)
    quoted = pl.col("text").str.contains(r'^"([^"]|"")*"$')
    text = (
        pl.when(quoted)
        .then(within_quotes(pl.col("text")))
        .otherwise("text")
        .str.replace_all(TYPED, "", literal=True)
    )
    table = table.with_columns(text=tidy(text)).remove(text="")
    if table.is_empty():
        raise InputError(path, None, "it has no terms. Write one on each line.")
    return table["text"].to_list()


def _check_one_cell_per_line(path: Path, table: pl.DataFrame) -> None:
    """A comma may be part of a term, but not if most lines start with a code and a comma."""
    coded = table.filter(pl.col("text").str.contains(_CODE_FIRST))
    split = table.filter(pl.col("text").str.contains(_COLUMNS))
    for line in (coded if 2 * len(coded) > len(table) else split)["line"].head(1):
        raise InputError(path, line, "there are several columns. Keep only the terms.")
    for line in table.filter(pl.col("text").str.contains(_OPEN_QUOTE))["line"].head(1):
        raise InputError(path, line, "a quote does not close. Put each term on one line.")
