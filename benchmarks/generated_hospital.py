"""Tables of the size and shape of MIMIC-IV v3.1's, drawn at random, and vocabularies for them.

A patient has a few conditions, which lead to diagnoses, procedures, drugs, returns and death.
"""

import gzip
from itertools import product
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import polars as pl

PATIENTS, ADMISSIONS = 223_452, 546_028
ROWS = {"diagnoses_icd": 6_364_488, "procedures_icd": 859_655, "prescriptions": 20_292_611}
CODES = {"ICD9CM": 9_143, "ICD10CM": 19_440, "ICD9PROC": 2_557, "ICD10PCS": 12_354, "ATC": 1_286}
DRUG_MAP = "ndc_map.csv.gz"

_CONDITIONS, _NDCS_PER_DRUG, _ROWS_AT_ONCE = 280, 5, 1_000_000
_PREFIXES = {"ICD9PROC": (2, 3), "ATC": (1, 3, 4, 5)}
_WORDS = (
    "acute chronic left right upper lower mild severe",
    "renal hepatic cardiac pulmonary gastric cerebral spinal dermal ocular vascular",
    "pain failure infection lesion swelling bleeding biopsy imaging repair measurement",
)


def codes_of(system: str) -> list[str]:
    """Undotted and in order, with ten or so under each category."""
    digits = [f"{number:02}" for number in range(100)]
    parts = {
        "ICD9CM": (range(10), digits, range(10)),
        "ICD10CM": ("ABCDEFGHIJKLMNOQRSTZ", digits, range(10), "1", "A"),
        "ICD9PROC": (digits, range(7), range(4)),
        "ICD10PCS": ("0", range(10), "123456789BCDF", range(10), range(10), "Z", "Z"),
        "ATC": ("ABCHJLMN", ("03", "04", "06", "08"), "CDE", ascii_uppercase[:3], digits[1:6]),
    }
    codes = ("".join(map(str, code)) for code in product(*parts[system]))
    return [code for code in codes if code.strip("0")][: CODES[system]]  # 0000 is a placeholder


def write(folder: Path, scale: float = 1.0) -> None:
    """The tables go into `folder`/hosp, and the vocabularies into `folder`/vocabularies."""
    chance = np.random.default_rng(0)
    (tables := folder / "hosp").mkdir(parents=True)
    (folder / "vocabularies").mkdir()
    _vocabularies(folder / "vocabularies", chance)
    patients, stays = round(PATIENTS * scale), round(ADMISSIONS * scale)
    conditions = _long_tailed(chance, _CONDITIONS, (patients, 3))
    visits = _visits(tables, chance, conditions, stays)
    ndcs = _drug_map(folder / DRUG_MAP, chance)
    for name, total in ROWS.items():
        with gzip.open(tables / f"{name}.csv.gz", "wb", compresslevel=4) as file:
            visit = np.sort(chance.integers(stays, size=round(total * scale)))
            for start in range(0, len(visit), _ROWS_AT_ONCE):
                part = visits[visit[start : start + _ROWS_AT_ONCE]]
                condition = conditions[part["patient"], chance.integers(3, size=len(part))]
                if name == "prescriptions":
                    rows = _prescriptions(chance, part, condition, ndcs)
                else:
                    rows = _icd(chance, part, condition, name == "procedures_icd")
                file.write(rows.write_csv(include_header=not start).encode())


def _long_tailed(chance: np.random.Generator, size: int, shape, power: float = 1.0) -> np.ndarray:
    bounds = np.cumsum(np.arange(1, size + 1) ** -power)
    return np.searchsorted(bounds, chance.random(shape) * bounds[-1])


def _drawn(chance: np.random.Generator, size: int, condition: np.ndarray, power: float):
    """A quarter from the condition's own stretch of the codes, and the rest from all."""
    stretch = size // _CONDITIONS
    own = condition * stretch + _long_tailed(chance, stretch, len(condition))
    by_rank = np.random.default_rng(size).permutation(size)
    others = by_rank[_long_tailed(chance, size, len(condition), power)]
    return np.where(chance.random(len(condition)) < 0.25, own, others)


