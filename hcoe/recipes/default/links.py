"""What the relation block learns from: pairs of concepts, drawn by short walks on the graph."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import LEVELS, MASKED, MIN_NPMI
from hcoe.data.hierarchy import CONCEPT, named_paths, numbered, training_edges
from hcoe.data.pairs import PairSet, WeightedPairs
from hcoe.recipes.default.ancestry import usable_maps

HIERARCHY = "kin"
"""The name of the relation between a concept and its ancestors, as runs record it."""

_OWN_LINKS = 2.0  # against the weight of 1 for the links of a concept's nearest class
_FADING = 0.3  # for each class further up
_SPREAD = 0.25  # the share of walks that end on a relative of the linked concept
_SHARES = {HIERARCHY: 3.0, "indications": 4.0, "drugs": 2.0, "maps": 3.0, "cooccurrence": 2.0}
_FULL_SHARE = 2000  # pairs. A relation with fewer gets fewer of the steps.


@dataclass(frozen=True)
class Relation:
    """One kind of pair. `draw` gives 2 × pairs of anchors and positives."""

    name: str
    share: float
    draw: Callable[[int, Generator], Tensor]
    negatives: Callable[[int, Generator], Tensor]


def relations(data: HeteroData, withheld: PairSet) -> list[Relation]:
    """List the relations that the graph has edges for, split by the system of the positives."""
    graph = _Graph(data)
    found = [*graph.direct(HIERARCHY, graph.hierarchy_pairs(withheld)), *graph.indications()]
    maps = usable_maps(data)
    found += graph.direct("maps", torch.cat([maps, maps.flip(0)], dim=1))
    together = data[CONCEPT, "CO_OCCURS_WITH", CONCEPT]
    overall = torch.tensor([stratum == "all" for stratum in together.stratum], dtype=torch.bool)
    strong = overall & (together.npmi >= MIN_NPMI) & graph.usable[together.edge_index].all(0)
    pairs = together.edge_index[:, strong]
    return found + graph.direct("cooccurrence", torch.cat([pairs, pairs.flip(0)], dim=1))


def _drawn(items: Tensor, weights: Tensor) -> Callable[[int, Generator], Tensor]:
    """Return a function that draws along the last dimension of `items`."""
    reach = weights.double().cumsum(0)

    def draw(count: int, generator: Generator) -> Tensor:
        uniform = 1 - torch.rand(count, generator=generator, dtype=torch.float64)
        return items[..., torch.searchsorted(reach, uniform * reach[-1])]

    return draw


def _evenly(keys: Tensor) -> Tensor:
    """Return weights that give each distinct key a total of 1."""
    _, position, counts = keys.unique(return_inverse=True, return_counts=True)
    weights: Tensor = 1 / counts[position].double()
    return weights


class _Graph:
    def __init__(self, data: HeteroData) -> None:
        self.data, self.size = data, data[CONCEPT].num_nodes
        self.usable = data[CONCEPT].named & data[CONCEPT].trainable
        self.system, self.family = numbered(data[CONCEPT].system), numbered(data[CONCEPT].family)
        self.paths = named_paths(data)

    def hierarchy_pairs(self, withheld: PairSet) -> Tensor:
        """Pair each concept with its parents, and with the ancestors on its path."""
        stored = self.data[CONCEPT, "IS_A", CONCEPT].edge_index
        rows = torch.arange(self.size).repeat_interleave(LEVELS)
        above = torch.stack([rows, self.paths.flatten()])
        above = above[:, self.data[CONCEPT].fixed_levels[rows] & (above[1] != MASKED)]
        pairs = torch.cat([stored, training_edges(self.data), above], dim=1)
        kept = self.usable[pairs].all(0) & (pairs[0] != pairs[1]) & ~withheld.contains(*pairs)
        return pairs[:, kept]

    def direct(self, name: str, pairs: Tensor) -> list[Relation]:
        found = []
        for mine, share in self._by_system(name, pairs):
            part = pairs[:, mine]
            draw = _drawn(part, _evenly(self.family[part[0]]))
            found.append(Relation(name, share, draw, self._negatives(part[1])))
        return found

    def indications(self) -> list[Relation]:
        """Link drugs and diagnoses. A range weighs as one code, and a substance as one drug."""
        links = self.data[CONCEPT, "INDICATED_FOR", CONCEPT]
        kept = self.usable[links.edge_index].all(0)
        pairs = links.edge_index[:, kept]
        ranged = torch.tensor(list(map(bool, links.range)), dtype=torch.bool)[kept]
        statement = torch.where(ranged, self.size + numbered(links.range)[kept], pairs[1])
        weights = _evenly(statement * self.size + pairs[0])
        drugs = pairs[0].unique()
        routes = torch.ones(self.size, dtype=torch.float64)
        routes[drugs] = _evenly(self.family[drugs])
        found = []
        for mine, share in self._by_system("indications", pairs):
            part = pairs[:, mine]
            walk = self._walk(part, weights[mine], routes)
            found.append(Relation("indications", share, walk, self._negatives(part[1])))
            walk = self._walk(
                part.flip(0), weights[mine] * routes[part[0]], torch.ones_like(routes)
            )
            share *= _SHARES["drugs"] / _SHARES["indications"]
            found.append(Relation("drugs", share, walk, self._negatives(part[0])))
        return found

    def _by_system(self, name: str, pairs: Tensor) -> list[tuple[Tensor, float]]:
        systems, counts = self.system[pairs[1]].unique(return_counts=True)
        shares = counts.clamp(max=_FULL_SHARE).double()
        shares *= _SHARES[name] / max(_FULL_SHARE, float(shares.sum()))
        masks = (self.system[pairs[1]] == system for system in systems)
        return list(zip(masks, shares.tolist(), strict=True))

    def _negatives(self, positives: Tensor) -> Callable[[int, Generator], Tensor]:
        """Draw a third each: concepts with such an edge, any variant group, and any level."""
        (rows,) = torch.where(self.usable & (self.system == self.system[positives[0]]))
        parts = (
            torch.isin(rows, positives).double(),
            _evenly(self.family[rows]),
            _evenly(self.data[CONCEPT].level[rows]),
        )
        return _drawn(rows, torch.stack([part / part.sum() for part in parts]).sum(0))

    def _walk(
        self, pairs: Tensor, weights: Tensor, trust: Tensor
    ) -> Callable[[int, Generator], Tensor]:
        """Walk from a concept to itself or a classmate, along a link, and at times to a relative.

        So a drug with no links learns those of its class. `trust` is lower for a substance with
        several routes, whose links may be those of another route.
        """
        links = WeightedPairs(pairs, weights, self.size)
        linked = links.total > 0
        (starts,) = torch.where(self.usable & torch.isin(self.system, self.system[pairs[0]]))
        to_donor = self._to_members(linked, trust.square())
        to_class = self._to_classes(starts, to_donor.total.clamp(max=1))
        own = _OWN_LINKS * linked * trust.square()
        starts = starts[(own + to_class.total)[starts] > 0]
        weight = _evenly(self.family[starts]) * torch.where(linked[starts], 4.0, 1.0)
        draw_start = _drawn(starts, weight)

        ends = torch.zeros_like(linked).index_fill(0, pairs[1], True)
        to_relative = self._to_members(ends, torch.ones_like(trust))
        end_to_class = self._to_classes(pairs[1].unique(), (to_relative.total > 1).double())

        def draw(count: int, generator: Generator) -> Tensor:
            start = draw_start(count, generator)
            chance = torch.rand(2, count, generator=generator)
            away = chance[0] * (own + to_class.total)[start] >= own[start]
            donor = start.clone()
            donor[away] = to_donor.draw(to_class.draw(start[away], generator), generator)
            end = links.draw(donor, generator)
            spread = (chance[1] < _SPREAD) & (end_to_class.total[end] > 0)
            end[spread] = to_relative.draw(end_to_class.draw(end[spread], generator), generator)
            return torch.stack([start, end])

        return draw

    def _classes(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return (concept, class) for levels 1 to 4 of each path, and each height above level 4."""
        position, level = torch.where(self.paths[rows, : LEVELS - 1] != MASKED)
        return torch.stack([rows[position], self.paths[rows[position], level]]), LEVELS - 2 - level

    def _to_members(self, members: Tensor, weights: Tensor) -> WeightedPairs:
        pairs, _ = self._classes(torch.where(members)[0])
        return WeightedPairs(pairs.flip(0), weights[pairs[0]], self.size)

    def _to_classes(self, rows: Tensor, weights: Tensor) -> WeightedPairs:
        pairs, height = self._classes(rows)
        weight = weights[pairs[1]] * _FADING**height
        return WeightedPairs(pairs[:, weight > 0], weight[weight > 0], self.size)
