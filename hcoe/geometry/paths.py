"""Path vectors: the sums of node vectors from coarse to fine. This imports no torch."""

import numpy as np
from numpy.typing import NDArray

from hcoe.common.arrays import Floats, Integers
from hcoe.common.settings import MASKED

FLOAT64_RIM = 1 - 1e-5
"""geoopt pulls a float64 point back to this share of the radius, and so does a sum here."""

_PATHS_AT_ONCE = 256

Points = NDArray[np.float64]


def path_sums(nodes: Floats, paths: Integers, curvature: float) -> Points:
    """Compute ((h₁ ⊕ h₂) ⊕ ...) ⊕ h₅ for each row of `paths`, which indexes `nodes`.

    Always in float64: sums run to the rim, where float32 puts them all at one radius. A masked
    level adds the origin, which is the identity of ⊕. With a curvature of 0, ⊕ is +.
    """
    sums = np.zeros((len(paths), nodes.shape[1]))
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        part = slice(start, start + _PATHS_AT_ONCE)
        for level in paths[part].T:
            terms = nodes[level].astype(np.float64, copy=False)
            terms[level == MASKED] = 0
            _add(sums[part], terms, curvature)
    return sums


def clamped_share(points: Floats, curvature: float) -> float:
    """Return the share of float64 `points` that were pulled back from the rim."""
    return float(np.mean(np.sqrt(curvature * np.vecdot(points, points)) > FLOAT64_RIM - 1e-12))


def _add(x: Points, y: Points, c: float) -> None:
    """Set x to the Möbius sum x ⊕ y. It overwrites y too."""
    xx, yy, xy = (c * np.vecdot(a, b)[:, None] for a, b in ((x, x), (y, y), (x, y)))
    below = np.maximum(1 + 2 * xy + xx * yy, 1e-15)
    x *= (1 + 2 * xy + yy) / below
    y *= (1 - xx) / below
    x += y
    radius = np.sqrt(c * np.vecdot(x, x))
    x[radius > FLOAT64_RIM] *= FLOAT64_RIM / radius[radius > FLOAT64_RIM, None]