def _visits(tables: Path, chance: np.random.Generator, conditions: np.ndarray, stays: int):
    patients = len(conditions)
    risk = chance.normal(0, 0.8, _CONDITIONS)[conditions].sum(1)
    frequency = chance.lognormal(0, 1.4, patients).clip(max=400)
    returns = chance.choice(patients, stays - patients, p=frequency / frequency.sum())
    patient = np.sort(np.append(np.arange(patients), returns))
    minutes = {
        "length": chance.exponential(6500, stays).astype(int) + 60,
        "gap": (chance.lognormal(11.5, 1.8, stays) / np.exp(risk[patient] / 2)).clip(1, 3e6),
    }
    end = (pl.col("length") + pl.col("gap").cast(int)).cum_sum().over("patient")
    visits = pl.DataFrame({"patient": patient, **minutes}).with_columns(
        subject_id=10_000_000 + pl.col("patient"),
        hadm_id=20_000_000 + pl.Series(chance.permutation(stays)),
        dischtime=pl.datetime(2110, 1, 1) + pl.duration(minutes=end),
        icd_version=pl.when(pl.col("patient") % 2 == 0).then(9).otherwise(10),
    )
    visits = visits.with_columns(admittime=pl.col("dischtime") - pl.duration(minutes="length"))
    last = visits.unique("patient", keep="last", maintain_order=True)
    days = pl.Series((chance.exponential(120, patients) - 35).clip(min=0).astype(int))
    dies = pl.Series(chance.random(patients) < 1 / (1 + np.exp(2 - risk)))
    dod = pl.when(dies).then(pl.col("dischtime").dt.date() + pl.duration(days=days))
    people = last.select("subject_id", gender=pl.lit("F"), anchor_age=60, dod=dod)
    fatal = pl.col("hadm_id").is_in(last.filter(dies & (days == 0))["hadm_id"].implode())
    admissions = visits.select(
        "subject_id",
        "hadm_id",
        "admittime",
        "dischtime",
        deathtime=pl.when(fatal).then("dischtime"),
        **_filler(admission_type="URGENT", admission_location="TRANSFER FROM HOSPITAL"),
        discharge_location=pl.when(fatal).then(pl.lit("DIED")).otherwise(pl.lit("HOME")),
        **_filler(insurance="Medicare", language="English", marital_status="SINGLE", race="OTHER"),
        edregtime="admittime",
        edouttime="admittime",
        hospital_expire_flag=fatal.cast(int),
    )
    for name, table in (("patients", people), ("admissions", admissions)):
        with gzip.open(tables / f"{name}.csv.gz", "wb") as file:
            file.write(table.write_csv(datetime_format="%F %T").encode())
    return visits


def _filler(**texts: str) -> dict[str, pl.Expr]:
    return {name: pl.lit(text) for name, text in texts.items()}


def _icd(chance: np.random.Generator, part: pl.DataFrame, condition: np.ndarray, procedures: bool):
    nine, ten = (
        pl.Series(codes_of(system)).gather(_drawn(chance, CODES[system], condition, 1.05))
        for system in (("ICD9PROC", "ICD10PCS") if procedures else ("ICD9CM", "ICD10CM"))
    )
    dated = {"chartdate": pl.col("admittime").dt.date()} if procedures else {}
    code = pl.when(icd_version=9).then(nine).otherwise(ten)
    return part.select(
        "subject_id", "hadm_id", seq_num=1, **dated, icd_code=code, icd_version="icd_version"
    )


