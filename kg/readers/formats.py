"""Every format, and which one a file has by its content."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from kg.cooccurrence.corpus import Corpus
from kg.parsing.files import InputFile
from kg.parsing.layout import Layout, candidates, has_column
from kg.readers.notes import codiesp, gather, medcat, tables
from kg.readers.notes.columns import is_identifying
from kg.readers.vocabularies import (
    atc,
    athena,
    ccs,
    ccs_icd9,
    code_table,
    gems,
    icd_descriptions,
    icd_order,
    icd_tabular,
    links,
    mimic,
    ndc_map,
    obo,
    phecode,
    phecode_map,
    rf2,
    rf2_files,
    snomed,
)
from kg.readers.vocabularies.collector import ParsedSource
from kg.readers.vocabularies.icd_column import DIAGNOSIS_SYSTEMS

ANNOTATIONS, CODE_TABLE, RF2 = "annotations", "code-table", "snomed-rf2"
PHECODE_MAP, ICD_DESCRIPTIONS = "phecode-map", "icd-descriptions"
COMPANION = "notes-or-admissions"
"""A table that is read for the sake of a corpus's annotations, and is no source by itself."""
LINK_FORMATS = ("atc-icd-links", "medi")

FileReader = Callable[[InputFile, str | None], ParsedSource]


@dataclass(frozen=True)
class Format:
    """`read` takes the files that are at one `place`, and the user's --system."""

    matches: Callable[[InputFile], bool]
    read: Callable[[list[InputFile], str | None], ParsedSource]
    place: Callable[[InputFile], Path] = lambda file: file.place
    layout: Layout | None = None


def _file(matches: Callable[[InputFile], bool], read: FileReader) -> Format:
    return Format(matches, lambda files, system: read(files[0], system))


def _table(layout: Layout, read: FileReader) -> Format:
    return replace(_file(layout.matches, read), layout=layout)


# The first match wins: a link table may also have an ATC table's two columns.
FORMATS = {
    "icd10cm-order": _file(icd_order.is_diagnoses, icd_order.read_diagnoses),
    "icd10pcs-order": _file(icd_order.is_procedures, icd_order.read_procedures),
    "icd10cm-tabular": _file(icd_tabular.matches, icd_tabular.read),
    "obo": _file(obo.matches, obo.read),
    RF2: Format(rf2_files.is_rf2, rf2.read, rf2_files.release_folder),
    "omop-athena": Format(athena.is_athena, athena.read, lambda file: file.path.parent),
    "snomed-gps": _table(snomed.GPS, snomed.read_gps),
    "ccs-icd10cm": _table(ccs.DIAGNOSES, ccs.read_diagnoses),
    "ccs-icd10pcs": _table(ccs.PROCEDURES, ccs.read_procedures),
    "ccs-icd9": _table(ccs_icd9.SINGLE_LEVEL, ccs_icd9.read_single_level),
    "ccs-icd9-multi": _table(ccs_icd9.MULTI_LEVEL, ccs_icd9.read_multi_level),
    "ccs-names": _table(ccs.NAMES, ccs.read_names),
    "mimic-dictionary": _table(mimic.LAYOUT, mimic.read),
    "mimic-iii-dictionary": _table(mimic.MIMIC_III, mimic.read_mimic_iii),
    "phecode-definitions": _table(phecode.DEFINITIONS, phecode.read_definitions),
    PHECODE_MAP: _table(phecode_map.LAYOUT, phecode_map.read),
    "phecodex-names": _table(phecode.X_NAMES, phecode.read_x_names),
    "phecode-rollup": _table(phecode.ROLLUP, phecode.read_rollup),
    "ndc-map": _table(ndc_map.LAYOUT, ndc_map.read),
    "atc-icd-links": _table(links.LAYOUT, links.read),
    "medi": _table(links.MEDI, links.read_medi),
    "atc": _table(atc.LAYOUT, atc.read),
    CODE_TABLE: _file(code_table.matches, code_table.read),
    "gems": _file(gems.matches, gems.read),
    ICD_DESCRIPTIONS: _file(icd_descriptions.matches, icd_descriptions.read),
}
NAMES = (*FORMATS, ANNOTATIONS)


def recognise(file: InputFile, system: str | None, corpus: Corpus | None) -> str | None:
    """`system` and `corpus` are the user's options."""
    if medcat.matches(file):
        return ANNOTATIONS
    kind = next((name for name, found in FORMATS.items() if found.matches(file)), None)
    if code_table.HIERARCHY.matches(file) or _lists_own_codes(file, kind, system):
        kind = CODE_TABLE
    if any(has_column(file, header) for header in file.choices.columns.values()):
        kind = _as_named(file) or kind
    header = tables.layout_for(file, corpus).header(file)
    # A vocabulary may have several columns of codes, and only a corpus has them with no document.
    if header.missing or (
        "document" not in header.names and kind and not (corpus and kind == CODE_TABLE)
    ):
        if corpus and gather.is_companion(file):
            return COMPANION
        headless = kind is None and codiesp.matches(file, system, corpus is not None)
        return ANNOTATIONS if headless else kind
    # A vocabulary may have a column of remarks called `note`, though not as its first.
    remarks = header.names.get("document") == "note" and header.cells[0] != "note"
    return kind if kind and remarks and not (corpus and kind == CODE_TABLE) else ANNOTATIONS


def _as_named(file: InputFile) -> str | None:
    """The format of a table whose columns the user has named."""
    named = file.choices.columns.keys()
    if "drug" in named or not named & {"name", "parent"}:
        for kind in LINK_FORMATS:
            if FORMATS[kind].matches(file) and ("drug" in named or not code_table.matches(file)):
                return kind
    return CODE_TABLE if code_table.matches(file) and "drug" not in named else None


def _lists_own_codes(file: InputFile, kind: str | None, system: str | None) -> bool:
    """In `code, name, atc`, a code such as D001 is the user's own unless something says ICD."""
    layout = FORMATS[kind].layout if kind in (*LINK_FORMATS, PHECODE_MAP) else None
    if layout is None or system in DIAGNOSIS_SYSTEMS or not code_table.NAMES.matches(file):
        return False
    names = layout.header(file).names
    return names["code"] == "code" and "system" not in names


def has_patient_rows(file: InputFile, kind: str | None) -> bool:
    """A table of prescriptions can have the columns of a link table, and is none."""
    layouts = [code_table.HIERARCHY, code_table.NAMES] if kind == CODE_TABLE else []
    if kind in FORMATS and (layout := FORMATS[kind].layout):
        layouts.append(layout)
    lines = {layout.header(file).line for layout in layouts} or {1}
    headers = (row for row in candidates(file) if row.line in lines)
    return any(is_identifying(cell) for header in headers for cell in header.cells)


def near_misses(file: InputFile) -> list[str]:
    """How the file would have a publisher's format with one more column."""
    layouts = {name: found.layout for name, found in FORMATS.items() if found.layout}
    lacking = {name: layout.header(file).missing for name, layout in layouts.items()}
    return [
        f"For {name} it needs a column {missing[0]!r}."
        for name, missing in lacking.items()
        if len(missing) == 1 and (len(layouts[name].required) > 2 or name == "atc")
    ]
