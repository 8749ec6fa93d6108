"""A code set as CSV that a spreadsheet can open and save without harm."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from kg.terminology.codes import split_id

_COLUMNS = ("id", "system", "name", "reason", "via", "detail", "distance", "retired")
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
_CELL_WITHIN = re.compile(r"(?<=[;\t\r\n])(?=[\s\"]*[-=+@])")


def as_csv(members: Iterable[dict[str, Any]]) -> str:
    """Write ids and no bare codes: a spreadsheet would save 250.40 as 250.4, another code."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for member in members:
        texts = member | {"system": split_id(member["id"])[0]}
        distance = "" if member["distance"] is None else f"{member['distance']:.3f}"
        cells = [inert(texts[key] or "") for key in _COLUMNS[:-2]]
        writer.writerow([*cells, distance, "yes" if member["retired"] else "no"])
    return text.getvalue()


def inert(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula.

    That includes what follows a semicolon, which parts the cells in much of Europe.
    """
    return "'" * bool(_FORMULA.match(cell)) + _CELL_WITHIN.sub("'", cell)
