"""Computes the clusters and neighbour lists that related.cypher and outside.cypher read."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hcoe.common.progress import progress
from hcoe.geometry.clusters import Cluster, Points, Rows, partition
from hcoe.geometry.neighbours import NONE, Neighbours
from kg.errors import KgError
from kg.terminology.systems import code_system

LISTED = 64
"""The length of a long list."""

_SHORT = 20
_PAGE, _PLACE_BYTES = 16, 3
"""A page holds the lists of this many places, in bytes. cypher/related.cypher knows both.

After Neo4j has read one large array, it reads all others of that query more slowly.
"""
_MOST_THREADS = 4
_ORIGINS_AT_ONCE = 4000

Clusters = dict[str, list[Cluster]]
Nodes = list[dict[str, Any]]


@dataclass(frozen=True)
class SearchAids:
    """Each row's `place`, which counts cluster by cluster, and the properties of the nodes.

    `clusters` are those of the :KgCell nodes, and `pages` those of the :KgLists nodes.
    """

    place: Rows
    clusters: Nodes
    pages: Nodes

    @classmethod
    def of(
        cls, systems: Sequence[str], points: Points, factor: Points, curvature: float, kin: Rows
    ) -> "SearchAids":
        """Compute them from each row's system, point and inverse conformal factor.

        `kin` numbers each row's block and its group, or has NONE.
        """
        known, system_of = np.unique(systems, return_inverse=True)
        members = [np.flatnonzero(system_of == number) for number in range(len(known))]
        clusters: Clusters = {}
        with _threads() as pool:
            with progress("Grouping vectors", len(points)) as advance:
                grouped = pool.map(partial(partition, points, factor), members)
                for name, rows, own in zip(known.tolist(), members, grouped, strict=True):
                    clusters[name] = own
                    advance(len(rows))
            blocks = list(_blocks(clusters))
            place, cells = _numbered(blocks, len(points))
            pages: Nodes = []
            with progress("Listing neighbours", len(points)) as advance:
                nearest = Neighbours(points, factor, curvature, clusters)
                listed = pool.map(partial(_pages, nearest, list(clusters), place, kin), blocks)
                for block, nodes in zip(blocks, listed, strict=True):
                    pages += nodes
                    advance(len(block))
        return cls(place, cells, pages)


@dataclass(frozen=True)
class _Block:
    """Some clusters of one system, whose places run on from the start of the page `first`."""

    system: str
    clusters: list[Cluster]
    first: int

    def __len__(self) -> int:
        return sum(len(cluster.rows) for cluster in self.clusters)

    @property
    def pages(self) -> range:
        return range(self.first, self.first + -(-len(self) // _PAGE))


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """Yield a pool. The products are small, so a thread each is quicker than all threads on one."""
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1, "blas"):
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _blocks(clusters: Clusters) -> Iterator[_Block]:
    first = 1  # no concept has the place 0, which pads a list
    for system, own in clusters.items():
        numbers = np.cumsum([len(cluster.rows) for cluster in own]) // _ORIGINS_AT_ONCE
        for _, together in groupby(zip(numbers, own, strict=True), key=lambda pair: pair[0]):
            yield (block := _Block(system, [cluster for _, cluster in together], first))
            first = block.pages.stop


def _numbered(blocks: list[_Block], size: int) -> tuple[Rows, Nodes]:
    place, nodes = np.zeros(size, np.intp), []
    for block in blocks:
        first = block.first * _PAGE
        for cluster in block.clusters:
            place[cluster.rows] = first + np.arange(len(cluster.rows))
            shape = {"centre": cluster.centre, "offsets": cluster.offsets, "room": cluster.factor}
            nodes.append({"system": block.system, "first": first, **shape})
            first += len(cluster.rows)
    if place.max(initial=0) >= 256**_PLACE_BYTES:
        raise KgError(f"{size:,} vectors are too many to publish. Narrow the run with `system=`.")
    return place, nodes


def _length(origin: str, target: str) -> int:
    """A list is long where many are asked for: to fold variants, or to widen a code set."""
    asking = code_system(origin)
    long = origin == target or asking.grouper or asking.domain == "drug"
    return LISTED if long or code_system(target).variant_key else _SHORT


def _pages(nearest: Neighbours, systems: list[str], place: Rows, kin: Rows, block: _Block) -> Nodes:
    """List the block's neighbours in each system, in all, and outside their own blocks."""
    lengths = {name: _length(block.system, name) for name in systems}
    pages: Nodes = [{"page": number} for number in block.pages]
    found = nearest.search(block.system, block.clusters, lengths, LISTED)
    lists = {"all" if name is None else f"in {name}": rows for name, rows in found.items()}
    if code_system(block.system).block:
        lists["outside"] = nearest.outside(block.system, block.clusters, kin, LISTED)
    for key, rows in lists.items():
        places = np.zeros((len(pages) * _PAGE, rows.shape[1], 1), "<u4")
        places[: len(rows), :, 0] = np.where(rows == NONE, 0, place[rows])
        digits = places.view(np.uint8)[..., :_PLACE_BYTES] ^ 128  # read as signed, each is 128 less
        for page, own in zip(pages, np.split(digits, len(pages)), strict=True):
            page[key] = own.tobytes()
    return pages
