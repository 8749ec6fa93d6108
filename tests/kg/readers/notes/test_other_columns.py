"""The columns of annotations and visits that no layout lists."""

import datetime
import json

import openpyxl
import pytest

from kg.cooccurrence.corpus import Corpus
from kg.errors import InputError, KgError
from kg.parsing.choices import Choices
from kg.parsing.questions import NEGATED, OF_OTHERS
from kg.readers.inputs import read_inputs
from tests.corpora import counted, edges_of, held, notes_in, written
from tests.helpers import names, reasons

PRESSURE, SUGAR, KIDNEY = "ICD10CM:I10", "ICD10CM:E11.9", "ICD10CM:N18.30"


def read(*paths, system="ICD10CM", corpus=None, **choices):
    notes = Corpus("ward", 1, **corpus or {})
    return read_inputs(paths, system=system, notes=notes, choices=Choices(**choices))


def mentions(folder, header, one, other):
    rows = f"1,a,I10,{one}", f"1,a,E11.9,{other}"
    return written(folder, "notes.csv", f"note_id,patient_id,code,{header}", *rows)


@pytest.mark.parametrize(
    ("header", "present", "other", "reason"),
    [
        ("negex", "False", "True", NEGATED),
        ("is_hypothetical", "", "1", NEGATED),
        ("polarity", "1", "-1", NEGATED),
        ("label", "1", "0", NEGATED),
        ("count", "3", "0", NEGATED),
        ("term_exists", "Y", "N", NEGATED),
        ("affirmed", "yes", "no", NEGATED),
        ("status", "", "Negated", NEGATED),
        ("verificationStatus", "confirmed", "refuted", NEGATED),
        ("anything", "PRESENT", "DEFINITE_NEGATED_EXISTENCE", NEGATED),
        ("label", "present", "ruled out", NEGATED),
        ("certainty", "certain", "possible", NEGATED),
        ("experiencer", "patient", "other", OF_OTHERS),
        ("subject", "patient", "family_member", OF_OTHERS),
        ("assertion", "present", "associated_with_someone_else", OF_OTHERS),
        ("isFamily", "False", "True", OF_OTHERS),
        ("about", "self", "Mother", OF_OTHERS),
        ("section_title", "Assessment and plan", "Family History", OF_OTHERS),
    ],
)
def test_a_mention_that_is_not_the_patients_own(tmp_path, header, present, other, reason):
    inputs = read(mentions(tmp_path, header, present, other))
    assert (held(inputs.notes), reasons(inputs.notes)) == ([[PRESSURE]], {reason: 1})
    assert inputs.remarks == []


@pytest.mark.parametrize(
    ("header", "present", "other"),
    [
        ("assertion", "1", "Secret"),
        ("status", "A", "Secret"),
        ("ontkend", "False", "True"),
        ("kontext", "Secret", "negated"),
        ("negation_score", "0.02", "0.93"),
        ("not_negated", "True", "False"),
        ("stelling", "aanwezig", "ontkend"),
        ("label", "PROBLEM", "NEG_PROBLEM"),
        ("term_modifiers", "", "negation=true"),
    ],
)
def test_a_status_that_is_not_understood_is_refused(tmp_path, header, present, other):
    path = mentions(tmp_path, header, present, other)
    with pytest.raises(InputError, match=f"`where='{header}=VALUE'`") as caught:
        read(path)
    assert "Secret" not in str(caught.value)
    assert held(read(path, where=[f"{header}={present}"]).notes) == [[PRESSURE]]


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("span", "pressure", "negative"),
        ("label", "DISEASE", "FINDING"),
        ("present_on_admission", "Y", "N"),
        ("is_primary", "1", "0"),
        ("died", "1", "1"),
        ("admission_type", "planned surgery", "planned surgery"),
        ("start", "0", "1"),
        ("count", "1", "2"),
    ],
)
def test_other_columns_change_nothing_and_the_lack_of_a_status_is_said(
    tmp_path, header, one, other
):
    inputs = read(mentions(tmp_path, header, one, other))
    assert (held(inputs.notes), inputs.tables[0].unused) == ([[SUGAR, PRESSURE]], [header])
    assert "no negation status" in inputs.remarks[0]


