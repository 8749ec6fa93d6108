"""The Poincaré ball of curvature −c, as geoopt implements it."""

import math
from typing import Any

import geoopt
import torch
from torch import Tensor


def poincare_ball(curvature: float, dtype: torch.dtype = torch.float64) -> Any:
    """Make geoopt's ball. Given a plain float it would hold the curvature in float32."""
    return geoopt.PoincareBall(torch.tensor(curvature, dtype=torch.float64)).to(dtype)


def tangents(points: Tensor, curvature: float) -> Tensor:
    """Return log₀ of float64 points: vectors that can be added and averaged."""
    vectors: Tensor = poincare_ball(curvature).logmap0(points)
    return vectors


def distances(left: Tensor, right: Tensor, curvature: float) -> Tensor:
    """Measure from each float64 point of `left` to each of `right`."""
    inverse_factors = [1 - curvature * points.square().sum(-1) for points in (left, right)]
    return _from_gaps(torch.cdist(left, right), torch.outer(*inverse_factors), curvature)


def paired_distances(left: Tensor, right: Tensor, curvature: float) -> Tensor:
    """Measure from each float64 point of `left` to the one in the same row of `right`."""
    inverse_factors = [1 - curvature * points.square().sum(-1) for points in (left, right)]
    return _from_gaps(
        (left - right).norm(dim=-1), inverse_factors[0] * inverse_factors[1], curvature
    )


def _from_gaps(gaps: Tensor, inverse_factors: Tensor, curvature: float) -> Tensor:
    """Compute acosh(1 + 2x²) as 2 asinh(x), which stays exact for near points."""
    return 2 * (gaps * (curvature / inverse_factors).sqrt()).asinh() / math.sqrt(curvature)
