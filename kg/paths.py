"""The paper's five-level path, derived from the graph's IS_A and GROUPED_IN edges."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from hcoe.settings import LEVELS
from kg.codes import SYSTEMS, split_id
from kg.errors import KgError

_ATC_LEVELS = {1: 1, 3: 2, 4: 3, 5: 4}


def has_levels(identifier: str) -> bool:
    """Whether the code tells its level. In SNOMED CT, OBO and users' systems it does not."""
    system = split_id(identifier)[0]
    return system in SYSTEMS and system != "SNOMED"


def family(identifier: str, name: str | None) -> str:
    """What near-copies have in common, so that they are held out together and weigh as one.

    That is an ATC substance's name, whatever its route, and the first four characters of an ICD
    code, which its left and right twins share. Any other concept is a family of its own.
    """
    system, code = split_id(identifier)
    if not has_levels(identifier) or _coded_level(identifier) < LEVELS:
        return identifier
    if system == "ATC":
        return f"ATC {name.casefold()}" if name else identifier
    whole, dot, decimals = code.partition(".")
    stem = f"{whole}.{decimals[:1]}" if dot else code[:4]
    return f"{'ICD10CM' if system == 'ICD10' else system}:{stem}"


def _coded_level(identifier: str) -> int:
    """A dotted system has its whole codes at 4 and the rest at 5, as ICD has."""
    system, code = split_id(identifier)
    if system == "ATC":
        return _ATC_LEVELS.get(len(code), LEVELS)
    if system in ("CCSDX", "CCSPR"):
        return 3 if not code.startswith("M") else 2 if "." in code else 1
    if system == "ICD10PCS":
        return 4 if len(code) == 3 else 5
    return 5 if "." in code else 4


class Paths:
    """Built from (type, start, end) edges.

    Where codes do not tell their level, it is the length of the longest way up to a root, and 5
    for all that lie deeper. The path follows that way, through the first parent by id on a tie.
    """

    def __init__(self, edges: Iterable[tuple[str, str, str]]) -> None:
        parents: dict[str, list[str]] = defaultdict(list)
        self._groups: dict[str, str] = {}
        for kind, start, end in sorted(edge for edge in edges if edge[0] in ("IS_A", "GROUPED_IN")):
            if kind == "IS_A":
                parents[start].append(end)
            else:
                self._groups.setdefault(start, end)
        self._depths = _depths({key: ends for key, ends in parents.items() if not has_levels(key)})
        self._parents = {
            start: max(ends, key=lambda end: self._depths.get(end, 0))
            for start, ends in parents.items()
        }

    def level(self, identifier: str) -> int:
        """1 to 5. A concept with neither parent nor child is taken for a specific one."""
        if has_levels(identifier):
            return _coded_level(identifier)
        return min(self._depths.get(identifier, LEVELS), LEVELS)

    def of(self, identifier: str) -> list[str | None]:
        """Coarse to fine, with None for a level that the concept does not have.

        The CCS levels come from the code's own category and never from an ancestor's.
        """
        own = self.level(identifier)
        path: list[str | None] = [None] * LEVELS
        path[own - 1] = identifier
        for ancestor in self._upward(identifier) + self._upward(self._groups.get(identifier)):
            if (level := self.level(ancestor)) < own:
                path[level - 1] = ancestor
        return path

    def _upward(self, identifier: str | None) -> list[str]:
        chain: list[str] = []
        while identifier is not None and identifier not in chain:
            chain.append(identifier)
            identifier = self._parents.get(identifier)
        return chain


def _depths(parents: dict[str, list[str]]) -> dict[str, int]:
    depths: dict[str, int] = {}
    try:
        for key in TopologicalSorter(parents).static_order():
            depths[key] = 1 + max((depths[parent] for parent in parents.get(key, ())), default=0)
    except CycleError as error:
        loop = " -> ".join(reversed(error.args[1]))
        raise KgError(f"The hierarchy has a cycle: {loop}. Remove the wrong parent.") from error
    return depths
