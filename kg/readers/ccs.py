"""AHRQ's Clinical Classifications Software for ICD-10-CM."""

import re
from itertools import pairwise

from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.layout import Layout
from kg.readers.table import Row, Table
from kg.statements import Authority

LAYOUT = Layout(
    required={
        "code": ("ICD-10-CM CODE",),
        "name": ("ICD-10-CM CODE DESCRIPTION",),
        "category": ("CCS CATEGORY",),
        "category_name": ("CCS CATEGORY DESCRIPTION",),
        "level1": ("MULTI CCS LVL 1",),
        "level1_name": ("MULTI CCS LVL 1 LABEL",),
        "level2": ("MULTI CCS LVL 2",),
        "level2_name": ("MULTI CCS LVL 2 LABEL",),
    }
)

_CATEGORY_TAG = re.compile(r"\s*\[\d(?:[\d.;, ]|and)*\]$")


def read(file: InputFile) -> Reading:
    found = Collector(file.path, file.label)
    for row in Table(file, LAYOUT):
        if not row["code"].strip("' "):
            found.skip("no code", row.line)
            continue
        code = row.concept("ICD10CM", row["code"])
        category = _category(found, row)
        found.concept(row.line, code, row["name"], Authority.SECOND_HAND)
        found.claim(row.line, code, "category", category)
        found.edge("GROUPED_IN", code, category, inferred=False)
    return found.finish()


def _category(found: Collector, row: Row) -> str:
    """State the row's category and the groups above it."""
    number, level1, level2 = (row[key].strip("' ") for key in ("category", "level1", "level2"))
    if not (level1.isdigit() and re.fullmatch(rf"({level1}\.\d+)?", level2)):
        raise row.error(
            f"the CCS levels {level1!r} and {level2!r} are not a pair such as 3 and 3.10. "
            "If a spreadsheet took them for numbers or dates, go back to the original file."
        )
    codes = {"category": number, "level2": level2 and f"M{level2}", "level1": f"M{level1}"}
    if not level2:
        del codes["level2"]
    chain = [row.concept("CCSDX", code) for code in codes.values()]
    for identifier, column in zip(chain, codes, strict=True):
        name = _CATEGORY_TAG.sub("", row[f"{column}_name"])
        found.concept(row.line, identifier, name, Authority.OFFICIAL)
    for child, parent in pairwise(chain):
        found.claim(row.line, child, "parent", parent)
        found.edge("IS_A", child, parent)
    return chain[0]
