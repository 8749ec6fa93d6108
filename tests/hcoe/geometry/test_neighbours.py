import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from hcoe.geometry import neighbours
from hcoe.geometry.clusters import inverse_conformal_factor, partition
from hcoe.geometry.neighbours import NONE, Neighbours


def listed(points, origins, targets, count):
    factor = inverse_conformal_factor(points, 1.0)
    nearest, found = Neighbours(points, factor, count), None
    for part in np.array_split(targets, min(2, len(targets))):
        found = nearest.search(origins, partition(points, factor, part), lambda _: None, found)
    gaps = cdist(points[origins], points, "sqeuclidean") / factor
    gaps[:, np.setdiff1d(np.arange(len(points)), targets)] = np.inf
    gaps[np.arange(len(origins)), origins] = np.inf
    return nearest.rows(origins, found), gaps


@given(st.integers(0, 2**31), st.integers(2, 600), st.sampled_from([0.3, 4]))
def test_few_points_get_their_exact_neighbours_at_any_depth(seed, size, depth):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(size, 6))
    points *= (1 - 10 ** rng.uniform(-depth, 0, (size, 1))) / np.linalg.norm(points, axis=1)[
        :, None
    ]
    found, gaps = listed(points, np.arange(0, size, 3), np.arange(0, size, 2), 12)
    for rows, own in zip(found, gaps, strict=True):
        nearest = np.sort(own[np.isfinite(own)])[:12]
        assert own[rows[rows != NONE]] == pytest.approx(nearest, rel=1e-3, abs=1e-6)


def test_many_points_get_nearly_all_theirs_for_a_part_of_the_work(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(60, 64))[rng.integers(60, size=5000)] + rng.normal(size=(5000, 64))
    points *= 0.45 / np.linalg.norm(points, axis=1)[:, None]
    compared, lengths = [], Neighbours._squared_lengths
    monkeypatch.setattr(neighbours, "_EXACT_PAIRS", 0)
    monkeypatch.setattr(neighbours, "_SAMPLE", 300)
    monkeypatch.setattr(
        Neighbours,
        "_squared_lengths",
        lambda self, a, b: compared.append(len(a) * len(b)) or lengths(self, a, b),
    )
    found, gaps = listed(points, np.arange(5000), np.arange(5000), 20)
    shared = [len(set(a) & set(b)) for a, b in zip(found, gaps.argsort()[:, :20], strict=True)]
    assert np.mean(shared) / 20 > 0.995
    assert sum(compared) < 5000**2 / 2


def test_there_is_no_list_where_rounding_would_choose():
    rng = np.random.default_rng(0)
    points = np.vstack([0.3 + 1e-6 * rng.normal(size=(30, 4)), rng.uniform(-0.3, 0, (30, 4))])
    found, _ = listed(points, np.arange(60), np.arange(60), 12)
    assert (found[:30] == NONE).all()
    assert (found[30:] != NONE).all()
