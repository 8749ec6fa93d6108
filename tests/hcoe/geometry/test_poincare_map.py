import networkx as nx
import pytest
import torch

from hcoe.geometry.poincare import distances
from hcoe.geometry.poincare_map import accessibility, neighbour_preservation, poincare_map


def test_a_trees_distances_give_back_its_neighbours_and_branches():
    tree = nx.balanced_tree(3, 4)
    lengths = torch.tensor(nx.floyd_warshall_numpy(tree))
    order = torch.randperm(len(lengths), generator=torch.Generator().manual_seed(0))
    lengths, root = lengths[order][:, order], int(order.argmin())
    points = poincare_map(lengths, centre=root)
    assert points[root].norm() < 1e-9
    assert points.norm(dim=1).max() < 1
    assert neighbour_preservation(lengths, distances(points, points, 1), 3) > 0.6
    tops, deep = lengths[root] == 1, lengths[root] > 1
    branch = distances(points[deep], points[tops], 1).argmin(1)
    assert (branch == lengths[deep][:, tops].argmin(1)).double().mean() > 0.9
    assert torch.equal(points, poincare_map(lengths, centre=root))


@pytest.mark.parametrize("seed", range(3))
def test_accessibility_is_a_distribution_that_ignores_the_unit_and_joins_clusters(seed):
    points = torch.randn(60, 4, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    points[30:] += 100
    lengths = torch.cdist(points, points)
    found = accessibility(lengths)
    torch.testing.assert_close(found.sum(1), torch.ones(60, dtype=torch.float64))
    torch.testing.assert_close(found, accessibility(7 * lengths))
    assert (found.diagonal() == 0).all()
    assert 1e-9 < found[:30, 30:].sum(1).min() < found[:30, 30:].sum(1).max() < 0.01


def test_equally_far_points_are_equally_accessible():
    lengths = torch.tensor([[0.0, 1, 1], [1, 0, 1], [1, 1, 0]], dtype=torch.float64)
    torch.testing.assert_close(accessibility(lengths), lengths / 2)


def test_equal_points_get_a_finite_map():
    assert poincare_map(torch.zeros(3, 3, dtype=torch.float64)).isfinite().all()


def test_preservation_counts_shared_neighbours():
    before, after = (torch.tensor(x).double()[:, None] for x in ([0, 1, 10, 11], [0, 1, 3, 9]))
    assert neighbour_preservation(torch.cdist(before, before), torch.cdist(after, after), 1) == 0.75
