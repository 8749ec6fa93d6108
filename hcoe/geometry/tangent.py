"""Tangent vectors of stored points. This imports no torch."""

import numpy as np
from numpy.typing import NDArray


def tangent_vectors(points: NDArray[np.float64], curvature: float) -> NDArray[np.float32]:
    """Return log₀(x) = artanh(√c |x|) x / (√c |x|) for each row, which is x itself if c is 0."""
    radius = np.sqrt(curvature * np.einsum("ij,ij->i", points, points)).clip(min=1e-15)
    return np.asarray(points * (np.arctanh(radius) / radius)[:, None], np.float32)
