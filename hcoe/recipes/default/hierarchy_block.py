"""Trains the lineage block: each text points to its ancestors, and away from their rivals.

Concepts of one depth share a radius, so among them the nearest in the ball is the nearest by angle.
"""

import math
from collections.abc import Iterator

import torch
from scipy.sparse import csr_array
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, embedding, softplus

from hcoe.common.settings import MASKED, Settings
from hcoe.recipes.default.ancestry import Ancestry
from hcoe.recipes.default.model import TextModel
from hcoe.recipes.default.optimiser import Optimiser

SHARPNESS = 20.0
_BAR = 0.4  # the cosine that parts ancestors from other concepts, at every level
_BAR_WEIGHT = 0.3
_BAR_MARGIN = 0.1
_LEVEL_WEIGHTS = (0.3, 0.5, 1.5, 1.0)
_DROPOUT = 0.1
_SPELLING_RATE = 0.02
_OFFSET_RATE = 0.01


def lineage_losses(
    ancestry: Ancestry,
    rows: Tensor,
    anchors: Tensor,
    rivals: list[Tensor],
    vectors: list[Tensor],
) -> Tensor:
    """A loss for each of `rows`, whose unit vectors are `anchors`. `vectors` are the rivals'.

    It is the softmax over the triplets that share an anchor and a positive. Where levels are fixed
    a second term holds ancestors above one bar and rivals below it, so that one threshold on
    distance tells them apart.
    """
    total = anchors.new_zeros(len(rows))
    anchors = SHARPNESS * anchors
    weights = _LEVEL_WEIGHTS if ancestry.levelled else (1.0,)
    columns = zip(ancestry.targets[rows].T, rivals, vectors, weights, strict=True)
    for target, concepts, others, weight in columns:
        if len(concepts) == 0:
            continue
        position = torch.searchsorted(concepts, target.contiguous()).to(anchors.device)
        logits = anchors @ others.T
        if ancestry.levelled:
            positive = (anchors * embedding(position, others)).sum(1)
            every = cross_entropy(logits, position, reduction="none") + positive
            bar = SHARPNESS * _BAR
            above = softplus(bar + SHARPNESS * _BAR_MARGIN - positive)
            below = softplus(_without(every, positive) - bar + math.log(10 / len(concepts)))
            loss = weight * (every - positive) + _BAR_WEIGHT * (above + below)
        else:
            owner = ancestry.owner[rows]
            itself = (owner.unsqueeze(1) == concepts) & (owner != target).unsqueeze(1)
            logits = logits.masked_fill(itself.to(anchors.device), -2 * SHARPNESS)
            loss = cross_entropy(logits, position, reduction="none")
        total = total + loss * (target != MASKED).to(anchors.device)
    return total


def _without(every: Tensor, one: Tensor) -> Tensor:
    """log(e^every − e^one), no lower than float32 can tell."""
    return every + (-(one - every).expm1()).clamp(min=1e-5).log()


class LineageTrainer:
    """`features` and `bags` have the rows of `Names`, of which the first are `size` concepts."""

    def __init__(
        self,
        model: TextModel,
        features: Tensor,
        bags: csr_array,
        size: int,
        settings: Settings,
        steps: int,
    ) -> None:
        self.model, self.features, self.bags = model, features, bags
        table = model.spelling.table
        self.offsets = nn.Parameter(table.new_zeros(size, table.size(1)))
        tables: list[tuple[Tensor, float]] = [(table, _SPELLING_RATE), (self.offsets, _OFFSET_RATE)]
        self.optimiser = Optimiser(model.lineage_head.parameters(), tables, settings, steps)

    def step(self, ancestry: Ancestry, rows: Tensor, generator: Generator) -> float:
        rows = rows[ancestry.as_parent[rows].argsort(stable=True)]
        as_parent, rivals = ancestry.as_parent[rows], ancestry.rivals(rows, generator)
        names, parents = ancestry.name[rows[~as_parent]], ancestry.owner[rows[as_parent]]
        wanted = [parents, *rivals]
        own, *vectors = self._as_parents(torch.cat(wanted)).split(list(map(len, wanted)))
        texts = self.model.lineage(self.features[names], self.bags[names.numpy()], _DROPOUT)
        losses = lineage_losses(ancestry, rows, torch.cat([texts, own]), rivals, vectors)
        return self.optimiser.step(losses.mean())

    @torch.no_grad()
    def vectors(self, parents: Tensor) -> Tensor:
        """The block of each concept, on the CPU. `parents` is a mask."""
        size = len(parents)
        lineage = self.model.read(self.features[:size], self.bags[:size]).cpu()
        lineage[parents] = self._as_parents(torch.where(parents)[0]).cpu()
        return lineage

    def _as_parents(self, rows: Tensor) -> Tensor:
        offsets = embedding(rows.to(self.offsets.device), self.offsets, sparse=True)
        return self.model.as_parent(self.features[rows], offsets)


def batches(
    ancestries: list[Ancestry], allowed: Tensor, steps: range, size: int, generator: Generator
) -> Iterator[tuple[Ancestry, Tensor]]:
    """Each batch is of one system. Only concepts in the mask `allowed` are anchors."""
    weights = [ancestry.weight * allowed[ancestry.owner] for ancestry in ancestries]
    reaches = [weight.cumsum(0) for weight in weights]
    shares = torch.stack([reach[-1] for reach in reaches])
    served = torch.zeros_like(shares)
    for step in range(steps.stop):
        turn = int(((served + 0.5) / shares).argmin())
        served[turn] += 1
        if step < steps.start:
            continue
        uniform = 1 - torch.rand(size, generator=generator, dtype=torch.float64)
        yield ancestries[turn], torch.searchsorted(reaches[turn], uniform * shares[turn])
