"""Checks that a hierarchy has no cycle and is not too deep."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np
import polars as pl

MAX_DEPTH = 100


@dataclass(frozen=True)
class Fault:
    """What is wrong with a hierarchy, and the position of an `edge` that is involved."""

    edge: int
    problem: str


def hierarchy_fault(children: pl.Series, parents: pl.Series) -> Fault | None:
    """Find a cycle or too great a depth among the edges from `children` to `parents`."""
    ids = pl.Enum(pl.concat([children, parents]).unique())
    child, parent = (ends.cast(ids).to_physical().to_numpy() for ends in (children, parents))
    depth = np.ones(len(ids.categories), dtype=np.int64)
    edges = np.arange(len(child))
    for level in range(2, MAX_DEPTH + 1):
        depth[child[edges]] = level
        edges = edges[depth[parent[edges]] == level]
        if not len(edges):
            return None
    # What is left lies in a cycle, below one, or too deep.
    pairs = zip(children.gather(edges), parents.gather(edges), strict=True)
    positions = dict(zip(pairs, edges.tolist(), strict=True))
    order: TopologicalSorter[str] = TopologicalSorter()
    for start, end in positions:
        order.add(start, end)
    try:
        order.prepare()
    except CycleError as error:
        steps = error.args[1][::-1]
        loop = " -> ".join(steps if len(steps) <= 8 else [*steps[:5], "...", *steps[-2:]])
        edge = max(positions[pair] for pair in pairwise(steps))
        return Fault(edge, f"has a cycle: {loop}. Remove the wrong parent.")
    edge = int(edges[0])
    problem = f"is deeper than the limit of {MAX_DEPTH} levels, at {children[edge]}."
    return Fault(edge, f"{problem} Check that each parent is a broader concept.")
