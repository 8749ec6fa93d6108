"""The published corpora against brute force. They need KG_TEST_DATA, as test_real_files.py does."""

import csv
import gzip
from collections import defaultdict

from kg.terminology.codes import official_code
from tests.corpora import brute_force, counted, edges_of, held, notes_in, written

HOSPITAL = "mimic-iv-demo-2.2/hosp"


def rows(path, **dialect):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def test_distemist_with_medprocner(real_data):
    paths = [*real_data.glob("notes/distemist_*"), *real_data.glob("notes/medprocner_*")]
    notes = defaultdict(set)
    for path in paths:
        quoting = csv.QUOTE_NONE if "distemist" in path.name else csv.QUOTE_MINIMAL
        for row in rows(path, delimiter="\t", quoting=quoting):
            codes = {code.strip() for code in row["code"].split("+")} - {"NOMAP", "NO_CODE", ""}
            notes[row["filename"].removeprefix("es-")] |= {f"SNOMED:{code}" for code in codes}
    reading = counted(*paths, min_count=2, max_edges=10_000)
    assert edges_of(reading) == brute_force(list(notes.items()), 2)


def test_codiesp(real_data):
    path, notes = real_data / "notes/trainD.tsv", defaultdict(set)
    for row in rows(path, delimiter="\t", fieldnames=["case", "code"]):
        code = row["code"].upper()
        # Some are padded for a seventh character that they lack, as T81.4XX is.
        code = code.rstrip("X") if len(code) == len("T81.4XX") else code
        notes[row["case"]].add(f"ICD10CM:{code.rstrip('.')}")
    assert edges_of(counted(path, min_count=5)) == brute_force(list(notes.items()), 5)


def test_mimics_pairs_need_five_patients_and_not_five_visits(real_data):
    path, visits = real_data / HOSPITAL / "diagnoses_icd.csv.gz", defaultdict(set)
    for row in rows(path):
        system = f"ICD{row['icd_version']}CM"
        code = official_code(system, row["icd_code"])
        visits[row["subject_id"], row["hadm_id"]].add(f"{system}:{code}")
    by_patient = brute_force([(patient, codes) for (patient, _), codes in visits.items()], 5)
    assert edges_of(counted(path, min_count=5)) == by_patient
    assert len(by_patient) < len(brute_force(list(visits.items()), 5)) / 2


def test_synthea(real_data):
    visits = defaultdict(set)
    systems = {
        "conditions.csv": "SNOMED",
        "procedures.csv.gz": "SNOMED",
        "medications.csv.gz": "RxNorm",
    }
    for name, system in systems.items():
        for row in rows(real_data / "synthea" / name):
            visits[row["PATIENT"], row["ENCOUNTER"]].add(f"{system}:{row['CODE']}")
    expected = brute_force([(patient, codes) for (patient, _), codes in visits.items()], 5)
    assert edges_of(counted(real_data / "synthea", min_count=5)) == expected


def test_discharge_summaries_are_early_only_when_read_literally(real_data, tmp_path):
    admissions = real_data / HOSPITAL / "admissions.csv.gz"
    lines = [
        f"{n},{s['hadm_id']},{s['dischtime'][:10]} 00:00:00,44054006"
        for n, s in enumerate(rows(admissions))
    ]
    path = written(tmp_path, "notes.csv", "note_id,hadm_id,charttime,concept_id", *lines)
    literal = notes_in(path, admissions=[admissions], literal_times=True).summary()
    assert (literal["notes"], literal["patients"]) == ({"all": 275, "early": 60, "late": 215}, 100)
    assert notes_in(path, admissions=[admissions]).summary()["notes"]["early"] == 0


def test_a_trainer_export(real_data):
    notes = notes_in(*real_data.glob("notes/medcat_*"))
    assert [len(ids) for ids in held(notes)] == [3, 3, 2]


def test_the_test_releases_successor(real_data, tmp_path):
    path = written(tmp_path, "notes.csv", "note_id,concept_id", "1,246188002+118225008")
    reading = counted(path, real_data / "rf2-dummy")
    assert list(edges_of(reading)) == [("SNOMED:118225008", "SNOMED:404684003")]
