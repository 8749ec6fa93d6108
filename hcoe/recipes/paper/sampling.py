"""Two-sided triplets whose negative is never an ancestor or a descendant of the anchor."""

import torch
from torch import Generator, Tensor

from hcoe.data.pairs import NONE, PairSet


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
        self._related = PairSet(torch.cat([inside, inside.flip(0), itself], dim=1), size)
        self._parents = PairSet(self._local(edges), size)
        self._children = PairSet(self._local(edges).flip(0), size)

    def triplets(self, edges: Tensor, generator: Generator) -> Tensor:
        """Draw rows of (child, parent, the child's negative, the parent's negative).

        Each row is a parent-side triplet (child, parent, the child's negative) and a child-side
        one (parent, child, the parent's negative). An anchor that is related to every concept,
        such as a lone root, has NONE.
        """
        child, parent = edges
        negatives = [self.negatives(anchors, generator) for anchors in (child, parent)]
        return torch.stack([child, parent, *negatives], dim=1)

    def negatives(self, anchors: Tensor, generator: Generator) -> Tensor:
        """Draw one negative for each anchor."""
        rows = self._local(anchors)
        parent = self._parents.draw_present(rows, generator)
        sibling = self._children.draw_other(parent, rows, generator)
        hard = torch.rand(len(rows), generator=generator) < self.sibling_share
        hard &= ~self._related.contains(rows, sibling)
        drawn = torch.where(hard, sibling, self._related.draw_absent(rows, generator))
        return torch.where(drawn == NONE, NONE, self.pool[drawn])

    def _local(self, nodes: Tensor) -> Tensor:
        return torch.searchsorted(self.pool, nodes.contiguous())
