"""The WHO's ATC index as a table. A code repeats once for each defined daily dose."""

from kg.readers.collector import Collector, Reading
from kg.readers.files import InputFile
from kg.readers.layout import Layout
from kg.readers.table import Table
from kg.statements import Authority

LAYOUT = Layout(required={"code": ("atc_code",), "name": ("atc_name", "atc_level_name", "name")})


def read(file: InputFile) -> Reading:
    found = Collector(file.path, file.label)
    seen = set()
    for row in Table(file, LAYOUT):
        if not row["code"]:
            found.skip("no code", row.line)
            continue
        code = row.concept("ATC", row["code"])
        found.concept(row.line, code, row["name"], Authority.OFFICIAL)
        if code in seen:
            found.skip("repeats a code, for another daily dose", row.line, row["code"])
        seen.add(code)
    return found.finish(lists="ATC")
