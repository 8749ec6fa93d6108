"""A table of drugs, by ATC code, and the ICD diagnoses that they are indicated for."""

import re

from kg.codes import concept_id, official_code, system_called
from kg.errors import InputError
from kg.ranges import DASHES, CodeRange
from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.layout import Layout
from kg.readers.table import Row, Table

_ICD9_HEADERS = ("icd9cm", "icd9", "ICD-9-CM CODE", "icd9_code")
_ICD10_HEADERS = ("icd10cm", "icd10", "ICD-10-CM CODE", "icd10_code")
_CODE_HEADERS = ("icd", "icd_code", "diagnosis_code", "code")

LAYOUT = Layout(
    required={
        "drug": ("atc", "atc5", "atc_code", "atc5_code"),
        "code": (*_ICD10_HEADERS, *_ICD9_HEADERS, *_CODE_HEADERS),
    },
    optional={
        "system": ("vocabulary", "vocabulary_id", "system", "icd_version"),
        "ingredient": ("ingredient", "drug", "drug_name"),
        "rxcui": ("rxcui",),
        "icd9": _ICD9_HEADERS,
    },
)

_DIAGNOSIS_SYSTEMS = ("ICD9CM", "ICD10CM", "ICD10")
_ICD9_PROCEDURE = re.compile(rf"\d\d(\.\d\d?)?(\s*[{DASHES}]\s*\d\d(\.\d\d?)?)?")


def read(file: InputFile, system: str | None = None) -> Reading:
    """`system` is the ICD system, for a table that does not say."""
    table = Table(file, LAYOUT)
    names = table.header.names
    if names.get("icd9", names["code"]) != names["code"]:
        problem = "there are two columns of ICD codes. Make one, with a vocabulary column."
        raise InputError(file.path, table.header.line, problem)
    rows = list(table)
    if "system" not in names:
        system = system or _evident_system(table, rows)
    found = Collector(file.path, file.label)
    for row in rows:
        if row["drug"] and row["code"]:
            _link(found, row, row["system"].removesuffix(".0") or system or "")
        else:
            found.skip("no ATC code or no ICD code", row.line, row["drug"] or row["code"])
    return found.finish()


def _link(found: Collector, row: Row, vocabulary: str) -> None:
    system, code = system_called(vocabulary), row["code"]
    if system not in _DIAGNOSIS_SYSTEMS:
        raise row.error(f"the vocabulary is {vocabulary!r}. Write ICD10CM, ICD9CM or ICD10 (WHO).")
    drug = row.concept("ATC", row["drug"])
    if system == "ICD9CM" and _ICD9_PROCEDURE.fullmatch(code):
        # Padding would be a guess: 45.23 is a colonoscopy, and 045.23 is polio.
        reason = "two digits before the dot: an ICD-9 procedure, or a lost leading zero"
        found.skip(reason, row.line, code)
        return
    span = None
    if any(dash in code for dash in DASHES):
        span = CodeRange.parse(system, code)
        if span is None:
            raise row.error(
                f"{code!r} is not a range of {system} codes. Write both ends in full, "
                "the lower first, as in L00-L08 or 680-686.99."
            )
    found.edge(
        "INDICATED_FOR",
        drug,
        concept_id(system, str(span)) if span else row.concept(system, code),
        source=found.name,
        ingredient=row["ingredient"] or (f"RxCUI {row['rxcui']}" if row["rxcui"] else None),
        range=str(span) if span else None,
    )


def _evident_system(table: Table, rows: list[Row]) -> str:
    """The system that the code column's header names, or that alone fits its codes."""
    header = table.header.names["code"]
    if header not in _CODE_HEADERS:
        return "ICD9CM" if header in _ICD9_HEADERS else "ICD10CM"
    evidence = set()
    for row in rows:
        first = re.split(f"[{DASHES}]", row["code"].strip("'"))[0]
        fits = [system for system in ("ICD9CM", "ICD10CM") if official_code(system, first)]
        if len(fits) == 1:
            evidence.add(fits[0])
    if len(evidence) != 1:
        raise InputError(
            table.file.path,
            table.header.line,
            "the codes do not show whether they are ICD-9 or ICD-10, or are of both. Add a "
            "vocabulary column, or give --system ICD9CM or --system ICD10CM.",
        )
    return evidence.pop()
