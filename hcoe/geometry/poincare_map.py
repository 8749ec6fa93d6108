"""Poincaré maps: distances of any kind to points of the disk (Klimovskaia et al. 2020).

Near points are joined in a graph with Laplacian L. Row i of the forest accessibility (I + L)⁻¹ is
a distribution Pᵢ over the others, which follows paths through the graph. In the disk,
Qᵢ = softmax(−d(yᵢ, ·) / γ). The map minimises Σᵢ KL(Pᵢ ‖ Qᵢ) + KL(Qᵢ ‖ Pᵢ).
"""

import geoopt
import torch
from scipy.sparse.csgraph import minimum_spanning_tree
from torch import Tensor

from hcoe.common.progress import progress
from hcoe.geometry.poincare import poincare_ball

_NEIGHBOURS = 10
_STRENGTH = 0.1
"""The weight of an edge. Stronger ones make all of a cluster equally accessible, and so one dot."""
_STEPS = 600
_ROWS_PER_STEP = 256
_RATE = 0.2
_LEAST_ACCESSIBLE = 1e-8
_TINY = 1e-12


def poincare_map(distances: Tensor, centre: int = 0, seed: int = 0) -> Tensor:
    """Find a point of the unit disk for each row of the square matrix `distances`.

    The finished map is moved so that the row `centre` is at the origin, which changes no distance.
    """
    generator, size = torch.Generator().manual_seed(seed), len(distances)
    wanted, ball = accessibility(distances).float(), poincare_ball(1.0)
    temperature = 1.3 / size**0.25  # so that a map of any size about fills the disk
    points = geoopt.ManifoldParameter(_start(distances, generator), manifold=ball)
    optimiser = geoopt.optim.RiemannianAdam([points], lr=_RATE)
    with progress("Laying out the map", _STEPS) as advance:
        for step in range(_STEPS):
            optimiser.param_groups[0]["lr"] = _RATE * temperature * min(1, 2 * (1 - step / _STEPS))
            optimiser.zero_grad()
            rows = torch.randperm(size, generator=generator)[:_ROWS_PER_STEP]
            torch.autograd.backward(_divergence(points, rows, wanted[rows], temperature))
            optimiser.step()
            advance(1)
    moved: Tensor = ball.mobius_add(-points.data[centre], points.data)
    return moved


def accessibility(distances: Tensor) -> Tensor:
    """Compute P, with rows that sum to 1 and nothing on the diagonal.

    Each point is joined to its nearest, and a spanning tree makes the graph one piece. The Gaussian
    kernel is as wide as the mean edge is long, so the distances' unit does not matter.
    """
    near = _nearest(distances, min(_NEIGHBOURS, 2 + len(distances) // 10))
    tree = torch.tensor(minimum_spanning_tree(distances.numpy() + 1).toarray() > 0)
    joined = (near | near.T | tree | tree.T).fill_diagonal_(False)
    width = distances[joined].mean().clamp(min=_TINY)
    weights = _STRENGTH * (joined * (-((distances / width) ** 2) / 2).exp().clamp(min=1e-3))
    forest = torch.linalg.inv(torch.diag(1 + weights.sum(1)) - weights)
    forest = forest.clamp(min=_LEAST_ACCESSIBLE).fill_diagonal_(0)
    return torch.as_tensor(forest / forest.sum(1, keepdim=True))


def neighbour_preservation(before: Tensor, after: Tensor, k: int) -> float:
    """Return the mean share of a point's `k` nearest by `before` that are so by `after`."""
    near = _nearest(before, k)
    return float((near & _nearest(after, k)).sum() / near.sum())


def _nearest(distances: Tensor, k: int) -> Tensor:
    """Mark each row's `k` nearest others."""
    others = distances.clone().fill_diagonal_(torch.inf)
    columns = others.argsort(dim=1, stable=True)[:, : min(k, len(others) - 1)]
    return torch.zeros_like(others, dtype=torch.bool).scatter_(1, columns, True)


def _start(distances: Tensor, generator: torch.Generator) -> Tensor:
    """Start from classical scaling, shrunk to the disk's middle and shaken to part equal points."""
    squares = distances.square()
    centred = squares - squares.mean(0) - squares.mean(1, keepdim=True) + squares.mean()
    axes: Tensor = torch.linalg.eigh(centred).eigenvectors[:, :2]
    noise = torch.randn(axes.shape, generator=generator, dtype=axes.dtype)
    return 0.1 * axes / axes.abs().max() + 1e-3 * noise


def _divergence(points: Tensor, rows: Tensor, wanted: Tensor, temperature: float) -> Tensor:
    stretch = (1 - points.square().sum(1)).rsqrt().float()
    across, up = points.float().T
    squares = (across[rows, None] - across).square() + (up[rows, None] - up).square()
    gaps = (squares + _TINY).sqrt() * stretch[rows, None] * stretch
    itself = rows.unsqueeze(1) == torch.arange(len(points))
    logits = (gaps.asinh() * (-2 / temperature)).masked_fill(itself, -1e4)
    found: Tensor = logits.log_softmax(1)
    return torch.sum((wanted - found.exp()) * (wanted.clamp(min=_TINY).log() - found))
