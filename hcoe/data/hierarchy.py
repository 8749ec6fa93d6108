"""What training needs to know of a graph's hierarchy."""

from copy import copy

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric.data import HeteroData

from hcoe.common.settings import LEVELS, MASKED

CONCEPT = "concept"
UPWARD_RELATIONS = ("IS_A", "GROUPED_IN")


def path_edges(paths: Tensor) -> Tensor:
    """Return the distinct (child, parent) steps of `paths`, past masked levels, as 2 × edges."""
    parent = paths[:, 0]
    steps = []
    for level in range(1, LEVELS):
        child = paths[:, level]
        steps.append(torch.stack([child, parent])[:, (child != MASKED) & (parent != MASKED)])
        parent = torch.where(child == MASKED, parent, child)
    keys = torch.cat(steps, dim=1)
    distinct = (keys[0] * len(paths) + keys[1]).unique()
    return torch.stack([distinct // len(paths), distinct % len(paths)])


def all_trainable(data: HeteroData) -> HeteroData:
    """Return a shallow copy of the graph in which no concept is held out of training."""
    data = copy(data)
    data[CONCEPT].trainable = torch.ones_like(data[CONCEPT].trainable)
    return data


def named_paths(data: HeteroData) -> Tensor:
    """Return the paths, masked also where a concept has no name to encode."""
    concepts = data[CONCEPT]
    return torch.where(concepts.named[concepts.path], concepts.path, MASKED)


def categories(data: HeteroData) -> Tensor:
    """Return the row of each code's category, at level 4. A concept that has none is its own."""
    concepts = data[CONCEPT]
    category = concepts.path[:, LEVELS - 2]
    alone = (category == MASKED) | ~concepts.fixed_levels
    return torch.where(alone, torch.arange(len(category)), category)


def training_edges(data: HeteroData) -> Tensor:
    """Return the (child, parent) pairs that are trained on, as 2 × edges.

    In a system of fixed levels they are the steps of the paths, as in the paper. A path holds one
    parent of five levels at most, so in any other hierarchy they are all of its edges.
    """
    concepts = data[CONCEPT]
    steps, stored = path_edges(named_paths(data)), data[CONCEPT, "IS_A", CONCEPT].edge_index
    free = ~concepts.fixed_levels[stored[0]] & concepts.named[stored].all(dim=0)
    edges = torch.cat([steps[:, concepts.fixed_levels[steps[0]]], stored[:, free]], dim=1)
    return edges[:, concepts.trainable[edges[0]]]


def ancestor_pairs(data: HeteroData) -> Tensor:
    """Return every (descendant, ancestor) pair, as 2 × pairs.

    The paths alone would miss some: E11.2 and its child E11.21 are both at level 5.
    """
    size = data[CONCEPT].num_nodes
    stored = [data[CONCEPT, relation, CONCEPT].edge_index for relation in UPWARD_RELATIONS]
    child, parent = torch.cat([path_edges(data[CONCEPT].path), *stored], dim=1).numpy()
    reach = sparse.csr_array((np.ones(len(child), dtype=bool), (child, parent)), shape=(size, size))
    while (further := reach + reach @ reach).nnz > reach.nnz:
        reach = further
    return torch.from_numpy(np.stack(reach.nonzero())).long()


def depths(data: HeteroData) -> Tensor:
    """Return each concept's level, or one more than its deepest parent's depth if that is more."""
    child, parent = data[CONCEPT, "IS_A", CONCEPT].edge_index
    depth: Tensor = data[CONCEPT].level
    while not (deeper := depth.scatter_reduce(0, child, depth[parent] + 1, "amax")).equal(depth):
        depth = deeper
    return depth


def parent_mask(data: HeteroData, edges: Tensor | None = None) -> Tensor:
    """Mark the concepts that others are placed under: levels 1 to 4, and a DAG's inner concepts.

    `edges` are some of the training edges, if not all count.
    """
    concepts = data[CONCEPT]
    parents: Tensor = concepts.fixed_levels & (concepts.level < LEVELS)
    parents[(training_edges(data) if edges is None else edges)[1]] = True
    parents &= concepts.named & concepts.trainable
    return parents


def of_system(data: HeteroData, *systems: str) -> Tensor:
    return torch.from_numpy(np.isin(data[CONCEPT].system, systems))


def numbered(keys: list[str]) -> Tensor:
    """Return a number from 0 for each key, the same for equal keys."""
    numbers: dict[str, int] = {}
    return torch.tensor([numbers.setdefault(key, len(numbers)) for key in keys], dtype=torch.long)


def removable(data: HeteroData) -> Tensor:
    """Mark the variant groups that can be held out: those with a parent, and nothing below."""
    concepts = data[CONCEPT]
    family = numbered(concepts.family)
    child, parent = data[CONCEPT, "IS_A", CONCEPT].edge_index
    needed = concepts.fixed_levels & (concepts.level < LEVELS)
    needed[parent[family[child] != family[parent]]] = True
    return torch.isin(family, family[child]) & ~torch.isin(family, family[needed])
