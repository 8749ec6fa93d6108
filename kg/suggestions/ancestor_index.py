"""How the hierarchy relates some concepts to each other."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from hcoe.common.arrays import Flags, Matrix
from kg.cooccurrence.counts import membership

CLOSE_STEPS = 2


class AncestorIndex:
    """From upward (type, start, end) edges. Concepts are known by their positions in `ids`.

    `lines` has each concept with its ancestors, and the steps up to each. The CCS category is
    the code's own, and never an ancestor's.
    """

    def __init__(self, ids: Sequence[str], edges: Iterable[tuple[str, str, str]]) -> None:
        above: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for kind, start, end in edges:
            above[kind][start].append(end)
        self.ids = list(ids)
        self.lines = [_line(key, above["IS_A"], above["GROUPED_IN"][key]) for key in self.ids]
        self.placed = np.array([len(line) > 1 for line in self.lines], np.bool_)

    def profiles(self, among: Flags) -> Matrix:
        """Unit rows whose product is near 1 for concepts that share all their rarer ancestors.

        An ancestor weighs the more, the fewer concepts of `among` lie below it.
        """
        keys, columns = np.unique([key for line in self.lines for key in line], return_inverse=True)
        rows = np.repeat(np.arange(len(self.ids)), [len(line) for line in self.lines])
        ancestors = membership(rows, columns, (len(self.ids), len(keys)))
        below = among.astype(np.float32) @ ancestors
        weighted = ancestors @ sparse.diags_array(np.log((among.sum() + 2) / (below + 1)))
        lengths = np.sqrt(weighted.power(2).sum(axis=1))
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ weighted, dtype=np.float32)

    def related(self, first: int, second: int) -> bool:
        """Whether one is above the other, or something is at most CLOSE_STEPS above both."""
        one, other = self.lines[first], self.lines[second]
        close = (
            max(steps, other[key]) <= CLOSE_STEPS for key, steps in one.items() if key in other
        )
        return self.ids[first] in other or self.ids[second] in one or any(close)

    def nearest_shared(self, first: int, second: int) -> str | None:
        one, other = self.lines[first], self.lines[second]
        shared = sorted(one.keys() & other.keys())
        return min(shared, key=lambda key: one[key] + other[key], default=None)


def _line(key: str, parents: dict[str, list[str]], groups: list[str]) -> dict[str, int]:
    line, level = {key: 0}, [*parents[key], *groups]
    while level:
        line |= dict.fromkeys(level, max(line.values()) + 1)
        level = [parent for child in level for parent in parents[child] if parent not in line]
        level = list(dict.fromkeys(level))
    return line
