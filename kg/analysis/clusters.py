"""The paper's clusters of concepts, and their t-SNE picture."""

import logging

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from sklearn.preprocessing import StandardScaler

from hcoe.common.arrays import Floats

log = logging.getLogger(__name__)

CLUSTERS = 8
MAX_DRAWN = 4000
"""The most concepts in the picture. They are drawn at random."""


def cluster(vectors: Floats) -> pl.DataFrame | None:
    """Cluster the concepts that have a vector, or return None if there are too few.

    Each has its `position`, `cluster`, `off_centre` distance, and `x` and `y` if it is in the
    picture. Cluster 1 is the largest.
    """
    positions = np.flatnonzero(vectors.any(axis=1))
    if len(np.unique(vectors[positions], axis=0)) <= CLUSTERS:
        return None
    log.info("Clustering and drawing the concepts")
    points = StandardScaler().fit_transform(vectors[positions])
    means = KMeans(CLUSTERS, n_init=10, random_state=0).fit(points)
    by_size = np.argsort(np.argsort(-np.bincount(means.labels_), kind="stable"))
    drawn = np.sort(np.random.default_rng(0).permutation(len(points))[:MAX_DRAWN])
    picture = np.full((len(points), 2), np.nan)
    perplexity = min(30, (len(drawn) - 1) / 3)
    picture[drawn] = TSNE(perplexity=perplexity, random_state=0).fit_transform(points[drawn])
    columns = {
        "position": positions,
        "cluster": by_size[means.labels_] + 1,
        "off_centre": means.transform(points).min(axis=1),
        "x": picture[:, 0],
        "y": picture[:, 1],
    }
    return pl.DataFrame(columns).fill_nan(None)
