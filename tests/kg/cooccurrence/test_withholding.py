"""No count that `min_count` hides can be had by subtracting those that are shown."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.cooccurrence.statements import corpus_edges
from kg.cooccurrence.withholding import without_telling_edges
from tests.corpora import brute_force, notes_in, written

DAYS = {"early": "2150-03-02 09:00", "late": "2150-03-10 09:00", "neither": "2150-04-01 09:00"}


def counted(folder, notes, min_count=3):
    """From (patient, stage, codes), each edge's count by its stratum and codes."""
    stay = "2150-03-01 08:00,2150-03-11 08:00"
    rows = [
        f"n{number},p{patient},s{patient},{DAYS[stage]},{stay},{code}"
        for number, (patient, stage, codes) in enumerate(notes)
        for code in codes
    ]
    header = "note_id,subject_id,hadm_id,charttime,admittime,dischtime,code"
    path = written(folder, "notes.csv", header, *rows)
    edges, left_out = corpus_edges(notes_in(path, system="WARD", min_count=min_count))
    found = edges.select("stratum", "start", "end", "count").iter_rows()
    return {(stratum, a[-1] + b[-1]): count for stratum, a, b, count in found}, left_out


def each(patients, stage, codes="ab"):
    return [(patient, stage, codes) for patient in patients]


@pytest.mark.parametrize(
    ("early", "late", "neither", "shown"),
    [
        ([1, 2, 3], [4], [], {"all": 4}),
        ([4], [1, 2, 3], [], {"all": 4}),
        ([1, 2, 3], [4, 4, 4, 4], [], {"all": 7}),  # many notes of one patient
        ([1, 2, 3], [], [4], {"all": 4}),
        ([1, 2, 3], [], [], {"all": 3, "early": 3}),  # none tells of no one
        ([1, 2, 3], [4], [5, 6], {"all": 6, "early": 3}),  # the rest cannot be told apart
        ([1, 2, 3], [1, 2, 3], [], {"all": 6, "early": 3, "late": 3}),
        ([1, 2, 3], [1, 2, 3], [4], {"all": 7, "early": 3}),
        ([1, 2, 3], [1, 2, 3], [4, 5, 6], {"all": 9, "early": 3, "late": 3}),
    ],
)
def test_a_count_is_hidden_where_the_rest_is_of_few_patients(tmp_path, early, late, neither, shown):
    apart = [note for stage in DAYS for code in "ab" for note in each([7, 8, 9], stage, code)]
    notes = [*each(early, "early"), *each(late, "late"), *each(neither, "neither"), *apart]
    assert counted(tmp_path, notes)[0] == {(stratum, "ab"): n for stratum, n in shown.items()}


def test_npmi_does_not_give_away_a_concepts_hidden_count(tmp_path):
    notes = [*each([1, 2, 3], "early", "abc"), (4, "late", "a")]
    edges, left_out = counted(tmp_path, notes)
    assert [pair for stratum, pair in edges if stratum == "early"] == ["bc"]
    reason = "early pairs that would give away a count of fewer than 3 patients (`min_count=`)"
    assert left_out == {reason: 2}


note = st.tuples(
    st.integers(0, 4), st.sampled_from(list(DAYS)), st.sets(st.sampled_from("abc"), min_size=2)
)


@given(st.lists(note, min_size=8, max_size=20))
def test_against_brute_force(tmp_path_factory, notes):
    edges, _ = counted(tmp_path_factory.mktemp("notes"), notes, min_count=2)
    everything = brute_force([(patient, codes) for patient, _, codes in notes], 2)
    assert {tuple(pair) for stratum, pair in edges if stratum == "all"} == set(everything)
    for codes in ("ab", "ac", "bc", "a", "b", "c"):
        shown = {s for s, pair in edges if s != "all" and set(codes) <= set(pair)}
        for known in (shown, *({stratum} for stratum in shown)) if shown else ():
            rest = {p for p, stage, held in notes if stage not in known and set(codes) <= held}
            assert len(rest) != 1


def test_a_stored_corpus_loses_the_edges_that_tell():
    counts = {
        "late hidden": (8, 7, None),
        "early hidden, in many notes": (20, None, 6),
        "only early": (5, 5, None),
        "both": (12, 6, 6),
        "one in neither": (13, 6, 6),
        "no total": (None, 6, None),
    }
    rows = [
        (pair, "other", stratum, count)
        for pair, found in counts.items()
        for stratum, count in zip(("all", "early", "late"), found, strict=True)
        if count
    ]
    edges = pl.DataFrame(rows, ["start", "end", "stratum", "count"], orient="row")
    lost = set(rows) - set(without_telling_edges(edges).iter_rows())
    assert {(pair, stratum) for pair, _, stratum, _ in lost} == {
        ("late hidden", "early"),
        ("early hidden, in many notes", "late"),
        ("one in neither", "late"),
    }
