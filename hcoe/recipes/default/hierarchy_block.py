"""Trains the hierarchy block: each text points to its ancestors, and away from other parents.

Concepts of one depth share a radius, so among them the nearest in the ball is the nearest by angle.
"""

from collections.abc import Iterator

import torch
from scipy.sparse import csr_array
from torch import Generator, Tensor, nn
from torch.nn.functional import embedding

from hcoe.common.settings import LEVELS, MASKED
from hcoe.recipes.default.ancestry import Ancestry
from hcoe.recipes.default.mixed_precision import mixed_precision
from hcoe.recipes.default.model import TextModel, radii
from hcoe.recipes.default.objectives import distance_loss, hierarchy_losses
from hcoe.recipes.default.optimiser import Optimiser
from hcoe.recipes.model import Training

_DROPOUT = 0.1
_NGRAM_RATE = 0.02
_OFFSET_RATE = 0.01


class HierarchyTrainer:
    """Takes the steps. `bags` has the n-grams of each row of the training's `names`."""

    def __init__(self, model: TextModel, training: Training, bags: csr_array, steps: int) -> None:
        self.model, self.features, self.bags = model, training.names.features, bags
        self.loss, settings, size = training.loss, training.settings, len(training.features)
        table = model.spelling.table
        self.offsets = nn.Parameter(table.new_zeros(size, table.size(1)))
        tables: list[tuple[Tensor, float]] = [(table, _NGRAM_RATE), (self.offsets, _OFFSET_RATE)]
        self.optimiser = Optimiser(model.lineage_head.parameters(), tables, settings, steps)

    def step(self, ancestry: Ancestry, rows: Tensor, generator: Generator) -> float:
        rows = rows[ancestry.as_parent[rows].argsort(stable=True)]
        as_parent, negatives = ancestry.as_parent[rows], ancestry.negatives(rows, generator)
        names, parents = ancestry.name[rows[~as_parent]], ancestry.owner[rows[as_parent]]
        wanted = [parents, *negatives]
        with mixed_precision():
            own, *vectors = self._as_parents(torch.cat(wanted)).split(list(map(len, wanted)))
            texts = self.model.hierarchy(self.features[names], self.bags[names.numpy()], _DROPOUT)
        anchors = torch.cat([texts, own])
        if self.loss is None:
            with mixed_precision():
                losses = hierarchy_losses(ancestry, rows, anchors, negatives, vectors)
            return self.optimiser.step(losses.mean())
        # A shared loss takes distances, which are measured at the radius of the finest level.
        geometry, total = self.model.geometry, anchors.new_zeros(())
        norm = float(geometry.norm_at(radii(torch.tensor(LEVELS))))
        columns = (ancestry.targets[rows].T, negatives, vectors, ancestry.column_weights)
        for target, concepts, others, weight in zip(*columns, strict=True):
            (known,) = torch.where(target != MASKED)
            distances = geometry.distances(norm * anchors[known], norm * others)
            position = torch.searchsorted(concepts, target[known])
            itself = ancestry.owner[rows[known]].unsqueeze(1) == concepts
            total = total + weight * distance_loss(self.loss, distances, position, itself)
        return self.optimiser.step(total / len(rows))

    @torch.no_grad()
    def vectors(self, parents: Tensor) -> Tensor:
        """Return the block of each concept, on the CPU. `parents` is a mask."""
        size = len(parents)
        hierarchy = self.model.read(self.features[:size], self.bags[:size]).cpu()
        hierarchy[parents] = self._as_parents(torch.where(parents)[0]).cpu()
        return hierarchy

    def _as_parents(self, rows: Tensor) -> Tensor:
        offsets = embedding(rows.to(self.offsets.device), self.offsets, sparse=True)
        return self.model.layers.as_parent(self.model.standardised(self.features[rows]), offsets)


def batches(
    ancestries: list[Ancestry], allowed: Tensor, steps: range, size: int, generator: Generator
) -> Iterator[tuple[Ancestry, Tensor]]:
    """Draw a batch of one system for each step. Only concepts in `allowed` are anchors."""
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
