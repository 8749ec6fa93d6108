"""Tables of the concepts that were found in notes. These hold patient data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kg.codes import system_called
from kg.errors import InputError
from kg.readers.files import InputFile
from kg.readers.layout import Layout, fold
from kg.readers.table import Row, Table
from kg.statements import Unused

_SNOMED_HEADERS = ("concept_id", "snomed_id", "sctid")

_PATIENT_HEADERS = ("subject_id", "patient_id", "person_id", "patient")
IDENTIFYING = frozenset(map(fold, (*_PATIENT_HEADERS, "note_id", "hadm_id", "encounter_id", "mrn")))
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
    private=True,
)

_NO_CODE = {"NOMAP", "NO_CODE"}


@dataclass(frozen=True, slots=True)
class Mention:
    """A concept in a note. `concept` is None where the annotators found no code for it."""

    line: int
    document: str
    patient: str | None
    concept: str | None
    name: str | None


def read(
    file: InputFile, uncoded: Unused, system: str | None = None, name_column: str | None = None
) -> Iterator[Mention]:
    """A mention for each code. No text is read but that of `name_column`.

    A row with an empty code cell, such as a total, is counted in `uncoded` and makes no note.
    """
    table = _table(file, name_column)
    columns = table.header.names
    spanish_cases = "distemist" in columns or "medprocner" in columns
    if system is None and (spanish_cases or columns["code"] in _SNOMED_HEADERS):
        system = "SNOMED"
    for row in table:
        codes = _codes(row["code"])
        if not codes or _NO_CODE.intersection(codes):
            uncoded.add(f"{file.path.name} line {row.line}")
        if not codes:
            continue
        for column in ("document", "patient"):
            if column in columns and not row[column]:
                raise row.error(f"the {columns[column]} cell is empty. Fill it, or remove the row.")
        # DisTEMIST writes the same case with and without this prefix.
        document = row["document"].removeprefix("es-") if spanish_cases else row["document"]
        # The text of a composite annotation describes several concepts, and names none.
        name = row["name"] if len(codes) == 1 else ""
        for code in codes:
            concept = None if code in _NO_CODE else _concept(row, system, code)
            yield Mention(row.line, document, row["patient"] or None, concept, name or None)


def _table(file: InputFile, name_column: str | None) -> Table:
    optional = {**LAYOUT.optional, "name": (name_column,) if name_column else ()}
    layout = replace(LAYOUT, optional=optional)
    header = Table(file, layout).header
    if name_column:
        identifying = IDENTIFYING | {fold(header.names["document"])}
        if "name" not in header.names or fold(name_column) in identifying:
            problem = f"--name-column {name_column!r} is no column of names in this file."
            raise InputError(file.path, header.line, f"{problem} Give the header of one.")
    return Table(file, replace(layout, bare_tabs="distemist" in header.names))


def _codes(cell: str) -> list[str]:
    """The codes that a plus sign joins. In a spreadsheet's 1.09E+15 it joins none."""
    if re.fullmatch(r"\d[\d.,]*[Ee]\+\d{1,2}", cell):
        return [cell]
    return [code.strip().upper() for code in cell.split("+") if code.strip()]


def _concept(row: Row, default: str | None, code: str) -> str:
    """A code's system is in its own prefix, or in the system column, or else is the default."""
    prefix, _, code = code.rpartition(":")
    stated = prefix or row["system"]
    system = system_called(stated) if stated else default
    if system is None and stated:
        raise row.error("the code's system is unknown. Write one such as SNOMED or ICD10CM.")
    if system is None:
        raise row.error("nothing says which system the code is of. Give --system, such as SNOMED.")
    return row.concept(system, code)
