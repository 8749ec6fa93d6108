"""The coding systems, and the official spelling of their codes. A code is always text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from kg.errors import KgError


@dataclass(frozen=True)
class System:
    """`pattern` matches a code's official spelling. `stem` matches what comes before its dot.

    `filler` matches the letters that pad a code, or stand for all below it: I10X, E11.x.
    """

    pattern: str
    example: str
    stem: str | None = None
    filler: str | None = None


_ICD10_CATEGORY = r"[A-Z](?:\d[0-9A-Z]|[A-Z]\d)"
_ICD9_CATEGORY = r"(?:E[089]|[V\d])\d\d"
_CCS = r"M[1-9]\d?(\.[1-9]\d?)?|[1-9]\d{0,3}"

_X = r"\.?X+$"

SYSTEMS = {
    "ATC": System(r"[A-Z](\d\d([A-Z]([A-Z](\d\d)?)?)?)?", "A10BA02"),
    "CCSDX": System(_CCS, "50"),
    "CCSPR": System(_CCS, "44"),
    # In England, a last D or A stands for the dagger or the asterisk.
    "ICD10": System(r"[A-Z]\d\d(\.\d{1,2})?", "E11.2", r"[A-Z]\d\d", r"(\.?X+[AD]?|[AD])$"),
    "ICD10CM": System(_ICD10_CATEGORY + r"(\.[0-9A-Z]{1,4})?", "E11.21", _ICD10_CATEGORY, _X),
    "ICD10PCS": System(r"[0-9A-HJ-NP-Z]{3}([0-9A-HJ-NP-Z]{4})?", "0016070"),
    "ICD9CM": System(r"E[089]\d\d(\.\d)?|[V\d]\d\d(\.\d{1,2})?", "008.45", _ICD9_CATEGORY, _X),
    "ICD9PROC": System(r"\d\d(\.\d{1,2})?", "00.10", r"\d\d", _X),
    "PHECODE": System(r"(\d{3}|1[01]\d\d)(\.\d{1,2})?", "008.5", r"1[01]\d\d$|\d{3}"),
    "PHECODEX": System(r"[A-Z]{2}_\d{3}(\.\d+)?", "EM_202.2", r"[A-Z]{2}_\d{3}"),
    "SNOMED": System(r"[1-9]\d{5,17}", "44054006"),
}

MARKS = r"[\s.\-\u2013*\u2020\u2021+!%]+$"
"""What may follow a code of a prefix hierarchy: dashes that pad it, a wildcard, a dagger."""

PLACEHOLDER = (
    r"(?i)^([\W_]*|0(\.0+)?|0{3,}(\.0+)?|00\.00|-[19]+|X{2,}\.?X*|Z{3,}\.?Z*|n\.?/?a\.?|nan|nil"
    r"|no[ _]?(map|code|dx|pcs|match)|null|none|unk|unkn?own|unmapped|uncoded|missing|pending|blank"
    r"|tb[cd]|invl|invalid|incn|not (known|coded|stated|applicable|available|recorded))$"
)
"""What stands for a lacking code: -, ?, UNK, NoDx, 00000. ICD-9's 00 and 00.0 are codes."""

# Each category, with the fourth characters that an X follows.
_X_FIFTH = """
H21.1 H54.02 H60.8 H62.8 H66.3 H72.2 H74.8 H81.8 H83.238 H91.8 H93.38 M20.5 M21.6 M22.238 M23.8
M43.58 M48.8 M53.2 M86.8 M89.8 M94.8 O22.8 O29.358 O31.8 O41.8 O45.8 O46.8 S05.8 S06.0124569 S35.8
S44.8 S54.8 S63.8 S64.8 S72.8 S74.8 S83.8 S94.8 T36.012345678A T37.0123458 T38.01234567 T39.1248
T40.01234578 T41.0135 T42.01234568 T43.1348 T44.012345678 T45.0123478A T46.012345678 T47.012345678
T48.013456 T49.012345678 T50.012345678 T51.01238 T52.012348 T53.01234567 T54.0123 T55.01
T56.01234567 T57.01238 T58.28 T59.01234567 T60.012348 T61.8 T62.0128 T63.2 T65.013456 T87.01 Y36.67
Y37.67 Y38.012345679
"""
ENDING_IN_X = frozenset(
    ["ICD10CM:J09.X", "ICD10CM:M01.X"]
    + [f"ICD10CM:{item[:4]}{fourth}X" for item in _X_FIFTH.split() for fourth in item[4:]]
)
"""The headings whose last X is their own, in the releases of 2019 and 2026."""

PREFIX_HIERARCHIES = frozenset(
    {"ATC", "ICD10", "ICD10CM", "ICD10PCS", "ICD9CM", "ICD9PROC", "PHECODEX"}
)
"""The systems in which every code that starts with another is its descendant."""

GROUPERS = {"ICD10CM": "CCSDX", "ICD9CM": "CCSDX", "ICD10PCS": "CCSPR", "ICD9PROC": "CCSPR"}
"""The system that gives each its levels 1 to 3."""

ZERO_PADDED = frozenset({"ICD10PCS", "ICD9CM", "ICD9PROC", "PHECODE"})
"""The systems whose codes change when they are read as numbers."""

