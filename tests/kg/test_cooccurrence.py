import math
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.cooccurrence import pair_statistics

notes = st.tuples(st.sampled_from("pqr"), st.lists(st.sampled_from("ABCDE"), max_size=7))


def statistics(corpus):
    rows = [
        (f"note {number}", patient, concept)
        for number, (patient, concepts) in enumerate(corpus)
        for concept in concepts or [None]
    ]
    schema = dict.fromkeys(("document", "patient", "concept"), pl.String)
    table = pair_statistics(pl.DataFrame(rows, schema, orient="row"))
    return {(a, b): (count, support, npmi) for a, b, count, support, npmi in table.iter_rows()}


@given(st.lists(notes, min_size=1, max_size=12))
def test_against_brute_force(corpus):
    def share(*wanted):
        return sum(set(wanted) <= set(concepts) for _, concepts in corpus) / len(corpus)

    found = statistics(corpus)
    assert set(found) == {pair for pair in combinations("ABCDE", 2) if share(*pair)}
    for (a, b), (count, support, npmi) in found.items():
        holders = [patient for patient, concepts in corpus if a in concepts and b in concepts]
        assert (count, support) == (len(holders), len(set(holders)))
        joint = share(a, b)
        expected = 1 if joint == 1 else math.log(joint / share(a) / share(b)) / -math.log(joint)
        assert npmi == pytest.approx(expected, abs=1e-12)


def test_independent_concepts_score_zero_and_inseparable_ones_score_one():
    found = statistics([("p", "ABC"), ("q", "AC"), ("r", "B"), ("s", "")])
    assert found["A", "B"][2] == pytest.approx(0)
    assert found["A", "C"][2] == pytest.approx(1)
