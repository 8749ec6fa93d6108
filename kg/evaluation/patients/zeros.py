"""Finds out from the graph whether a spreadsheet took the leading zeros off a cohort's codes."""

from collections.abc import Iterable

from kg.errors import KgError
from kg.terminology.code_cells import FROM_A_SPREADSHEET
from kg.terminology.codes import concept_id, official_code, split_id
from kg.terminology.contents import Contents
from kg.terminology.systems import SYSTEMS

_MIN_SIGNS = 2
_AT_RISK = [name for name, s in SYSTEMS.items() if s.zero_padded and s.stem and not s.grouper]
"""The systems in which a code without its dot and its zeros still reads as a code."""


def check_zeros(contents: Contents, ids: Iterable[str]) -> None:
    """Refuse codes that are billable only with zeros in front: 008.45 is billable, 845 is not."""
    billable = set(contents.concepts["id"]) - set(contents.edges.filter(type="IS_A")["end"])
    split = list(map(split_id, ids))
    for system in _AT_RISK:
        codes = [code for own, code in split if own == system]
        others = [code for code in codes if concept_id(system, code) not in billable]
        if any(code.startswith("0") for code in codes) or 2 * len(others) > len(codes):
            continue
        signs = sum(not billable.isdisjoint(_padded(system, code)) for code in others)
        if signs >= _MIN_SIGNS:
            raise KgError(
                f"No {system} code of the cohort starts with 0, and {signs:,} are billable only "
                f"with zeros in front. {FROM_A_SPREADSHEET}"
            )


def _padded(system: str, code: str) -> list[str]:
    longer = (official_code(system, zeros + code.replace(".", "")) for zeros in ("0", "00"))
    return [concept_id(system, found) for found in longer if found]
