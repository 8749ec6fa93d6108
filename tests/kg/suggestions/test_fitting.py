import importlib
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse, special

from kg.suggestions.ancestor_index import AncestorIndex
from kg.suggestions.trial import Background, held_out
from tests.corpora import notes_in, topical
from tests.helpers import ROOT


@pytest.fixture
def fitting(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("suggestion_weights")


def test_the_weights_that_drew_the_cases_are_found_again(fitting):
    chance, weights = np.random.default_rng(0), np.array([0.5, 2, -1, 0, 1, 0])
    terms = chance.normal(size=(6, 5000, 6))
    terms[:, :, 0] = np.nan
    shares = special.softmax(np.tensordot(weights, terms[:, :, 1:], 1), axis=1)
    truth = 1 + chance.multinomial(1, shares).argmax(axis=1)
    assert fitting.fitted([[(terms, truth)]]) == pytest.approx(weights, abs=0.1)


def test_the_held_out_patients_have_no_say(fitting, tmp_path):
    topical(tmp_path)
    notes = notes_in(tmp_path / "notes.csv", system="WARD", min_count=2)
    none = np.zeros(len(notes.ids), np.bool_)
    background = Background(
        np.zeros((len(none), 1)), none, none, AncestorIndex(list(notes.ids), [])
    )
    altered = notes.held.toarray()
    altered[held_out(notes)] = 1
    cases = [
        list(fitting.training_cases(corpus, background))
        for corpus in (notes, replace(notes, held=sparse.csr_array(altered)))
    ]
    assert len(cases[0]) == 10
    np.testing.assert_equal(*cases)
