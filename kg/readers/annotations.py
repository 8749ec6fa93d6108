"""Tables of the concepts that were found in notes. These hold patient data."""

from dataclasses import replace

import polars as pl

from kg.codes import SYSTEMS, ZERO_PADDED, system_called
from kg.readers.files import InputFile
from kg.readers.layout import Layout, fold
from kg.readers.rows import Ledger, Rows
from kg.readers.table import Table

_SNOMED_HEADERS = ("concept_id", "snomed_id", "sctid")

_PATIENT_HEADERS = ("subject_id", "patient_id", "person_id", "patient")
_OTHER_IDS = ("note_id", "hadm_id", "stay_id", "visit_id", "encounter_id", "encounter")
_PERSONAL = ("mrn", "ssn", "birthdate", "date_of_birth", "dob")
IDENTIFYING = frozenset(map(fold, (*_PATIENT_HEADERS, *_OTHER_IDS, *_PERSONAL)))
"""Folded headers that show a table's rows to be about patients."""

LAYOUT = Layout(
    required={
        "document": ("note_id", "document_id", "doc_id", "document", "doc", "note", "filename"),
        "code": ("code", "concept_code", *_SNOMED_HEADERS),
    },
    optional={
        "patient": _PATIENT_HEADERS,
        "system": ("system", "vocabulary"),
        "distemist": ("off0",),
        "medprocner": ("start_span",),
    },
    whole_codes=("code",),
    private=True,
)

_UNCODED = "annotations without a code"
_NO_CODE = ["NOMAP", "NO_CODE"]


def read(
    file: InputFile, ledger: Ledger, system: str | None = None, name_column: str | None = None
) -> Rows:
    """A row for each code, with `document`, `patient`, `concept` and `name`.

    `concept` is null where the annotators found no code. No text is read but that of
    `name_column`. A row with an empty code cell, such as a total, is counted and makes no note.
    """
    layout = _layout(file, system, name_column)
    columns = layout.header(file).names
    spanish_cases = "distemist" in columns or "medprocner" in columns
    if system is None and (spanish_cases or columns["code"] in _SNOMED_HEADERS):
        system = "SNOMED"
    rows = Rows.read(file, layout, ledger).with_columns(code=_codes(pl.col("code")))
    rows = rows.skip(pl.col("code").list.len() == 0, _UNCODED)
    rows.skip(pl.col("code").list.eval(pl.element().is_in(_NO_CODE)).list.any(), _UNCODED)
    for column in columns.keys() & {"document", "patient"}:
        problem = f"the {columns[column]} cell is empty. Fill it, or remove the row."
        rows.refuse(pl.col(column) == "", problem)
    document = pl.col("document")
    rows = rows.with_columns(
        pl.col("patient").replace("", None),
        # DisTEMIST writes the same case with and without this prefix.
        document=document.str.strip_prefix("es-") if spanish_cases else document,
        # The text of a composite annotation describes several concepts, and names none.
        name=pl.when(pl.col("code").list.len() == 1).then(pl.col("name").replace("", None)),
    )
    rows = replace(rows, frame=rows.frame.explode("code"))
    uncoded = pl.col("code").is_in(_NO_CODE)
    frames = [_identified(rows.where(~uncoded), system).frame, rows.where(uncoded).frame]
    mentions = pl.concat(frames, how="diagonal").sort("line")
    return replace(rows, frame=mentions.select("line", "document", "patient", "concept", "name"))


def _layout(file: InputFile, system: str | None, name_column: str | None) -> Layout:
    optional = {**LAYOUT.optional, "name": (name_column,) if name_column else ()}
    layout = replace(
        LAYOUT, optional=optional, text_codes=("code",) if system in ZERO_PADDED else ()
    )
    header = Table(file, layout).header
    if name_column:
        identifying = IDENTIFYING | {fold(header.names["document"])}
        if "name" not in header.names or fold(name_column) in identifying:
            problem = f"--name-column {name_column!r} is no column of names in this file."
            raise file.error(header.line, f"{problem} Give the header of one.")
    return replace(layout, bare_tabs="distemist" in header.names)


def _codes(cell: pl.Expr) -> pl.Expr:
    """The codes that a plus sign joins. In a spreadsheet's 1.09E+15 it joins none."""
    code = pl.element().str.strip_chars().str.to_uppercase()
    codes = cell.str.split("+").list.eval(code.filter(code != ""))
    rounded = cell.str.contains(r"^\d[\d.,]*[Ee]\+\d{1,2}$")
    return pl.when(rounded).then(cell.str.split("\n")).otherwise(codes)


def _identified(rows: Rows, default: str | None) -> Rows:
    """A code's system is in its own prefix, or in the system column, or else is the default."""
    stated = pl.coalesce(pl.col("code").str.extract("^(.+):"), "system")
    rows = rows.with_columns(pl.col("code").str.replace("^.*:", ""), stated=stated)
    called = {text: system_called(text) if text else default for text in rows["stated"].unique()}
    system = pl.col("stated").replace_strict(called, default=None, return_dtype=pl.String)
    rows.refuse(
        system.is_null() & (pl.col("stated") == ""),
        "nothing says which system the code is of. Give --system, such as SNOMED.",
    )
    rows.refuse(
        ~system.is_in(list(SYSTEMS)).fill_null(False),
        f"the code's system is unknown. Annotations may be in {', '.join(SYSTEMS)}.",
    )
    return rows.identify("code", system, "concept")
