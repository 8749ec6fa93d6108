"""Building a cohort against a plain pandas version, by turns, on the same generated tables.

    python benchmarks/cohort.py [SCALE]

Both go from the gzip files to each visit's codes and its two binary labels. A SCALE of 1 is the
size of MIMIC-IV v3.1.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl
from counting import timed
from generated_hospital import DRUG_MAP, write
from scratch import print_table

from hcoe.common.sets import sizes
from hcoe.patients import samples
from kg.readers.patients.records import read_records

ROUNDS = 3
SYSTEMS = {
    "diagnoses_icd": {9: "ICD9CM:", 10: "ICD10CM:"},
    "procedures_icd": {9: "ICD9PROC:", 10: "ICD10PCS:"},
}


def plain(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """It reads only the columns that it needs, checks nothing, and leaves out the dots."""

    def read(name: str, *columns: str, **options: object) -> pd.DataFrame:
        return pd.read_csv(folder / "hosp" / f"{name}.csv.gz", usecols=columns, **options)

    times = ["admittime", "dischtime"]
    keys = ("subject_id", "hadm_id")
    visits = read("admissions", *keys, *times, "hospital_expire_flag", parse_dates=times)
    visits = visits.merge(read("patients", "subject_id", "dod", parse_dates=["dod"]))
    visits = visits.sort_values(["subject_id", "admittime"])
    following = visits.groupby("subject_id")["admittime"].shift(-1)
    visits["readmission"] = following - visits["dischtime"] <= pd.Timedelta(days=15)
    visits["mortality"] = (visits["dod"] - visits["dischtime"].dt.normalize()).dt.days <= 90

    parts = []
    for name, systems in SYSTEMS.items():
        table = read(name, "hadm_id", "icd_code", "icd_version", dtype={"icd_code": str})
        parts.append(table.assign(code=table["icd_version"].map(systems) + table["icd_code"]))
    drugs = pd.read_csv(folder / DRUG_MAP, usecols=["ndc", "atc5"], dtype=str).dropna()
    ndc = drugs["ndc"].str.split("-", expand=True)
    drugs["ndc"] = ndc[0].str.zfill(5) + ndc[1].str.zfill(4) + ndc[2].str.zfill(2)
    drugs["code"] = "ATC:" + drugs["atc5"]
    parts.append(read("prescriptions", "hadm_id", "ndc", dtype={"ndc": str}).merge(drugs))
    codes = pd.concat(part[["hadm_id", "code"]] for part in parts).drop_duplicates()
    return visits, codes[codes["hadm_id"].isin(visits["hadm_id"])]


def ours(folder: Path):
    return read_records(folder / "hosp", folder / DRUG_MAP)


def check(records, visits: pd.DataFrame, codes: pd.DataFrame) -> None:
    found = records.table().select(pl.col("visit").cast(int), pl.col("code").str.replace(r"\.", ""))
    expected = pl.DataFrame({"visit": codes["hadm_id"].to_numpy(), "code": codes["code"].tolist()})
    if not found.sort(pl.all()).equals(expected.sort(pl.all())):
        sys.exit("The visits' codes differ.")
    alive = visits[(visits["hospital_expire_flag"] == 0) & visits["hadm_id"].isin(codes["hadm_id"])]
    discharged = samples.discharges(records.cohort)
    for task in (samples.mortality, samples.readmission):
        labelled = task(records.cohort, discharged)
        positive = records.visits["visit"].gather(labelled.visit[sizes(labelled.labels) > 0])
        if set(positive.cast(int)) != set(alive["hadm_id"][alive[task.__name__]]):
            sys.exit(f"The labels of {task.__name__} differ.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, slow, fast = Path(name), [], []
        write(folder, float(sys.argv[1]) if sys.argv[1:] else 1)
        for _ in range(ROUNDS):
            expected = records = None  # so that freeing the last round's is not timed
            seconds, expected = timed(plain, folder)
            slow.append(seconds)
            seconds, records = timed(ours, folder)
            fast.append(seconds)
    check(records, *expected)
    slow, fast = statistics.median(slow), statistics.median(fast)
    row = len(records.visits), f"{slow:.1f} s", f"{fast:.1f} s", f"{slow / fast:.1f}"
    print_table(("Admissions", "pandas", "`kg`", "Times as fast"), [row])


if __name__ == "__main__":
    main()
