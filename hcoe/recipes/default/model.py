"""From a text and its frozen features to a point of the ball."""

import math
from collections.abc import Sequence

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import normalize

from hcoe.recipes.default.ngram_embedding import NgramEmbedding
from hcoe.recipes.default.pieces import hashed

LINEAGE_WEIGHT = 0.6
"""The lineage block's share of a direction's squared length."""

_HIDDEN = 1024
_GAIN = 0.3  # lets the spelling's vectors, which start at zero, compete with the dense layers
_ROWS_AT_ONCE = 8192


def lineage_size(dimension: int) -> int:
    return dimension * 11 // 16


def lineage_of(points: Tensor) -> Tensor:
    """The lineage block of points of the ball, as unit vectors."""
    return normalize(points[:, : lineage_size(points.size(1))].float())


def joined(lineage: Tensor, relations: Tensor) -> Tensor:
    """A direction from its two blocks, each of unit length."""
    weights = math.sqrt(LINEAGE_WEIGHT), math.sqrt(1 - LINEAGE_WEIGHT)
    return torch.cat([weights[0] * lineage, weights[1] * relations], dim=1)


def radii(depth: Tensor) -> Tensor:
    """Distances from the origin, in units of 1/√c. Each child lies further out than its parents.

    The range is narrow, since a concept near the origin is near to all others: with a wide one,
    the nearest drugs to any diagnosis would be ATC's main groups.
    """
    return 1 - 0.25 * 0.6 ** (depth.double() - 1)


def points(directions: Tensor, depth: Tensor, curvature: float) -> Tensor:
    """Points of the ball, in float64."""
    lengths = (radii(depth) / 2).tanh() / math.sqrt(curvature)
    return normalize(directions.double()).mul_(lengths.unsqueeze(1))


class Head(nn.Module):
    """A linear map beside one hidden layer."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.hidden = nn.Sequential(
            nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = _GAIN * (self.linear(inputs) + self.hidden(inputs))
        return outputs


class TextModel(nn.Module):
    """What the default recipe knows of texts. Trained concepts have offsets of their own too."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, spelling: NgramEmbedding, dimension: int) -> None:
        super().__init__()
        size = lineage_size(dimension)
        self.curvature = 1 / dimension
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.spelling = spelling
        self.lineage_head = Head(features, _HIDDEN, size)
        self.relation_head = Head(features + size, _HIDDEN // 4, dimension - size)

    @classmethod
    def from_weights(cls, weights: dict[str, Tensor], dimension: int) -> "TextModel":
        model = cls(
            len(weights["mean"]), NgramEmbedding(*weights["spelling.table"].shape), dimension
        )
        model.load_state_dict(weights)
        return model

    def standardised(self, features: Tensor) -> Tensor:
        return (features.to(self.mean.device) - self.mean) / self.spread

    def lineage(self, features: Tensor, bags: csr_array, dropout: float = 0.0) -> Tensor:
        inputs = self.standardised(features)
        if dropout:
            inputs = inputs * (torch.rand_like(inputs) > dropout) / (1 - dropout)
        return normalize(self.lineage_head(inputs) + self.spelling(bags, 2 * dropout))

    def as_parent(self, features: Tensor, offsets: Tensor) -> Tensor:
        """The lineage block of a parent. It skips the hidden layer: a step needs thousands."""
        return normalize(_GAIN * self.lineage_head.linear(self.standardised(features)) + offsets)

    def relations(self, features: Tensor, lineage: Tensor, offsets: Tensor | float = 0) -> Tensor:
        scale = math.sqrt(features.size(1))  # gives both inputs the same length
        inputs = torch.cat([self.standardised(features), scale * lineage], dim=1)
        return normalize(self.relation_head(inputs) + offsets)

    @torch.no_grad()
    def read(self, features: Tensor, bags: csr_array) -> Tensor:
        """`lineage` for any number of texts."""
        starts = range(0, len(features), _ROWS_AT_ONCE)
        chunks = (slice(start, start + _ROWS_AT_ONCE) for start in starts)
        return torch.cat([self.lineage(features[rows], bags[rows]) for rows in chunks])

    def read_texts(self, texts: Sequence[str], features: Tensor) -> Tensor:
        return self.read(features, self.spelling.bags(hashed(texts)))

    @torch.no_grad()
    def directions(
        self, features: Tensor, lineage: Tensor, offsets: Tensor | None = None
    ) -> Tensor:
        """Both blocks, for any number of texts or concepts."""
        parts = []
        for rows in torch.arange(len(features)).split(_ROWS_AT_ONCE):
            own = 0 if offsets is None else offsets[rows]
            parts.append(joined(lineage[rows], self.relations(features[rows], lineage[rows], own)))
        return torch.cat(parts)

    def embed(self, texts: Sequence[str], features: Tensor, level: Tensor) -> Tensor:
        """Points of the ball for texts that are no concept's."""
        directions = self.directions(features, self.read_texts(texts, features))
        return points(directions, level, self.curvature)
