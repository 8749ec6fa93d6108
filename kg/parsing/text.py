"""One spelling for text that looks the same."""

import polars as pl

_INVISIBLE = "[\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}]"


def tidy(text: pl.Expr) -> pl.Expr:
    """Single spaces, composed accents, and nothing invisible."""
    spaced = text.str.replace_all(_INVISIBLE, "").str.replace_all(r"\s{2,}|[^\S ]", " ")
    return spaced.str.strip_chars().str.normalize("NFC")


def within_quotes(cell: pl.Expr) -> pl.Expr:
    """The text of a cell that CSV has quoted."""
    return cell.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
