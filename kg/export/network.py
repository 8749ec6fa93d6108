"""The graph as networkx sees it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import networkx as nx

from kg.codes import split_id
from kg.errors import KgError
from kg.store.connection import Graph
from kg.store.state import steady

if TYPE_CHECKING:
    Network: TypeAlias = nx.MultiDiGraph[str]
else:
    Network = nx.MultiDiGraph

MAX_DEPTH = 100


def to_networkx(graph: Graph) -> Network:
    """Nodes are ids, with `system`, `code` and `name`. Edges have `type` and their properties.

    Both come in an order that depends on the graph's content alone.
    """
    with steady(graph) as state:
        state.require_loaded()
        concepts = graph.read("internal/read_concepts")
        edges = graph.read("internal/read_edges")
    network: Network = nx.MultiDiGraph()
    for row in sorted(concepts, key=lambda row: row["id"]):
        system, code = split_id(row["id"])
        network.add_node(row["id"], system=system, code=code, name=row["name"])
    for row in edges:
        row["properties"].pop("managed", None)
    edges.sort(
        key=lambda r: (r["start"], r["end"], r["type"], repr(sorted(r["properties"].items())))
    )
    network.add_edges_from(
        (row["start"], row["end"], row["properties"] | {"type": row["type"]}) for row in edges
    )
    return network


def checked_hierarchy(network: Network) -> "nx.DiGraph[str]":
    """The edges from child to parent and from code to category, which must form a shallow DAG."""
    hierarchy: nx.DiGraph[str] = nx.DiGraph()
    hierarchy.add_nodes_from(network)
    hierarchy.add_edges_from(
        (start, end)
        for start, end, properties in network.edges(data=True)
        if properties["type"] in ("IS_A", "GROUPED_IN")
    )
    try:
        longest = nx.dag_longest_path(hierarchy)
    except nx.NetworkXUnfeasible as error:
        cycle = next(nx.simple_cycles(hierarchy))
        loop = " -> ".join([*cycle, cycle[0]])
        raise KgError(f"The hierarchy has a cycle: {loop}. Delete the wrong edge.") from error
    if len(longest) > MAX_DEPTH:
        raise KgError(
            f"The hierarchy is {len(longest)} levels deep, from {longest[0]} up to {longest[-1]}, "
            f"and the limit is {MAX_DEPTH}. Check those IS_A edges."
        )
    return hierarchy


def select(
    hierarchy: "nx.DiGraph[str]", systems: Sequence[str] = (), under: Sequence[str] = ()
) -> set[str]:
    """The concepts that are of one of `systems` and at or below one of `under`, and all above.

    An empty `systems` or `under` is no restriction.
    """
    chosen = set(hierarchy)
    if under:
        chosen = _reachable(hierarchy.reverse(copy=False), set(under) & chosen)
    if systems:
        chosen = {identifier for identifier in chosen if split_id(identifier)[0] in systems}
    return _reachable(hierarchy, chosen)


def _reachable(hierarchy: "nx.DiGraph[str]", starts: set[str]) -> set[str]:
    return {node for layer in nx.bfs_layers(hierarchy, list(starts)) for node in layer}
