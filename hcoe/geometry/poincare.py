"""The Poincaré ball of curvature −c, as geoopt implements it."""

import math
from typing import Any

import geoopt
import torch
from torch import Tensor

from hcoe.common.settings import MASKED

FLOAT64_RIM = 1 - 1e-5
"""geoopt pulls a float64 point back to this share of the radius."""

_PATHS_AT_ONCE = 4096


def poincare_ball(curvature: float, dtype: torch.dtype = torch.float64) -> Any:
    """Make geoopt's ball. Given a plain float it would hold the curvature in float32."""
    return geoopt.PoincareBall(torch.tensor(curvature, dtype=torch.float64)).to(dtype)


def path_sums(nodes: Tensor, paths: Tensor, curvature: float) -> Tensor:
    """Compute ((h₁ ⊕ h₂) ⊕ ...) ⊕ h₅ for each row of `paths`, which indexes `nodes`.

    Always in float64: sums run to the rim, where float32 puts them all at one radius.
    A masked level adds the origin, which is the identity of ⊕.
    """
    ball = poincare_ball(curvature).to(nodes.device)
    sums = []
    for chunk in paths.split(_PATHS_AT_ONCE):
        total = nodes.new_zeros(len(chunk), nodes.size(1), dtype=torch.float64)
        for level in chunk.T:
            term = torch.where((level == MASKED).unsqueeze(1), 0, nodes[level].double())
            total = ball.mobius_add(total, term)
        sums.append(total)
    return torch.cat(sums)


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


def clamped_share(points: Tensor, curvature: float) -> float:
    """Return the share of float64 `points` that sit where geoopt clamps."""
    radius = points.norm(dim=-1) * math.sqrt(curvature)
    return float((radius > FLOAT64_RIM - 1e-12).double().mean())
