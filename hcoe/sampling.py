"""Two-sided triplets whose negative is never an ancestor or a descendant of the anchor."""

import torch
from torch import Generator, Tensor

NO_NEGATIVE = -1


class _PairSet:
    """A set of (row, column) pairs, held as sorted keys so that look-ups vectorise."""

    def __init__(self, pairs: Tensor, size: int) -> None:
        self.size = size
        self.keys: Tensor = (pairs[0] * size + pairs[1]).unique()
        self.count = torch.bincount(self.keys // size, minlength=size)
        self.start = self.count.cumsum(0) - self.count
        # A key less its rank in its row is the number of absent columns before it.
        self._gaps = self.keys - (torch.arange(len(self.keys)) - self.start[self.keys // size])

    def contains(self, rows: Tensor, columns: Tensor) -> Tensor:
        keys = rows * self.size + columns
        return self._key_at(torch.searchsorted(self.keys, keys)) == keys

    def draw_present(self, rows: Tensor, generator: Generator) -> Tensor:
        """A uniform column of each row. A row with none gives itself."""
        position = self.start[rows] + _below(self.count[rows], generator)
        return torch.where(self.count[rows] > 0, self._key_at(position) % self.size, rows)

    def draw_other(self, rows: Tensor, columns: Tensor, generator: Generator) -> Tensor:
        """A uniform column of each row but the given one, which is kept if there is no other."""
        position = self.start[rows] + _below(self.count[rows] - 1, generator)
        position += self._key_at(position) >= rows * self.size + columns
        return torch.where(self.count[rows] > 1, self._key_at(position) % self.size, columns)

    def draw_absent(self, rows: Tensor, generator: Generator) -> Tensor:
        """A uniform column that each row lacks, exactly and with no rejection loop."""
        absent = self.size - self.count[rows]
        rank = _below(absent, generator)
        skipped = torch.searchsorted(self._gaps, rows * self.size + rank, right=True)
        return torch.where(absent > 0, rank + skipped - self.start[rows], NO_NEGATIVE)

    def _key_at(self, position: Tensor) -> Tensor:
        return self.keys[position.clamp(max=len(self.keys) - 1)]


def _below(limits: Tensor, generator: Generator) -> Tensor:
    uniform = torch.rand(len(limits), generator=generator, dtype=torch.float64)
    return (uniform * limits.clamp(min=0)).long()


class TripletSampler:
    """Draws negatives from the concepts in `edges`: a sibling, or else any unrelated concept.

    `edges` holds (child, parent) columns and `ancestors` their transitive closure or more.
    """

    def __init__(self, edges: Tensor, ancestors: Tensor, sibling_share: float) -> None:
        self.sibling_share = sibling_share
        self.pool = edges.unique()
        size = len(self.pool)
        inside = self._local(ancestors[:, torch.isin(ancestors, self.pool).all(0)])
        itself = torch.arange(size).expand(2, size)
        self._related = _PairSet(torch.cat([inside, inside.flip(0), itself], dim=1), size)
        self._parents = _PairSet(self._local(edges), size)
        self._children = _PairSet(self._local(edges).flip(0), size)

    def triplets(self, edges: Tensor, generator: Generator) -> Tensor:
        """Rows of (child, parent, the child's negative, the parent's negative).

        Each row is a parent-side triplet (child, parent, the child's negative) and a child-side
        one (parent, child, the parent's negative). An anchor that is related to every concept,
        such as a lone root, has NO_NEGATIVE.
        """
        child, parent = edges
        negatives = [self.negatives(anchors, generator) for anchors in (child, parent)]
        return torch.stack([child, parent, *negatives], dim=1)

    def negatives(self, anchors: Tensor, generator: Generator) -> Tensor:
        """One negative for each anchor."""
        rows = self._local(anchors)
        parent = self._parents.draw_present(rows, generator)
        sibling = self._children.draw_other(parent, rows, generator)
        hard = torch.rand(len(rows), generator=generator) < self.sibling_share
        hard &= ~self._related.contains(rows, sibling)
        drawn = torch.where(hard, sibling, self._related.draw_absent(rows, generator))
        return torch.where(drawn == NO_NEGATIVE, NO_NEGATIVE, self.pool[drawn])

    def _local(self, nodes: Tensor) -> Tensor:
        return torch.searchsorted(self.pool, nodes.contiguous())