def test_a_status_is_judged_in_every_part_of_a_long_table(tmp_path, monkeypatch):
    monkeypatch.setattr("kg.parsing.table._ROWS_AT_ONCE", 2)
    rows = "1,I10,", "1,I10,", "2,I10,", "2,E11.9,negated"
    notes = read(written(tmp_path, "a.csv", "note_id,code,remark", *rows)).notes
    assert held(notes) == [[PRESSURE], [PRESSURE]]


def one_patients_notes(folder, header, value, name="notes.csv", notes=range(6)):
    rows = [f"{note},{value},{code}" for note in notes for code in ("B20", "F20.0")]
    return written(folder, name, f"note_id,{header},code", *rows)


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("pt_id", "p1"),
        ("Patient Number", "17"),
        ("person_source_value", "ab12"),
        ("subject", "S-01"),
        ("sleutel", "9f86d081"),
        ("name", "Secret"),
        ("unit_no", "X17"),
        ("who", "Mr Secret"),
    ],
)
def test_a_column_that_could_be_the_patient_is_refused_until_settled(tmp_path, header, value):
    path = one_patients_notes(tmp_path, header, value)
    with pytest.raises(InputError, match=f"`patient_column='{header}'`, or .*none") as caught:
        counted(path, system="ICD10CM", min_count=5)
    assert value not in str(caught.value).partition(".csv")[2]
    assert not edges_of(counted(path, system="ICD10CM", min_count=5, patient_column=header))
    assert edges_of(counted(path, system="ICD10CM", min_count=5, patient_column="none"))


@pytest.mark.parametrize(
    ("header", "value"),
    [("note_type", "discharge"), ("patient_age", "71"), ("written", "2024-03-02"), ("sx", "F")],
)
def test_an_attribute_is_no_patient(tmp_path, header, value):
    assert notes_in(one_patients_notes(tmp_path, header, value), system="ICD10CM").unit == "notes"


def test_the_patient_is_looked_for_across_files_and_in_the_tables_beside_them(tmp_path):
    files = [one_patients_notes(tmp_path, "key", "k1", f"{n}.csv", [n]) for n in range(2)]
    assert read(files[0]).notes.unit == "notes"
    with pytest.raises(InputError, match="'key' could be the patient"):
        read(*files)
    plain = written(tmp_path, "a.csv", "note_id,code", "1,B20", "2,B20")
    described = written(tmp_path, "b.csv", "note_id,key,date", "1,k1,2020-01-01", "2,k1,2020-01-02")
    with pytest.raises(InputError, match=r"b.csv: the column 'key'"):
        read(plain, corpus={"notes": [described]})
    chosen = {"notes": [described], "patient_column": "key"}
    assert read(plain, corpus=chosen).notes.summary()["patients"] == 1
    notes = [{"note_id": n, "key": "k1", "entities": [{"cui": "B20"}]} for n in (1, 2)]
    with pytest.raises(InputError, match="'key' could be the patient"):
        read(written(tmp_path, "c.json", json.dumps(notes)))


def test_the_notes_of_one_visit_are_one_patients(tmp_path):
    path = one_patients_notes(tmp_path, "hadm_id", "7")
    assert not edges_of(counted(path, system="ICD10CM", min_count=2))


def test_a_text_that_few_patients_have_is_no_name(tmp_path):
    rows = [f"{n},p{n},I10,{'pressure' if n > 1 else 'Secret'}" for n in range(5)]
    rows += [f"{n}.{k},p{n},E11.9,Secret {n}" for n in range(5) for k in range(4)]
    path = written(tmp_path, "a.csv", "note_id,patient_id,code,span", *rows)
    parsed = counted(path, system="ICD10CM", min_count=3, name_column="span")
    assert names(parsed) == {PRESSURE: "pressure", SUGAR: None}


@pytest.mark.parametrize(
    "header",
    [
        "visit_id,icd_code,icd_code_2,icd_code_3",
        "visit_id,code,secondary_code,other_diagnosis",
        "KEY,I10_DX1,I10_DX2,I10_DX3",
        "row,DIAG_01,DIAG_02,DIAG_03",
        "CLM_ID,PRNCPAL_DGNS_CD,ICD_DGNS_CD1,ICD_DGNS_CD2",
        "note_id,principal diagnosis,Diagnosis 1,Diagnosis 2",
    ],
)
def test_a_visits_codes_in_a_row(tmp_path, header):
    path = written(tmp_path, "a.csv", header, "1,E119,I10X,N18.30", "2,I10,-,", "3,,,")
    assert held(read(path).notes) == [[SUGAR, PRESSURE, KIDNEY], [PRESSURE]]


