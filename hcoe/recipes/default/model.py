"""From a text and its frozen features to a point of the ball."""

from collections.abc import Sequence
from typing import Self

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize
from torch_geometric.data import HeteroData

from hcoe.common.arrays import Arrays, quantised
from hcoe.common.settings import Settings
from hcoe.data.hierarchy import CONCEPT, depths, training_edges
from hcoe.data.pairs import PairSet
from hcoe.geometry.manifolds import Geometry
from hcoe.recipes.default.ancestry import ancestries
from hcoe.recipes.default.layers import Layers, hierarchy_size
from hcoe.recipes.default.mixed_precision import linear
from hcoe.recipes.default.ngram_embedding import NgramEmbedding
from hcoe.recipes.default.ngrams import hashed
from hcoe.recipes.default.refinement import refine, smoothed
from hcoe.recipes.model import ROWS_AT_ONCE, Model

_HIDDEN = 1024


def hierarchy_of(points: Tensor) -> Tensor:
    """Return the hierarchy block of each point, as a unit vector."""
    return normalize(points[:, : hierarchy_size(points.size(1))].float())


def radii(depth: Tensor) -> Tensor:
    """Return distances from the origin, in the geometry's units: further out for each depth.

    The range is narrow, since a concept near the origin is near to all others: with a wide one,
    the nearest drugs to any diagnosis would be ATC's main groups.
    """
    return 1 - 0.25 * 0.6 ** (depth.double() - 1)


def points(directions: Tensor, depth: Tensor, geometry: Geometry) -> Tensor:
    """Return the float64 points that lie in these directions, at the radii of their depths."""
    found = directions.to(torch.float64, copy=True)
    lengths = geometry.norm_at(radii(depth)) / found.norm(dim=1).clamp(min=1e-12)
    return found.mul_(lengths.unsqueeze(1))


def _head(inputs: int, hidden: int, outputs: int) -> nn.Module:
    """Make the weights of a linear map and a hidden layer, under the keys that `Layers` reads."""
    direct = nn.Linear(inputs, outputs)
    layers = {"0": nn.Linear(inputs, hidden), "2": nn.Linear(hidden, outputs)}
    return nn.ModuleDict({"linear": direct, "hidden": nn.ModuleDict(layers)})


class TextModel(Model):
    """Embeds a text from its features and n-grams. Trained concepts add offsets of their own.

    Saved weights are keyed by the attributes: `spelling` is the n-gram embedding, and
    `lineage_head` makes the hierarchy block. The n-grams' vectors, which are most of the weights,
    are saved in int8 with a scale each. Before format version 4 they were float32.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, features: int, settings: Settings, ngrams: NgramEmbedding) -> None:
        super().__init__(features, settings)
        size = hierarchy_size(settings.dimension)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.spelling = ngrams
        self.lineage_head = _head(features, _HIDDEN, size)
        self.relation_head = _head(features + size, _HIDDEN // 4, settings.dimension - size)

    @classmethod
    def restore(cls, weights: dict[str, Tensor], features: int, settings: Settings) -> Self:
        weights = dict(weights)
        if (scale := weights.pop("spelling.scale", None)) is not None:
            weights["spelling.table"] = weights["spelling.table"] * scale.unsqueeze(1)
        model = cls(features, settings, NgramEmbedding(*weights["spelling.table"].shape))
        model.load_state_dict(weights)
        return model

    def saved_weights(self) -> Arrays:
        weights = super().saved_weights()
        table, scale = quantised(weights["spelling.table"])
        return weights | {"spelling.table": table, "spelling.scale": scale}

    @property
    def layers(self) -> Layers[Tensor]:
        return Layers(self.state_dict(keep_vars=True), linear, gelu, normalize, torch.hstack)

    def standardised(self, features: Tensor) -> Tensor:
        return self.layers.standardised(features.to(self.mean.device))

    def hierarchy(self, features: Tensor, bags: csr_array, dropout: float = 0.0) -> Tensor:
        inputs = self.standardised(features)
        if dropout:
            inputs = inputs * (torch.rand_like(inputs) > dropout) / (1 - dropout)
        return self.layers.hierarchy(inputs, self.spelling(bags, 2 * dropout))

    @torch.no_grad()
    def read(self, features: Tensor, bags: csr_array) -> Tensor:
        """Compute the hierarchy block of any number of texts."""
        starts = range(0, len(features), ROWS_AT_ONCE)
        chunks = (slice(start, start + ROWS_AT_ONCE) for start in starts)
        return torch.cat([self.hierarchy(features[rows], bags[rows]) for rows in chunks])

    def read_texts(self, texts: Sequence[str], features: Tensor) -> Tensor:
        return self.read(features, self.spelling.bags(hashed(texts), len(texts)))

    @torch.no_grad()
    def directions(
        self, features: Tensor, hierarchy: Tensor, offsets: Tensor | None = None
    ) -> Tensor:
        """Join both blocks, for any number of texts or concepts."""
        parts, layers = [], self.layers
        for rows in torch.arange(len(features)).split(ROWS_AT_ONCE):
            own = 0 if offsets is None else offsets[rows]
            relations = layers.relations(self.standardised(features[rows]), hierarchy[rows], own)
            parts.append(layers.joined(hierarchy[rows], relations))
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
