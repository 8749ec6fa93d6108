import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.suggestions.ancestor_index import AncestorIndex
from kg.suggestions.scoring import Categories, Scorer, best, symmetric

IDS = ["ICD10CM:A", "ICD10CM:B", "ICD10CM:C", "ICD10CM:D", "ICD9CM:E", "SNOMED:F"]


def scorer(notes=(9,) * 6, npmi=(), vectors=None, parents=(), categories=()):
    first, second, values = np.array([*npmi, (0, 0, 0)]).T
    edges = symmetric(first.astype(int), second.astype(int), values, len(IDS))
    hierarchy = AncestorIndex(IDS, [("IS_A", IDS[child], parent) for child, parent in parents])
    pairs = pl.DataFrame(categories, {"start": str, "end": str, "npmi": float}, orient="row")
    vectors = np.zeros((6, 1)) if vectors is None else vectors
    return Scorer(np.array(notes), edges, vectors, hierarchy, Categories.of(IDS, pairs))


def ranking(scorer, note, method="default"):
    return scorer.candidates[best(scorer.scores(method, np.array(note))[0], 10)].tolist()


@pytest.mark.parametrize(
    "evidence",
    [
        {"notes": (9, 9, 9, 20, 9, 9)},
        {"npmi": [(0, 3, 0.3), (0, 1, -0.9)]},
        {"categories": [(IDS[0], IDS[3], 0.3)]},
        {"categories": [(IDS[0], "ICD10CM:Z", 0.3), (IDS[3], "ICD10CM:Z", 0.3)]},
        {"parents": [(0, "p"), (3, "p"), (1, "q")]},
        {"vectors": np.eye(6)[[0, 1, 2, 0, 4, 5]]},
    ],
)
def test_each_kind_of_evidence_counts(evidence):
    assert ranking(scorer(), [0]) == [1, 2, 3, 5]
    assert ranking(scorer(**evidence), [0])[0] == 3


def test_the_other_icd_edition_and_rare_concepts_are_never_suggested():
    assert ranking(scorer(), [4]) == [5]
    assert ranking(scorer(), [0, 4]) == [1, 2, 3, 5]
    assert ranking(scorer(notes=(9, 0, 9, 9, 9, 9)), [5]) == [0, 2, 3, 4]


@given(st.integers(0, 1000))
def test_the_papers_method_is_the_cosine_to_the_mean(seed):
    vectors = np.random.default_rng(seed).normal(size=(6, 5))
    vectors[3] = 0
    mean = vectors[[0, 1]].mean(axis=0)
    cosines = [mean @ row / np.linalg.norm(mean) / np.linalg.norm(row) for row in vectors[[2, 5]]]
    (scores,) = scorer(vectors=vectors).scores("paper", np.array([0, 1]))
    assert scores == pytest.approx([-np.inf] * 2 + [cosines[0], -np.inf, -np.inf, cosines[1]], 1e-3)


@given(st.integers(0, 1000), st.sampled_from(["default", "paper", "popularity"]))
def test_a_hidden_concept_has_no_part_in_the_scores(seed, method):
    vectors = np.random.default_rng(seed).normal(size=(6, 5))
    full = scorer((5, 6, 7, 8, 9, 10), [(0, 1, 0.5), (1, 2, 0.2)], vectors, [(0, "p"), (2, "p")])
    note = np.array([0, 1, 4])
    for hidden, row in zip(note, full.scores(method, note, ~np.eye(3, dtype=bool)), strict=True):
        assert row == pytest.approx(full.scores(method, note[note != hidden])[0], abs=1e-5)


def test_ancestry_follows_every_parent_but_only_the_codes_own_category():
    edges = [("IS_A", *pair) for pair in ("ab", "bc", "cd", "ec", "ex", "fx", "gh")]
    hierarchy = AncestorIndex(list("abdefgz"), [*edges, ("GROUPED_IN", "b", "h")])
    related = {
        x + y
        for i, x in enumerate(hierarchy.ids)
        for j, y in enumerate(hierarchy.ids)
        if i < j and hierarchy.related(i, j)
    }
    assert related == {"ab", "ad", "ae", "bd", "be", "bg", "de", "ef"}
    assert hierarchy.nearest_shared(0, 3) == "c"
    assert hierarchy.placed.tolist() == [True, True, False, True, True, True, False]