@pytest.mark.parametrize("system", [None, "ICD9CM", "ICD9"])
def test_procedures_beside_diagnoses(tmp_path, system):
    header = "id,age,sex,dx01,dx02,poa01,poa02,pc01,pc02,prday1,drg_code"
    rows = "1,71,F,4019,486-,Y,N,4019,,0,470", "2,71,F,25000,,Y,,640,,1,470"
    assert held(read(written(tmp_path, "a.csv", header, *rows), system=system).notes) == [
        ["ICD9CM:250.00", "ICD9PROC:64.0"],
        ["ICD9CM:401.9", "ICD9CM:486", "ICD9PROC:40.19"],
    ]


def test_each_row_may_have_its_own_edition(tmp_path):
    rows = "1,9,4019,,3961", "2,10,I10,E119,0DTJ0ZZ"
    path = written(tmp_path, "a.csv", "visit_id,icd_version,dx1,dx2,proc1", *rows)
    assert held(read(path, system=None).notes) == [
        [SUGAR, PRESSURE, "ICD10PCS:0DTJ0ZZ"],
        ["ICD9CM:401.9", "ICD9PROC:39.61"],
    ]


def test_columns_of_another_system_are_refused_until_settled(tmp_path):
    header = "DIAG_01,DIAG_02,OPERTN_01,OPERTN_02"
    path = written(tmp_path, "a.csv", header, "I10X,E119,K401,")
    with pytest.raises(InputError, match="'OPERTN_01' does not hold codes of ICD10"):
        read(path, system="ICD10")
    diagnoses = ["ICD10:E11.9", "ICD10:I10"]
    assert held(read(path, system="ICD10", ignored=["opertn*"]).notes) == [diagnoses]
    named = {"code_column": ["diag_01", "opertn_01=OPCS"]}
    assert held(read(path, system="ICD10", corpus=named).notes) == [[*diagnoses, "OPCS:K401"]]


def test_codes_under_an_unknown_header_are_refused_until_settled(tmp_path):
    path = written(tmp_path, "a.csv", "visit_id,code,neben", "1,I10,E11.9")
    with pytest.raises(InputError, match="'neben' holds codes of ICD10CM too"):
        read(path)
    assert held(read(path, corpus={"code_column": ["code", "neben"]}).notes) == [[SUGAR, PRESSURE]]
    with pytest.raises(InputError, match="'Nebendiagnose' holds codes"):
        read(written(tmp_path, "a.csv", "visit_id,code,Nebendiagnose", "1,I10,E119"))
    same = written(tmp_path, "a.csv", "visit_id,code,dotted,category", "1,E119,E11.9,E11")
    assert held(read(same).notes) == [[SUGAR]]


def test_joined_codes_and_placeholders(tmp_path):
    rows = '1,"I10, E11.9;N1830"', "2,UNK", "3,?", "4,XXXXX"
    notes = read(written(tmp_path, "a.csv", "note_id,code", *rows)).notes
    assert held(notes) == [[], [], [], [SUGAR, PRESSURE, KIDNEY]]
    assert reasons(notes) == {"annotations without a code": 3}


@pytest.mark.parametrize(
    ("name", "code", "system", "expected"),
    [
        ("medications", "860975", None, "RxNorm:860975"),
        ("immunizations", "140", None, "CVX:140"),
        ("drugs", "860975", "RxNorm", "RxNorm:860975"),
        ("medications", "A10BA02", "ATC", "ATC:A10BA02"),
        ("conditions", "I10", "ICD10CM", PRESSURE),
        ("conditions", "44054006", "RxNorm", "SNOMED:44054006"),
    ],
)
def test_syntheas_older_tables(tmp_path, name, code, system, expected):
    lines = "START,PATIENT,ENCOUNTER,CODE,DESCRIPTION", f"2010-01-01,p,e,{code},Something"
    assert held(read(written(tmp_path, f"{name}.csv", *lines), system=system).notes) == [[expected]]


