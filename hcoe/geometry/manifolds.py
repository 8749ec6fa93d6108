"""The spaces that vectors can lie in, behind one interface."""

import math
from abc import ABC, abstractmethod
from functools import cache
from typing import Any

import torch
from torch import Tensor

from hcoe.common.settings import Settings
from hcoe.geometry import poincare


class Geometry(ABC):
    """A space with an origin. `unit` is its natural length: √dimension, or in the ball 1/√c."""

    unit: float

    @abstractmethod
    def exp(self, tangents: Tensor) -> Tensor:
        """Return the points that tangent vectors at the origin lead to."""

    @abstractmethod
    def distances(self, left: Tensor, right: Tensor) -> Tensor:
        """Return the distance from each row of `left` to each of `right`."""

    @abstractmethod
    def paired_distances(self, left: Tensor, right: Tensor) -> Tensor:
        """Return the distance between the points at the same position of `left` and `right`."""

    @abstractmethod
    def norm_at(self, radius: Tensor) -> Tensor:
        """Return the length of the coordinates of a point `radius` units from the origin."""

    @abstractmethod
    def factors(self, directions: Tensor, radius: Tensor) -> tuple[Tensor, Tensor]:
        """Return A and B, where A Bᵀ falls with the distance d between two points, in units.

        It is −1 − d²/2 for near points. `radius` is a column. One product scores a whole batch.
        """


@cache
def _ball(curvature: float, dtype: torch.dtype, device: torch.device) -> Any:
    return poincare.poincare_ball(curvature, dtype).to(device)


class Poincare(Geometry):
    def __init__(self, curvature: float) -> None:
        self.curvature, self.unit = curvature, 1 / math.sqrt(curvature)

    def exp(self, tangents: Tensor) -> Tensor:
        points: Tensor = _ball(self.curvature, tangents.dtype, tangents.device).expmap0(tangents)
        return points

    def distances(self, left: Tensor, right: Tensor) -> Tensor:
        return poincare.distances(left, right, self.curvature)

    def paired_distances(self, left: Tensor, right: Tensor) -> Tensor:
        found: Tensor = _ball(self.curvature, left.dtype, left.device).dist(left, right)
        return found

    def norm_at(self, radius: Tensor) -> Tensor:
        return (radius / 2).tanh() / math.sqrt(self.curvature)

    def factors(self, directions: Tensor, radius: Tensor) -> tuple[Tensor, Tensor]:
        # On the hyperboloid, −cosh d is a product with one sign turned.
        space, time = directions * radius.sinh(), radius.cosh()
        return torch.cat([space, -time], dim=1), torch.cat([space, time], dim=1)


class Euclidean(Geometry):
    def __init__(self, dimension: int) -> None:
        self.unit = math.sqrt(dimension)

    def exp(self, tangents: Tensor) -> Tensor:
        return tangents

    def distances(self, left: Tensor, right: Tensor) -> Tensor:
        return torch.cdist(left, right)

    def paired_distances(self, left: Tensor, right: Tensor) -> Tensor:
        found: Tensor = (left - right).norm(dim=-1)
        return found

    def norm_at(self, radius: Tensor) -> Tensor:
        return radius * self.unit

    def factors(self, directions: Tensor, radius: Tensor) -> tuple[Tensor, Tensor]:
        points, half, one = directions * radius, radius.square() / 2, torch.ones_like(radius)
        return torch.cat([points, -1 - half, -one], dim=1), torch.cat([points, one, half], dim=1)


def geometry_of(settings: Settings) -> Geometry:
    """Return the space that a run with these settings lies in."""
    return Poincare(settings.curvature) if settings.curvature else Euclidean(settings.dimension)
