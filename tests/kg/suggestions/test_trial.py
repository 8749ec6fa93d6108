import numpy as np
import pytest

from kg.suggestions.ancestor_index import AncestorIndex
from kg.suggestions.trial import Background, held_out, measure
from tests.corpora import notes_in, topical, written

METHODS = ["default", "popularity"]


def background(notes, from_notes=False):
    flags = np.zeros(len(notes.ids), bool)
    return Background(
        np.ones((len(flags), 1)), flags | from_notes, flags, AncestorIndex(notes.ids, [])
    )


def figures(notes):
    table = measure(notes, background(notes), METHODS)
    assert (
        (table["low"] <= table["value"] + 1e-9) & (table["value"] <= table["high"] + 1e-9)
    ).all()
    return {
        (method, metric): value
        for method, metric, value in table.select("method", "metric", "value").rows()
    }


def corpus(folder, codes_of, patients=50):
    rows = [
        f"{patient}-{day},{patient},2150-01-0{day},{code}"
        for patient in range(patients)
        for day in (1, 2)
        for code in codes_of(patient, day)
    ]
    return written(folder, "notes.csv", "note_id,patient,charttime,code", *rows)


def test_a_fifth_of_the_patients_are_held_out_whole(tmp_path):
    notes = notes_in(corpus(tmp_path, lambda *_: "ab"), system="WARD")
    testing, patient = held_out(notes), notes.documents["patient"].to_numpy()
    assert len(set(patient[testing])) == 10
    assert set(patient[testing]).isdisjoint(patient[~testing])


def test_nothing_is_learned_from_held_out_patients(tmp_path):
    path = corpus(tmp_path, lambda patient, _: [f"a{patient}", f"b{patient}"])
    assert set(figures(notes_in(path, system="WARD")).values()) == {0}


def test_figures_that_can_be_worked_out(tmp_path):
    path = corpus(tmp_path, lambda patient, day: ["a", "b", f"own{patient}"] if day == 1 else "ac")
    found = figures(notes_in(path, system="WARD", min_count=5))
    # Of five hidden concepts, a is first twice, b is first, c is behind b, and one is rare.
    assert found["popularity", "recall_at_10"] == found["any method, at best", "recall_at_10"] == 80
    assert found["popularity", "mrr"] == pytest.approx(100 * 3.5 / 5)
    assert found["popularity", "in_a_later_note"] == pytest.approx(10)


def test_the_default_finds_a_planted_pattern_that_popularity_misses(tmp_path):
    topical(tmp_path, 180)
    found = figures(notes_in(tmp_path / "notes.csv", system="WARD", min_count=5))
    assert found["default", "recall_at_10"] > 95
    assert found["popularity", "recall_at_10"] < 50
    gain = found["default", "mrr"] - found["popularity", "mrr"]
    assert found["default minus popularity", "mrr"] == pytest.approx(gain)


def test_a_rare_concept_has_no_name_from_the_notes_as_in_the_graph(tmp_path):
    notes = notes_in(corpus(tmp_path, lambda p, _: ["a", f"b{p}"], 5), system="WARD", min_count=5)
    assert background(notes, from_notes=True).scorer(notes).vectors[:, 0].tolist() == [1] + [0] * 5
