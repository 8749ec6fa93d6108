from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.errors import KgError
from kg.terminology.releases import checked_release, compare_releases, release_in, without_release

FIRST, LAST = date(1900, 1, 1), date(2099, 12, 31)


@pytest.mark.parametrize(
    ("name", "release"),
    [
        ("icd10cm_order_2026", "2026"),
        ("ccs_dx_icd10cm_2019_1", "2019.1"),
        ("WHO ATC-DDD 2026-04-25", "2026-04-25"),
        ("sct2_Concept_Snapshot_INT_20180731", "2018-07-31"),
        ("2018_I10gem", "2018"),
        ("CMS32_DESC_LONG_DX", "32"),
        ("wards_v1_10", "1.10"),
        ("wards_2026_v2", "2026.2"),
        ("wards 2026Q3", "2026.3"),
        ("icd10c-tabular-April-1-2026", "2026-04-01"),
        ("Wards Mar 2026", "2026-03"),
        ("wards_2026_September", "2026-09"),
        ("wards_202603", "2026-03"),
        ("wards_20260301120500", "2026-03-01.120500"),
        ("markers 2026", "2026"),
        ("MEDI-2_HPS", None),
        ("phecode12", None),
        ("hiv1 (2)", None),
        ("ward_120190", None),
    ],
)
def test_the_release_in_a_name(name, release):
    assert release_in(name) == release


@pytest.mark.parametrize(
    ("first", "second", "order"),
    [
        ("2026", "2019.1", 1),
        ("2025-01-16", "2025-10-01", -1),
        ("1.10", "1.9", 1),
        ("1", "1.1", -1),
        ("2026", "2026-04-01", 0),
        ("32", "2015", None),
        (None, "2015", None),
    ],
)
def test_the_order_of_releases(first, second, order):
    assert compare_releases(first, second) == order


@given(st.dates(FIRST, LAST), st.dates(FIRST, LAST))
def test_dated_names_are_ordered_as_their_dates(one, other):
    names = f"codes_{one:%Y%m%d}", f"Codes {other}"
    assert compare_releases(*map(release_in, names)) == (one > other) - (one < other)
    assert set(map(without_release, names)) == {"codes"}


def test_a_typed_release():
    assert [checked_release(text) for text in ("1.2", "v3", "FY2026")] == ["1.2", "3", "2026"]
    with pytest.raises(KgError, match="`release=` is 'latest'"):
        checked_release("latest")
