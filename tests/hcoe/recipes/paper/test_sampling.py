from collections import Counter

import networkx as nx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hcoe.data.pairs import NONE
from hcoe.recipes.paper.sampling import TripletSampler

# Edges run from a larger number to a smaller, so they cannot make a cycle.
dags = st.sets(
    st.tuples(st.integers(0, 14), st.integers(0, 14)).filter(lambda e: e[0] > e[1]), min_size=1
)


def sampler_for(edges, sibling_share):
    closure = nx.transitive_closure_dag(nx.DiGraph(list(edges)))
    tensors = (torch.tensor(sorted(pairs)).T for pairs in (edges, closure.edges))
    return TripletSampler(*tensors, sibling_share), closure


@given(dags, st.sampled_from([0.0, 0.5, 1.0]))
def test_a_negative_is_never_the_anchor_its_ancestor_or_its_descendant(edges, share):
    sampler, closure = sampler_for(edges, share)
    many = torch.tensor(sorted(edges) * 20).T
    for child, parent, *negatives in sampler.triplets(many, torch.Generator()).tolist():
        assert (child, parent) in edges
        for anchor, negative in zip((child, parent), negatives, strict=True):
            allowed = set(closure) - {anchor, *nx.all_neighbors(closure, anchor)}
            assert negative in (allowed or {NONE})


@pytest.mark.parametrize(
    ("share", "expected"),
    [
        (0.0, {20: 0.25, 30: 0.25, 40: 0.25, 50: 0.25}),
        (0.5, {20: 0.625, 30: 0.125, 40: 0.125, 50: 0.125}),
        (1.0, {20: 1.0}),
    ],
)
def test_negatives_are_siblings_or_uniform_over_the_unrelated(share, expected):
    sampler, _ = sampler_for({(10, 0), (20, 0), (30, 20), (50, 40), (60, 10)}, share)
    drawn = sampler.negatives(torch.full((20_000,), 10), torch.Generator().manual_seed(0))
    shares = {node: count / 20_000 for node, count in Counter(drawn.tolist()).items()}
    assert shares == pytest.approx(expected, abs=0.015)
