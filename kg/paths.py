"""The paper's five-level path, derived from the graph's IS_A and GROUPED_IN edges."""

from collections.abc import Iterable

from hcoe.settings import LEVELS
from kg.codes import SYSTEMS, split_id

_ATC_LEVELS = {1: 1, 3: 2, 4: 3, 5: 4}


def level_of(identifier: str) -> int:
    """1 to 5. A dotted system has its whole codes at 4 and the rest at 5, as ICD has."""
    system, code = split_id(identifier)
    if system == "ATC":
        return _ATC_LEVELS.get(len(code), LEVELS)
    if system in ("CCSDX", "CCSPR"):
        return 3 if not code.startswith("M") else 2 if "." in code else 1
    if system == "ICD10PCS":
        return 4 if len(code) == 3 else 5
    dotted = system in SYSTEMS and SYSTEMS[system].stem is not None
    return 4 if dotted and "." not in code else 5


class Paths:
    """Built from (type, start, end) edges."""

    def __init__(self, edges: Iterable[tuple[str, str, str]]) -> None:
        ordered = sorted(edges, reverse=True)  # of several parents, the first by id is taken
        self._parents = {start: end for kind, start, end in ordered if kind == "IS_A"}
        self._groups = {start: end for kind, start, end in ordered if kind == "GROUPED_IN"}

    def of(self, identifier: str) -> list[str | None]:
        """Coarse to fine, with None for a level that the concept does not have.

        The CCS levels come from the code's own category and never from an ancestor's.
        """
        own = level_of(identifier)
        path: list[str | None] = [None] * LEVELS
        path[own - 1] = identifier
        for ancestor in self._upward(identifier) + self._upward(self._groups.get(identifier)):
            if (level := level_of(ancestor)) < own:
                path[level - 1] = ancestor
        return path

    def _upward(self, identifier: str | None) -> list[str]:
        chain: list[str] = []
        while identifier is not None and identifier not in chain:
            chain.append(identifier)
            identifier = self._parents.get(identifier)
        return chain
