import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from hcoe.geometry import neighbours
from hcoe.geometry.clusters import inverse_conformal_factor, partition
from hcoe.geometry.neighbours import NONE, Neighbours


def listed(points, counts, overall):
    """Search from the even rows. Yield each list with the true gaps, infinite outside its group."""
    factor, rows = inverse_conformal_factor(points, 1.0), np.arange(len(points))
    groups = {"odd": rows[1::2], "even": rows[::2]}
    clusters = {name: partition(points, factor, own) for name, own in groups.items()}
    nearest = Neighbours(4 * points, factor, 1 / 16, clusters)
    found = nearest.search("even", clusters["even"], counts, overall)
    origins = np.concatenate([cluster.rows for cluster in clusters["even"]])
    gaps = cdist(points[origins], points, "sqeuclidean") / factor
    gaps[np.arange(len(origins)), origins] = np.inf
    for name, among in (groups | {None: rows}).items():
        yield origins, found[name], np.where(np.isin(rows, among), gaps, np.inf)


def at_depths(directions, depths):
    return directions * ((1 - depths) / np.linalg.norm(directions, axis=1))[:, None]


@given(st.integers(0, 2**31), st.integers(2, 600), st.sampled_from([0.3, 4]))
def test_few_points_get_their_exact_neighbours_at_any_depth(seed, size, depth):
    rng = np.random.default_rng(seed)
    points = at_depths(rng.normal(size=(size, 6)), 10 ** rng.uniform(-depth, 0, size))
    for _, found, gaps in listed(points, {"odd": 3, "even": 12}, 12):
        for rows, own in zip(found, gaps, strict=True):
            nearest = np.sort(own[np.isfinite(own)])[: len(rows)]
            assert own[rows[rows != NONE]] == pytest.approx(nearest, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("depths", [(0.52, 0.55), (1e-4, 1e-3)])
def test_many_points_get_nearly_all_theirs_for_a_part_of_the_work(monkeypatch, depths):
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=(40, 64))[rng.integers(40, size=4000)] + rng.normal(size=(4000, 64)) / 2
    compared, compare = [], neighbours._Nearest.compare

    def counted(self, positions):
        compared.append((gaps := compare(self, positions)).size)
        return gaps

    monkeypatch.setattr(neighbours, "_EXACT_POINTS", 0)
    monkeypatch.setattr(neighbours._Nearest, "compare", counted)
    points = at_depths(drawn, rng.uniform(*depths, 4000))
    for _, found, gaps in listed(points, {"odd": 8, "even": 20}, 20):
        last = np.sort(gaps)[:, found.shape[1] - 1, None]
        assert (np.take_along_axis(gaps, found, axis=1) <= last).mean() > 0.997
    assert sum(compared) < 2000 * 4000 / 2


def test_there_is_no_list_where_rounding_would_choose():
    rng = np.random.default_rng(0)
    points = np.vstack([0.3 + 1e-6 * rng.normal(size=(30, 4)), rng.uniform(-0.3, 0, (30, 4))])
    for origins, found, _ in listed(points, {"odd": 12, "even": 12}, 12):
        assert (found[origins < 30] == NONE).all()
        assert (found[origins >= 30] != NONE).all()
