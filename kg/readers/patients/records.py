"""A download of MIMIC-IV or Synthea as a cohort."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from hcoe.common.arrays import Matrix, marks, sizes
from hcoe.patients.cohort import Cohort
from hcoe.patients.samples import transfers
from kg.parsing.discovery import single_file
from kg.parsing.rows import SkippedRows
from kg.readers.patients.codes import Coded, codes_in, read_rows
from kg.readers.patients.drugs import DrugMap
from kg.readers.patients.folder import KINDS, Folder, Source, find_tables
from kg.readers.patients.visits import read_visits

NO_DRUG_MAP = "no --drug-map was given, such as ndc_map's table of NDC, RxCUI and ATC codes"


@dataclass(frozen=True)
class Records:
    """`visits` has the ids, `patient` and `visit`, of the cohort's rows. `codes` has the `id`,
    `kind` and `name` of its columns, where the name is the download's own, or null.

    `rows` counts each table's rows by what became of them, and `absent` says why a kind is not
    there. `remarks` count the visits that were left out or changed.
    """

    source: Source
    cohort: Cohort
    visits: pl.DataFrame
    codes: pl.DataFrame
    rows: dict[str, dict[str, int]]
    absent: dict[str, str]
    remarks: dict[str, int]

    def table(self) -> pl.DataFrame:
        """`patient`, `visit`, `code` and `kind`, with each patient's visits in time order."""
        held = self.cohort.held
        rows = np.repeat(np.arange(len(self.visits)), sizes(held))
        return self.visits[rows].hstack(self.codes.select(code="id", kind="kind")[held.indices])

    def summary(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "patients": self.cohort.patients,
            "visits": len(self.visits),
            "stays": int(self.cohort.stay.sum()),
            "stays_ending_in_death": int((self.cohort.stay & self.cohort.fatal).sum()),
            "transfers": int((transfers(self.cohort) & ~self.cohort.fatal).sum()),
            "absent": self.absent,
            "remarks": self.remarks,
        }


def read_records(
    path: Path | str, drug_map: Path | str | None = None, stays: Sequence[str] = ()
) -> Records:
    """`stays` are the classes of visit that count as admissions, if not all do."""
    folder, skipped = find_tables(Path(path).expanduser()), SkippedRows("patients")
    file = single_file(Path(drug_map).expanduser()) if drug_map else folder.tables.get("drug map")
    absent = {kind: folder.absence(kind) for kind in KINDS if kind not in folder.tables}
    absent = ({} if file else {"drugs": NO_DRUG_MAP}) | absent
    with ThreadPoolExecutor(1) as pool:  # the drugs take as long as all the rest
        mapping = pool.submit(DrugMap.read, file, folder.source == "MIMIC-IV") if file else None
        others = pool.submit(_without_drugs, folder, skipped, stays)
        drugs = None if "drugs" in absent else read_rows(folder, "drugs", skipped)
    visits, parts = others.result()
    if drugs and mapping:
        parts["drugs"] = codes_in(drugs, folder, "drugs", visits, mapping.result())
    held, codes = _joined(parts)
    if codes.is_empty():
        raise folder.tables["diagnoses"].error(None, "no visit has a code. Check the code column.")
    # MIMIC shifts each patient's dates, and follows deaths for a year after the last discharge.
    until = visits["start"].to_numpy().max() if folder.source == "Synthea" else np.inf
    columns = ("number", "start", "end", "death", "fatal", "stay")
    patient, start, end, death, fatal, stay = (visits[name].to_numpy() for name in columns)
    drug = (codes["kind"] == "drugs").to_numpy()
    return Records(
        folder.source,
        Cohort(held, drug, patient, start, end, death, fatal, stay, float(until)),
        visits.select("patient", pl.col("visit").cast(pl.String)),
        codes,
        {kind: part.rows for kind, part in parts.items()},
        absent,
        {entry.reason: entry.count for entry in skipped.entries()},
    )


def _without_drugs(
    folder: Folder, skipped: SkippedRows, stays: Sequence[str]
) -> tuple[pl.DataFrame, dict[str, Coded]]:
    """The visits in time order, with their patients' `number`, and their other codes."""
    visits = read_visits(folder, skipped, stays)
    visits = visits.with_columns(number=pl.col("patient").rank("dense").cast(pl.Int64) - 1)
    visits = visits.sort("number", "start", "end", "visit").cast({"visit": pl.Categorical})
    kinds = [kind for kind in KINDS if kind in folder.tables and kind != "drugs"]
    return visits, {k: codes_in(read_rows(folder, k, skipped), folder, k, visits) for k in kinds}


def _joined(parts: dict[str, Coded]) -> tuple[Matrix, pl.DataFrame]:
    """A code that is both a diagnosis and a procedure, as in Synthea, is one column."""
    listed = pl.concat(part.codes.with_columns(kind=pl.lit(kind)) for kind, part in parts.items())
    codes = listed.select("id", "kind", "name").unique("id", keep="first", maintain_order=True)
    held = Matrix(sparse.hstack([part.held for part in parts.values()], format="csr"))
    if len(codes) < len(listed):
        columns = listed["id"].cast(pl.Enum(codes["id"])).to_physical().to_numpy()
        held = held @ marks(np.arange(len(listed)), columns, (len(listed), len(codes)))
        held.sort_indices()
    return held, codes
