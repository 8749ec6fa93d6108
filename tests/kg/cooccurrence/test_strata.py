import pytest

from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.strata import EARLY, LATE, NO_LENGTH, OUTSIDE, STRADDLING, UNTIMED
from kg.errors import KgError
from tests.corpora import counted, edges_of, notes_in, shown_in_strata, topical, written

HEADER = "note_id,charttime,admittime,dischtime,code"
TEN_DAYS = "2150-03-01 12:00,2150-03-11 12:00"  # the cut is at noon on the 8th
TEN_HOURS = "2150-03-01 08:00,2150-03-01 18:00"


def place(folder, time, stay, **choices):
    rows = f"a,{time},{stay},ICD10CM:I10", f"b,,{TEN_DAYS},ICD10CM:I10"
    notes = notes_in(written(folder, "notes.csv", HEADER, *rows), **choices)
    placed = notes.documents["placement"].to_list()
    placed.remove(UNTIMED)
    return placed[0]


@pytest.mark.parametrize(
    ("time", "stay", "usual", "literal"),
    [
        ("2150-03-01 12:00", TEN_DAYS, EARLY, EARLY),
        ("2150-03-08 12:00:00", TEN_DAYS, EARLY, EARLY),
        ("2150-03-08 12:00:01", TEN_DAYS, LATE, LATE),
        ("2150-03-01 15:00", TEN_HOURS, EARLY, EARLY),
        ("2150-03-11 12:00", TEN_DAYS, LATE, LATE),
        ("2150-03-01 11:59", TEN_DAYS, OUTSIDE, EARLY),
        ("2150-03-11 12:01", TEN_DAYS, OUTSIDE, LATE),
        ("2150-02-28", TEN_DAYS, OUTSIDE, EARLY),
        ("2150-03-01", TEN_DAYS, EARLY, EARLY),
        ("2150-03-07", TEN_DAYS, EARLY, EARLY),
        ("2150-03-08", TEN_DAYS, STRADDLING, EARLY),
        ("2150-03-08 00:00:00", TEN_DAYS, STRADDLING, EARLY),
        ("2150-03-11 00:00:00", TEN_DAYS, LATE, LATE),
        ("2150-03-12", TEN_DAYS, OUTSIDE, LATE),
        ("2150-03-01 00:00:00", TEN_HOURS, STRADDLING, EARLY),
        ("2150-03-08", "2150-03-01 00:00,2150-03-11 00:00", LATE, EARLY),
        ("2150-03-08 12:00", "2150-03-01,2150-03-11", STRADDLING, LATE),
        ("2150-03-11 12:00", "2150-03-01,2150-03-11", LATE, LATE),
        ("2150-03-01 08:00", "2150-03-01 08:00,2150-03-01 08:00", NO_LENGTH, NO_LENGTH),
        ("2150-03-01 08:00", "2150-03-01 09:00,2150-03-01 07:00", NO_LENGTH, NO_LENGTH),
        ("2150-03-01 08:00", "2150-03-01 07:00,", UNTIMED, UNTIMED),
    ],
)
def test_a_notes_place_in_its_stay(tmp_path, time, stay, usual, literal):
    assert place(tmp_path, time, stay) == usual
    assert place(tmp_path, time, stay, literal_times=True) == literal


def test_the_cut_can_be_moved(tmp_path):
    assert place(tmp_path, "2150-03-07", TEN_DAYS, early_fraction=0.5) == LATE
    for fraction in (0, 1, 70, float("nan")):
        with pytest.raises(KgError, match="between 0 and 1"):
            Corpus("ward", early_fraction=fraction)


def test_each_stratum_has_its_own_marginals_and_its_own_patients(tmp_path):
    notes = topical(tmp_path)
    reading = counted(tmp_path / "notes.csv", system="WARD", min_count=5)
    for stratum, shown in shown_in_strata(notes).items():
        assert edges_of(reading, stratum) == shown != {}
    assert reading.summary["notes"] == {"all": 120, "early": 60, "late": 60}


def test_an_empty_stratum_has_no_edges_and_the_rest_is_counted(tmp_path):
    days = ["2150-03-11", "2150-03-10", "2150-03-08", "2150-04-01"]
    rows = [f"{n},{day},{TEN_DAYS},I10+E11.9" for n, day in enumerate(days)]
    reading = counted(written(tmp_path, "notes.csv", HEADER, *rows), system="ICD10CM")
    assert reading.summary["notes"] == {"all": 4, "early": 0, "late": 2}
    assert reading.summary["neither"] == {STRADDLING: 1, OUTSIDE: 1}
    assert reading.statements.edges.select("stratum", "count").drop_nulls().rows() == [
        ("all", 4),
        ("late", 2),
    ]
