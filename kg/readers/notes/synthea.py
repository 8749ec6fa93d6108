"""The system of Synthea's tables of events, whose older releases do not state it."""

import re

from kg.parsing.files import InputFile
from kg.parsing.layout import Header
from kg.readers.notes.code_columns import sample
from kg.terminology.code_cells import fitting
from kg.terminology.codes import system_called

COLUMNS = {"patient", "encounter", "code", "description"}

_BY_NAME = {"medications": "RxNorm", "immunizations": "CVX", "observations": "LOINC"}
_BY_COLUMN = {"dispenses": "RxNorm", "units": "LOINC"}


def system_of(file: InputFile, header: Header, given: str | None) -> str:
    """Tell the system by the file's name or columns, else SNOMED's check digit, else `given`."""
    codes = sample(file, header, [header.title("code")])
    stated = _BY_NAME.get(re.sub(r"[\W\d_]+$", "", file.label.lower()))
    stated = stated or next((_BY_COLUMN[cell] for cell in header.cells if cell in _BY_COLUMN), None)
    if set(header.cells) == {*COLUMNS, "date", "basecost"}:
        stated = "CVX"
    numbered = codes.is_empty() or codes.str.contains(r"^\d[\d-]*$").any()
    if stated and (numbered or not given):
        return system_called(stated) or stated
    if given is None or fitting("SNOMED", codes) == len(codes):
        return "SNOMED"
    return given
