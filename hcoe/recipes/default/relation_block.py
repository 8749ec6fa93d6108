"""Trains the relation block, so that the two ends of an edge are near in the ball."""

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, embedding, normalize

from hcoe.recipes.default.links import HIERARCHY, Relation
from hcoe.recipes.default.mixed_precision import mixed_precision
from hcoe.recipes.default.model import TextModel, radii
from hcoe.recipes.default.objectives import distance_loss, exclude
from hcoe.recipes.default.optimiser import Optimiser
from hcoe.recipes.model import Training

NEGATIVES = 768
_SHARPNESS = 20.0
_OFFSET_RATE = 0.03
_WORDING_WEIGHT = 10.0
_WORDING_ROWS = 256


class RelationTrainer:
    """Takes the steps. `hierarchy` and `depth` have a row for each concept, and do not change."""

    def __init__(
        self, model: TextModel, training: Training, hierarchy: Tensor, depth: Tensor, steps: int
    ) -> None:
        self.loss, settings, device = training.loss, training.settings, model.mean.device
        self.model, self.features, self.hierarchy = model, training.features, hierarchy.to(device)
        self.radii = radii(depth).float().to(device)
        self.batch_size = settings.batch_size
        size = settings.dimension - hierarchy.size(1)
        self.offsets = nn.Parameter(torch.zeros(len(hierarchy), size, device=device))
        tables: list[tuple[Tensor, float]] = [(self.offsets, _OFFSET_RATE)]
        self.optimiser = Optimiser(model.relation_head.parameters(), tables, settings, steps)

    def step(self, relation: Relation, generator: Generator) -> float:
        anchors, positives = relation.draw(self.batch_size, generator)
        drawn = torch.cat([positives, relation.negatives(NEGATIVES, generator)])
        negatives, position = drawn.unique(return_inverse=True)
        rows = torch.cat([anchors, negatives])
        on_device = rows.to(self.offsets.device)
        inputs, hierarchy = self.model.standardised(self.features[rows]), self.hierarchy[on_device]
        offsets = embedding(on_device, self.offsets, sparse=True)
        layers = self.model.layers
        with mixed_precision():
            block = layers.relations(inputs, hierarchy, offsets)

        directions, radius = layers.joined(hierarchy, block), self.radii[on_device].unsqueeze(1)
        geometry, count = self.model.geometry, len(anchors)
        target = position[:count]
        if self.loss is None:
            left, right = geometry.factors(directions, radius)
            logits = (_SHARPNESS * left[:count]) @ right[count:].T
            exclude(logits, anchors, negatives)
            loss = cross_entropy(logits, target.to(logits.device))
        else:
            points = directions * geometry.norm_at(radius)
            distances = geometry.distances(points[:count], points[count:])
            itself = anchors.unsqueeze(1) == negatives
            loss = distance_loss(self.loss, distances, target, itself) / count
        if relation.name == HIERARCHY:
            loss = loss + _WORDING_WEIGHT * _wording(inputs, block)
        return self.optimiser.step(loss)


def _wording(inputs: Tensor, block: Tensor) -> Tensor:
    """Return a loss that keeps names that the encoder finds alike near each other."""
    frozen, block = normalize(inputs[:_WORDING_ROWS]), block[:_WORDING_ROWS]
    return (block @ block.T - frozen @ frozen.T).square().mean()
