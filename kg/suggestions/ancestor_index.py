"""Tells how the hierarchy relates some concepts to each other."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from hcoe.common.arrays import Flags
from hcoe.common.sets import Matrix, keyed
from kg.terminology.paths import ancestries

CLOSE_STEPS = 2


class AncestorIndex:
    """The ancestors of the concepts `ids`, from upward (type, start, end) edges.

    Concepts are known by their positions in `ids`. `ancestries` has each concept and its ancestors,
    with the steps up to each. A code's groups are its own, and never an ancestor's.
    """

    def __init__(self, ids: Sequence[str], edges: Iterable[tuple[str, str, str]]) -> None:
        self.ids = list(ids)
        self.ancestries = ancestries(self.ids, edges)
        self.placed = np.array([len(ancestry) > 1 for ancestry in self.ancestries], np.bool_)

    def profiles(self, among: Flags) -> Matrix:
        """Return unit rows whose product is near 1 if two concepts share all their rarer ancestors.

        An ancestor weighs the more, the fewer concepts of `among` lie below it.
        """
        ancestors = keyed(self.ancestries)[0].astype(np.int32)
        below = among.astype(np.float32) @ ancestors
        weighted = ancestors @ sparse.diags_array(np.log((among.sum() + 2) / (below + 1)))
        lengths = np.sqrt(weighted.power(2).sum(axis=1))
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ weighted, dtype=np.float32)

    def related(self, first: int, second: int) -> bool:
        """Tell whether one is above the other, or both have an ancestor within CLOSE_STEPS."""
        one, other = self.ancestries[first], self.ancestries[second]
        close = (
            max(steps, other[key]) <= CLOSE_STEPS for key, steps in one.items() if key in other
        )
        return self.ids[first] in other or self.ids[second] in one or any(close)

    def nearest_shared(self, first: int, second: int) -> str | None:
        one, other = self.ancestries[first], self.ancestries[second]
        shared = sorted(one.keys() & other.keys())
        return min(shared, key=lambda key: one[key] + other[key], default=None)
