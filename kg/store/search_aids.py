"""Computes the clusters and neighbour lists that related.cypher and outside.cypher read."""

import os
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hcoe.common.progress import progress
from hcoe.geometry.clusters import Cluster, Points, Rows, partition
from hcoe.geometry.neighbours import NONE, Neighbours
from kg.errors import KgError
from kg.terminology.codes import split_id
from kg.terminology.systems import code_system

LISTED = 64
"""The length of a long list."""

_SHORT = 20
_PAGE, _PLACE_BYTES = 16, 3
"""A page holds the lists of this many concepts, in bytes. cypher/related.cypher knows both.

After Neo4j has read one large array, it reads all others of that query more slowly.
"""
_MOST_THREADS = 4
_ORIGINS_AT_ONCE = 4000

Clusters = dict[str, list[Cluster]]
Block = tuple[str, list[Cluster]]
"""A system, and some of its clusters whose neighbours are listed together."""
Digits = NDArray[np.uint8]
Nodes = list[dict[str, Any]]


@dataclass(frozen=True)
class SearchAids:
    """The properties of the :KgCell nodes, in `clusters`, and of the :KgLists nodes, in `pages`."""

    clusters: Nodes
    pages: Nodes

    @classmethod
    def of(
        cls, ids: Sequence[str], points: Points, factor: Points, curvature: float, kin: Rows
    ) -> "SearchAids":
        """Compute them from each row's id, point and inverse conformal factor.

        `kin` numbers each row's block and its group, or has NONE.
        """
        in_order = sorted(range(len(ids)), key=ids.__getitem__)
        by_system = groupby(in_order, key=lambda row: split_id(ids[row])[0])
        members = {name: np.array(list(rows)) for name, rows in by_system}
        place = _places(members, len(ids))
        clusters: Clusters = {}
        with _threads() as pool:
            with progress("Grouping vectors", len(points)) as advance:
                grouped = pool.map(partial(partition, points, factor), members.values())
                for name, own in zip(members, grouped, strict=True):
                    clusters[name] = own
                    advance(len(members[name]))
            pages: Nodes = []
            with progress("Listing neighbours", len(points)) as advance:
                nearest = Neighbours(points, factor, curvature, clusters)
                blocks = list(_blocks(clusters))
                listed = pool.map(partial(_lists, nearest, list(clusters), place, kin), blocks)
                for name, parts in groupby(listed, key=lambda part: part.system):
                    pages += _pages(ids, members[name], place, parts, advance)
        cells = [_cell(name, one, ids, factor) for name, own in clusters.items() for one in own]
        return cls(cells, pages)

    def add_blocks(self, firsts: list[str]) -> None:
        """Of the blocks' sorted first ids, give each page those that bound its own concepts."""
        for page in self.pages:
            start, end = (bisect(firsts, page["ids"][n]) for n in (0, -1))
            page["blocks"] = firsts[max(start - 1, 0) : end + 1]


@dataclass(frozen=True)
class _Lists:
    """The neighbours of some `rows` of a system. Each table is rows × neighbours × bytes."""

    system: str
    rows: Rows
    tables: dict[str, Digits]


@contextmanager
def _threads() -> Iterator[ThreadPoolExecutor]:
    """Yield a pool. The products are small, so a thread each is quicker than all threads on one."""
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        with threadpool_limits(1, "blas"):
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _places(members: dict[str, Rows], size: int) -> Rows:
    """Number the concepts in the order of their ids. Each system starts a page."""
    place, first = np.zeros(size, np.intp), _PAGE  # no concept has the place 0, which pads a list
    for rows in members.values():
        place[rows] = first + np.arange(len(rows))
        first += -(-len(rows) // _PAGE) * _PAGE
    if first > 256**_PLACE_BYTES:
        raise KgError(f"{size:,} vectors are too many to publish. Narrow the run with `system=`.")
    return place


def _cell(system: str, cluster: Cluster, ids: Sequence[str], factor: Points) -> dict[str, Any]:
    return {
        "system": system,
        "centre": cluster.centre,
        "room": cluster.factor,
        "ids": [ids[row] for row in cluster.rows.tolist()],
        "offsets": cluster.offsets,
        "rooms": factor[cluster.rows],
    }


def _blocks(clusters: Clusters) -> Iterator[Block]:
    for system, own in clusters.items():
        numbers = np.cumsum([len(cluster.rows) for cluster in own]) // _ORIGINS_AT_ONCE
        for _, together in groupby(zip(numbers, own, strict=True), key=lambda pair: pair[0]):
            yield system, [cluster for _, cluster in together]


def _length(origin: str, target: str) -> int:
    """A list is long where many are asked for: to fold variants, or to widen a code set."""
    asking = code_system(origin)
    long = origin == target or asking.grouper or asking.domain == "drug"
    return LISTED if long or code_system(target).variant_key else _SHORT


def _lists(nearest: Neighbours, systems: list[str], place: Rows, kin: Rows, block: Block) -> _Lists:
    """List the block's neighbours in each system, in all, and outside their own ICD blocks."""
    system, clusters = block
    lengths = {name: _length(system, name) for name in systems}
    found = nearest.search(system, clusters, lengths, LISTED)
    lists = {"all" if name is None else f"in {name}": rows for name, rows in found.items()}
    if code_system(system).block:
        lists["outside"] = nearest.outside(system, clusters, kin, LISTED)
    tables = {key: _digits(np.where(rows == NONE, 0, place[rows])) for key, rows in lists.items()}
    return _Lists(system, np.concatenate([cluster.rows for cluster in clusters]), tables)


def _digits(places: Rows) -> Digits:
    """Write each place in bytes, the lowest first. Read as signed, each byte is 128 less."""
    return places.astype("<u4")[..., None].view(np.uint8)[..., :_PLACE_BYTES] ^ np.uint8(128)


def _pages(
    ids: Sequence[str],
    rows: Rows,
    place: Rows,
    parts: Iterable[_Lists],
    advance: Callable[[int], None],
) -> Nodes:
    """Put the lists of one system's `rows` on pages, beside the ids that their places stand for."""
    first, tables = int(place[rows[0]]), {}
    for part in parts:
        for key, table in part.tables.items():
            if key not in tables:
                tables[key] = np.empty((len(rows), *table.shape[1:]), np.uint8)
            tables[key][place[part.rows] - first] = table
        advance(len(part.rows))
    pages = []
    for start in range(0, len(rows), _PAGE):
        own = [ids[row] for row in rows[start : start + _PAGE].tolist()]
        lists = {key: table[start : start + _PAGE].tobytes() for key, table in tables.items()}
        pages.append({"page": (first + start) // _PAGE, "ids": own, "last": own[-1], **lists})
    return pages
