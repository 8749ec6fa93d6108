"""What the hierarchy block learns from: texts, and the ancestors that they should point to."""

from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import LEVELS, MASKED
from hcoe.data.hierarchy import CONCEPT, named_paths, numbered, parent_mask, training_edges
from hcoe.data.pairs import PairSet, matches

MAX_NEGATIVES = 2048
"""For each anchor and level. A level with fewer concepts gives them all."""

_MAPPED_WEIGHT = 0.3
_PARENT_WEIGHT = 0.5
_DAG_WEIGHT = 0.35  # with one target and no variants, an example is learned in fewer draws
_LEVEL_WEIGHTS = (0.3, 0.5, 1.5, 1.0)


@dataclass(frozen=True)
class Ancestry:
    """One system's examples, a row each.

    The anchor is the text in `name`, or if `as_parent` the vector of its `owner`. `targets` has a
    column for each of levels 1 to 4, or in a DAG one column, for a parent. `pools` holds each
    column's negatives. `mapped`: the owner is of another system, and has a map into this one.
    """

    name: Tensor
    owner: Tensor
    as_parent: Tensor
    mapped: Tensor
    targets: Tensor
    weight: Tensor
    pools: list[Tensor]

    @property
    def levelled(self) -> bool:
        return len(self.pools) > 1

    @property
    def column_weights(self) -> tuple[float, ...]:
        return _LEVEL_WEIGHTS if self.levelled else (1.0,)

    def negatives(self, rows: Tensor, generator: Generator) -> list[Tensor]:
        """Draw for each column the sorted concepts that the targets of `rows` are among."""
        negatives = []
        for pool, targets in zip(self.pools, self.targets[rows].T, strict=True):
            if len(pool) > MAX_NEGATIVES:
                drawn = pool[torch.randint(len(pool), (MAX_NEGATIVES,), generator=generator)]
                pool = torch.cat([drawn, targets[targets != MASKED]]).unique()
            negatives.append(pool)
        return negatives


def ancestries(data: HeteroData, owner: Tensor, withheld: PairSet) -> list[Ancestry]:
    """Build the examples of each system with a hierarchy. `owner` is that of `Names`."""
    builder = _Builder(data, owner, withheld)
    found = (builder.build(members) for members in builder.systems())
    return [ancestry for ancestry in found if len(ancestry.name)]


def usable_maps(data: HeteroData) -> Tensor:
    """Return the maps between named concepts, less those that need a second code."""
    concepts, maps = data[CONCEPT], data[CONCEPT, "MAPS_TO", CONCEPT]
    usable = concepts.named[maps.edge_index].all(0) & ~maps.combination
    edges: Tensor = maps.edge_index[:, usable]
    return edges


class _Builder:
    def __init__(self, data: HeteroData, owner: Tensor, withheld: PairSet) -> None:
        self.concepts, self.owner, self.withheld = data[CONCEPT], owner, withheld
        self.system, self.family = numbered(self.concepts.system), numbered(self.concepts.family)
        self.parents, self.paths = parent_mask(data), named_paths(data)[:, : LEVELS - 1]
        self.edges, self.maps = training_edges(data), usable_maps(data)

    def systems(self) -> list[Tensor]:
        usable = self.concepts.named
        return [usable & (self.system == number) for number in self.system[usable].unique()]

    def build(self, members: Tensor) -> Ancestry:
        concept, targets = self._targets(members)
        maps = self.maps[:, members[self.maps[1]] & ~members[self.maps[0]]]
        through, row = matches(maps[1], concept)
        mapped = torch.arange(len(concept) + len(row)) >= len(concept)
        concept = torch.cat([concept, maps[0, through]])
        targets = torch.cat([targets, targets[row]])

        name, row = matches(self.owner, concept)
        (again,) = torch.where(self.parents[concept])
        as_parent = torch.arange(len(row) + len(again)) >= len(row)
        name, row = torch.cat([name, concept[again]]), torch.cat([row, again])
        owner, targets, mapped = concept[row], targets[row], mapped[row]
        itself = as_parent.unsqueeze(1) & (targets == owner.unsqueeze(1))
        targets[itself | self.withheld.contains(owner.unsqueeze(1), targets)] = MASKED

        # Each variant group weighs the same, or the thousands of injury codes would be half of all.
        group = self.family[owner] * 2 + as_parent
        weight = 1 / torch.bincount(group)[group].double()
        weight[mapped] *= _MAPPED_WEIGHT
        weight[as_parent] *= _PARENT_WEIGHT
        if targets.size(1) == 1:
            weight *= _DAG_WEIGHT
        kept = (targets != MASKED).any(1)
        columns = (column[kept] for column in (name, owner, as_parent, mapped, targets, weight))
        name, owner, as_parent, mapped, targets, weight = columns
        pools = [self._pool(column) for column in targets.T]
        return Ancestry(name, owner, as_parent, mapped, targets, weight, pools)

    def _targets(self, members: Tensor) -> tuple[Tensor, Tensor]:
        """Return concepts and their targets. A parent's own name has that parent as a target."""
        (rows,) = torch.where(members)
        if self.concepts.fixed_levels[rows[0]]:
            return rows, self.paths[rows]
        inner = rows[self.parents[rows]]
        pairs = torch.cat([self.edges[:, members[self.edges[0]]], inner.expand(2, -1)], dim=1)
        return pairs[0], pairs[1].unsqueeze(1)

    def _pool(self, targets: Tensor) -> Tensor:
        """Return all parents of the targets' systems, and of their level if that is fixed."""
        kind = self.system * (LEVELS + 1) + self.concepts.level * self.concepts.fixed_levels
        negatives = self.parents & torch.isin(kind, kind[targets[targets != MASKED]])
        return torch.where(negatives)[0]
