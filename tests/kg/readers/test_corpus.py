import math

import pytest

from kg.errors import InputError
from kg.readers.corpus import Corpus
from tests.helpers import NOTES, edited, names, read, reasons

PRESSURE, SUGAR = "SNOMED:38341003", "SNOMED:44054006"


def test_distemist_counts_each_concept_once_in_a_note():
    reading = read(NOTES, notes=Corpus("cases", min_count=2))
    (edge,) = reading.statements.edges.to_dicts()
    assert (edge["start"], edge["end"], edge["count"]) == (PRESSURE, SUGAR, 2)
    assert (edge["corpus"], edge["stratum"]) == ("cases", "all")
    # Four notes: pressure in two, sugar in three, both in two.
    assert edge["npmi"] == pytest.approx(math.log(0.5 / (0.5 * 0.75)) / -math.log(0.5))
    assert names(reading) == {PRESSURE: None, SUGAR: None}
    assert reasons(reading) == {
        "annotations without a code": 1,
        "concepts in fewer than 2 notes (--min-count)": 1,
        "pairs in fewer than 2 notes (--min-count)": 1,
    }
    assert "195967001" not in repr(reading.unused)


def test_text_is_a_name_only_on_request():
    reading = read(NOTES, notes=Corpus("cases", min_count=2, name_column="Span"))
    assert names(reading) == {PRESSURE: "high pressure", SUGAR: "sugar"}


def test_a_total_row_is_no_note(tmp_path):
    totalled = edited(NOTES, tmp_path, "NOMAP\tNOMAP\n", "NOMAP\tNOMAP\nTotal\t7\n")
    clean, reading = (read(path, notes=Corpus("cases", 1)) for path in (NOTES, totalled))
    assert reading.statements.digest() == clean.statements.digest()
    assert reasons(reading) == {"annotations without a code": 2}


@pytest.mark.parametrize("column", ["filename", "absent"])
def test_the_name_column_must_hold_names(column):
    with pytest.raises(InputError, match="no column of names"):
        read(NOTES, notes=Corpus("cases", name_column=column))


@pytest.mark.parametrize(("patients", "edges"), [("aaaaaa", 0), ("aabcdd", 0), ("aabcde", 1)])
def test_by_default_a_pair_needs_five_patients(tmp_path, patients, edges):
    rows = [f"{n},{who},{code}" for n, who in enumerate(patients) for code in ("e119", "I10")]
    (tmp_path / "notes.csv").write_text("\n".join(["note_id,subject_id,code", *rows]))
    reading = read(tmp_path / "notes.csv", notes=Corpus("ward"), system="ICD10CM")
    assert reading.statements.edges["count"].to_list() == [6] * edges
    assert len(names(reading)) == 2 * edges


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("195967002", "line 7: '195967002' fails SNOMED's check digit"),
        ("1.96E+08", r"line 7: '1.96E\+08' .* spreadsheet"),
        ("Mr Secret", "line 7: the code cell is not a code"),
        ("Secret: 12", "line 7: the code's system is unknown"),
    ],
)
def test_a_bad_code_is_refused_without_repeating_the_note(tmp_path, new, message):
    with pytest.raises(InputError, match=message) as caught:
        read(edited(NOTES, tmp_path, "195967001", new), notes=Corpus("cases"))
    assert "Secret" not in str(caught.value)
    assert "case-3" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("note_id,code\n1,V01.0\n", "Give --system"),
        ("note_id,sctid\n1,NOMAP\n", "no annotation has a code"),
        ('doc\ttext\tsctid\n1\t"a\t44054006\n2\tb"\t38341003\n', "line 2: a quote opens here"),
        ("note_id,concept_id\n,44054006\n", "line 2: the note_id cell is empty"),
        ("note_id,patient,sctid\n1,a,44054006\n1,b,44054006\n", "line 3: .* another patient"),
    ],
)
def test_nothing_is_guessed(tmp_path, text, message):
    (tmp_path / "notes.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "notes.csv", notes=Corpus("ward"))
