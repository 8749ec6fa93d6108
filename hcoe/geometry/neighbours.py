"""Finds the nearest neighbours of many points of the ball, without comparing all pairs.

Seen from u, the distance to v grows with its gap, |u − v|² over v's inverse conformal factor. For v
in a cluster with centre c and radius r, |u − v|² ≥ |u − c|² − r × lean, and the lean is at most 2|u
− c| − r. It is that large only if v lies straight towards u, which in many dimensions it never
does. So the lean is capped at what a sample of exact searches needs, and most clusters are skipped.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hcoe.geometry.clusters import Cluster, Points, Rows

NONE = -1

Table = NDArray[Any]
Found = NDArray[np.uint64]
"""Origins × neighbours, as integers that sort by gap: its float32 bits, and then the row."""

_SAMPLE = 400
_MISSED = 0.002
"""The share of the sample's true neighbours that the search may pass over."""
_EXACT_PAIRS = 200_000_000
"""Up to this many pairs are quickly compared in full."""
_FIRST_CLUSTERS = 3
_BOUNDS_AT_ONCE = 60_000_000
_ROWS_AT_ONCE = 512
_TRUSTED = 10
_EMPTY, _HALF = np.uint64(2**64 - 1), np.uint64(32)


class Neighbours:
    """Finds each origin's `count` nearest others among `points`."""

    def __init__(self, points: Points, factor: Points, count: int) -> None:
        # Near the rim, neighbours are closer together than float32 can tell.
        kind = np.float32 if factor.min() > 0.1 else np.float64
        self._points: Table = points.astype(kind, copy=False)
        self._squares = np.einsum("ij,ij->i", self._points, self._points)
        self._factor: Table = factor.astype(kind)
        self._count = count

    def search(
        self,
        origins: Rows,
        clusters: list[Cluster],
        advance: Callable[[int], None],
        known: Found | None = None,
    ) -> Found:
        """Search `clusters`, starting from what an earlier search of others made `known`."""
        best = np.full((len(origins), self._count), _EMPTY) if known is None else known.copy()
        if len(origins) * sum(len(cluster.rows) for cluster in clusters) <= _EXACT_PAIRS:
            self._compare_all(best, origins, clusters)
            advance(len(origins))
            return best
        lean = self._needed_lean(origins, clusters, best)
        size = max(1, _BOUNDS_AT_ONCE // len(clusters))
        for block in (slice(start, start + size) for start in range(0, len(origins), size)):
            self._improve(best[block], origins[block], clusters, lean)
            advance(len(origins[block]))
        return best

    def rows(self, origins: Rows, found: Found) -> Rows:
        """Return the rows in `found`, the nearest first, padded with NONE.

        All are NONE for an origin whose neighbours are so near that rounding decides among them.
        """
        rows, tenth = _rows(found), min(_TRUSTED, self._count) - 1
        noise = 1000 * np.finfo(self._points.dtype).eps * self._squares[origins]
        rows[_gaps(found[:, tenth]) * self._factor[rows[:, tenth]] < noise] = NONE
        return rows

    def _needed_lean(self, origins: Rows, clusters: list[Cluster], known: Found) -> float:
        chosen = np.random.default_rng(0).permutation(len(origins))[:_SAMPLE]
        sample, best = origins[chosen], known[chosen]
        self._compare_all(best, sample, clusters)
        cluster_of = np.full(len(self._points) + 1, NONE)  # the last is for the row NONE
        for number, cluster in enumerate(clusters):
            cluster_of[cluster.rows] = number
        owner = cluster_of[_rows(best)]
        radius, factor = np.array([(cluster.radius, cluster.factor) for cluster in clusters])[
            owner
        ].T
        to_centre = np.take_along_axis(self._to_centres(sample, clusters), owner.T, axis=0)
        needed = (to_centre - _gaps(best[:, -1]) * factor).clip(min=0) / (radius + 1e-30)
        return float(np.quantile(np.where(owner.T == NONE, 0, needed), 1 - _MISSED))

    def _compare_all(self, best: Found, origins: Rows, clusters: list[Cluster]) -> None:
        rows = np.concatenate([np.zeros(0, np.intp), *(cluster.rows for cluster in clusters)])
        bar, everyone = _gaps(best[:, -1]), np.arange(len(origins))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            self._offer(rows[start : start + _ROWS_AT_ONCE], best, bar, origins, everyone)
        best.sort(axis=1)

    def _improve(self, best: Found, origins: Rows, clusters: list[Cluster], lean: float) -> None:
        """Search the nearest clusters first, and then each that could beat the last of `best`."""
        bar, to_centres = _gaps(best[:, -1]), self._to_centres(origins, clusters)
        for _ in range(min(_FIRST_CLUSTERS, len(clusters)) if np.isinf(bar).any() else 0):
            nearest = _take_least(to_centres)
            for number in np.unique(nearest):
                asking = np.flatnonzero(nearest == number)
                self._offer(clusters[number].rows, best, bar, origins, asking)
        for cluster, squares in zip(clusters, to_centres, strict=True):
            asking = np.flatnonzero(squares < bar * cluster.factor + lean * cluster.radius)
            bound = (np.sqrt(squares[asking]) - cluster.radius).clip(min=0) ** 2
            if len(asking := asking[bound <= bar[asking] * cluster.factor]):
                self._offer(cluster.rows, best, bar, origins, asking)
        best.sort(axis=1)

    def _offer(self, rows: Rows, best: Found, bar: Table, origins: Rows, asking: Rows) -> None:
        """Let `rows` into `best`, and lower `bar`, at the positions `asking` of `origins`."""
        gaps = self._squared_lengths(self._points[rows], origins[asking])
        gaps /= self._factor[rows, None]
        if (near := gaps.min(axis=0) <= bar[asking]).any():
            asking, bits = asking[near], gaps[:, near].T.astype(np.float32).view(np.uint32)
            keys = bits.astype(np.uint64) << _HALF | rows.astype(np.uint64)
            keys[origins[asking, None] == rows] = _EMPTY
            merged = np.partition(np.hstack([best[asking], keys]), self._count - 1, axis=1)
            best[asking], bar[asking] = merged[:, : self._count], _gaps(merged[:, self._count - 1])

    def _to_centres(self, origins: Rows, clusters: list[Cluster]) -> Table:
        centres = np.array([cluster.centre for cluster in clusters], self._points.dtype)
        return self._squared_lengths(centres, origins)

    def _squared_lengths(self, targets: Table, origins: Rows) -> Table:
        """Return the squared Euclidean distances, targets × origins."""
        squares: Table = (-2 * targets) @ self._points[origins].T
        squares += np.einsum("ij,ij->i", targets, targets)[:, None]
        squares += self._squares[origins]
        return np.maximum(squares, 0, out=squares)


def _take_least(table: Table) -> Rows:
    """Return the row of each column's minimum, and make that infinite. argmin is 10x slower."""
    least = np.empty(table.shape[1], np.intp)
    rows, columns = np.divmod(np.flatnonzero(table == table.min(axis=0)), table.shape[1])
    least[columns] = rows
    table[least, np.arange(len(least))] = np.inf
    return least


def _rows(keys: Found) -> Rows:
    return keys.astype(np.uint32).view(np.int32).astype(np.intp)


def _gaps(keys: Found) -> NDArray[np.float32]:
    gaps = (keys >> _HALF).astype(np.uint32).view(np.float32)
    return np.where(keys == _EMPTY, np.float32(np.inf), gaps)
