"""The trainable part of HCOE."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hcoe.common.settings import LEVELS
from hcoe.geometry.poincare import poincare_ball

_ROWS_AT_ONCE = 8192


class LevelProjection(nn.Module):
    """h = exp₀(Wₗ x + bₗ): one affine map for each level, then into the ball."""

    def __init__(self, features: int, dimension: int, curvature: float) -> None:
        super().__init__()
        self.dimension = dimension
        self.curvature = curvature
        self.maps = nn.ModuleList(nn.Linear(features, dimension) for _ in range(LEVELS))

    def forward(self, features: Tensor, level: Tensor) -> Tensor:
        """Tangent vectors at the origin. `level` counts from 1."""
        tangent = features.new_zeros(len(features), self.dimension)
        for number, affine in enumerate(self.maps, start=1):
            (rows,) = torch.where(level == number)
            tangent.index_copy_(0, rows, affine(features[rows]))
        return tangent

    @torch.no_grad()
    def node_vectors(self, features: Tensor, level: Tensor) -> Tensor:
        """Points of the ball, in float64."""
        ball = poincare_ball(self.curvature).to(features.device)
        chunks = zip(features.split(_ROWS_AT_ONCE), level.split(_ROWS_AT_ONCE), strict=True)
        return torch.cat([ball.expmap0(self(x, levels).double()) for x, levels in chunks])

    def embed(self, texts: Sequence[str], features: Tensor, level: Tensor) -> Tensor:
        """As the default recipe's model does. This one has no use for the spelling of `texts`."""
        return self.node_vectors(features, level)

    def fill_untrained(self, trained: set[int]) -> None:
        """Give each level that saw no data the map of the nearest level that did.

        Its own map is still random, and would scatter the concepts that it is later asked for.
        """
        for level in set(range(1, LEVELS + 1)) - trained:
            _, nearest = min((abs(other - level), other) for other in trained)
            self.maps[level - 1].load_state_dict(self.maps[nearest - 1].state_dict())
