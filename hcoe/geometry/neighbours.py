"""Finds the nearest neighbours of many points of the ball, without comparing all pairs.

Seen from u, the distance to v grows with its gap, |u − v|² over v's inverse conformal factor. With
two more coordinates on each side, a gap is a product u·v. Let u = c + δ and v = d + ε, where c and
d are the centres of their clusters. Then

    u·v = u·d + c·v − c·d + δ·ε

Only the last term needs both points, and in many dimensions it is small. So the others estimate
every gap, and a cluster is compared only with the points whose estimate is near enough for one of
its members. The first of those comparisons show how large δ·ε is, which sets the margin.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hcoe.geometry.clusters import Cluster, Points, Rows

NONE = -1

Table = NDArray[Any]
Found = NDArray[np.uint64]
"""Origins × neighbours, as integers that sort by gap: its float32 bits, and then the row."""

_MARGIN, _SHORT_MARGIN = 2.5, 3.3
"""In standard deviations of an estimate's error. A short list's first ten are nearer to its end."""
_OUTSIDE, _OUTSIDE_SPREAD = 3, 160
"""Points compared for each neighbour that is wanted, and more for each unit of the origins' δ."""
_FIRST = 6
"""The first comparison is with this many points for each neighbour that is wanted."""
_EXACT_POINTS, _EXACT_GROUP = 14_000, 1000
"""So few points in all, or in the group on either side, are quickly compared in full."""
_ROWS_AT_ONCE = 256
_THINNING = 8
_TRUSTED = 10
_TINY = 1e-15
_ROUNDING = 1e-6
"""Where points are all but equal, an estimate's error is that of float32, however small δ is."""
_EMPTY, _HALF = np.uint64(2**64 - 1), np.uint64(32)


class Neighbours:
    """Finds the nearest others of points, in each of some `groups` of clusters and in them all."""

    def __init__(
        self, points: Points, factor: Points, curvature: float, groups: Mapping[str, list[Cluster]]
    ) -> None:
        self._space = _Space(points, factor, curvature)
        self._groups = {name: _Group(self._space, clusters) for name, clusters in groups.items()}

    def search(
        self, own: str, clusters: Sequence[Cluster], counts: Mapping[str, int], overall: int
    ) -> dict[str | None, Rows]:
        """List the neighbours of some `clusters` of the group `own`: by group, and under None.

        `counts` says how many from each group, and `overall` how many from all. A list has rows,
        the nearest first, and is padded with NONE.
        """
        rows = np.concatenate([cluster.rows for cluster in clusters])
        ends = np.cumsum([len(cluster.rows) for cluster in clusters])
        parts = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        origins = self._space.origins(rows)
        centres = np.array([origins[part].mean(axis=0) for part in parts])
        offsets = np.concatenate([_offsets(origins[part]) for part in parts])[:, None]
        best = np.full((len(rows), overall), _EMPTY)
        lists: dict[str | None, Rows] = {}
        for name in sorted(counts, key=lambda name: name != own):  # that has the likeliest best
            group, count = self._groups[name], counts[name]
            smaller = min(len(group.rows), len(self._groups[own].rows))
            exact = len(self._space.points) <= _EXACT_POINTS or smaller <= _EXACT_GROUP
            short, found = count < overall, np.full((len(rows), max(count, overall)), _EMPTY)
            bar = _gaps(best[:, -1:]) if short else np.zeros((len(rows), 1), np.float32)
            for part, from_centre in zip(parts, centres @ group.points.T, strict=True):
                nearest = _Nearest(origins[part], group, count + (name == own), bar[part])
                if exact:
                    nearest.compare(np.arange(len(group.rows)))
                else:
                    nearest.search(from_centre, offsets[part], _SHORT_MARGIN if short else _MARGIN)
                keys = nearest.found(rows[part])[:, : found.shape[1]]
                found[part, : keys.shape[1]] = keys
            lists[name] = self._space.trusted(rows, found[:, :count])
            better = np.flatnonzero(found[:, 0] < best[:, -1])
            best[better] = np.sort(np.hstack([best[better], found[better]]))[:, :overall]
        return lists | {None: self._space.trusted(rows, best)}

    def outside(self, own: str, clusters: Sequence[Cluster], labels: Rows, count: int) -> Rows:
        """List for the members of `clusters` the nearest in their group that share no label.

        `labels` has a row for each of all points, with NONE where it has no label of that kind.
        Members with the same labels are compared with the points nearest to their centre.
        """
        group, rows = self._groups[own], np.concatenate([cluster.rows for cluster in clusters])
        owner = np.repeat(np.arange(len(clusters)), [len(cluster.rows) for cluster in clusters])
        kinds, batch = np.unique(
            np.column_stack([owner, labels[rows]]), axis=0, return_inverse=True
        )
        parts = np.split(np.argsort(batch), np.cumsum(np.bincount(batch))[:-1])
        origins, theirs = (
            self._space.origins(rows),
            labels[group.rows].T.astype(np.int32, order="C"),
        )
        centres = np.array([origins[part].mean(axis=0) for part in parts])
        found = np.full((len(rows), count), _EMPTY)
        for part, mine, from_centre in zip(
            parts, kinds[:, 1:], centres @ group.points.T, strict=True
        ):
            for column, label in zip(
                theirs[mine != NONE], mine[mine != NONE].tolist(), strict=True
            ):
                from_centre[column == label] = np.inf
            nearest = _Nearest(origins[part], group, count, np.zeros((len(part), 1), np.float32))
            size = int(count * (_OUTSIDE + _OUTSIDE_SPREAD * _offsets(origins[part]).max()))
            if size < len(group.rows) and len(self._space.points) > _EXACT_POINTS:
                from_centre[~_least(from_centre, size)] = np.inf
            nearest.compare(np.flatnonzero(from_centre < np.inf))
            keys = nearest.found(rows[part])[:, :count]
            found[part, : keys.shape[1]] = keys
        return self._space.trusted(rows, found)


