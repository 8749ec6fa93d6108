"""The graph as networkx sees it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import networkx as nx
import polars as pl

from kg.codes import split_id
from kg.errors import KgError
from kg.hierarchy import hierarchy_fault
from kg.statements import WIDE_RANGE
from kg.store.connection import Graph
from kg.store.locks import steady
from kg.store.tables import read_contents

if TYPE_CHECKING:
    Network: TypeAlias = nx.MultiDiGraph[str]
else:
    Network = nx.MultiDiGraph


def to_networkx(graph: Graph) -> Network:
    """Nodes are ids, with a concept's properties. Edges have `type` and the properties of theirs.

    Both come in an order that depends on the graph's content alone.
    """
    with steady(graph) as state:
        state.require_loaded()
        contents = read_contents(graph)
    network: Network = nx.MultiDiGraph()
    concepts = contents.concepts.with_columns(pl.col("synonyms").fill_null([]))
    for row in concepts.sort("id").iter_rows(named=True):
        system, code = split_id(identifier := row.pop("id"))
        network.add_node(identifier, system=system, code=code, **row)
    # A graph of format version 1 has the links of wide ranges until its next load.
    edges = contents.edges.remove(WIDE_RANGE)
    edges = edges.select("start", "end", pl.exclude("start", "end", "managed"))
    for row in edges.sort(pl.all()).iter_rows(named=True):
        start, end = row.pop("start"), row.pop("end")
        network.add_edge(start, end, **{key: v for key, v in row.items() if v is not None})
    return network


def checked_hierarchy(network: Network) -> "nx.DiGraph[str]":
    """The edges from child to parent and from code to category, which must form a shallow DAG."""
    upward = [
        (start, end)
        for start, end, properties in network.edges(data=True)
        if properties["type"] in ("IS_A", "GROUPED_IN")
    ]
    ends = pl.DataFrame(upward, {"start": pl.String, "end": pl.String}, orient="row")
    if fault := hierarchy_fault(ends["start"], ends["end"]):
        raise KgError(f"The hierarchy {fault.problem}")
    hierarchy: nx.DiGraph[str] = nx.DiGraph()
    hierarchy.add_nodes_from(network)
    hierarchy.add_edges_from(upward)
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
