import math

import pytest

from kg.cooccurrence.corpus import Corpus
from kg.errors import InputError, KgError
from kg.readers.inputs import read_inputs
from tests.corpora import held, notes_in, written
from tests.helpers import NOTES, edited, names, read, reasons

PRESSURE, SUGAR = "SNOMED:38341003", "SNOMED:44054006"


def test_distemist_counts_each_concept_once_in_a_note():
    parsed = read(NOTES, notes=Corpus("cases", min_count=2))
    (edge,) = parsed.statements.edges.to_dicts()
    assert (edge["start"], edge["end"], edge["count"]) == (PRESSURE, SUGAR, 2)
    assert (edge["corpus"], edge["stratum"]) == ("cases", "all")
    # Four notes: pressure in two, sugar in three, both in two.
    assert edge["npmi"] == pytest.approx(math.log(0.5 / (0.5 * 0.75)) / -math.log(0.5))
    assert names(parsed) == {PRESSURE: None, SUGAR: None}
    assert reasons(parsed) == {
        "annotations without a code": 1,
        "concepts in fewer than 2 notes (`min_count=`)": 1,
        "pairs in fewer than 2 notes (`min_count=`)": 1,
    }
    assert "195967001" not in repr(parsed.unused)


def test_text_is_a_name_only_on_request():
    parsed = read(NOTES, notes=Corpus("cases", min_count=2, name_column="Span"))
    assert names(parsed) == {PRESSURE: None, SUGAR: "sugar"}  # one note says "high pressure"


def test_a_total_row_is_no_note(tmp_path):
    totalled = edited(NOTES, tmp_path, "NOMAP\tNOMAP\n", "NOMAP\tNOMAP\nTotal\t7\n")
    clean, parsed = (read(path, notes=Corpus("cases", 1)) for path in (NOTES, totalled))
    assert parsed.statements.digest() == clean.statements.digest()
    assert reasons(parsed) == {"annotations without a code": 2}


@pytest.mark.parametrize("column", ["filename", "absent"])
def test_the_name_column_must_hold_names(column):
    with pytest.raises(InputError, match="no column of names"):
        read(NOTES, notes=Corpus("cases", name_column=column))


@pytest.mark.parametrize(("patients", "edges"), [("aaaaaa", 0), ("aabcdd", 0), ("aabcde", 1)])
def test_by_default_a_pair_needs_five_patients(tmp_path, patients, edges):
    rows = [f"{n},{who},{code}" for n, who in enumerate(patients) for code in ("e119", "I10")]
    (tmp_path / "notes.csv").write_text("\n".join(["note_id,subject_id,code", *rows]))
    parsed = read(tmp_path / "notes.csv", notes=Corpus("ward"), system="ICD10CM")
    assert parsed.statements.edges["count"].to_list() == [5, 6] * edges  # the first is rounded
    assert len(names(parsed)) == 2 * edges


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
        ("note_id,code\n1,V01.0\n", "Give `system="),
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


def test_medprocner_shares_distemists_cases_and_its_word_for_the_text(tmp_path):
    procedures = written(
        tmp_path,
        "procedures.tsv",
        "filename\tlabel\tstart_span\tend_span\ttext\tcode",
        'case-4\tPROCEDIMIENTO\t1\t2\t"a ""scan"""\t77477000',
        "case-5\tPROCEDIMIENTO\t1\t2\tsomething\tNO_CODE",
    )
    notes = notes_in(NOTES, procedures, name_column="span", system="ICD10CM")
    assert held(notes)[0] == []
    assert held(notes)[-1] == ["SNOMED:77477000"]
    assert len(held(notes)) == 5
    assert notes.names()[-1] == 'a "scan"'


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["e11.9", "i10"], ["ICD10CM:E11.9", "ICD10CM:I10"]),
        (["e119", "c7a00"], ["ICD10CM:C7A.00", "ICD10CM:E11.9"]),
        (["bw03zzz", "bw20", "b020zzz"], ["ICD10PCS:B020ZZZ", "ICD10PCS:BW03ZZZ"]),
        (["e11.9", "b246", "b020zzz"], ["ICD10CM:E11.9", "ICD10PCS:B020ZZZ"]),
        (["bw03zzz", "0ttb", "0ttb0zz"], ["ICD10PCS:0TTB0ZZ", "ICD10PCS:BW03ZZZ"]),
    ],
)
def test_codiesp_has_no_header(tmp_path, codes, expected):
    path = written(tmp_path, "train.tsv", *(f"S0000-00000000000000001-1\t{code}" for code in codes))
    assert held(notes_in(path)) == [expected]
    with pytest.raises(InputError, match="Give `corpus="):
        read(path)


