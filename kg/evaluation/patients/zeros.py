"""Sees from the graph that a spreadsheet has taken the leading zeros off a cohort's ICD-9 codes."""

from collections.abc import Iterable
from typing import Any

from kg.errors import KgError
from kg.terminology.code_cells import FROM_A_SPREADSHEET
from kg.terminology.codes import concept_id, official_code, split_id

_MIN_SIGNS = 2


def check_zeros(network: Any, ids: Iterable[str]) -> None:
    """MIMIC has billable codes only. 008.45 is one, and 845, which it would become, is not."""

    def billable(key: str) -> bool:
        edges = network.in_edges([key], data=True)
        return key in network and all(facts["type"] != "IS_A" for _, _, facts in edges)

    split = list(map(split_id, ids))
    for system in ("ICD9CM", "ICD9PROC"):
        codes = [code for own, code in split if own == system]
        others = [code for code in codes if not billable(concept_id(system, code))]
        if any(code.startswith("0") for code in codes) or 2 * len(others) > len(codes):
            continue
        signs = sum(any(map(billable, _padded(system, code))) for code in others)
        if signs >= _MIN_SIGNS:
            raise KgError(
                f"No {system} code of the cohort starts with 0, and {signs:,} are billable only "
                f"with zeros in front. {FROM_A_SPREADSHEET}"
            )


def _padded(system: str, code: str) -> list[str]:
    longer = (official_code(system, zeros + code.replace(".", "")) for zeros in ("0", "00"))
    return [concept_id(system, found) for found in longer if found]