OWN_SYSTEM = r"[A-Za-z][A-Za-z0-9_]{0,39}"
"""The name of an OBO ontology's or a user's system, which is also a label in Neo4j."""

_RESERVED_LABELS = frozenset(
    {"CONCEPT", "RUN", "KGBASIS", "KGCELL", "KGGRAPH", "KGLOCK", "KGSOURCE"}
)

_SYSTEM_ALIASES = {
    "9": "ICD9CM",
    "10": "ICD10CM",
    "CCS": "CCSDX",
    "ICD10WHO": "ICD10",
    "ICD9": "ICD9CM",
    "ICD9PCS": "ICD9PROC",
    "SCT": "SNOMED",
    "SCTID": "SNOMED",
    "SNOMEDCT": "SNOMED",
    "SNOMEDCTUS": "SNOMED",
}


def system_called(text: str, others: Iterable[str] = ()) -> str | None:
    """The system that `text` names, however it is cased or punctuated: `icd-10-cm`.

    It is one of SYSTEMS, or else one of `others`.
    """
    key = _fold(text)
    if key in SYSTEMS or key in _SYSTEM_ALIASES:
        return _SYSTEM_ALIASES.get(key, key)
    return next((system for system in others if _fold(system) == key), None)


def _fold(system: str) -> str:
    return re.sub(r"[\W_]", "", system).upper()


def checked_system(text: str, others: Iterable[str] = ()) -> str:
    """As `system_called`, for an option that the user typed."""
    known = sorted({*SYSTEMS, *others})
    if system := system_called(text, known):
        return system
    raise KgError(f"There is no system {text!r}. Choose from {', '.join(known)}.")


def can_name_own_system(text: str) -> bool:
    taken = system_called(text) or _fold(text) in _RESERVED_LABELS
    return not taken and re.fullmatch(OWN_SYSTEM, text) is not None


def known_or_own_system(text: str) -> str:
    """One of SYSTEMS, or else `text` as the name of the user's own."""
    if system := system_called(text):
        return system
    if not can_name_own_system(text):
        raise KgError(
            f"{text!r} cannot name a system. Use up to 40 letters, digits and '_', starting with "
            "a letter, and not Concept, Run or a label of kg's own."
        )
    return text


def official_code(system: str, text: str) -> str | None:
    """`text` in its official spelling, or None if it cannot be a code of `system`.

    A missing dot is put in. A dot in the wrong place is never moved: 45.23 is not 452.3.
    Padding and marks are taken off, so that I10X is I10, and E11.x and E11.- are E11.
    """
    rules = SYSTEMS[system]
    code = text.strip().upper()
    if system in PREFIX_HIERARCHIES:
        code = re.sub(MARKS, "", code)
    if rules.stem and "." not in code and (stem := re.match(rules.stem, code)):
        code = f"{stem[0]}.{code[stem.end() :]}"
    if rules.filler and concept_id(system, code) not in ENDING_IN_X:
        code = re.sub(rules.filler, "", code)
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


def systems_and_code(text: str, loaded: Sequence[str]) -> tuple[list[str], str]:
    """A user's own code may hold a colon, so only the name of a system makes a prefix."""
    prefix, colon, code = text.strip().partition(":")
    if colon and (system := system_called(prefix, loaded)):
        return [system], code.strip()
    return sorted({*SYSTEMS, *loaded}), text.strip()


def possible_ids(text: str, loaded: Sequence[str]) -> list[str]:
    """What an id or a bare code may stand for, in kg's systems and in those `loaded`."""
    systems, code = systems_and_code(text, loaded)
    ids = []
    for system in systems:
        if system in SYSTEMS:
            spellings = {official_code(system, code)}
        else:  # an id is taken as written, so that codes which differ in case alone can be had
            spellings = {code} if len(systems) == 1 else {code, code.upper(), code.lower()}
        ids += [concept_id(system, spelling) for spelling in spellings if spelling]
    return ids


def prefixes(identifier: str) -> list[str]:
    """The ids that a longer one starts with, longest first. Not all of them need exist."""
    system, code = split_id(identifier)
    lengths = range(len(code) - 1, 0, -1)
    return [concept_id(system, code[:length]) for length in lengths if code[length - 1] != "."]


def coded_ancestors(identifier: str) -> list[str]:
    """The ancestors that a code's spelling tells, the nearest first. Not all of them need exist."""
    return prefixes(identifier) if split_id(identifier)[0] in PREFIX_HIERARCHIES else []


def _verhoeff_step(position: int, product: int, digit: int) -> int:
    for _ in range(position):
        digit = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)[digit]
    # Multiplication in the dihedral group D5: 0 to 4 are rotations, 5 to 9 reflections.
    turn = (product + digit if product < 5 else product - digit) % 5
    return turn + 5 * ((product < 5) != (digit < 5))


VERHOEFF_STEPS = [
    [[_verhoeff_step(position, product, digit) for digit in range(10)] for product in range(10)]
    for position in range(8)
]
"""The next product, by a digit's position from the right, the product so far and the digit."""


def passes_verhoeff(digits: str) -> bool:
    """Whether the last digit is the Verhoeff check digit of the others."""
    product = 0
    for steps, digit in zip(cycle(VERHOEFF_STEPS), map(int, reversed(digits))):
        product = steps[product][digit]
    return product == 0
