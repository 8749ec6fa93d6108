"""The graph in Neo4j as PyTorch Geometric's HeteroData."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from hcoe.data.graph import ConceptGraph
from hcoe.geometry.tangent import tangent_vectors
from kg.export.tensors import from_tables
from kg.export.vectors import LocalCopy, vector_parts
from kg.store.connection import Graph
from kg.store.locks import read_lock
from kg.store.tables import to_tables
from kg.terminology.columns import GRAPH_CONCEPTS, GRAPH_EDGES
from kg.terminology.contents import Contents

if TYPE_CHECKING:
    import networkx as nx

log = logging.getLogger(__name__)


def to_pyg(
    graph: Graph,
    systems: Sequence[str] = (),
    under: Sequence[str] = (),
    *,
    typed: bool = False,
    copy: LocalCopy | None = None,
) -> ConceptGraph:
    """Export the graph for PyTorch Geometric.

    Args:
        graph: An open connection.
        systems: Only the concepts of these systems, and all above them.
        under: Only the concepts at or below these ids, and all above them.
        typed: Whether each system is a node type. Otherwise the one type is `concept`.
        copy: The served vectors on this machine, from `local_copy`, which are quicker to read.

    Returns:
        A HeteroData. Its `x` has the served run's tangent vectors, or with no run marks the level.

    Example:
        >>> to_pyg(graph, typed=True)["ATC"].x.shape[1]
        256
    """
    with read_lock(graph) as state:
        contents = to_tables(graph, systems, under)
        if state.run is None:
            if state.publishing:
                log.warning(f"{state.publishing} is not fully published, so `x` marks the level.")
            return from_tables(contents, typed=typed)
        parts = vector_parts(graph, contents.concepts["id"].to_list(), copy)
        tangents = pl.concat(_tangents(part.drop_nulls("embedding"), state.run) for part in parts)
    return from_tables(contents, tangents, typed)


def _tangents(served: pl.DataFrame, run: dict[str, Any]) -> pl.DataFrame:
    points = served["embedding"].list.to_array(run["dimension"]).to_numpy()
    x = pl.Series(tangent_vectors(points, run["curvature"]))
    return served.select("id", x=x)


def from_network(network: "nx.MultiDiGraph[str]", *, typed: bool = False) -> ConceptGraph:
    """As `to_pyg`, for a graph of the form that `to_networkx` gives, such as an edited one."""
    concepts = [{"id": key, **facts} for key, facts in network.nodes(data=True)]
    edges = [{"start": a, "end": b, **facts} for a, b, facts in network.edges(data=True)]
    tables = pl.DataFrame(concepts, GRAPH_CONCEPTS), pl.DataFrame(edges, GRAPH_EDGES)
    return from_tables(Contents(*tables), typed=typed)