def _prescriptions(chance, part: pl.DataFrame, condition: np.ndarray, ndcs: pl.Series):
    """With all 21 columns, and 15% without an NDC."""
    size = len(part)
    drug = _drawn(chance, CODES["ATC"], condition, 1.3)
    rare = (drug % 13 == 0) & (chance.random(size) > 15 / np.bincount(drug)[drug] * size / 2e7)
    package = drug * _NDCS_PER_DRUG + _long_tailed(chance, _NDCS_PER_DRUG, size)
    started = pl.col("admittime") + pl.duration(hours=pl.Series(chance.integers(72, size=size)))
    order = pl.Series(chance.integers(1, 900, size))
    name = pl.format("Substance {} sodium", pl.Series(drug))
    uncoded = pl.Series(rare | (chance.random(size) < 0.1))
    return part.select(
        "subject_id",
        "hadm_id",
        pharmacy_id=pl.Series(chance.integers(10**7, 10**8, size)),
        poe_id=pl.format("{}-{}", "subject_id", order),
        poe_seq=order,
        order_provider_id=pl.format("P{}", pl.col("hadm_id") % 90_000),
        starttime=started.dt.to_string("%F %H:00:00"),
        stoptime=pl.col("dischtime").dt.to_string("%F %H:00:00"),
        drug_type=pl.lit("MAIN"),
        drug=name,
        formulary_drug_cd=pl.format("SUBS{}", pl.Series(package)),
        gsn=pl.Series(package).cast(str).str.zfill(6),
        ndc=pl.when(uncoded).then(pl.lit("0")).otherwise(ndcs.gather(package)),
        prod_strength=pl.Series(["25mg Tablet", "5,000 Units / mL Vial"]).gather(drug % 9 == 0),
        form_rx=None,
        dose_val_rx=order % 50,
        **_filler(dose_unit_rx="mg", form_val_disp="1", form_unit_disp="TAB"),
        doses_per_24_hrs=order % 4,
        route=pl.Series(["PO", "IV", "PO/NG", "SC"]).gather(package % 4),
    )


def _drug_map(path: Path, chance: np.random.Generator) -> pl.Series:
    """Of ndc_map's size, with one code for each NDC. Gives the NDCs that are prescribed."""
    number = pl.Series(chance.choice(10**10, 470_000, replace=False)).cast(str).str.zfill(10)
    parts = number.str.head(4), number.str.slice(4, 4), number.str.tail(2)
    drug = np.arange(len(number)) // _NDCS_PER_DRUG % CODES["ATC"]
    columns = {
        "ndc": parts[0] + "-" + parts[1] + "-" + parts[2],
        "rxcui": 100_000 + drug,
        "in_rxcui": 1 + drug,
        "in_tty": "IN",
        "atc5": pl.Series(codes_of("ATC")).gather(drug),
    }
    with gzip.open(path, "wb") as file:
        file.write(pl.DataFrame(columns).write_csv(quote_style="non_numeric").encode())
    return "0" + number


def _with_prefixes(system: str) -> list[str]:
    sizes = (*_PREFIXES.get(system, [3]), None)
    return sorted({code[:size] for code in codes_of(system) for size in sizes})


def _vocabularies(folder: Path, chance: np.random.Generator) -> None:
    def name() -> str:
        return " ".join([*(chance.choice(w.split()) for w in _WORDS), str(chance.integers(999))])

    classes = _with_prefixes("ATC")
    atc = pl.DataFrame({"atc_code": classes, "atc_name": [name() for _ in classes]})
    atc.write_csv(folder / "atc.csv")
    for kind, systems in {"dx": ("ICD9CM", "ICD10CM"), "pr": ("ICD9PROC", "ICD10PCS")}.items():
        rows = [
            (code, version, name())
            for system, version in zip(systems, (9, 10), strict=True)
            for code in _with_prefixes(system)
        ]
        table = pl.DataFrame(rows, ["icd_code", "icd_version", "long_title"], orient="row")
        table.write_csv(folder / f"d_icd_{kind}.csv")
    group = pl.int_range(pl.len()) * _CONDITIONS // pl.len() + 1
    ccs = pl.DataFrame({"ICD-10-CM CODE": codes_of("ICD10CM")}).with_columns(
        group.alias("CCS CATEGORY"),
        pl.lit("").alias("ICD-10-CM CODE DESCRIPTION"),
        pl.format("Category {}", group).alias("CCS CATEGORY DESCRIPTION"),
        (group // 20 + 1).alias("MULTI CCS LVL 1"),
        pl.format("Chapter {}", group // 20).alias("MULTI CCS LVL 1 LABEL"),
        pl.format("{}.{}", group // 20 + 1, group % 20 // 4 + 1).alias("MULTI CCS LVL 2"),
        pl.format("Group {}", group // 4).alias("MULTI CCS LVL 2 LABEL"),
    )
    ccs.write_csv(folder / "ccs.csv")
