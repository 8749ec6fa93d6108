"""The trainable part of HCOE."""

import torch
from torch import Tensor, nn

from hcoe.common.settings import LEVELS, Settings
from hcoe.recipes.model import Model


class LevelProjection(Model):
    """h = exp₀(Wₗ x + bₗ): one affine map for each level, then into the ball."""

    def __init__(self, features: int, settings: Settings) -> None:
        super().__init__(features, settings)
        self.dimension = settings.dimension
        self.maps = nn.ModuleList(nn.Linear(features, self.dimension) for _ in range(LEVELS))

    def forward(self, features: Tensor, level: Tensor) -> Tensor:
        tangent = features.new_zeros(len(features), self.dimension)
        for number, affine in enumerate(self.maps, start=1):
            (rows,) = torch.where(level == number)
            tangent.index_copy_(0, rows, affine(features[rows]))
        return tangent

    def fill_untrained(self, trained: set[int]) -> None:
        """Give each level that saw no data the map of the nearest level that did.

        Its own map is still random, and would scatter the concepts that it is later asked for.
        """
        for level in set(range(1, LEVELS + 1)) - trained:
            _, nearest = min((abs(other - level), other) for other in trained)
            self.maps[level - 1].load_state_dict(self.maps[nearest - 1].state_dict())
