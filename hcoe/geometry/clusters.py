"""Groups points of the ball into tight clusters, so that an exact search can skip most."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Rows = NDArray[np.intp]

_MIN_CLUSTER_SIZE = 96
_FACTOR_RATIO = 4
_POWER_ITERATIONS = 4
_SAMPLE = 256
_REFINEMENTS = 2
_ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Cluster:
    """The points at `rows`, with their Euclidean `offsets` from `centre`, the greatest first.

    `factor` is the largest of their inverse conformal factors.
    """

    rows: Rows
    centre: Points
    offsets: Points
    factor: float


def inverse_conformal_factor(points: Points, curvature: float) -> Points:
    """Return 1 − c|x|², which is 2 / λ(x): 1 at the origin and 0 at the rim."""
    return np.asarray(1 - curvature * np.einsum("ij,ij->i", points, points))


def partition(points: Points, factor: Points, rows: Rows) -> list[Cluster]:
    """Cluster `rows`: split them into bands of similar `factor`, bisect each, and refine.

    Clusters grow as the square root of the rows, and so does their number.
    """
    size = max(_MIN_CLUSTER_SIZE, len(rows) ** 0.5 / 3)
    band = np.floor(np.log(factor[rows]) / np.log(_FACTOR_RATIO))
    clusters = []
    for value in np.unique(band):
        parts = _halved(points, rows[band == value], size)
        for _ in range(_REFINEMENTS):
            parts = _refined(points, parts)
        for part in parts:
            centre = points[part].mean(axis=0)
            offsets = np.linalg.norm(points[part] - centre, axis=1)
            order = np.argsort(-offsets, kind="stable")
            clusters.append(Cluster(part[order], centre, offsets[order], float(factor[part].max())))
    return clusters


def _halved(points: Points, rows: Rows, size: float) -> list[Rows]:
    pending, parts = [rows], []
    while pending:
        part = pending.pop()
        sides = _bisect(points, part) if len(part) > size else []
        pending += sides
        parts += [] if sides else [part]
    return parts


def _refined(points: Points, parts: list[Rows]) -> list[Rows]:
    """Take a step of k-means, since a cut leaves points on the wrong side.

    A point moves only for a gain that float32 can tell, or tight clusters would merge.
    """
    centres = np.array([points[part].mean(axis=0) for part in parts], np.float32)
    halves = np.einsum("ij,ij->i", centres, centres) / 2
    rows, owner = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = slice(start, start + _ROWS_AT_ONCE)
        nearness = points[rows[chunk]].astype(np.float32) @ centres.T - halves
        nearness[np.arange(len(nearness)), owner[chunk]] += 1e-5 * halves.max()
        owner[chunk] = nearness.argmax(axis=1)
    order = np.argsort(owner, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(owner[order])) + 1)


def _bisect(points: Points, rows: Rows) -> list[Rows]:
    """Cut across the main axis, where the two sides differ most, so that clusters stay whole.

    A sample gives the axis. If its points are all equal, there are no sides.
    """
    sample = points[rows[:: 1 + len(rows) // _SAMPLE]]
    offsets = (sample - sample.mean(axis=0)).astype(np.float32)
    if (offsets == offsets[0]).all():
        return []
    axis = offsets[np.einsum("ij,ij->i", offsets, offsets).argmax()]
    offsets /= np.linalg.norm(axis)
    for _ in range(_POWER_ITERATIONS):
        axis = offsets.T @ (offsets @ axis)
        axis /= np.linalg.norm(axis)
    chunks = np.array_split(rows, 1 + len(rows) // _SAMPLE)
    along = np.concatenate([points.take(chunk, axis=0) @ axis for chunk in chunks])
    order = np.argsort(along, kind="stable")
    left = np.arange(1, len(order))
    between = np.cumsum(along[order] - along.mean())[:-1] ** 2 / (left * (len(order) - left))
    return np.split(rows[order], [between.argmax() + 1])
