"""A code set as CSV that a spreadsheet can open and save without harm."""

import csv
import io
import re
from collections.abc import Iterable

from kg.query.expand import Member
from kg.terminology.codes import split_id

_COLUMNS = ("id", "system", "name", "reason", "via", "detail", "distance", "retired")
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_CELL_WITHIN = re.compile(r"(?<=[;\t\r\n])(?=[\s\"]*[-=+@])")


def as_csv(members: Iterable[Member]) -> str:
    """There is no column of bare codes: a spreadsheet would save 250.40 as 250.4, another code."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for member in members:
        texts = (member.id, split_id(member.id)[0], member.name, member.reason, member.via)
        distance = "" if member.distance is None else f"{member.distance:.3f}"
        cells = [inert(cell or "") for cell in (*texts, member.detail)]
        writer.writerow([*cells, distance, "yes" if member.retired else "no"])
    return text.getvalue()


def inert(cell: str) -> str:
    """With an apostrophe before what a spreadsheet would take for a formula.

    That includes what follows a semicolon, which parts the cells in much of Europe.
    """
    return "'" * bool(_FORMULA.match(cell)) + _CELL_WITHIN.sub("'", cell)
