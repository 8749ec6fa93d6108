"""Tables with a document and a code column: annotated notes, and the codes of visits."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from hcoe.progress import progress
from kg.codes import ZERO_PADDED, system_called
from kg.cooccurrence.corpus import Corpus
from kg.readers import icd9, mimic
from kg.readers.files import InputFile
from kg.readers.layout import Header, Layout, fold
from kg.readers.notes import columns
from kg.readers.notes.mentions import NEGATED, UNCODED, Mentions
from kg.readers.rows import Ledger, Rows
from kg.readers.table import Table

UMLS_CODE = r"(?i)^C\d{7}(\s*\+\s*C\d{7})*$"

_SNOMED_ONLY = ("snomed_id", "sctid", "snomed_code")
_SNOMED_UNLESS_SAID = ("concept_id", "cui")
_CODES = ("code", "concept_code", "icd_code", "icd10_code", "icd9_code", "atc_code", "concept")

LAYOUT = Layout(
    required={
        "document": (*columns.NOTE, *columns.VISIT, "note"),
        "code": (*_CODES[:2], *_SNOMED_ONLY, *_SNOMED_UNLESS_SAID, *_CODES[2:]),
    },
    optional={
        "patient": columns.PATIENT,
        "admission": columns.VISIT,
        "time": columns.TIME,
        "admitted": columns.ADMITTED,
        "discharged": columns.DISCHARGED,
        "system": ("system", "vocabulary", "vocabulary_id", "code_system"),
        "version": ("icd_version",),
        "negated": ("negated", "is_negated", "negation", "assertion"),
        "name": (),
        "content": (),
    },
    whole_codes=("code",),
    large=True,
    private=True,
)

_DISTEMIST, _MEDPROCNER = {"off0", "off1"}, {"startspan", "endspan"}
_MIMIC_PROCEDURES = ("subjectid", "hadmid", "seqnum", "chartdate", "icdcode", "icdversion")
_SYNTHEA = {"patient", "encounter", "code", "description"}
_SYNTHEA_SYSTEMS = {"dispenses": "RxNorm", "units": "LOINC"}


def layout_for(corpus: Corpus | None) -> Layout:
    """With the columns that the user has named first."""
    if corpus is None:
        return LAYOUT

    def first(column: str, header: str | None) -> tuple[str, ...]:
        return columns.preferring(header, LAYOUT.columns[column])

    required = {
        "document": first("document", corpus.document_column),
        "code": first("code", corpus.code_column),
    }
    optional = {
        "patient": first("patient", corpus.patient_column),
        "name": first("name", corpus.name_column),
    }
    return replace(LAYOUT, required=required, optional={**LAYOUT.optional, **optional})


def read(file: InputFile, ledger: Ledger, corpus: Corpus, system: str | None) -> Mentions:
    """No text is read but that of the corpus's `name_column`."""
    if layout_for(corpus).header(file).names.get("code") == "icd9_code":  # as in MIMIC-III
        system = icd9.published_system(file) or system
    layout = _layout(file, corpus, system)
    header = layout.header(file)
    visits = header.names.get("document") == header.names.get("admission")
    if (name := header.names.get("name")) and _identifies(name, header):
        problem = f"--name-column {name!r} is no column of names in this file."
        raise file.error(header.line, f"{problem} Give the header of one.")
    parts = _parts(file, layout, ledger, system, visits)
    return Mentions.of(parts, _default_system(header, system), visits)


def _identifies(name: str, header: Header) -> bool:
    others = (found for column, found in header.names.items() if column not in ("name", "code"))
    return fold(name) in {*columns.IDENTIFYING, *map(fold, others)}


