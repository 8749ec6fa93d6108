"""Trains the relation block, so that the two ends of an edge are near in the ball."""

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, embedding, normalize

from hcoe.common.settings import Settings
from hcoe.recipes.default.links import Relation
from hcoe.recipes.default.model import TextModel, joined, radii
from hcoe.recipes.default.optimiser import Optimiser

NEGATIVES = 768
_SHARPNESS = 20.0
_OFFSET_RATE = 0.03
_WORDING_WEIGHT = 10.0
_WORDING_ROWS = 256


class RelationTrainer:
    """`features`, `lineage` and `depth` have a row for each concept. `lineage` stays as it is."""

    def __init__(
        self,
        model: TextModel,
        features: Tensor,
        lineage: Tensor,
        depth: Tensor,
        settings: Settings,
        steps: int,
    ) -> None:
        device = model.mean.device
        self.model, self.features, self.lineage = model, features, lineage.to(device)
        self.radii = radii(depth).float().to(device)
        self.batch_size = settings.batch_size
        size = settings.dimension - lineage.size(1)
        self.offsets = nn.Parameter(torch.zeros(len(lineage), size, device=device))
        tables: list[tuple[Tensor, float]] = [(self.offsets, _OFFSET_RATE)]
        self.optimiser = Optimiser(model.relation_head.parameters(), tables, settings, steps)

    def step(self, relation: Relation, generator: Generator) -> float:
        anchors, positives = relation.draw(self.batch_size, generator)
        drawn = torch.cat([positives, relation.rivals(NEGATIVES, generator)])
        rivals, position = drawn.unique(return_inverse=True)
        rows = torch.cat([anchors, rivals])
        on_device = rows.to(self.offsets.device)
        features, lineage = self.features[rows], self.lineage[on_device]
        offsets = embedding(on_device, self.offsets, sparse=True)
        block = self.model.relations(features, lineage, offsets)

        directions, radius = joined(lineage, block), self.radii[on_device].unsqueeze(1)
        # On the hyperboloid, −cosh(√c d(u, v)) is a product with one sign turned.
        space, time = directions * radius.sinh(), radius.cosh()
        left = torch.cat([space, -time], dim=1)[: len(anchors)]
        right = torch.cat([space, time], dim=1)[len(anchors) :]
        logits = (_SHARPNESS * left) @ right.T
        itself = (anchors.unsqueeze(1) == rivals).to(logits.device)
        target = position[: len(anchors)].to(logits.device)
        loss = cross_entropy(logits.masked_fill(itself, -4 * _SHARPNESS), target)
        if relation.name == "kin":
            loss = loss + _WORDING_WEIGHT * self._wording(features, block)
        return self.optimiser.step(loss)

    def _wording(self, features: Tensor, block: Tensor) -> Tensor:
        """Keeps names that the encoder finds alike near each other, within a category too."""
        frozen = normalize(self.model.standardised(features[:_WORDING_ROWS]))
        block = block[:_WORDING_ROWS]
        return (block @ block.T - frozen @ frozen.T).square().mean()
