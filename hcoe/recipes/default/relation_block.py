"""The relation block as it starts: what a concept occurs with, beside the gist of its name."""

import zlib

import torch
from torch import Generator, Tensor
from torch.nn.functional import normalize

from hcoe.common.opposites import Poles
from hcoe.common.sets import shares
from hcoe.data.hierarchy import CONCEPT, numbered
from hcoe.recipes.default.context import Context
from hcoe.recipes.default.refinement import smoothed
from hcoe.recipes.model import Training

_CONTEXT_WEIGHT = 0.7  # its share of the block's squared length
_POLE_WEIGHT = 0.5
_PULL = 0.3  # towards the group and the siblings, as a share of the hierarchy block's
_NAMES_DRAWN = 20_000


def wording_axes(training: Training, size: int, skipped: int, generator: Generator) -> Tensor:
    """Return `size` rows: `skipped` of zeros, and then the main axes of the names' features."""
    concepts = training.data[CONCEPT]
    weights = torch.from_numpy(shares(numbered(concepts.family).numpy())) * concepts.named
    rows = torch.multinomial(weights, _NAMES_DRAWN, replacement=True, generator=generator)
    # Not centred: what all clinical names share keeps them apart from other text.
    features = normalize(training.features[rows]).double()
    axes = torch.linalg.eigh(features.T @ features).eigenvectors.flip(1).T[: size - skipped]
    found = torch.zeros(size, features.size(1))
    found[skipped : skipped + len(axes)] = axes
    return found


def relation_blocks(
    wording: Tensor, training: Training, context: Context | None, poles: dict[int, Poles]
) -> Tensor:
    """Return each concept's block. The first columns of `wording` are left for the context."""
    blocks = smoothed(normalize(wording), training.data, training.withheld, pull=_PULL)
    skipped = context.factors.size(1) if context else 0
    for axis, (rows, sides) in _by_axis(poles).items():
        own = Generator().manual_seed(zlib.crc32(axis.encode()))
        apart = normalize(torch.randn(blocks.size(1) - skipped, generator=own), dim=0)
        blocks[rows, skipped:] += _POLE_WEIGHT * sides.unsqueeze(1) * apart
    if context:
        normalize(blocks, out=blocks).mul_((1 - _CONTEXT_WEIGHT) ** 0.5)
        blocks[:, :skipped] = context.factors * _CONTEXT_WEIGHT**0.5
    return normalize(blocks, out=blocks)


def _by_axis(poles: dict[int, Poles]) -> dict[str, tuple[Tensor, Tensor]]:
    """Return the rows and sides on each axis that has concepts at both ends."""
    ends: dict[str, list[tuple[int, int]]] = {}
    for row, own in poles.items():
        for axis, side in own.items():
            ends.setdefault(axis, []).append((row, side))
    tables = {axis: torch.tensor(pairs).T for axis, pairs in ends.items()}
    return {axis: (rows, sides) for axis, (rows, sides) in tables.items() if sides.diff().any()}
