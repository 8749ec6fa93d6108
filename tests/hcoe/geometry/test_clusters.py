import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hcoe.geometry.clusters import partition, room_of


@given(st.integers(0, 2**31), st.integers(1, 900))
def test_cells_cover_each_point_once_and_bound_it(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 4))
    points *= (1 - 10 ** rng.uniform(-2, 0, (count, 1))) / np.linalg.norm(points, axis=1)[:, None]
    room = room_of(points, 1.0)
    rows = np.arange(0, count, 2)
    cells = partition(points, room, rows)
    assert sorted(row for cell in cells for row in cell.rows) == list(rows)
    for cell in cells:
        assert len(cell.rows) <= 200
        for row, offset in zip(cell.rows, cell.offsets, strict=True):
            assert np.linalg.norm(points[row] - cell.centre) == pytest.approx(offset)
            assert 1 - points[row] @ points[row] <= cell.room + 1e-12


def test_clusters_stay_whole_even_when_their_points_are_equal():
    points = np.array([[0.3, 0.1]] * 300 + [[0.1, 0.3]] * 20)
    cells = partition(points, room_of(points, 1.0), np.arange(320))
    assert sorted(len(cell.rows) for cell in cells) == [20, 300]
