import operator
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


def counts_of(notes, size=CONCEPTS):
    rows = [row for row, (_, concepts) in enumerate(notes) for _ in concepts]
    columns = [concept for _, concepts in notes for concept in concepts]
    held = membership(np.array(rows), np.array(columns), (len(notes), size))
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
def test_the_strongest_of_both_concepts_stay_and_every_concept_keeps_one(
    notes, size, min_count, cap
):
    counts = counts_of(notes)
    with patch.object(counting, "BLOCK_CELLS", size):
        edges = choose_edges(counts, Corpus("ward", min_count, max_edges=cap))
    common, kept = brute_force(notes, min_count), table(edges.pairs, edges.npmi)
    degree = Counter(end for pair in kept for end in pair)

    def rivals(pair, beats):
        """The most that it has at one of its ends."""
        strength = common[pair][::-1]
        others = [
            other for other in common if other != pair and beats(common[other][::-1], strength)
        ]
        return max(sum(end in other for other in others) for end in pair)

    assert kept.items() <= common.items()
    assert set(degree) == {end for pair in common for end in pair}
    weak = [pair for pair in kept if rivals(pair, operator.gt) >= cap]
    strong = {end for pair in kept if pair not in weak for end in pair}
    assert not any(strong.issuperset(pair) for pair in weak)
    displaced = [pair for pair in common if pair not in kept and rivals(pair, operator.ge) < cap]
    assert len(displaced) <= sum(rivals(pair, operator.ge) >= cap for pair in kept)
    for crowded in (concept for concept in degree if degree[concept] > cap):
        assert any(crowded in pair and degree[sum(pair) - crowded] == 1 for pair in kept)
    assert edges.capped == len(common) - len(kept)
    assert edges.rare == len(brute_force(notes)) - len(common)


def degrees(notes, cap):
    size = max(map(max, notes)) + 1
    pairs = choose_edges(
        counts_of(list(enumerate(notes)), size), Corpus("ward", 1, max_edges=cap)
    ).pairs
    return np.bincount(np.append(pairs.first, pairs.second), minlength=size)


@pytest.mark.parametrize(("cap", "fewest"), [(1, 1), (3, 1), (100, 70)])
def test_equal_pairs_are_shared_out_among_all_concepts(cap, fewest):
    found = degrees([range(500)] * 2, cap)
    assert fewest <= found.min() <= found.max() <= cap


def test_only_the_hub_of_a_star_goes_past_the_cap():
    assert degrees([[0, leaf] for leaf in range(1, 9)], 3).tolist() == [8] + [1] * 8


def test_a_full_concept_gives_up_a_spare_edge_for_one_that_has_no_other():
    notes = [[0, 1, 2]] * 4 + [[0, 3], [3]]
    found = degrees(notes, 2)
    assert (found[0], found[3], sorted(found[1:3])) == (2, 1, [1, 2])


def test_a_concept_that_no_one_chooses_takes_its_best_partner_with_room():
    notes = [[0, 1]] * 4 + [[2, 3]] * 4 + [[4, 0]] * 2 + [[4, 5]] + [[5]] * 9 + [[5, 2]] * 6
    assert degrees(notes, 1).tolist() == [1] * 6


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
