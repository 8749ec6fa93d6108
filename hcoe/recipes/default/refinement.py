"""Refines the hierarchy blocks that names give, with each concept's ancestors and siblings."""

import torch
from torch import Generator, Tensor
from torch.nn.functional import normalize
from torch_geometric.data import HeteroData

from hcoe.common.progress import progress
from hcoe.common.settings import MASKED
from hcoe.data.hierarchy import CONCEPT, named_paths, parent_mask, training_edges
from hcoe.data.pairs import PairSet
from hcoe.recipes.default.ancestry import Ancestry
from hcoe.recipes.default.objectives import hierarchy_losses

_STEPS = 12
_STRIDE = 0.08
_LOW_LOSS = 0.1
_ROWS_AT_ONCE = 2048
_TO_SIBLINGS = 2.0
_TO_CHILDREN = 0.4
_TO_ANCESTORS = {2: 2.0, 3: 1.0}
"""By the column of a path: a code's CCS category, and its ICD category."""


def refine(
    hierarchy: Tensor, ancestries: list[Ancestry], movable: Tensor, generator: Generator
) -> None:
    """Move each `movable` concept towards its ancestors, in place, if its name embeds far off.

    A name cannot tell where its concept belongs if several share it, as a drug's routes do.
    """
    with progress("Refining concepts", None) as advance:
        for ancestry in ancestries:
            own = (ancestry.name == ancestry.owner) & ~ancestry.as_parent & ~ancestry.mapped
            for rows in torch.where(own & movable[ancestry.owner])[0].split(_ROWS_AT_ONCE):
                _descend(hierarchy, ancestry, rows, ancestry.negatives(rows, generator))
                advance(len(rows))


def smoothed(
    vectors: Tensor,
    data: HeteroData,
    withheld: PairSet,
    edges: Tensor | None = None,
    pull: float = 1.0,
) -> Tensor:
    """Draw each parent towards its children, and each leaf to its group, category and siblings.

    Training sets a concept apart from its negatives, and so wears away what it shares with them.
    `edges` are some of the training edges, if not all count, and `pull` scales the leaves' moves.
    """
    edges = training_edges(data) if edges is None else edges
    child, parent = edges
    concepts, leaf = data[CONCEPT], ~parent_mask(data, edges)[child]
    moved = _centres(vectors, child, parent, len(vectors)).mul_(_TO_CHILDREN).add_(vectors)
    moved = normalize(moved, out=moved)
    child, parent, paths = child[leaf], parent[leaf], named_paths(data)
    for column, weight in _TO_ANCESTORS.items():
        rows = child[concepts.fixed_levels[child] & (paths[child, column] != MASKED)]
        for part in rows[~withheld.contains(rows, paths[rows, column])].split(_ROWS_AT_ONCE):
            moved[part] += pull * weight * moved[paths[part, column]]
    moved = normalize(moved, out=moved)
    # One ICD category can span CCS categories: N39 has both urinary infection and incontinence.
    grouper = (1 + concepts.path[child, 2]) * concepts.fixed_levels[child]
    groups, group = (grouper * len(vectors) + parent).unique(return_inverse=True)
    siblings = _centres(moved, child, group, len(groups))
    moved.add_(_centres(siblings, group, child, len(vectors)), alpha=pull * _TO_SIBLINGS)
    return normalize(moved, out=moved)


def _centres(vectors: Tensor, rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """Return the mean direction of each group, where each of `rows` is in one."""
    sums = vectors.new_zeros(groups, vectors.size(1))
    for own, targets in zip(rows.split(_ROWS_AT_ONCE), group.split(_ROWS_AT_ONCE), strict=True):
        sums.index_add_(0, targets, vectors[own])
    return normalize(sums, out=sums)


def _descend(hierarchy: Tensor, ancestry: Ancestry, rows: Tensor, negatives: list[Tensor]) -> None:
    vectors = [hierarchy[concepts] for concepts in negatives]
    for _ in range(_STEPS):
        concepts, position = ancestry.owner[rows].unique(return_inverse=True)
        start = hierarchy[concepts].requires_grad_()
        losses = hierarchy_losses(ancestry, rows, normalize(start)[position], negatives, vectors)
        # A concept with n parents cannot have more than 1/n of each softmax.
        floor = torch.bincount(position)[position].log()
        misplaced = torch.isin(position, position[losses > _LOW_LOSS + 2 * floor])
        if not misplaced.any():
            break
        (gradient,) = torch.autograd.grad(losses[misplaced].sum(), start)
        hierarchy[concepts] = normalize(start.detach() - _STRIDE * normalize(gradient))
        rows = rows[misplaced]
