import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hcoe.data.pairs import PairSet, WeightedPairs, matches

small = st.integers(0, 5)


@given(st.sets(st.tuples(small, small)))
def test_a_pair_set_holds_its_pairs_and_no_other(pairs):
    held = PairSet(torch.tensor(sorted(pairs), dtype=torch.long).view(-1, 2).T, 6)
    rows, columns = torch.cartesian_prod(torch.arange(6), torch.arange(-1, 6)).T
    expected = [pair in pairs for pair in zip(rows.tolist(), columns.tolist(), strict=True)]
    assert held.contains(rows, columns).tolist() == expected


@given(st.lists(small), st.lists(small))
def test_matches_are_those_of_a_nested_loop(left, right):
    i, j = matches(*(torch.tensor(values, dtype=torch.long) for values in (left, right)))
    expected = [(a, b) for a, x in enumerate(left) for b, y in enumerate(right) if x == y]
    assert list(zip(i.tolist(), j.tolist(), strict=True)) == expected


def test_weighted_draws_stay_in_their_row_and_follow_the_weights():
    pairs = WeightedPairs(torch.tensor([[2, 0, 2, 3], [7, 5, 8, 9]]), torch.tensor([1, 9, 3, 1]), 4)
    generator = torch.Generator().manual_seed(0)
    drawn = pairs.draw(torch.full((4000,), 2), generator)
    assert set(drawn.tolist()) == {7, 8}
    assert (drawn == 8).double().mean() == pytest.approx(0.75, abs=0.03)
    assert pairs.draw(torch.tensor([0, 3] * 50), generator).tolist() == [5, 9] * 50
