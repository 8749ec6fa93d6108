import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from kg.cooccurrence.categories import category_edges
from kg.cooccurrence.counts import npmi
from kg.terminology.paths import category_of
from tests.corpora import notes_in, written


def edges_of(folder, visits, **choices):
    rows = (f"{n},{patient},{code}" for n, (patient, codes) in enumerate(visits) for code in codes)
    path = written(folder, "visits.csv", "note_id,patient_id,code", *rows)
    edges = category_edges(notes_in(path, system="ICD10CM", **choices))
    return {(a[8:], b[8:]): rest for a, b, *rest in edges["start", "end", "count", "npmi"].rows()}


@pytest.mark.parametrize(("seed", "least"), [(0, 1), (1, 3), (2, 5)])
def test_the_counts_are_those_of_the_visits_categories_rounded_down(tmp_path, seed, least):
    chance = random.Random(seed)
    codes = [f"J{category}.{digit}" for category in range(12, 19) for digit in range(4)]
    visits = [
        (
            chance.randrange(40),
            chance.sample(codes[(start := chance.randrange(20)) : start + 10], 3),
        )
        for _ in range(150)
    ]
    held = [(patient, sorted({code[:3] for code in own})) for patient, own in visits]
    alone, expected = Counter(code for _, own in held for code in own), {}
    for pair in combinations(sorted(alone), 2):
        patients = [patient for patient, own in held if set(pair) <= set(own)]
        counts = np.array([[len(patients)], [alone[pair[0]]], [alone[pair[1]]]]) // least * least
        if len(set(patients)) >= least and (value := npmi(*counts, len(visits))[0]) > 0:
            expected[pair] = [counts[0, 0], pytest.approx(value)]
    assert expected
    assert edges_of(tmp_path, visits, min_count=least) == expected


def test_rare_codes_add_up_and_no_subtraction_tells_their_count(tmp_path):
    common, others = [(n, ["I50.9", "N18.3"]) for n in range(10)], [(0, ["J45.909"])] * 20

    def with_rare(count):
        rare = [(100 + n, [f"I50.{n + 1}", "N18.4"]) for n in range(count)]
        return edges_of(tmp_path, [*common, *rare, *others[count:]], min_count=5)

    assert with_rare(0) == with_rare(1) == with_rare(4)
    assert with_rare(5)["I50", "N18"][0] == 15


def test_one_patients_many_visits_make_no_edge(tmp_path):
    visits = [(1, ["I50.9", "N18.3"])] * 10 + [(n, ["J45.909"]) for n in range(2, 12)]
    assert edges_of(tmp_path, visits, min_count=5) == {}


@pytest.mark.parametrize(
    ("key", "category"),
    [
        *(("ICD10CM:I50.22", "ICD10CM:I50"), ("ICD10CM:I10", "ICD10CM:I10")),
        *(("ICD9CM:E880.9", "ICD9CM:E880"), ("ICD10PCS:02100Z9", "ICD10PCS:021")),
        *(("ATC:A10BA02", "ATC:A10BA"), ("ATC:A10", None), ("SNOMED:44054006", None)),
    ],
)
def test_category_of(key, category):
    assert category_of(key) == category
