"""Files without a header, whose lines all follow one pattern."""

import re

import polars as pl

from kg.parsing.files import InputFile
from kg.parsing.rows import Rows
from kg.parsing.text import tidy
from kg.readers.vocabularies.collector import Collector

_TITLE_LINES = 3
_LINES_JUDGED = 20


def follows(file: InputFile, pattern: str) -> bool:
    """Tell whether most of the first lines match, below a short title if there is one."""
    lines = [line.rstrip("\n") for line in file.head if line.strip()][:_LINES_JUDGED]
    matched = [re.match(pattern, line) is not None for line in lines]
    if not any(matched[: _TITLE_LINES + 1]):
        return False
    body = matched[matched.index(True) :]
    return sum(body) * 2 >= len(body)


def matching_rows(found: Collector, pattern: str, expected: str) -> Rows:
    """Read a column for each named group of `pattern`. `expected` describes a good line."""
    lines = pl.Series("text", list(found.file.lines()), pl.String).str.strip_chars_end()
    frame = lines.to_frame().with_row_index("line", 1).filter(pl.col("text").str.contains(r"\w"))
    frame = frame.with_columns(pl.col("text").str.extract_groups(pattern).struct.unnest())
    unmatched = pl.col("code").is_null()
    title = (unmatched.not_().cum_sum() == 0) & (pl.int_range(pl.len()) < _TITLE_LINES)
    title &= ~pl.col("text").str.contains(r"^[A-Za-z]?\d")  # that is a damaged first row
    rows = found.rows(frame).skip(title, "a title", None)
    rows.refuse(
        unmatched,
        lambda row: f"{row['text'][:40]!r} is not {expected}. Use the file as it was published.",
    )
    return rows.with_columns(tidy(pl.exclude("line", "text")))
