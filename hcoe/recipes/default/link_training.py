"""Moves the points, so that the two ends of an edge are near by the geometry's own distance."""

import torch
from torch import Generator, Tensor, nn
from torch.nn.functional import cross_entropy, embedding, normalize
from torch_geometric.data import HeteroData

from hcoe.common.settings import LEVELS, MASKED
from hcoe.data.hierarchy import CONCEPT, parent_mask
from hcoe.recipes.default.links import HIERARCHY, Relation
from hcoe.recipes.default.model import TextModel
from hcoe.recipes.default.objectives import distance_loss, exclude
from hcoe.recipes.default.optimiser import Optimiser
from hcoe.recipes.model import ROWS_AT_ONCE, Training

_SHARPNESS = 20.0
_WITHIN_SYSTEMS = (HIERARCHY, "cooccurrence")
"""These move no hierarchy block: their negatives include the anchor's own siblings."""
_RATE = 0.02
_INERTIA = 1e-5
"""Starts Adagrad's sums, or the faint push on a far negative would move it by a full step."""
_RADIUS_RANGE = 0.05  # how far a radius may move
_RADIUS_GAIN, _HIERARCHY_GAIN = 3.0, 1.5  # their rates, against 1 for the relation block


class LinkTrainer:
    """Takes the steps. A row of `start` has a concept's two blocks and its radius.

    A relation block moves with those of the concept's parent and category, so that E11.65 follows
    E11. The hierarchy block stays as it is wherever new terms are placed by it.
    """

    def __init__(self, model: TextModel, training: Training, start: Tensor, steps: int) -> None:
        data, settings, self._loss = training.data, training.settings, training.loss
        self._layers, self._geometry = model.layers, model.geometry
        self._start, self._followed = start.to(training.device), _followed(data)
        self._batch_size = settings.batch_size
        is_code = data[CONCEPT].fixed_levels & ~parent_mask(data)
        self._gain = (_HIERARCHY_GAIN * is_code).unsqueeze(1).to(training.device)
        self._offsets = nn.Parameter(self._start.new_zeros(len(start) + 1, start.size(1)))
        self.optimiser = Optimiser([], [(self._offsets, _RATE)], settings, steps, _INERTIA)

    def step(self, relation: Relation, generator: Generator) -> float:
        batch = relation.draw(self._batch_size, generator)
        rows = torch.cat([batch.anchors, batch.candidates])
        directions, radius = self._moved(rows, is_settled=relation.name in _WITHIN_SYSTEMS)
        geometry, count = self._geometry, len(batch.anchors)
        if self._loss is None:
            left, right = geometry.factors(directions, radius)
            logits = (_SHARPNESS * left[:count]) @ right[count:].T
            exclude(logits, batch.anchors, batch.candidates)
            return self.optimiser.step(cross_entropy(logits, batch.targets.to(logits.device)))
        points = directions * geometry.norm_at(radius)
        distances = geometry.distances(points[:count], points[count:])
        itself = batch.anchors.unsqueeze(1) == batch.candidates
        loss = distance_loss(self._loss, distances, batch.positive, itself)
        return self.optimiser.step(loss / count)

    @torch.no_grad()
    def result(self) -> tuple[Tensor, Tensor]:
        """Return the direction and the radius of each concept, on the CPU."""
        parts = map(self._moved, torch.arange(len(self._start)).split(ROWS_AT_ONCE))
        directions, radii = zip(*parts, strict=True)
        return torch.cat(directions).cpu(), torch.cat(radii)[:, 0].cpu()

    def _moved(self, rows: Tensor, is_settled: bool = False) -> tuple[Tensor, Tensor]:
        """If `is_settled`, no gradient reaches the hierarchy blocks."""
        device, size = self._offsets.device, self._layers.hierarchy_size
        distinct, position = self._followed[rows].unique(return_inverse=True)
        offsets = embedding(distinct.to(device), self._offsets, sparse=True)
        offsets = offsets * (distinct < len(self._start)).to(device).unsqueeze(1)
        own, *above = (embedding(column, offsets) for column in position.to(device).T)
        start, shared, rows = self._start[rows], sum(above, own), rows.to(device)
        hierarchy = normalize(start[:, :size] + self._gain[rows] * own[:, :size])
        hierarchy = hierarchy.detach() if is_settled else hierarchy
        relations = normalize(start[:, size:-1] + shared[:, size:-1])
        shift = _RADIUS_RANGE * (_RADIUS_GAIN * own[:, -1:]).tanh()
        return self._layers.joined(hierarchy, relations), start[:, -1:] + shift


def _followed(data: HeteroData) -> Tensor:
    """Return for each concept itself, a parent and its category, or a row past the last if none."""
    concepts = data[CONCEPT]
    size, category = concepts.num_nodes, concepts.path[:, LEVELS - 2]
    child, above = data[CONCEPT, "IS_A", CONCEPT].edge_index
    parent = torch.full([size], size).scatter_reduce(0, child, above, "amin")
    is_code = concepts.level == LEVELS
    has_category = concepts.fixed_levels & is_code & (category != MASKED) & (category != parent)
    parent = torch.where(is_code | ~concepts.fixed_levels, parent, size)
    return torch.stack([torch.arange(size), parent, torch.where(has_category, category, size)], 1)
