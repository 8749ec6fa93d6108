"""MIMIC-IV's demo and Synthea's sample. They need KG_TEST_DATA, as test_real_files.py does."""

from collections import defaultdict

import pytest

from hcoe.patients import samples
from kg.readers.patients.records import read_records
from kg.terminology.codes import official_code
from tests.cohorts import codes_by_visit
from tests.test_real_notes import HOSPITAL, rows


@pytest.fixture(scope="module")
def drug_map(real_data):
    return next(real_data.glob("drugs/ndc_map*"))


@pytest.fixture(scope="module")
def demo(real_data, drug_map):
    return read_records(real_data / "mimic-iv-demo-2.2", drug_map)


def test_the_demos_outcomes(demo):
    discharged = samples.discharges(demo.cohort)
    assert (demo.cohort.patients, len(demo.visits), len(discharged)) == (100, 275, 260)
    assert samples.mortality(demo.cohort, discharged).labels.nnz == 25
    assert samples.readmission(demo.cohort, discharged).labels.nnz == 38


def test_the_demos_codes(demo, real_data):
    expected = defaultdict(set)
    tables = {"diagnoses": ("ICD9CM", "ICD10CM"), "procedures": ("ICD9PROC", "ICD10PCS")}
    for name, systems in tables.items():
        for row in rows(real_data / HOSPITAL / f"{name}_icd.csv.gz"):
            system = systems[row["icd_version"] == "10"]
            expected[row["hadm_id"]].add(f"{system}:{official_code(system, row['icd_code'])}")
    found = codes_by_visit(demo).items()
    assert {key: {c for c in codes if c[:3] == "ICD"} for key, codes in found} == expected
    drugs = {key.removeprefix("ATC:") for key in demo.codes["id"]}
    assert {"B01AB01", "J01XA01", "H02AB02", "J01EE01"} < drugs
    # Heparin, vancomycin and aspirin for the eye or the mouth, which nobody was given.
    assert not {"S01XA14", "S01AA28", "A01AD05"} & drugs


def test_synthea(real_data, drug_map):
    records = read_records(real_data / "synthea", drug_map)
    assert (records.cohort.patients, records.absent) == (111, {})
    assert records.codes.filter(id="SNOMED:44054006")["name"].item() == "Diabetes mellitus type 2"
    assert "ATC:A10BA02" in records.codes["id"]
    for tally in records.rows.values():
        assert tally.pop("all") == sum(n for key, n in tally.items() if key != "doubtful")
