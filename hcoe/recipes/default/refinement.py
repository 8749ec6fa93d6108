"""From what a concept's name says to its own lineage block, with the help of its neighbours."""

from collections.abc import Callable

import torch
from torch import Generator, Tensor
from torch.nn.functional import normalize
from torch_geometric.data import HeteroData

from hcoe.common.progress import progress
from hcoe.data.hierarchy import CONCEPT, parent_mask
from hcoe.recipes.default.ancestry import Ancestry
from hcoe.recipes.default.hierarchy_block import lineage_losses

_STEPS = 12
_STRIDE = 0.08
_SETTLED_LOSS = 0.1
_ROWS_AT_ONCE = 2048
_TO_SIBLINGS = 2.0
_TO_CHILDREN = 0.4


def settle(
    lineage: Tensor, ancestries: list[Ancestry], movable: Tensor, generator: Generator
) -> None:
    """Fit the concepts in the mask `movable` to their ancestors, in place."""
    with progress("Settling concepts", None) as advance:
        for ancestry in ancestries:
            _descend(lineage, ancestry, movable, generator, advance)


def smoothed(lineage: Tensor, data: HeteroData, edges: Tensor) -> Tensor:
    """Each parent drawn towards its children, and each other concept towards its siblings.

    Training sets a concept apart from its rivals, and so wears away what it shares with them.
    No ancestor's vector enters a descendant's, so this is no path sum.
    """
    child, parent = edges
    moved = lineage + _TO_CHILDREN * _centres(lineage[child], parent, len(lineage))
    leaf = ~parent_mask(data, edges)[child]
    child, parent = child[leaf], parent[leaf]
    # One ICD category can span CCS categories: N39 has both urinary infection and incontinence.
    grouper = (1 + data[CONCEPT].path[child, 2]) * data[CONCEPT].fixed_levels[child]
    broods, brood = (grouper * len(lineage) + parent).unique(return_inverse=True)
    siblings = _centres(lineage[child], brood, len(broods))[brood]
    return normalize(moved.add_(_centres(siblings, child, len(lineage)), alpha=_TO_SIBLINGS))


def _centres(vectors: Tensor, group: Tensor, groups: int) -> Tensor:
    return normalize(vectors.new_zeros(groups, vectors.size(1)).index_add_(0, group, vectors))


def _descend(
    lineage: Tensor,
    ancestry: Ancestry,
    movable: Tensor,
    generator: Generator,
    advance: Callable[[int], None],
) -> None:
    """Move concepts that their names leave astray to their ancestors, in place.

    A name cannot tell where its concept belongs if several share it, as a drug's routes do.
    """
    own = (ancestry.name == ancestry.owner) & ~ancestry.as_parent & ~ancestry.mapped
    (candidates,) = torch.where(own & movable[ancestry.owner])
    for rows in candidates.split(_ROWS_AT_ONCE):
        rivals = ancestry.rivals(rows, generator)
        vectors = [lineage[concepts] for concepts in rivals]
        done = len(rows)
        for _ in range(_STEPS):
            concepts, position = ancestry.owner[rows].unique(return_inverse=True)
            start = lineage[concepts].requires_grad_()
            losses = lineage_losses(ancestry, rows, normalize(start)[position], rivals, vectors)
            # A concept with n parents cannot have more than 1/n of each softmax.
            floor = torch.bincount(position)[position].log()
            astray = torch.isin(position, position[losses > _SETTLED_LOSS + 2 * floor])
            if not astray.any():
                break
            (gradient,) = torch.autograd.grad(losses[astray].sum(), start)
            lineage[concepts] = normalize(start.detach() - _STRIDE * normalize(gradient))
            rows = rows[astray]
        advance(done)
