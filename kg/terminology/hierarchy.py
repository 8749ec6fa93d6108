"""The rule for every hierarchy: no cycle, and a limited depth."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

MAX_DEPTH = 100

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Fault:
    """`edge` is the position of an edge that has a part in it."""

    edge: int
    problem: str


def hierarchy_fault(children: pl.Series, parents: pl.Series) -> Fault | None:
    """What is wrong with the hierarchy that has these edges, if anything."""
    ids = pl.concat([children, parents]).unique(maintain_order=True)
    numbered = pl.Enum(ids)
    child, parent = (
        ends.cast(numbered).to_physical().to_numpy().astype(np.int64)
        for ends in (children, parents)
    )
    depth = np.ones(len(ids), dtype=np.int64)
    edges = np.arange(len(child))
    for level in range(2, MAX_DEPTH + 1):
        depth[child[edges]] = level
        edges = edges[depth[parent[edges]] == level]
        if not len(edges):
            return None
    if cycle := _cycle(child, parent, len(ids)):
        steps = [ids[int(node)] for node in (*child[cycle], parent[cycle[-1]])]
        loop = " -> ".join(steps if len(steps) <= 8 else [*steps[:5], "...", *steps[-2:]])
        return Fault(max(cycle), f"has a cycle: {loop}. Remove the wrong parent.")
    edge = int(edges[0])
    problem = f"is deeper than the limit of {MAX_DEPTH} levels, at {children[edge]}."
    return Fault(edge, f"{problem} Check that each parent is a broader concept.")


def _cycle(child: Indices, parent: Indices, size: int) -> list[int]:
    """The edges of a cycle, in order, or none."""
    adjacency = sparse.csr_array((np.ones(len(child)), (child, parent)), shape=(size, size))
    _, component = csgraph.connected_components(adjacency, connection="strong")
    inside = np.flatnonzero(component[child] == component[parent])
    if not len(inside):
        return []
    leaving = dict(zip(child[inside].tolist(), inside.tolist(), strict=True))
    visited: dict[int, int] = {}
    edge = leaving[int(child[inside[0]])]
    while edge not in visited:
        visited[edge] = len(visited)
        edge = leaving[int(parent[edge])]
    return list(visited)[visited[edge] :]
