"""The graph as networkx sees it."""

from functools import cache
from typing import Any

import networkx as nx
import polars as pl

from kg.store.connection import Graph
from kg.store.tables import to_tables
from kg.terminology.codes import split_id


def to_networkx(graph: Graph) -> "nx.MultiDiGraph[str]":
    """Export the graph for networkx.

    Args:
        graph: An open connection.

    Returns:
        Nodes are ids, with a concept's properties. Edges have `type` and their own properties.

    Example:
        >>> to_networkx(graph).nodes["ICD10CM:E11"]["name"]
        'Type 2 diabetes mellitus'
    """
    contents = to_tables(graph)
    network: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for row in contents.concepts.iter_rows(named=True):
        system, code = split_id(identifier := row.pop("id"))
        network.add_node(identifier, system=system, code=code, **row)
    edges = contents.edges.select("start", "end", pl.exclude("start", "end"))

    @cache
    def properties(values: tuple[object, ...]) -> dict[str, Any]:
        named = zip(edges.columns[2:], values, strict=True)
        return {name: value for name, value in named if value is not None}

    for edge in edges.iter_rows():
        network.add_edge(edge[0], edge[1], **properties(edge[2:]))
    return network
