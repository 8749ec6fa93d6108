"""The fixed-width ICD-10-CM order file of CMS and CDC."""

import re

from kg.codes import concept_id, official_code
from kg.errors import InputError
from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile, tidy
from kg.readers.table import malformed
from kg.statements import Authority

# Order number, code, billable flag, short name, long name.
_LINE = re.compile(r"\d{5} (?P<code>.{7}) [01] .{60} (?P<name>.*\S)")


def matches(file: InputFile) -> bool:
    """The ICD-10-PCS order file has the same columns, but its first code starts with a digit."""
    first = next(filter(None, map(_LINE.match, file.head)), None)
    return first is not None and first["code"][0].isalpha()


def read(file: InputFile) -> Reading:
    found = Collector(file.path, file.label)
    for number, line in enumerate(file.lines(), start=1):
        if not line.strip():
            continue
        fields = _LINE.match(line)
        if fields is None:
            raise InputError(
                file.path,
                number,
                f"{line.strip()[:40]!r} does not have the order file's fixed columns (the code at "
                "7, the long name at 78). Use the file as it was published.",
            )
        code = official_code("ICD10CM", fields["code"])
        if code is None:
            raise InputError(file.path, number, malformed("ICD10CM", fields["code"].strip()))
        name = tidy(fields["name"])
        found.concept(number, concept_id("ICD10CM", code), name, Authority.OFFICIAL)
    return found.finish(lists="ICD10CM")
