import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hcoe.geometry.clusters import inverse_conformal_factor, partition


@given(st.integers(0, 2**31), st.integers(1, 900))
def test_clusters_cover_each_point_once_and_bound_it(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 4))
    points *= (1 - 10 ** rng.uniform(-2, 0, (count, 1))) / np.linalg.norm(points, axis=1)[:, None]
    factor = inverse_conformal_factor(points, 1.0)
    rows = np.arange(0, count, 2)
    clusters = partition(points, factor, rows)
    assert sorted(row for cluster in clusters for row in cluster.rows) == list(rows)
    for cluster in clusters:
        assert len(cluster.rows) <= 200
        for row, offset in zip(cluster.rows, cluster.offsets, strict=True):
            assert np.linalg.norm(points[row] - cluster.centre) == pytest.approx(offset)
            assert 1 - points[row] @ points[row] <= cluster.factor + 1e-12


def test_clusters_stay_whole_even_when_their_points_are_equal():
    points = np.array([[0.3, 0.1]] * 300 + [[0.1, 0.3]] * 20)
    clusters = partition(points, inverse_conformal_factor(points, 1.0), np.arange(320))
    assert sorted(len(cluster.rows) for cluster in clusters) == [20, 300]
