"""A list of terms to place: one on each line, or in one column of a workbook."""

import logging
from itertools import islice
from pathlib import Path

import polars as pl

from kg.parsing.discovery import single_file
from kg.parsing.grids import TYPED
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.text import QUOTED, tidy, unquoted

log = logging.getLogger(__name__)

MAX_TERMS = 100_000

_CODE_FIRST = r"^[^\s,;|]*\d[^\s,;|]*[,;|][^\s\d]"
_OPEN_QUOTE = r'^"([^"]|"")*$'
_COLUMNS = rf"\t|^{QUOTED}[,;]|[,;]{QUOTED}$"


def read_terms(path: Path) -> list[str]:
    """Read the terms that are not blank. No message repeats one: it may be about a patient."""
    file = single_file(path)
    numbered = ((number, text) for number, text in enumerate(file.lines(), start=1) if text.strip())
    lines = list(islice(numbered, MAX_TERMS + 1))
    if encoding := file.usage.encoding:
        log.warning(f"{path} was read as {encoding}. If that is wrong, save it as UTF-8.")
    if len(lines) > MAX_TERMS:
        raise file.error(None, f"it has more than {MAX_TERMS:,} terms. Split it.")
    table = pl.DataFrame(lines, {"line": pl.Int64, "text": pl.String}, orient="row")
    # A spreadsheet pads a row with its empty cells, and quotes one that holds a comma or a quote.
    text = pl.col("text")
    table = table.with_columns(text.str.replace(r'([\s,;]|[\t,;]"")*$', "").str.strip_chars_start())
    rows = Rows(table.remove(text.is_in(["", '""'])), file, SkippedRows(file.label))
    # A comma may be part of a term, but not if most lines start with a code and a comma.
    coded = text.str.contains(_CODE_FIRST)
    split = pl.when(coded.mean() > 0.5).then(coded).otherwise(text.str.contains(_COLUMNS))
    rows.refuse(split, "there are several columns. Keep only the terms.")
    rows.refuse(
        text.str.contains(_OPEN_QUOTE), "a quote does not close. Put each term on one line."
    )
    plain = tidy(unquoted(text, surely=True).str.replace_all(TYPED, "", literal=True))
    if terms := rows.frame.select(plain).remove(text="")["text"].to_list():
        return terms
    raise file.error(None, "it has no terms. Write one on each line.")
