"""CMS's lists of billable codes, each padded to its system's width and followed by its name."""

import re

from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.fixed import follows, matching_rows
from kg.statements import Authority

# How most lines start. The widths tell the systems apart.
_LINES = {
    "ICD9CM": r"^[\dEV]\d\d[\d ]{2} [^\s\d]",
    "ICD9PROC": r"^\d{3}[\d ] [^\s\d]",
    "ICD10PCS": r"^\d[\dA-Z]{6} [^\s\d]",
    "ICD10CM": r"^[A-Z]\d[\dA-Z][\dA-Z ]{4} [^\s\d]",
}
_ANY_LINE = r"^(?P<code>\S+)\s+(?P<name>.*)"
_FILE_NAME = re.compile(r"(?i)CMS\d\d_DESC|icd10(cm|pcs)_codes")
_FIRST_NAMES = re.compile(r"(?im)^(0010|A000) +Cholera|^0001 Ther|^0016070 Bypass")
_SHORT_NAME = 24


def matches(file: InputFile) -> bool:
    """Any list of numbers and words has this shape, so its name or its first codes must tell."""
    known = _FILE_NAME.match(file.label) or _FIRST_NAMES.search("".join(file.head[:5]))
    return bool(known) and _system(file) is not None


def read(file: InputFile, system: str | None = None) -> Reading:
    found = Collector(file)
    system = _system(file) or system
    if system not in _LINES:
        raise file.error(None, f"the codes' system is unclear. Give --system {'|'.join(_LINES)}.")
    rows = matching_rows(found, _ANY_LINE, "a code and its name").identify("code", system)
    short = "SHORT" in file.label.upper() and (rows["name"].str.len_chars() <= _SHORT_NAME).all()
    authority = Authority.ABBREVIATED if short else Authority.OFFICIAL
    found.concepts(rows.distinct("id", "name"), authority)
    return found.finish()


def _system(file: InputFile) -> str | None:
    fitting = [system for system, pattern in _LINES.items() if follows(file, pattern)]
    return max(
        fitting, key=lambda s: sum(bool(re.match(_LINES[s], t)) for t in file.head), default=None
    )