def test_any_table_of_codiesps_shape_is_read(tmp_path):
    path = written(tmp_path, "own.csv", "one,e11.9", "two,I10")
    assert held(notes_in(path)) == [["ICD10CM:E11.9"], ["ICD10CM:I10"]]


def test_mimics_visits_keep_diagnoses_and_procedures_apart(tmp_path):
    header = "subject_id,hadm_id,seq_num,icd_code,icd_version"
    written(tmp_path, "a.csv", header, "1,11,1,4019,9", "1,12,1,E119,10", "1,12,2,NoDx,10")
    dated = header.replace("icd_code", "chartdate,icd_code")
    written(tmp_path, "b.csv", dated, "1,11,1,2150-01-01,4019,9")
    notes = notes_in(tmp_path)
    assert held(notes) == [["ICD10CM:E11.9"], ["ICD9CM:401.9", "ICD9PROC:40.19"]]
    assert notes.summary() == {"name": "ward", "patients": 1, "notes": {"all": 2}, "neither": {}}
    with pytest.raises(InputError, match='Give `system="ICD9CM"` or `system="ICD9PROC"`'):
        notes_in(written(tmp_path, "a.csv", header, "1,11,1,4019,9"))


def test_syntheas_visits_have_no_strata_and_are_in_order(tmp_path):
    header = "START,PATIENT,ENCOUNTER,CODE,DESCRIPTION"
    conditions = (
        "2020-01-01,p,v1,44054006,Diabetes (disorder)",
        "2021-01-01,p,v0,195967001,A (mild)",
    )
    written(tmp_path, "conditions.csv", header, *conditions)
    written(tmp_path, "medications.csv", f"{header},DISPENSES", "2020-01-02,p,v1,860975,Pill,1")
    written(tmp_path, "observations.csv", f"{header},UNITS", "2020-01-02,p,,QALY,QALY,a")
    encounters = "v1,2020-01-01T10:00:00Z,2020-01-09T10:00:00Z,p,inpatient,32485007,Admission"
    written(
        tmp_path,
        "encounters.csv",
        "Id,START,STOP,PATIENT,ENCOUNTERCLASS,CODE,DESCRIPTION",
        encounters,
    )
    notes = notes_in(tmp_path, name_column="description")
    assert held(notes) == [["RxNorm:860975", SUGAR], ["SNOMED:195967001"]]
    assert notes.names().to_list() == ["Pill", "A (mild)", "Diabetes"]
    assert list(notes.strata()) == ["all"]
    assert notes.ids.gather(notes.concepts_after(0)).to_list() == ["SNOMED:195967001"]
    assert notes.concepts_after(1) is None
    assert notes_in(tmp_path).names().null_count() == 3


@pytest.mark.parametrize(
    ("row", "system", "expected"),
    [
        ("HP:0001250+icd10cm:i10,", None, ["HP:0001250", "ICD10CM:I10"]),
        ("44054006,http://snomed.info/sct", None, [SUGAR]),
        ("6809,rxnorm", "ICD10CM", ["RxNorm:6809"]),
        ("Her2+ a:b,", "WARD", ["WARD:Her2+ a:b"]),
        ("ward:1.10,", "WARD", ["WARD:1.10"]),
        ("ATC:a10,", "WARD", ["ATC:A10"]),
    ],
)
def test_any_system(tmp_path, row, system, expected):
    path = written(tmp_path, "notes.csv", "note_id,code,system", f"1,{row}")
    assert held(notes_in(path, system=system)) == [expected]


def test_columns_can_be_named(tmp_path):
    path = written(tmp_path, "t.csv", "Akte,Person,Dx,negated", "1,a,I10,0", "2,a,E119,TRUE")
    columns = {"document_column": "akte", "code_column": "DX", "patient_column": "Person"}
    notes = notes_in(path, system="ICD10CM", **columns)
    assert (held(notes), notes.summary()["patients"]) == ([[], ["ICD10CM:I10"]], 1)
    assert reasons(notes) == {"negated or hypothetical mentions": 1}
    with pytest.raises(InputError, match="`document_column=` and `code_column="):
        notes_in(path, system="ICD10CM")
    with pytest.raises(KgError, match="Check `patient_column="):
        notes_in(path, system="ICD10CM", **columns | {"patient_column": "Persn"})
    with pytest.raises(InputError, match="no column of names"):
        notes_in(path, system="ICD10CM", name_column="person", **columns)


def test_a_passage_is_no_name(tmp_path):
    path = written(tmp_path, "t.csv", "doc,sctid,text", f"1,44054006,{'Secret ' * 40}")
    assert notes_in(path, name_column="text").names().to_list() == [None]


def test_a_patient_column_in_one_file_needs_one_in_all(tmp_path):
    other = written(tmp_path, "t.csv", "doc,patient,sctid", "1,a,44054006")
    with pytest.raises(InputError, match="line 2: this note has no patient"):
        notes_in(other, NOTES)


