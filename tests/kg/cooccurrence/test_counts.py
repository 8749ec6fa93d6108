from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.cooccurrence import counts as counting
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.counts import Counts, Pairs, membership, npmi
from kg.cooccurrence.edges import choose_edges
from tests.corpora import brute_force

CONCEPTS = 7
note = st.tuples(st.integers(0, 3), st.lists(st.integers(0, CONCEPTS - 1), max_size=8))
corpora = st.lists(note, max_size=14).map(sorted)
block_sizes = st.sampled_from([1, 20, 10**6])


def counts_of(notes):
    rows = [row for row, (_, concepts) in enumerate(notes) for _ in concepts]
    columns = [concept for _, concepts in notes for concept in concepts]
    held = membership(np.array(rows), np.array(columns), (len(notes), CONCEPTS))
    return Counts(held, np.array([patient for patient, _ in notes]))


def table(pairs, values):
    keys = list(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    assert len(set(keys)) == len(keys)
    return dict(zip(keys, zip(pairs.count, values.round(9), strict=True), strict=True))


@given(corpora, block_sizes, st.integers(1, 4))
def test_against_brute_force(notes, size, min_count):
    counts = counts_of(notes)
    with patch.multiple(counting, BLOCK_STEPS=size, BLOCK_CELLS=size, _STEPS_PER_CUT=0):
        both_ways = Pairs.joined(list(counts.blocks())).once()
        for pairs in (Pairs.joined(list(counts.pairs())), both_ways):
            common = pairs[pairs.support >= min_count]
            assert table(common, counts.npmi(common)) == brute_force(notes, min_count)
    for concept in range(CONCEPTS):
        holders = [patient for patient, concepts in notes if concept in concepts]
        assert counts.alone[concept] == len(holders)
        assert counts.support[concept] == len(set(holders))


@given(corpora, block_sizes, st.integers(1, 2), st.integers(1, 4))
def test_an_edge_is_among_the_strongest_of_both_its_concepts(notes, size, min_count, cap):
    counts = counts_of(notes)
    with patch.object(counting, "BLOCK_CELLS", size):
        edges = choose_edges(counts, Corpus("ward", min_count, max_edges=cap))
    common = brute_force(notes, min_count)

    def strongest(concept):
        own = [pair for pair in common if concept in pair]
        return sorted(own, key=lambda pair: (-common[pair][1], -common[pair][0], pair))[:cap]

    kept = {pair: common[pair] for pair in common if all(pair in strongest(end) for end in pair)}
    assert table(edges.pairs, edges.npmi) == kept
    assert max(Counter(end for pair in kept for end in pair).values(), default=0) <= cap
    assert edges.capped == len(common) - len(kept)
    assert edges.rare == len(brute_force(notes)) - len(common)


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ([[0, 1], [0, 1]], 1),  # in every note
        ([[0, 1], [0, 1], [2]], 1),  # never apart
        ([[0, 1], [0], [1], []], 0),  # a note with one concept or none still counts
        ([[0, 1], [0], [0]], 0),  # one is in every note
        ([[0, 1], [0], [1]], np.log(3 / 4) / np.log(3)),
    ],
)
def test_the_edges_of_npmi(notes, expected):
    edges = choose_edges(counts_of(list(enumerate(notes))), Corpus("ward", 1))
    assert edges.npmi.tolist() == pytest.approx([expected])


def test_counts_of_many_notes_do_not_overflow():
    half, quarter = np.array([2_000_000], np.int32), np.array([1_000_000], np.int32)
    assert npmi(quarter, half, half, 4_000_000) == pytest.approx([0])
