import math

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from hcoe.common.settings import MASKED, Settings
from hcoe.geometry.manifolds import geometry_of
from hcoe.geometry.paths import path_sums
from hcoe.geometry.tangent import tangent_vectors


def by_hand(u, v, c):
    if not c:
        return math.dist(u, v)
    x = (
        2
        * c
        * math.dist(u, v) ** 2
        / ((1 - c * math.hypot(*u) ** 2) * (1 - c * math.hypot(*v) ** 2))
    )
    return math.acosh(1 + x) / math.sqrt(c)


@pytest.mark.parametrize("space", [{}, {"curvature": 3}, {"geometry": "euclidean"}])
def test_each_geometry_agrees_with_its_formulas(space):
    settings = Settings(dimension=8, **space)
    geometry, c = geometry_of(settings), settings.curvature
    directions = normalize(torch.randn(4, 8, generator=torch.Generator().manual_seed(0)).double())
    radius = torch.tensor([[0.2], [0.7], [1.0], [3.0]], dtype=torch.float64)
    points = directions * geometry.norm_at(radius)
    rows = points.tolist()
    expected = points.new_tensor([[by_hand(u, v, c) for v in rows] for u in rows])
    assert [by_hand(u, [0] * 8, c) / geometry.unit for u in rows] == pytest.approx([0.2, 0.7, 1, 3])
    torch.testing.assert_close(geometry.distances(points, points), expected)
    torch.testing.assert_close(geometry.paired_distances(points[:3], points[1:]), expected.diag(1))
    left, right = geometry.factors(directions, radius)
    units = expected / geometry.unit
    torch.testing.assert_close(-left @ right.T, units.cosh() if c else 1 + units**2 / 2)
    tangents = torch.from_numpy(tangent_vectors(points.numpy(), c))
    torch.testing.assert_close(geometry.exp(tangents), points.float())

    x, y = points[1], points[2]
    top = (1 + 2 * c * x @ y + c * y @ y) * x + (1 - c * x @ x) * y
    total = top / (1 + 2 * c * x @ y + c**2 * (x @ x) * (y @ y))
    assert path_sums(points.numpy(), np.array([[1, MASKED, 2]]), c)[0] == pytest.approx(
        total.numpy()
    )
