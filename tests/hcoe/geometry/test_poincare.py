import math
from functools import reduce

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hcoe.common.settings import MASKED
from hcoe.geometry.paths import clamped_share, path_sums
from hcoe.geometry.poincare import poincare_ball

seeds = st.integers(0, 2**31)
curvatures = st.sampled_from([1.0, 1 / 3, 1 / 256])


def points(seed, count, c, reach=0.9):
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(count, 6))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return torch.tensor(directions * rng.uniform(0, reach, (count, 1)) / math.sqrt(c))


def mobius(u, v, c):
    """Equation 3 of the paper."""
    uv, uu, vv = u @ v, u @ u, v @ v
    return ((1 + 2 * c * uv + c * vv) * u + (1 - c * uu) * v) / (1 + 2 * c * uv + c * c * uu * vv)


def summed(nodes, paths, c):
    return torch.from_numpy(path_sums(nodes.numpy(), paths.numpy(), c))


def add(u, v, c):
    return summed(torch.stack([u, v]), torch.tensor([[0, 1]]), c)[0]


@given(seeds, curvatures, st.lists(st.booleans(), min_size=5, max_size=5))
def test_path_sum_is_the_papers_formula_from_coarse_to_fine(seed, c, present):
    nodes = points(seed, 5, c, reach=0.7)
    expected = torch.zeros(6, dtype=torch.float64)
    for node, there in zip(nodes, present, strict=True):
        expected = mobius(expected, node, c) if there else expected
    path = torch.tensor([[row if there else MASKED for row, there in enumerate(present)]])
    torch.testing.assert_close(summed(nodes, path, c)[0], expected, rtol=1e-10, atol=1e-10)


@given(seeds, curvatures)
def test_gyrogroup_identities(seed, c):
    u, v, w = points(seed, 3, c)
    torch.testing.assert_close(add(-u, u, c), torch.zeros_like(u))
    torch.testing.assert_close(add(-u, add(u, v, c), c), v)
    torch.testing.assert_close(-add(u, v, c), add(-u, -v, c))
    gyrated = poincare_ball(c).gyration(u, v, w)
    torch.testing.assert_close(add(u, add(v, w, c), c), add(add(u, v, c), gyrated, c))


@given(seeds, curvatures)
def test_distance_is_the_acosh_formula_and_survives_translation(seed, c):
    u, v, w = points(seed, 3, c)
    ball = poincare_ball(c)
    x = 2 * c * (u - v).square().sum() / ((1 - c * u @ u) * (1 - c * v @ v))
    assert ball.dist(u, v).item() == pytest.approx(math.acosh(1 + x) / math.sqrt(c), rel=1e-10)
    torch.testing.assert_close(ball.dist(add(w, u, c), add(w, v, c)), ball.dist(u, v))


@given(seeds, curvatures)
def test_path_sums_are_geoopts_up_to_the_rim(seed, c):
    nodes = points(seed, 5, c, reach=0.99999)
    nodes[1:3] = nodes[0] / nodes[0].norm() * 0.9999 / math.sqrt(c)  # their sum is clamped
    expected = reduce(poincare_ball(c).mobius_add, nodes)
    torch.testing.assert_close(summed(nodes, torch.arange(5)[None], c)[0], expected)


def test_float32_nodes_are_summed_past_the_float32_clamp():
    ball = poincare_ball(1 / 256)
    node = ball.expmap0(torch.tensor([[15.0, 0.0]], dtype=torch.float64)).float()
    total = summed(node, torch.zeros(1, 5, dtype=torch.long), 1 / 256)
    assert ball.dist0(total).item() == pytest.approx(5 * 30, rel=1e-5)


def test_clamped_share_counts_sums_that_hit_the_rim():
    nodes = torch.tensor([[0.999, 0.0], [0.1, 0.0]], dtype=torch.float64)
    paths = torch.tensor([[0, 0, 0], [1, 1, 1], [0, MASKED, MASKED], [1, 0, 1]])
    assert clamped_share(summed(nodes, paths, 1.0).numpy(), 1.0) == 0.25
