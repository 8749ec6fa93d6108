"""Tells ICD-9's diagnoses from its procedures, which share most of their undotted codes."""

import re

from kg.readers.rows import Rows
from kg.readers.spelling import best_fits, fitting

_FILE_NAMES = {"ICD9CM": r"dx|diag", "ICD9PROC": r"proc|prref|(?<![a-z])(pr|px|sg)(?![a-z])"}
# Two in three diagnoses have five characters or a letter, so no list of them this long has none.
_SURELY_PROCEDURES = 200


def named_systems(label: str) -> list[str]:
    """Those that a file's name speaks of."""
    return [system for system, words in _FILE_NAMES.items() if re.search(words, label, re.I)]


def diagnoses_or_procedures(rows: Rows, given: str | None = None) -> str:
    """The system of the `code` column: by the codes, else as `given`, else by the file's name."""
    codes = rows["code"].unique()
    fits = best_fits({system: fitting(system, codes) for system in _FILE_NAMES})
    named = [system for system in fits if system in named_systems(rows.file.label)]
    for candidates in (fits, [system for system in fits if system == given], named):
        if len(candidates) == 1:
            return candidates[0]
    if codes.is_empty() or (codes.str.len_chars() == 4).sum() >= _SURELY_PROCEDURES:
        return "ICD9PROC"
    example = "these" if rows.private else repr(rows["code"][0])
    raise rows.file.error(
        rows["line"][0],
        f"codes such as {example} can be ICD-9 diagnoses or procedures, and nothing "
        "says which. Give --system ICD9CM or --system ICD9PROC.",
    )
