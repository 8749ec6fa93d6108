"""Which file of a download is which table."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kg.errors import InputError
from kg.parsing.discovery import discover
from kg.parsing.files import InputFile

Source = Literal["MIMIC-IV", "Synthea"]

KINDS = ("diagnoses", "procedures", "drugs")

_NAMES: dict[Source, dict[str, str]] = {
    "MIMIC-IV": {
        "visits": "admissions",
        "patients": "patients",
        "diagnoses": "diagnoses_icd",
        "procedures": "procedures_icd",
        "drugs": "prescriptions",
        "names of diagnoses": "d_icd_diagnoses",
        "names of procedures": "d_icd_procedures",
    },
    "Synthea": {
        "visits": "encounters",
        "patients": "patients",
        "diagnoses": "conditions",
        "procedures": "procedures",
        "drugs": "medications",
    },
}
_NEEDED = ("patients", "diagnoses")


@dataclass(frozen=True)
class Folder:
    """`tables` are by what they hold: visits, patients, each of KINDS, names, and the drug map."""

    source: Source
    tables: dict[str, InputFile]

    def absence(self, role: str) -> str:
        return f"there is no table called {_NAMES[self.source][role]}"


def find_tables(path: Path) -> Folder:
    """By their published names, anywhere below a folder or in a zip.

    Their headers would not do: some of Synthea's tables have the same.
    """
    files = list(discover(path))
    sources = [source for source, names in _NAMES.items() if _called(names["visits"], files, path)]
    if len(sources) != 1:
        found = "both MIMIC-IV's admissions and" if sources else "neither MIMIC-IV's admissions nor"
        problem = f"it has {found} Synthea's encounters. Give the folder or zip of one download."
        raise InputError(path, None, problem)
    names = _NAMES[sources[0]] | {"drug map": "ndc_map"}
    tables = {role: file for role, name in names.items() if (file := _called(name, files, path))}
    folder = Folder(sources[0], tables)
    for role in _NEEDED:
        if role not in tables:
            raise InputError(path, None, f"{folder.absence(role)}. Add it from the same download.")
    return folder


def _called(name: str, files: list[InputFile], path: Path) -> InputFile | None:
    """Of a gzip file and its unpacked copy, the copy."""
    named = [file for file in files if re.match(rf"{name}\b", file.path.name, re.IGNORECASE)]
    copies = {f"{file.path}.gz" for file in named}
    named = [file for file in named if str(file.path) not in copies]
    if len(named) > 1:
        problem = f"{named[0].place} and {named[1].place} are both {name}."
        raise InputError(path, None, f"{problem} Give a folder that has only one.")
    return named[0] if named else None
