"""Computes what cypher/related.cypher needs beside the vectors: neighbour lists and clusters."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hcoe.common.progress import progress
from hcoe.geometry.clusters import Cluster, Points, Rows, partition
from hcoe.geometry.neighbours import NONE, Neighbours
from kg.terminology.systems import SYSTEMS

LISTED = 64
"""The length of a list, which cypher/related.cypher knows too."""

_LISTED_IN_EACH = {name for name, system in SYSTEMS.items() if system.domain == "drug"}
"""A drug is about equally far from most diagnoses, so that a search could skip few clusters."""
_MOST_THREADS = 4
_ORIGINS_AT_ONCE = 120_000

Clusters = dict[str, list[Cluster]]


@dataclass(frozen=True)
class Lists:
    """The lists of places, each padded with 0, for some `rows` of one system."""

    rows: Rows
    near: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Lists":
        return Lists(self.rows[part], self.near[part])


@dataclass(frozen=True)
class SearchAids:
    """Each row's `place`, which counts from 1 cluster by cluster, and its lists of neighbours.

    `clusters` are the properties of the :KgCell nodes.
    """

    place: Rows
    clusters: list[dict[str, Any]]
    lists: list[Lists]

    @classmethod
    def of(cls, systems: Sequence[str], points: Points, factor: Points) -> "SearchAids":
        """Compute them from each row's system, point and inverse conformal factor."""
        names, system_of = np.unique(systems, return_inverse=True)
        members = [np.flatnonzero(system_of == number) for number in range(len(names))]
        clusters: Clusters = {}
        with _threads() as pool:
            with progress("Grouping vectors", len(points)) as advance:
                grouped = pool.map(partial(partition, points, factor), members)
                for name, rows, own in zip(names.tolist(), members, grouped, strict=True):
                    clusters[name] = own
                    advance(len(rows))
            place, nodes = _numbered(clusters, len(points))
            total = sum(len(rows) * _searches(name, clusters) for name, rows in _origins(clusters))
            with progress("Listing neighbours", total) as advance:
                work = partial(_lists, Neighbours(points, factor, LISTED), clusters, place, advance)
                return cls(place, nodes, list(pool.map(work, _origins(clusters))))


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """Yield a pool. The products are small, so a thread each is quicker than all threads on one."""
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1, "blas"):
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _numbered(clusters: Clusters, size: int) -> tuple[Rows, list[dict[str, Any]]]:
    place, nodes, first = np.zeros(size, np.intp), [], 1
    for system, own in clusters.items():
        for cluster in own:
            order = np.argsort(-cluster.offsets, kind="stable")
            place[cluster.rows[order]] = first + np.arange(len(order))
            shape = {"centre": cluster.centre.tolist(), "offsets": cluster.offsets[order].tolist()}
            nodes.append({"system": system, "first": first, "room": cluster.factor, **shape})
            first += len(order)
    return place, nodes


def _origins(clusters: Clusters) -> Iterator[tuple[str, Rows]]:
    for name, own in clusters.items():
        rows = np.concatenate([cluster.rows for cluster in own])
        yield from (
            (name, part) for part in np.array_split(rows, 1 + len(rows) // _ORIGINS_AT_ONCE)
        )


def _searches(system: str, clusters: Clusters) -> int:
    return len(clusters) if system in _LISTED_IN_EACH else 2


def _lists(
    nearest: Neighbours,
    clusters: Clusters,
    place: Rows,
    advance: Callable[[int], None],
    origins: tuple[str, Rows],
) -> Lists:
    """List the neighbours in all systems, in the origins' own, and for drugs in each."""
    system, rows = origins
    if system in _LISTED_IN_EACH:
        each = {name: nearest.search(rows, among, advance) for name, among in clusters.items()}
        found = [np.sort(np.hstack(list(each.values())))[:, :LISTED], each[system], *each.values()]
    else:
        own = nearest.search(rows, clusters[system], advance)
        others = [cluster for name in clusters if name != system for cluster in clusters[name]]
        found = [nearest.search(rows, others, advance, known=own), own]
    near = np.hstack([nearest.rows(rows, part) for part in found])
    return Lists(rows, np.where(near == NONE, 0, place[near]).astype(np.int32))