DATED = "hadm_id,chartdate,icd_code,icd_version", "1,2150-01-01,4019,9"
MIMIC_III = "hadm_id,icd9_code", "1,4019"
MIMIC_IV = "subject_id,hadm_id,seq_num,chartdate,icd_code,icd_version", "1,1,1,2150-01-01,4019,9"
TYPO = "doc,icd_code,icd_version", *(f"1,36{n},9" for n in range(10, 30)), "1,36155,9"
STATED = "hadm_id,code,vocabulary", "1,4019,ICD-9"


@pytest.mark.parametrize(
    ("name", "lines", "system", "expected"),
    [
        ("diagnoses_icd (1)", DATED, None, "ICD9CM:401.9"),
        ("procedures_icd", DATED, "ICD9CM", "ICD9PROC:40.19"),
        ("cohort_processed", DATED, "ICD9CM", "ICD9CM:401.9"),
        ("surgery_idx", DATED, "ICD9PROC", "ICD9PROC:40.19"),
        ("dx_and_procedures", DATED, "ICD9CM", "ICD9CM:401.9"),
        ("DIAGNOSES_ICD", MIMIC_III, None, "ICD9CM:401.9"),
        ("PROCEDURES_ICD", MIMIC_III, "ICD9CM", "ICD9PROC:40.19"),
        ("ward", MIMIC_IV, "ICD9CM", "ICD9PROC:40.19"),
        ("ward", STATED, None, "ICD9CM:401.9"),
    ],
)
def test_icd9_diagnoses_and_procedures_are_told_apart(tmp_path, name, lines, system, expected):
    assert held(notes_in(written(tmp_path, f"{name}.csv", *lines), system=system)) == [[expected]]


@pytest.mark.parametrize(
    ("name", "lines", "system", "message"),
    [
        *((name, DATED, None, "nothing says") for name in ("ward", "processed", "post_procedure")),
        ("cut", ("doc,icd_code,icd_version", *(f"1,4{n:03},9" for n in range(300))), None, "Give"),
        ("ward", TYPO, None, "nothing says"),
        ("ward", TYPO, "ICD9PROC", "line 22: .* not a code of ICD9PROC"),
        ("procedures_icd", TYPO, None, "line 22: .* not a code of ICD9PROC"),
        ("wardProcedures", DATED, "ICD9CM", "its name speaks of procedures"),
        ("ward_dx", MIMIC_III, "ICD9PROC", "its name speaks of diagnoses"),
        ("procedures", STATED, None, "Give ICD9PROC as their system"),
    ],
)
def test_or_else_they_are_refused(tmp_path, name, lines, system, message):
    with pytest.raises(InputError, match=message):
        notes_in(written(tmp_path, f"{name}.csv", *lines), system=system)


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("concept_id", "44054006.0", ["SNOMED:44054006"]),
        ("code", "SCT:44054006+SCTID:44054006", ["SNOMED:44054006"]),
        ("cui", "c0011849+C0020538", ["UMLS:C0011849", "UMLS:C0020538"]),
        ("atc_code", "a10ba02", ["ATC:A10BA02"]),
        ("code,system", "4019,http://hl7.org/fhir/sid/icd-9-cm", ["ICD9CM:401.9"]),
        ("concept_id,assertion", "44054006,present\n1,38341003,absent", ["SNOMED:44054006"]),
        ("concept_id,negation", "44054006,false\n1,38341003,true", ["SNOMED:44054006"]),
    ],
)
def test_other_ways_to_write_a_mention(tmp_path, header, row, expected):
    assert held(notes_in(written(tmp_path, "a.csv", f"note_id,{header}", f"1,{row}"))) == [expected]


def test_an_organ_system_is_no_coding_system(tmp_path):
    path = written(tmp_path, "a.csv", "note_id,system,code", "1,cardiovascular,I10")
    with pytest.raises(InputError, match="line 2: the system cell names neither ICD10CM"):
        notes_in(path, system="ICD10CM")


def test_distemists_header_alone(tmp_path):
    path = written(tmp_path, "a.tsv", "filename\tmark\tlabel\toff0\toff1\tspan\tcode")
    with pytest.raises(InputError, match="no annotation with a code"):
        notes_in(path)


def test_annotations_with_an_unknown_document_column_are_no_vocabulary(tmp_path):
    written(tmp_path, "a.csv", "note_id,code", "1,I10")
    path = written(tmp_path, "b.csv", "chart,code,term", "7,B20,she has HIV")
    inputs = read_inputs([tmp_path], system="ICD10CM", notes=Corpus("ward"))
    assert (inputs.sources, list(inputs.passed_over)) == ([], [str(path)])
    with pytest.raises(InputError, match="give `document_column="):
        notes_in(path, system="ICD10CM")
