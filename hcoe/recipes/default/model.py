"""From a text and its frozen features to a point of the ball."""

import math
from collections.abc import Sequence
from typing import Self

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch_geometric.data import HeteroData

from hcoe.common.settings import LEVELS, Settings
from hcoe.data.hierarchy import CONCEPT, depths, training_edges
from hcoe.data.names import Names
from hcoe.data.pairs import PairSet
from hcoe.geometry.manifolds import Geometry
from hcoe.recipes.default.ancestry import ancestries
from hcoe.recipes.default.ngram_embedding import NgramEmbedding
from hcoe.recipes.default.objectives import SHARPNESS
from hcoe.recipes.default.pieces import hashed
from hcoe.recipes.default.refinement import refine, smoothed
from hcoe.recipes.model import ROWS_AT_ONCE, Calibration, Model

HIERARCHY_WEIGHT = 0.6
"""The hierarchy block's share of a direction's squared length."""

_HIDDEN = 1024
_GAIN = 0.3  # lets the n-grams' vectors, which start at zero, compete with the dense layers
_BALL_WEIGHT = 0.4  # in a search, beside the encoder's own cosine
_NGRAM_WEIGHT = 0.2


def hierarchy_size(dimension: int) -> int:
    return dimension * 11 // 16


def hierarchy_of(points: Tensor) -> Tensor:
    """Return the hierarchy block of each point, as a unit vector."""
    return normalize(points[:, : hierarchy_size(points.size(1))].float())


def joined(hierarchy: Tensor, relations: Tensor) -> Tensor:
    """Make a direction from its two blocks, each of unit length."""
    weights = math.sqrt(HIERARCHY_WEIGHT), math.sqrt(1 - HIERARCHY_WEIGHT)
    return torch.cat([weights[0] * hierarchy, weights[1] * relations], dim=1)


def radii(depth: Tensor) -> Tensor:
    """Return distances from the origin, in the geometry's units: further out for each depth.

    The range is narrow, since a concept near the origin is near to all others: with a wide one,
    the nearest drugs to any diagnosis would be ATC's main groups.
    """
    return 1 - 0.25 * 0.6 ** (depth.double() - 1)


def points(directions: Tensor, depth: Tensor, geometry: Geometry) -> Tensor:
    """Return the float64 points that lie in these directions, at the radii of their depths."""
    return normalize(directions.double()).mul_(geometry.norm_at(radii(depth)).unsqueeze(1))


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


class TextModel(Model):
    """Embeds a text from its features and n-grams. Trained concepts add offsets of their own.

    Saved weights are keyed by the attributes: `spelling` is the n-gram embedding, and
    `lineage_head` makes the hierarchy block.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, settings: Settings, ngrams: NgramEmbedding) -> None:
        super().__init__(features, settings)
        size = hierarchy_size(settings.dimension)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.spelling = ngrams
        self.lineage_head = Head(features, _HIDDEN, size)
        self.relation_head = Head(features + size, _HIDDEN // 4, settings.dimension - size)

    @classmethod
    def restore(cls, weights: dict[str, Tensor], features: int, settings: Settings) -> Self:
        model = cls(features, settings, NgramEmbedding(*weights["spelling.table"].shape))
        model.load_state_dict(weights)
        return model

    def standardised(self, features: Tensor) -> Tensor:
        return (features.to(self.mean.device) - self.mean) / self.spread

    def hierarchy(self, features: Tensor, bags: csr_array, dropout: float = 0.0) -> Tensor:
        inputs = self.standardised(features)
        if dropout:
            inputs = inputs * (torch.rand_like(inputs) > dropout) / (1 - dropout)
        return normalize(self.lineage_head(inputs) + self.spelling(bags, 2 * dropout))

    def as_parent(self, features: Tensor, offsets: Tensor) -> Tensor:
        """Return parents' hierarchy blocks. It skips the hidden layer: a step needs thousands."""
        return normalize(_GAIN * self.lineage_head.linear(self.standardised(features)) + offsets)

    def relations(self, features: Tensor, hierarchy: Tensor, offsets: Tensor | float = 0) -> Tensor:
        scale = math.sqrt(features.size(1))  # gives both inputs the same length
        inputs = torch.cat([self.standardised(features), scale * hierarchy], dim=1)
        return normalize(self.relation_head(inputs) + offsets)

    @torch.no_grad()
    def read(self, features: Tensor, bags: csr_array) -> Tensor:
        """Compute the hierarchy block of any number of texts."""
        starts = range(0, len(features), ROWS_AT_ONCE)
        chunks = (slice(start, start + ROWS_AT_ONCE) for start in starts)
        return torch.cat([self.hierarchy(features[rows], bags[rows]) for rows in chunks])

    def read_texts(self, texts: Sequence[str], features: Tensor) -> Tensor:
        return self.read(features, self.spelling.bags(hashed(texts)))

    @torch.no_grad()
    def directions(
        self, features: Tensor, hierarchy: Tensor, offsets: Tensor | None = None
    ) -> Tensor:
        """Join both blocks, for any number of texts or concepts."""
        parts = []
        for rows in torch.arange(len(features)).split(ROWS_AT_ONCE):
            own = 0 if offsets is None else offsets[rows]
            parts.append(
                joined(hierarchy[rows], self.relations(features[rows], hierarchy[rows], own))
            )
        return torch.cat(parts)

    def embed(self, texts: Sequence[str], features: Tensor, level: Tensor) -> Tensor:
        directions = self.directions(features, self.read_texts(texts, features))
        return points(directions, level, self.geometry)

    def extend(self, data: HeteroData, node: Tensor, rows: Tensor, features: Tensor) -> Tensor:
        """Embed each name, and then move it towards the concept's ancestors in `node`."""
        size, names, hierarchy = len(node), data[CONCEPT].name, hierarchy_of(node)
        hierarchy[rows] = self.read_texts([names[row] for row in rows.tolist()], features)
        examples = ancestries(data, torch.arange(size), PairSet(rows.new_zeros(2, 0), size))
        new = torch.zeros(size, dtype=torch.bool).index_fill(0, rows, True)
        refine(hierarchy, examples, new, torch.Generator().manual_seed(0))
        hierarchy = smoothed(hierarchy, data, training_edges(data))
        return points(self.directions(features, hierarchy[rows]), depths(data)[rows], self.geometry)

    def name_scores(self, query: Names, texts: list[str], node: Tensor, cosines: Tensor) -> Tensor:
        """Average three cosines: the encoder's, that of the points, and that of the n-grams."""
        point = self.embed(query.text, query.features, torch.tensor([LEVELS]))
        ball = normalize(node) @ normalize(point)[0]
        bags = self.spelling.bags(hashed([*query.text, *texts]))
        ngrams = torch.from_numpy((bags[1:] @ bags[:1].T).toarray()[:, 0])
        rest = 1 - _BALL_WEIGHT - _NGRAM_WEIGHT
        return rest * cosines + _BALL_WEIGHT * ball + _NGRAM_WEIGHT * ngrams

    def parent_scores(
        self, points: Tensor, parents: Tensor, have_children: Tensor, fitted: Calibration | None
    ) -> Tensor:
        """Compare the hierarchy blocks. With no calibration, the logits only rank."""
        sharpness, childless = (fitted.sharpness, fitted.childless) if fitted else (SHARPNESS, 0.0)
        logits = (sharpness * hierarchy_of(points)) @ hierarchy_of(parents).T
        return logits - childless * ~have_children
