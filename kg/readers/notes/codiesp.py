"""Tables with no header, as CodiEsp has them: a document and a code on each line."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from kg.codes import SYSTEMS
from kg.readers.files import InputFile
from kg.readers.layout import candidates
from kg.readers.notes.mentions import UNCODED, Mentions
from kg.readers.notes.tables import LAYOUT
from kg.readers.rows import Ledger, Rows
from kg.readers.spelling import fitting

_CASE = re.compile(r"(es)?s\d{4}[\dx]{15,}")
_PART_OF_A_PROCEDURE = r"(?i)^[0-9A-HJ-NP-Z]{4,6}$"


def matches(file: InputFile, system: str | None, with_notes: bool) -> bool:
    """CodiEsp is known by its cases' ids. With --corpus, so is any table of its shape."""
    rows = _two_cells(file)
    if sum(bool(_CASE.fullmatch(document)) for document, _ in rows) * 2 > len(rows):
        return True
    codes = pl.Series([code for _, code in rows], dtype=pl.String)
    wanted = system if system in SYSTEMS else "ICD10CM"
    return with_notes and fitting(wanted, codes[:1]) == 1 and fitting(wanted, codes) == len(rows)


def _two_cells(file: InputFile) -> list[tuple[str, str]]:
    """The first rows, folded, if they all have two cells."""
    delimiter = _delimiter(file)
    rows = [[*filter(None, row.cells)] for row in candidates(file) if row.delimiter == delimiter]
    pairs = [(row[0], row[1]) for row in rows if len(row) == 2]
    return pairs if all(len(row) <= 2 for row in rows) else []


def _delimiter(file: InputFile) -> str:
    return max("\t,;|", key="".join(file.head[:30]).count)


def read(file: InputFile, ledger: Ledger, system: str | None) -> Mentions:
    codes = pl.Series([code for _, code in _two_cells(file)], dtype=pl.String)
    if system is None or (system == "ICD10CM" and not fitting(system, codes)):
        system = max(("ICD10CM", "ICD10PCS"), key=lambda name: fitting(name, codes))
    return Mentions.of(_parts(file, ledger, system), system)


def _parts(file: InputFile, ledger: Ledger, system: str) -> Iterator[Rows]:
    layout = replace(LAYOUT, headless=(_delimiter(file), ("document", "code")))
    for rows in Rows.in_parts(file, layout, ledger):
        rows = rows.skip(pl.col("code") == "", UNCODED)
        rows.refuse(
            pl.col("document") == "", "the first cell is empty. Fill it, or remove the row."
        )
        partial = pl.col("code").str.contains(_PART_OF_A_PROCEDURE) & (system == "ICD10PCS")
        yield rows.blank("code", partial, "procedures with only the start of a code")
