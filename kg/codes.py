"""The coding systems, and the official spelling of their codes. A code is always text."""

import re
from dataclasses import dataclass

from kg.errors import KgError


@dataclass(frozen=True)
class System:
    """`pattern` matches a code's official spelling. `stem` matches what comes before its dot."""

    pattern: str
    example: str
    stem: str | None = None


_ICD10_CATEGORY = r"[A-Z](?:\d[0-9A-Z]|[A-Z]\d)"
_ICD9_CATEGORY = r"(?:E[089]|[V\d])\d\d"
_CCS = r"M[1-9]\d?(\.[1-9]\d?)?|[1-9]\d{0,3}"

SYSTEMS = {
    "ATC": System(r"[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?", "A10BA02"),
    "CCSDX": System(_CCS, "50"),
    "CCSPR": System(_CCS, "44"),
    "ICD10": System(r"[A-Z]\d\d(\.\d{1,2})?", "E11.2", r"[A-Z]\d\d"),
    "ICD10CM": System(_ICD10_CATEGORY + r"(\.[0-9A-Z]{1,4})?", "E11.21", _ICD10_CATEGORY),
    "ICD10PCS": System(r"[0-9A-HJ-NP-Z]{3}([0-9A-HJ-NP-Z]{4})?", "0016070"),
    "ICD9CM": System(r"E[089]\d\d(\.\d)?|[V\d]\d\d(\.\d{1,2})?", "008.45", _ICD9_CATEGORY),
    "ICD9PROC": System(r"\d\d(\.\d{1,2})?", "00.10", r"\d\d"),
    "PHECODE": System(r"(\d{3}|1[01]\d\d)(\.\d{1,2})?", "008.5", r"1[01]\d\d$|\d{3}"),
    "PHECODEX": System(r"[A-Z]{2}_\d{3}(\.\d+)?", "EM_202.2", r"[A-Z]{2}_\d{3}"),
    "SNOMED": System(r"[1-9]\d{5,17}", "44054006"),
}

PREFIX_HIERARCHIES = frozenset({"ATC", "ICD10", "ICD10CM", "ICD9CM", "ICD9PROC"})
"""The systems in which every code that starts with another is its descendant."""

_SYSTEM_ALIASES = {
    "9": "ICD9CM",
    "10": "ICD10CM",
    "CCS": "CCSDX",
    "ICD9": "ICD9CM",
    "SNOMEDCT": "SNOMED",
}


def system_called(text: str) -> str | None:
    """The system that `text` names, however it is cased or punctuated: `icd-10-cm`."""
    key = re.sub(r"[\W_]", "", text).upper()
    return key if key in SYSTEMS else _SYSTEM_ALIASES.get(key)


def checked_system(text: str) -> str:
    """As `system_called`, for an option that the user typed."""
    if system := system_called(text):
        return system
    raise KgError(f"There is no system {text!r}. Choose from {', '.join(SYSTEMS)}.")


def official_code(system: str, text: str) -> str | None:
    """`text` in its official spelling, or None if it cannot be a code of `system`.

    A missing dot is put in. A dot in the wrong place is never moved: 45.23 is not 452.3.
    """
    rules = SYSTEMS[system]
    code = text.strip().upper()
    if rules.stem and "." not in code and (stem := re.match(rules.stem, code)):
        code = f"{stem[0]}.{code[stem.end() :]}"
    code = code.removesuffix(".")
    if not re.fullmatch(rules.pattern, code, re.ASCII):
        return None
    return code if system != "SNOMED" or passes_verhoeff(code) else None


def concept_id(system: str, code: str) -> str:
    return f"{system}:{code}"


def split_id(identifier: str) -> tuple[str, str]:
    """The system and the code."""
    system, _, code = identifier.partition(":")
    return system, code


def prefixes(identifier: str) -> list[str]:
    """The ids that a longer one starts with, longest first. Not all of them need exist."""
    system, code = split_id(identifier)
    lengths = range(len(code) - 1, 0, -1)
    return [concept_id(system, code[:length]) for length in lengths if code[length - 1] != "."]


_VERHOEFF_PERMUTATION = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


def passes_verhoeff(digits: str) -> bool:
    """Whether the last digit is the Verhoeff check digit of the others."""
    product = 0
    for position, digit in enumerate(map(int, reversed(digits))):
        for _ in range(position % 8):
            digit = _VERHOEFF_PERMUTATION[digit]
        # Multiplication in the dihedral group D5: 0 to 4 are rotations, 5 to 9 reflections.
        turn = (product + digit if product < 5 else product - digit) % 5
        product = turn + 5 * ((product < 5) != (digit < 5))
    return product == 0