class _Space:
    """Gives the points, scaled to the unit ball, the two coordinates that make a gap a product."""

    def __init__(self, points: Points, factor: Points, curvature: float) -> None:
        self.points, self._factor, self._scale = points, factor, curvature**0.5
        # Near the rim, neighbours are closer together than float32 can tell.
        self.kind = np.float32 if factor.min(initial=1) > 0.1 else np.float64
        # Where factors are alike, an origin's twins are in clusters that are almost its nearest.
        self.nearness = 2 if factor.min(initial=1) > 0.7 * factor.max(initial=0) else np.inf

    def origins(self, rows: Rows) -> Table:
        """Return (u, |u|², 1)."""
        lifted = np.ones((len(rows), self.points.shape[1] + 2), self.kind)
        lifted[:, :-2], lifted[:, -2] = self._scale * self.points[rows], 1 - self._factor[rows]
        return lifted

    def targets(self, rows: Rows) -> Points:
        """Return (−2v, 1, |v|²), over v's factor."""
        inverse = 1 / self._factor[rows, None]
        return np.hstack([self.points[rows] * (-2 * self._scale * inverse), inverse, inverse - 1])

    def trusted(self, origins: Rows, found: Found) -> Rows:
        """Return the rows in `found`, but none where they are so near that rounding chose them."""
        rows = found.astype(np.uint32).view(np.int32).astype(np.intp)
        tenth = min(_TRUSTED, found.shape[1]) - 1
        noise = 1000 * np.finfo(self.kind).eps * (1 - self._factor[origins])
        rows[_gaps(found[:, tenth]) * self._factor[rows[:, tenth]] < noise] = NONE
        return rows


class _Group:
    """The `points` to search, cluster by cluster.

    A cluster's spread is the usual length of its members' ε, and `excess` is how far each one's
    passes that. Its reach is the greatest gap from a member to its centre.
    """

    def __init__(self, space: _Space, clusters: list[Cluster]) -> None:
        self.nearness = space.nearness
        self.rows = np.concatenate([cluster.rows for cluster in clusters])
        self.sizes = np.array([len(cluster.rows) for cluster in clusters])
        self.owner = np.repeat(np.arange(len(clusters)), self.sizes)
        self.points = np.empty((len(self.rows), space.points.shape[1] + 2), space.kind)
        described = []
        for cluster, end in zip(clusters, np.cumsum(self.sizes), strict=True):
            members = self.points[end - len(cluster.rows) : end]
            members[:] = space.targets(cluster.rows)
            centre, offsets = members.mean(axis=0), _offsets(members)
            reach = (space.origins(cluster.rows) @ centre).max()
            described.append((centre, reach, _rms(offsets), offsets - _rms(offsets)))
        centres, reaches, spreads, excess = zip(*described, strict=True)
        self.centres, self.reaches, self.spreads = map(np.array, (centres, reaches, spreads))
        self.excess = np.concatenate(excess)


