"""CMS's lists of billable codes: a code and its name on each line."""

import re

import polars as pl

from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.fixed import follows, matching_rows
from kg.readers.table import unquoted
from kg.statements import Authority

# Any list of numbers and words has this shape, so the file's name or its first line must tell.
_SIGNS = {
    "ICD9CM": r"CMS\d\d_DESC\w*_DX|001\.?0\W+Cholera",
    "ICD9PROC": r"CMS\d\d_DESC\w*_SG|00\.?01\W+Ther",
    "ICD10CM": r"icd10cm.codes|A00\.?0\W+Cholera",
    "ICD10PCS": r"icd10pcs.codes|0016070\W+Bypass",
}
_LINE = r"^(?P<code>[A-Za-z]{0,2}\d[\w.]*)[\s,;]+(?P<name>.*)"
_SHORT_NAME = 24


def matches(file: InputFile) -> bool:
    return _system(file) is not None and follows(file, _LINE)


def read(file: InputFile, system: str | None = None) -> Reading:
    found = Collector(file)
    system = _system(file) or system
    if system not in _SIGNS:
        raise file.error(None, f"the codes' system is unclear. Give --system {'|'.join(_SIGNS)}.")
    rows = matching_rows(found, _LINE, "a code and its name").identify("code", system)
    rows = rows.with_columns(unquoted(pl.col("name")))
    short = "SHORT" in file.label.upper() and (rows["name"].str.len_chars() <= _SHORT_NAME).all()
    authority = Authority.ABBREVIATED if short else Authority.OFFICIAL
    found.concepts(rows.distinct("id", "name"), authority)
    return found.finish()


def _system(file: InputFile) -> str | None:
    for text in (*file.head[:5], file.label):
        for system, sign in _SIGNS.items():
            if re.match(sign, text, re.IGNORECASE):
                return system
    return None
