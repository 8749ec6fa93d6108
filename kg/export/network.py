"""The graph as networkx sees it."""

import networkx as nx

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
    contents = to_tables(graph).ordered()
    network: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for row in contents.concepts.iter_rows(named=True):
        system, code = split_id(identifier := row.pop("id"))
        network.add_node(identifier, system=system, code=code, **row)
    for row in contents.edges.iter_rows(named=True):
        start, end = row.pop("start"), row.pop("end")
        network.add_edge(start, end, **{key: v for key, v in row.items() if v is not None})
    return network