class _Nearest:
    """The points of `group` that are nearest so far to a cluster of `origins`.

    It keeps each origin's `count` nearest, and any whose gap is within its `least_bar`.
    """

    def __init__(self, origins: Table, group: _Group, count: int, least_bar: Table) -> None:
        self._origins, self._group, self._count, self._least_bar = origins, group, count, least_bar
        self._bar: Table = np.full((len(origins), 1), np.inf, origins.dtype)
        self._kept = np.zeros(0, np.intp)
        self._gaps: Table = np.zeros((len(origins), 0), origins.dtype)

    def search(self, from_centre: Table, offsets: Table, margin: float) -> None:
        """Compare with the likeliest points, in growing rounds, until no other could be kept.

        `from_centre` has c·v for each point, and `offsets` the length of each origin's δ.
        """
        group, size = self._group, _FIRST * self._count
        to_centres = self._origins @ group.centres.T
        between, nearest = to_centres.mean(axis=0), to_centres.min(axis=1, keepdims=True)

        def limits(bar: Table) -> Table:
            """Return, by cluster, the `from_centre` that brings some origin's estimate to `bar`."""
            return np.asarray((bar - to_centres).max(axis=0) + between)

        first = np.flatnonzero(_least(from_centre - np.repeat(limits(nearest), group.sizes), size))
        some, errors = first[::_THINNING], self.compare(first)[:, ::_THINNING]
        owner = group.owner[some]
        errors = errors - to_centres[:, owner] - (from_centre[some] - between[owner])
        scale = (offsets * group.spreads[owner]).clip(min=_ROUNDING)
        lean = margin * _rms(errors / scale) * offsets
        # In a cluster that holds an origin, a member's ε can be much like its δ: so no estimates.
        reaches = np.minimum(group.reaches, group.nearness * nearest.clip(min=_TINY))
        between[(to_centres <= reaches).any(axis=0)] = np.inf
        to_centres -= lean * group.spreads
        from_centre = from_centre - lean.mean() * group.excess

        possible = from_centre < np.repeat(limits(self._bar), group.sizes)
        possible[first] = False
        rest = np.flatnonzero(possible)
        while len(rest) > (size := 2 * size):
            beyond = from_centre[rest] - limits(self._bar)[group.owner[rest]]
            now = _least(beyond, size)
            self.compare(rest[now & (beyond < 0)])
            rest = rest[~now & (beyond < 0)]
        if len(rest):
            self.compare(rest)

    def compare(self, positions: Rows) -> Table:
        """Let in the group's points at `positions`, and return the gaps to them."""
        gaps = np.empty((len(self._origins), len(positions)), self._origins.dtype)
        for start in range(0, len(positions), _ROWS_AT_ONCE):  # few enough to stay in the cache
            part = slice(start, start + _ROWS_AT_ONCE)
            np.matmul(self._origins, self._group.points.take(positions[part], 0).T, gaps[:, part])
        kept, both = positions, gaps
        if len(self._kept):
            near = (gaps <= self._bar).any(axis=0)
            kept = np.concatenate([self._kept, positions[near]])
            both = np.hstack([self._gaps, gaps.compress(near, axis=1)])
        if len(kept) >= self._count:
            last = np.partition(both, self._count - 1)[:, self._count - 1, None]
            self._bar = np.maximum(last, self._least_bar)
        near = (both <= self._bar).any(axis=0)
        self._kept, self._gaps = kept[near], both.compress(near, axis=1)
        return gaps

    def found(self, own_rows: Rows) -> Found:
        """Return what was kept, in order, but for the origins themselves."""
        rows = self._group.rows[self._kept]
        bits = np.maximum(self._gaps, 0).astype(np.float32).view(np.uint32)
        keys: Found = bits.astype(np.uint64) << _HALF | rows.astype(np.uint64)
        keys[own_rows[:, None] == rows] = _EMPTY
        return np.sort(keys)


def _least(values: Table, count: int) -> NDArray[np.bool_]:
    """Mark about the `count` least of `values`, which must be more than that."""
    rank = count // _THINNING
    return np.asarray(values <= np.partition(values[::_THINNING], rank)[rank])


def _offsets(points: Table) -> Table:
    return np.asarray(np.linalg.norm(points - points.mean(axis=0), axis=1) + _TINY)


def _rms(values: Table) -> Any:
    return np.sqrt(np.square(values).mean())


def _gaps(keys: Found) -> NDArray[np.float32]:
    gaps = (keys >> _HALF).astype(np.uint32).view(np.float32)
    return np.where(keys == _EMPTY, np.float32(np.inf), gaps)
