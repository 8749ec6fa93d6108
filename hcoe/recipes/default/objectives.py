"""The hierarchy block's own loss, and the way in which both blocks apply a shared one."""

import math

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding, softplus

from hcoe.common.settings import MASKED
from hcoe.recipes.default.ancestry import Ancestry
from hcoe.recipes.default.layers import SHARPNESS
from hcoe.recipes.default.mixed_precision import products
from hcoe.recipes.losses import Loss, summed

_BAR = 0.4  # the cosine that parts ancestors from other concepts, at every level
_BAR_WEIGHT = 0.3
_BAR_MARGIN = 0.1


def hierarchy_losses(
    ancestry: Ancestry,
    rows: Tensor,
    anchors: Tensor,
    negatives: list[Tensor],
    vectors: list[Tensor],
) -> Tensor:
    """Return a loss for each of `rows`. `anchors` are their unit vectors, `vectors` the negatives'.

    It is the softmax over the triplets that share an anchor and a positive. Where levels are fixed
    a second term holds ancestors above one bar and negatives below it, so that one threshold on
    distance tells them apart.
    """
    total = anchors.new_zeros(len(rows))
    anchors = SHARPNESS * anchors
    columns = zip(
        ancestry.targets[rows].T, negatives, vectors, ancestry.column_weights, strict=True
    )
    for target, concepts, others, weight in columns:
        if len(concepts) == 0:
            continue
        position = torch.searchsorted(concepts, target.contiguous()).to(anchors.device)
        logits = products(anchors, others)
        if ancestry.levelled:
            positive = (anchors * embedding(position, others)).sum(1)
            every = cross_entropy(logits, position, reduction="none") + positive
            bar = SHARPNESS * _BAR
            above = softplus(bar + SHARPNESS * _BAR_MARGIN - positive)
            below = softplus(_without(every, positive) - bar + math.log(10 / len(concepts)))
            loss = weight * (every - positive) + _BAR_WEIGHT * (above + below)
        else:
            owner = ancestry.owner[rows]
            exclude(logits, torch.where(owner != target, owner, MASKED), concepts)
            loss = cross_entropy(logits, position, reduction="none")
        total = total + loss * (target != MASKED).to(anchors.device)
    return total


def exclude(logits: Tensor, anchors: Tensor, candidates: Tensor) -> None:
    """Keep each anchor from being its own negative, in place. `candidates` are sorted."""
    columns = torch.searchsorted(candidates, anchors).clamp(max=len(candidates) - 1)
    (rows,) = torch.where(candidates[columns] == anchors)
    with torch.no_grad():  # no gradient is left at so low a logit
        logits[rows, columns[rows]] = -4 * SHARPNESS


def _without(every: Tensor, one: Tensor) -> Tensor:
    """Return log(e^every − e^one), no lower than float32 can tell."""
    return every + (-(one - every).expm1()).clamp(min=1e-5).log()


def distance_loss(loss: Loss, distances: Tensor, target: Tensor, itself: Tensor) -> Tensor:
    """Sum a shared loss over the rows of anchors × candidates, where `target` is the positive.

    An anchor that is `itself` a candidate counts as the furthest one.
    """
    if not distances.numel():
        return distances.sum()
    target, itself = target.to(distances.device).unsqueeze(1), itself.to(distances.device)
    others = torch.arange(distances.size(1) - 1, device=distances.device)
    negative = torch.where(itself, distances.detach().max(), distances)
    negative = negative.gather(1, others + (others >= target))
    return summed(loss, distances.gather(1, target)[:, 0], negative)