def _layout(file: InputFile, corpus: Corpus, system: str | None) -> Layout:
    layout = layout_for(corpus)
    header = Table(file, layout).header
    cells, optional = set(header.cells), dict(layout.optional)
    if cells >= _SYNTHEA:
        optional["time"] = ("START", "DATE")
    if _is_spanish_cases(header) and fold(corpus.name_column or "") in ("span", "text"):
        optional["name"] = ("span", "text")  # DisTEMIST's word, and MedProcNER's for the same
    padded = system in ZERO_PADDED or "version" in header.names
    return replace(
        layout, optional=optional, text_codes=("code",) * padded, bare_tabs=cells >= _DISTEMIST
    )


def _is_spanish_cases(header: Header) -> bool:
    cells = set(header.cells)
    return "filename" in cells and (cells >= _DISTEMIST or cells >= _MEDPROCNER)


def _default_system(header: Header, given: str | None) -> str | None:
    """That of codes with neither a prefix nor a system beside them."""
    cells, code = set(header.cells), header.names["code"]
    if cells >= _SYNTHEA:
        if cells == {*_SYNTHEA, "date", "basecost"}:
            return "CVX"
        return next((name for key, name in _SYNTHEA_SYSTEMS.items() if key in cells), "SNOMED")
    if _is_spanish_cases(header) or code in _SNOMED_ONLY:
        return "SNOMED"
    if code == "atc_code":
        return "ATC"
    return given or ("SNOMED" if code in _SNOMED_UNLESS_SAID else None)


def _parts(
    file: InputFile, layout: Layout, ledger: Ledger, system: str | None, visits: bool
) -> Iterator[Rows]:
    header, versions = layout.header(file), None
    given = "ICD9PROC" if header.cells == _MIMIC_PROCEDURES else system
    with progress("Reading annotations", None) as advance:
        for rows in Rows.in_parts(file, layout, ledger):
            advance(len(rows.frame))
            rows = _usable(rows, header, visits)
            if "version" in header.names and len(rows.frame):
                rows = mimic.with_versions(rows)
                versions = versions or mimic.systems_by_version(rows, given)
                rows = rows.with_columns(system=pl.col("version").replace_strict(versions))
            else:
                stated = rows["system"].unique()
                icd9.check_name(file, {system_called(text) if text else system for text in stated})
            if header.names["code"] == "cui" and system is None:
                rows = with_umls(rows)
            yield _without_negated(rows, header)


def with_umls(rows: Rows) -> Rows:
    umls = pl.col("code").str.contains(UMLS_CODE) & (pl.col("system") == "")
    return rows.with_columns(
        system=pl.when(umls).then(pl.lit("UMLS")).otherwise("system"),
        code=pl.when(umls).then(pl.col("code").str.to_uppercase()).otherwise("code"),
    )


def _usable(rows: Rows, header: Header, visits: bool) -> Rows:
    """A row with an empty code cell, such as a total, is counted and makes no note."""
    rows = rows.skip(pl.col("code") == "", UNCODED)
    document = pl.col("document")
    if visits:
        rows = rows.skip(document == "", "rows that are of no visit")
    for column in header.names.keys() & {"document", "patient"}:
        problem = f"the {header.names[column]} cell is empty. Fill it, or remove the row."
        rows.refuse(pl.col(column) == "", problem)
    # DisTEMIST writes the same case with and without this prefix.
    return (
        rows.with_columns(document.str.strip_prefix("es-")) if _is_spanish_cases(header) else rows
    )


def _without_negated(rows: Rows, header: Header) -> Rows:
    flag = pl.col("negated").str.to_lowercase().str.strip_suffix(".0")
    yes = ["negated", "absent", "hypothetical", "possible", "conditional"]
    no = ["affirmed", "present", "not negated", ""]
    if header.names.get("negated") != "assertion":  # where true might mean either
        yes, no = [*yes, "true", "t", "yes", "y", "1"], [*no, "false", "f", "no", "n", "0"]
    problem = "the negated cell is neither true nor false. Write present or absent."
    rows.refuse(~flag.is_in(yes + no), problem)
    return rows.blank("code", flag.is_in(yes), NEGATED)
