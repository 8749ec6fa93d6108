"""PheCode 1.2: the definitions, and the map from ICD-9-CM and ICD-10-CM.

A PheCode's digits suggest its parent, but do not prove it: 250.4, abnormal glucose, is not
250, diabetes. So each file's own statement of what rolls up is followed.
"""

from collections import defaultdict
from itertools import pairwise

from kg.codes import prefixes, system_called
from kg.ranges import CodeRange
from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.layout import Layout
from kg.readers.table import Row, Table
from kg.statements import Authority

DEFINITIONS = Layout(
    required={
        "phecode": ("phecode",),
        "name": ("phenotype",),
        "rollup": ("rollup",),
        "exclusions": ("phecode_exclude_range",),
    }
)
MAP = Layout(
    required={"phecode": ("phecode",), "code": ("icd",), "version": ("flag",)},
    optional={"name": ("phecode_string",), "ancestor": ("phecode_unrolled",)},
)

SOURCE = "PheCode 1.2"
_ROLLS_UP = {"1": True, "1.0": True, "TRUE": True, "0": False, "0.0": False, "FALSE": False}


def read_definitions(file: InputFile) -> Reading:
    found = Collector(file.path, file.label)
    rolls_up = {}
    for row in Table(file, DEFINITIONS):
        if not row["phecode"]:
            found.skip("no code", row.line)
            continue
        phecode = row.concept("PHECODE", row["phecode"])
        if row["rollup"].upper() not in _ROLLS_UP:
            raise row.error(f"rollup is {row['rollup']!r}. Write 1 or 0.")
        found.concept(row.line, phecode, row["name"], Authority.OFFICIAL)
        rolls_up[phecode] = _ROLLS_UP[row["rollup"].upper()]
    for phecode in filter(rolls_up.get, rolls_up):
        if parent := next((p for p in _possible_ancestors(phecode) if p in rolls_up), None):
            found.edge("IS_A", phecode, parent)
    return found.finish()


def read_map(file: InputFile) -> Reading:
    found = Collector(file.path, file.label)
    ancestors: dict[str, set[str]] = defaultdict(set)
    for row in Table(file, MAP):
        if not (row["phecode"] and row["code"]):
            found.skip("no ICD code or no PheCode", row.line, row["code"] or row["phecode"])
            continue
        phecode, system = row.concept("PHECODE", row["phecode"]), _icd_system(row)
        found.concept(row.line, phecode, row["name"], Authority.SECOND_HAND)
        if row["ancestor"]:
            ancestors[phecode].add(_ancestor(row, phecode))
        if CodeRange.parse(system, row["code"]):
            # The row maps the block's heading. Its members have other PheCodes, in other rows.
            found.skip("maps the heading of a block, not a code", row.line, row["code"])
        else:
            found.edge("MAPS_TO", row.concept(system, row["code"]), phecode, source=SOURCE)
    for phecode, above in ancestors.items():
        for child, parent in pairwise(sorted(above | {phecode}, reverse=True)):
            found.concept(None, parent, "", Authority.SECOND_HAND)
            found.edge("IS_A", child, parent)
    return found.finish()


def _possible_ancestors(phecode: str) -> list[str]:
    """1000 is not below 100."""
    whole = phecode.partition(".")[0]
    return [prefix for prefix in prefixes(phecode) if prefix.startswith(whole)]


def _ancestor(row: Row, phecode: str) -> str:
    ancestor = row.concept("PHECODE", row["ancestor"])
    if ancestor != phecode and ancestor not in _possible_ancestors(phecode):
        raise row.error(f"{row['phecode']!r} cannot roll up to {row['ancestor']!r}. Correct one.")
    return ancestor


def _icd_system(row: Row) -> str:
    system = system_called(row["version"].removesuffix(".0"))
    if system not in ("ICD9CM", "ICD10CM"):
        raise row.error(f"the ICD version is {row['version']!r}. Write 9 or 10.")
    return system