def test_codiesps_x_files(tmp_path):
    rows = 'a\tDIAGNOSTICO\ti10\t"HTA\t1 4', "a\tPROCEDIMIENTO\tb020zzz\tTC\t5 7;9 11"
    path = written(tmp_path, "devX.tsv", *rows, "a\tPROCEDIMIENTO\tb020\tTC\t5 7")
    assert held(read(path, system=None).notes) == [[PRESSURE, "ICD10PCS:B020ZZZ"]]


ENTITIES = [
    {"cui": "I10", "meta_anns": {"Status": {"value": "Affirmed"}}},
    {"cui": "E11.9", "meta_anns": {"Aussage": {"value": "Negated"}}},
    {"cui": "N18.30", "is_family": True},
]


@pytest.mark.parametrize(
    "annotations",
    [ENTITIES, [ENTITIES], [dict(enumerate(ENTITIES))], {"entities": dict(enumerate(ENTITIES))}],
)
def test_medcat_service(tmp_path, annotations):
    results = [
        {"text": "Secret", "annotations": found, "footer": {"note_id": n, "patient_id": "a"}}
        for n, found in enumerate([annotations, []])
    ]
    inputs = read(written(tmp_path, "a.json", json.dumps({"result": results})))
    assert (held(inputs.notes), inputs.notes.summary()["patients"]) == ([[], [PRESSURE]], 1)
    assert inputs.remarks == []


def test_medcat_with_no_negation_status_is_said_to_have_none(tmp_path):
    note = {"entities": {"0": {"cui": "I10", "meta_anns": {}, "deleted": False}}}
    assert "no negation status" in read(written(tmp_path, "a.json", json.dumps(note))).remarks[0]


@pytest.mark.parametrize(
    "time",
    [
        *("2 Mar 2024 14:30", "02-MAR-24 2:30PM", "March 2nd, 2024, 2:30 PM", "02MAR2024:14:30:00"),
        *("Sat, 2 Mar 2024 14:30 GMT", "2024-Mar-02 14:30", "20240302 14:30", "45353.6041666667"),
        datetime.datetime(2024, 3, 2, 14, 30, 0, 1000),
    ],
)
def test_times_as_people_and_workbooks_write_them(tmp_path, time):
    book = openpyxl.Workbook()
    book.active.append(["note_id", "code", "charttime", "admittime", "dischtime"])
    book.active.append([1, "I10", time, datetime.date(2024, 3, 1), "9 March 2024"])
    book.save(tmp_path / "a.xlsx")
    moment = datetime.datetime(2024, 3, 2, 14, 30, tzinfo=datetime.UTC).timestamp()
    documents = read(tmp_path / "a.xlsx").notes.documents
    assert documents.select("time", "placement").row(0) == (moment, "early")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"early_fraction": 0.5}, "`early_fraction=` is for notes with a time"),
        ({"literal_times": True}, "`literal_times=True` is for notes with a time"),
        ({"patient_column": "none"}, "the notes name their patients"),
    ],
)
def test_an_option_without_effect_is_refused(tmp_path, choices, message):
    with pytest.raises(KgError, match=message):
        read(mentions(tmp_path, "span", "a", "b"), corpus=choices)


def test_rows_of_two_sheets_are_different_visits(tmp_path):
    book = openpyxl.Workbook()
    for title, codes in (("2023", ["I10", "E11.9"]), ("2024", ["I10", "N18.30"])):
        sheet = book.create_sheet(title)
        sheet.append(["dx1", "dx2"])
        sheet.append(codes)
    book.save(path := tmp_path / "visits.xlsx")
    assert sorted(held(read(path).notes)) == [[SUGAR, PRESSURE], [PRESSURE, KIDNEY]]


def test_a_header_that_is_shaped_like_a_code_is_no_code(tmp_path):
    path = written(tmp_path, "visits.csv", "visit_id,dx1", "1,I10", "1,E11.9")
    with pytest.raises(InputError, match="`code_column=`"):
        read(path)
    assert held(read(path, corpus={"code_column": "dx1"}).notes) == [[SUGAR, PRESSURE]]
