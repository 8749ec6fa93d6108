import gzip
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.errors import InputError
from kg.parsing import files
from tests.corpora import notes_in, written
from tests.helpers import reasons

ANNOTATIONS = (
    "note_id,start,end,concept_id",
    "a,180.0,190.0,44054006",
    "b,1,2,44054006",
    "c,1,2,38341003",
)
NOTES = (
    "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text",
    'a,1,11.0,DS,1,2150-03-02 00:00:00,,"Mr Secret,\n""well""\n1,2,3,4,5,6,7,8"',
    "b,1,12,DS,2,2151-03-11 00:00:00,,Mr Secret",
    "c,2,,RR,1,2150-03-02 10:00:00,,Mr Secret",
    "d,3,13,DS,1,2150-03-02 00:00:00,,not annotated",
)
ADMISSIONS = (
    "subject_id,hadm_id,admittime,dischtime",
    "1,11,2150-03-01 12:00:00,2150-03-11 12:00:00",
    "1,12,2151-03-01 12:00:00,2151-03-11 12:00:00",
)
SUMMARY = {
    "name": "ward",
    "patients": 2,
    "notes": {"all": 3, "early": 1, "late": 1},
    "neither": {"no time or no known stay": 1},
}


def challenge(folder, annotations=ANNOTATIONS, notes=NOTES, admissions=ADMISSIONS):
    return notes_in(
        written(folder, "annotations.csv", *annotations),
        notes=[written(folder, "discharge.csv", *notes)] if notes else [],
        admissions=[written(folder, "admissions.csv", *admissions)] if admissions else [],
    )


def test_notes_and_admissions_are_given_or_found_in_the_folder(tmp_path):
    notes = challenge(tmp_path)
    assert notes.summary() == notes_in(tmp_path).summary() == SUMMARY
    assert "Secret" not in repr(notes)


def test_a_large_table_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DECODED_BYTES", 10)
    monkeypatch.setattr("kg.parsing.table._ROWS_AT_ONCE", 1)
    assert challenge(tmp_path).summary() == SUMMARY
    (tmp_path / "discharge.csv").write_bytes(gzip.compress("\n".join(NOTES).encode("utf-16")))
    with pytest.raises(InputError, match="must be UTF-8"):
        notes_in(tmp_path)


def test_a_mimic_notes_id_gives_its_patient(tmp_path):
    rows = [f"1000000{number % 2}-DS-{number},1,2,44054006" for number in range(6)]
    assert challenge(tmp_path, (ANNOTATIONS[0], *rows), None, None).summary()["patients"] == 2


def test_notes_of_unknown_patients_are_not_taken_for_many_patients(tmp_path):
    notes = challenge(tmp_path, (*ANNOTATIONS, "x,1,2,44054006", "y,1,2,44054006"))
    assert notes.summary()["patients"] == 2
    assert reasons(notes) == {"notes of no known patient": 2}


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"notes": None}, "Give `notes="),
        ({"notes": ("note_id,text", "a,Mr Secret")}, "no subject_id, hadm_id or charttime"),
        ({"notes": (NOTES[0], NOTES[4])}, "none of the annotated notes"),
        ({"notes": (*NOTES, "a,2,11,DS,1,,,")}, "line 8: this note has another patient"),
        ({"notes": (*NOTES, "e,1.0E+07,11,DS,1,,,")}, "line 8: the patient's id is a rounded"),
        ({"notes": (*NOTES, "e,1,11,DS,1,Secret 12,,")}, "line 8: .* form 'xxxxxx 99'"),
        ({"notes": (*NOTES, "e,1,11,DS,1,2150-02-30,,")}, "line 8: .* form '9999-99-99'"),
        ({"notes": (*NOTES, "e,1,11,DS,1,3/4/2150,,")}, "line 8: .* the day or the month"),
        ({"admissions": ("hadm_id,admittime", "11,")}, "no column called 'dischtime'"),
        ({"admissions": (ADMISSIONS[0], "1,99,,")}, "none of the notes' admissions"),
        ({"admissions": (*ADMISSIONS, "1,11,2150-01-01,")}, "line 4: .* time of admission"),
    ],
)
def test_what_does_not_fit_is_refused_without_its_value(tmp_path, changed, message):
    with pytest.raises(InputError, match=message) as caught:
        challenge(tmp_path, **changed)
    assert not any(text in str(caught.value) for text in ("Secret", "2150"))


FORMS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S.000+00:00",
    "%Y/%m/%d %H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
]


def seconds(folder, *times):
    rows = [f"{number},1,{time},44054006" for number, time in enumerate(times)]
    notes = notes_in(written(folder, "times.csv", "note_id,patient,charttime,sctid", *rows))
    return notes.documents["time"].to_list()


@given(st.datetimes(datetime(1900, 1, 1), datetime(2250, 1, 1)), st.sampled_from(FORMS))
def test_times_as_people_write_them(tmp_path_factory, moment, form):
    moments = [moment.replace(microsecond=0), datetime(2260, 1, 31)]
    found = seconds(tmp_path_factory.mktemp("times"), *(f"{item:{form}}" for item in moments))
    assert found == [(item - datetime(1970, 1, 1)).total_seconds() for item in moments]


def test_offsets_are_taken_into_account(tmp_path):
    times = "1970-01-01T05:30+05:30", "1969-12-31 20:30-0330", "1970-01-01 01:00+01"
    assert seconds(tmp_path, *times) == [0, 0, 0]


def test_a_table_of_notes_may_have_distemists_prefix(tmp_path):
    path = written(tmp_path, "a.csv", "note_id,concept_id", "S1,44054006", "S2,38341003")
    notes = notes_in(path, notes=[written(tmp_path, "b.csv", "note_id,subject_id", "es-S1,7")])
    assert (list(notes.ids), notes.summary()["patients"]) == (["SNOMED:44054006"], 1)


def test_one_column_shows_the_order_of_day_and_month_for_the_file(tmp_path):
    header = "note_id,subject_id,hadm_id,charttime,concept_id"
    path = written(tmp_path, "a.csv", header, "1,7,1,2180-05-16 10:00,44054006")
    header, times = "subject_id,hadm_id,admittime,dischtime", "06/05/2180 22:23,17/05/2180 17:15"
    stays = written(tmp_path, "b.csv", header, f"7,1,{times}")
    assert notes_in(path, admissions=[stays]).summary()["notes"]["late"] == 1
    with pytest.raises(InputError, match=r"line 2: b\.csv gives .* to another patient"):
        notes_in(path, admissions=[written(tmp_path, "b.csv", header, f"8,1,{times}")])
