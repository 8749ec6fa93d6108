"""Folds ICD codes that differ only in laterality or encounter, of which one injury has dozens."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from kg.codes import split_id
from kg.query.related import MAX_K

_SYSTEMS = frozenset({"ICD10CM", "ICD10PCS"})
_ENCOUNTER = re.compile(r", ((initial|subsequent) encounter\b.*|sequela)$")
_SIDE = re.compile(
    r"\b(left|right|bilateral|unspecified)\b"
    r"(?! (ventric|atri|heart|bundle))"  # the heart's two sides are different organs
    r"( (non-)?dominant)?( (eye|ear|side)s?\b)?"
)
_WIDENING = 6

Row = dict[str, Any]


def twin_key(identifier: str, name: str | None) -> str:
    """Twins have one category, codes of one length, and one name but for side and encounter."""
    system, code = split_id(identifier)
    if system not in _SYSTEMS or not name:
        return identifier
    words = re.findall(r"\w+", _SIDE.sub("", _ENCOUNTER.sub("", name.lower())))
    return " ".join([system, code[:3], str(len(code)), *words])


def folded(
    nearest: Callable[[int], list[Row]], k: int, origins: Iterable[tuple[str, str | None]] = ()
) -> tuple[list[Row], int]:
    """The first `k` rows that are no twin of an earlier one, each with how many `twins` came up.

    `nearest` gives any number of ranked rows. The twins of `origins`, which are ids with names, are
    left out, and their number is returned too.
    """
    own, asked = {twin_key(*origin) for origin in origins}, k
    while True:
        rows = nearest(asked)
        groups: dict[str, list[Row]] = {}
        for row in rows:
            groups.setdefault(twin_key(row["id"], row["name"]), []).append(row)
        others = [group for key, group in groups.items() if key not in own]
        if len(others) >= k or len(rows) < asked or asked == MAX_K:
            left_out = len(rows) - sum(map(len, others))
            return [group[0] | {"twins": len(group) - 1} for group in others[:k]], left_out
        asked = min(MAX_K, asked * _WIDENING)
