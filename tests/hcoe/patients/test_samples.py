import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hcoe.patients import cohort as cohorts
from hcoe.patients import samples
from hcoe.patients.cohort import DAY
from tests.cohorts import INFINITY, cohort_of, outcomes, sets_of, visit

STAYS = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 40), st.integers(0, 12), st.booleans()),
    min_size=1,
    max_size=25,
)


def with_own_codes(stays):
    """Visit n of the cohort has the diagnosis 2n and the drug 2n + 1, which no other has."""
    ordered = sorted((patient, start, start + days, stay) for patient, start, days, stay in stays)
    visits = [visit(*row[:3], {2 * n, 2 * n + 1}, stay=row[3]) for n, row in enumerate(ordered)]
    return ordered, cohort_of(visits, drugs=range(1, 2 * len(visits), 2))


def leaving(ordered):
    """The stays that do not end within another."""
    return [
        own
        for own, (patient, _, end, stay) in enumerate(ordered)
        if stay and not any(p == patient and s < end < e and y for p, s, e, y in ordered)
    ]


def labelled(task, *visits, **options):
    cohort = cohort_of(visits, **options)
    return outcomes(task(cohort, samples.discharges(cohort)))


@given(STAYS)
def test_no_later_visit_is_in_the_features(stays):
    ordered, cohort = with_own_codes(stays)
    found = samples.discharges(cohort)
    assert found.visit.tolist() == leaving(ordered)
    for own, history in zip(found.visit, sets_of(found.history()), strict=True):
        patient, start, end, _ = ordered[own]
        known = [
            n for n, (p, s, e, _) in enumerate(ordered) if p == patient and s < start and e <= end
        ]
        assert history == {2 * n + drug for n in (*known, own) for drug in (0, 1)}


@given(STAYS, st.booleans())
def test_a_visits_own_drugs_are_not_features_for_them(stays, current):
    ordered, cohort = with_own_codes(stays)
    expected = {}
    for own, (patient, start, _, _) in enumerate(ordered):
        over = [n for n, (p, s, e, _) in enumerate(ordered) if p == patient and s < start >= e]
        if codes := {2 * n + drug for n in over for drug in (0, 1)} | (
            {2 * own} if current else set()
        ):
            expected[own] = codes
    found = samples.drugs(cohort, current)
    assert dict(zip(found.visit, sets_of(found.history()), strict=True)) == expected
    assert sets_of(found.labels) == [{own} for own in expected]


@given(STAYS)
def test_readmission_against_a_search(stays):
    ordered, cohort = with_own_codes(stays)
    expected = {
        own: any(p == patient and s > start and 0 <= s - end <= 15 and y for p, s, _, y in ordered)
        for own, (patient, start, end, _) in enumerate(ordered)
        if own in leaving(ordered)
    }
    assert outcomes(samples.readmission(cohort, samples.discharges(cohort))) == expected


def test_histories_are_the_same_in_small_parts(monkeypatch):
    _, cohort = with_own_codes([(n % 3, n, 1, True) for n in range(60)])
    whole = sets_of(cohort.known_at_discharge(np.arange(60)))
    monkeypatch.setattr(cohorts, "_PAIRS_AT_ONCE", 7)
    assert sets_of(cohort.known_at_discharge(np.arange(60))) == whole


@pytest.mark.parametrize("task", [samples.mortality, samples.readmission])
def test_a_stay_that_ends_in_death_is_no_sample(task):
    stays = visit(0, 0, 1, {0}, death=9), visit(0, 5, 9.5, {1}, death=9, fatal=True)
    assert labelled(task, *stays) == {0: True}


def test_the_windows_edges():
    dying = (visit(n, 0, 1.9, {0}, death=day) for n, day in enumerate((1, 91, 92, INFINITY)))
    assert labelled(samples.mortality, *dying) == {0: True, 1: True, 2: False, 3: False}
    for gap, expected in ((15, True), (15 + 60 / DAY, False)):
        stays = visit(0, 0, 2, {0}), visit(0, 2 + gap, 30, {0})
        assert labelled(samples.readmission, *stays) == {0: expected, 1: False}


def test_a_window_that_outlasts_the_data_gives_no_sample_whatever_happens():
    stays = visit(0, 0, 10, {0}), visit(1, 0, 11, {0}), visit(2, 0, 11, {0}, death=12)
    assert labelled(samples.mortality, *stays, until=100) == {0: False}


def test_a_visit_with_no_end_is_in_no_history():
    cohort = cohort_of([visit(0, 0, INFINITY, {0}), visit(0, 5, 6, {1})])
    assert sets_of(samples.discharges(cohort).history()) == [{1}]


def test_rare_drugs_are_in_ten_to_twenty_visits():
    counts = (9, 10, 20, 21)
    visits = [visit(n, 0, 1, {4, *(d for d in range(4) if n < counts[d])}) for n in range(21)]
    assert samples.rare_drugs(cohort_of(visits, drugs=range(4))).tolist() == [0, 1, 1, 0]
