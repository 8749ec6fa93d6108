"""The graph as PyTorch Geometric's HeteroData, which is all that training reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch_geometric.data import HeteroData

from hcoe.hierarchy import CONCEPT
from hcoe.settings import LEVELS, MASKED, UNTRAINED_SYSTEMS
from kg.export.network import Network, checked_hierarchy, select, to_networkx
from kg.export.output import replacing
from kg.paths import Paths, family, has_levels
from kg.store.connection import Graph

# Each relation's attributes: a tensor of the given type, or a list of text where that is None.
_ATTRIBUTES: dict[str, dict[str, torch.dtype | None]] = {
    "IS_A": {},
    "GROUPED_IN": {"inferred": torch.bool},
    "MAPS_TO": {
        "source": None,
        "approximate": torch.bool,
        "combination": torch.bool,
        "scenario": torch.long,
        "choice_list": torch.long,
        "association": None,
    },
    "REPLACED_BY": {"association": None},
    "INDICATED_FOR": {"source": None, "ingredient": None, "range": None},
    "CO_OCCURS_WITH": {"corpus": None, "stratum": None, "count": torch.long, "npmi": torch.float64},
}


def to_pyg(graph: Graph, systems: Sequence[str] = (), under: Sequence[str] = ()) -> HeteroData:
    """The graph, or the part that `select` gives. Nodes are in the order of their ids."""
    return from_network(to_networkx(graph), systems, under)


def from_network(
    network: Network,
    systems: Sequence[str] = (),
    under: Sequence[str] = (),
    whole: Sequence[str] = (),
) -> HeteroData:
    """The systems in `whole` are taken whatever `systems` and `under` say."""
    added = (key for key in network if network.nodes[key]["system"] in whole)
    ids = sorted(select(checked_hierarchy(network), systems, under).union(added))
    index = {identifier: row for row, identifier in enumerate(ids)}
    edges: dict[str, list[tuple[str, str, dict[str, Any]]]] = {kind: [] for kind in _ATTRIBUTES}
    for start, end, properties in network.edges(data=True):
        if start in index and end in index:
            edges[properties["type"]].append((start, end, properties))
    paths = Paths((kind, start, end) for kind, rows in edges.items() for start, end, _ in rows)

    data = HeteroData()
    concepts = data[CONCEPT]
    concepts.num_nodes = len(ids)
    concepts.id = ids
    concepts.system = [network.nodes[identifier]["system"] for identifier in ids]
    concepts.name = [network.nodes[identifier]["name"] or "" for identifier in ids]
    concepts.synonyms = [network.nodes[identifier]["synonyms"] for identifier in ids]
    concepts.family = list(map(family, ids, concepts.name))
    concepts.retired = torch.tensor([network.nodes[key]["retired"] for key in ids]).bool()
    concepts.named = torch.tensor(list(map(bool, concepts.name)), dtype=torch.bool)
    concepts.trainable = torch.tensor([s not in UNTRAINED_SYSTEMS for s in concepts.system]).bool()
    concepts.fixed_levels = torch.tensor(list(map(has_levels, ids)), dtype=torch.bool)
    concepts.level = torch.tensor(list(map(paths.level, ids)), dtype=torch.long)
    steps = [[index[step] if step else MASKED for step in paths.of(key)] for key in ids]
    concepts.path = torch.tensor(steps, dtype=torch.long).view(-1, LEVELS)
    for kind, rows in edges.items():
        store = data[CONCEPT, kind, CONCEPT]
        ends = [[index[start] for start, _, _ in rows], [index[end] for _, end, _ in rows]]
        store.edge_index = torch.tensor(ends, dtype=torch.long)
        for name, dtype in _ATTRIBUTES[kind].items():
            values = [properties.get(name, 0 if dtype else "") for _, _, properties in rows]
            store[name] = torch.tensor(values, dtype=dtype) if dtype else values
    data.validate(raise_on_error=True)
    return data


def save_pyg(graph: Graph, path: Path) -> HeteroData:
    """Write the whole graph to a file for `torch.load`."""
    with replacing(path) as file:
        data = to_pyg(graph)
        torch.save(data, file)
    return data
