"""When each visit began and ended, and whether and when its patient died."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from hcoe.patients.cohort import DAY
from kg.errors import KgError
from kg.parsing import bulk
from kg.parsing.files import InputFile
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.times import with_seconds
from kg.readers.notes.columns import with_plain_ids
from kg.readers.patients.folder import Folder

_VISITS = Layout(
    required={
        "visit": ("hadm_id", "Id"),
        "patient": ("subject_id", "PATIENT"),
        "start": ("admittime", "START"),
        "end": ("dischtime", "STOP"),
    },
    optional={
        "expired": ("hospital_expire_flag",),
        "died_at": ("deathtime",),
        "destination": ("discharge_location",),
        "kind": ("ENCOUNTERCLASS", "admission_type"),
    },
    large=True,
    private=True,
)
_PATIENTS = Layout(
    required={"patient": ("subject_id", "Id"), "death": ("dod", "DEATHDATE")},
    large=True,
    private=True,
)


def read_visits(folder: Folder, skipped: SkippedRows, kinds: Sequence[str] = ()) -> pl.DataFrame:
    """`visit`, `patient`, `start`, `end`, `death`, `fatal` and `stay`, as a Cohort has them.

    If there are `kinds`, only a visit of one of them is a stay.
    """
    rows = _keyed(folder.tables["visits"], _VISITS, skipped, "visit")
    rows = with_seconds(rows, "start", "end")
    rows.refuse(pl.col("start").is_null(), "the visit has no start. Fill it, or remove the row.")
    rows = _with_deaths(rows, _keyed(folder.tables["patients"], _PATIENTS, skipped, "patient"))
    start, end = pl.col("start"), pl.col("end")
    rows = rows.skip(start >= pl.col("death") + DAY, "visits that begin after the day of death")
    if rows.frame.is_empty():
        raise rows.file.error(None, "each visit begins after its patient's death. Check the dates.")
    rows.skip(end < start, "visits that end before they begin, and are taken to have no length")
    rows.skip(end.is_null(), "visits that have no end, and so are in no history")
    end = pl.when(end < start).then(start).otherwise(end)
    return rows.frame.with_columns(end=end).select(
        "visit",
        "patient",
        pl.col("start", "end", "death").cast(pl.Float64).fill_null(float("inf")),
        fatal=_ends_in_death(rows),
        stay=_is_stay(rows, kinds),
    )


def _keyed(file: InputFile, layout: Layout, skipped: SkippedRows, key: str) -> Rows:
    """One row for each `key`."""
    rows, ids = bulk.read(file, layout, skipped, text=True), dict.fromkeys((key, "patient"))
    if rows.frame.is_empty():
        raise file.error(None, "there are no rows below the header. Save the file again.")
    for column in ids:
        rows.refuse(pl.col(column) == "", f"the {column} has no id. Fill it, or remove the row.")
    rows = with_plain_ids(rows, *ids)
    if rows[key].n_unique() < len(rows.frame):
        rows = rows.distinct(*layout.columns, reason="rows that repeat an earlier one")
        problem = f"an earlier row says something else of this {key}. Keep one of them."
        rows.refuse(~pl.col(key).is_first_distinct(), problem)
    return rows


def _with_deaths(rows: Rows, patients: Rows) -> Rows:
    """With `flagged` where the visit's own row says that it ended in death."""
    deaths = with_seconds(patients, "death").frame.select("patient", "death", listed=True)
    rows = replace(rows, frame=rows.frame.join(deaths, "patient", "left", maintain_order="left"))
    rows.refuse(
        pl.col("listed").is_null(),
        f"the patient is not in {patients.file.path.name}, so a death would go unseen. Use tables "
        "of one download.",
    )
    flag = pl.col("expired").str.to_lowercase().str.strip_suffix(".0")
    rows.refuse(
        ~flag.is_in(["", "0", "1", "false", "true"]),
        "hospital_expire_flag is neither 0 nor 1. Correct it.",
    )
    flagged = (
        flag.is_in(["1", "true"])
        | ~pl.col("died_at").is_in(["", "NaT"])
        | (pl.col("destination").str.to_uppercase() == "DIED")
    )
    in_hospital = pl.when("flagged").then("end").max().over("patient")
    rows = rows.with_columns(flagged=flagged)
    return rows.with_columns(death=pl.coalesce("death", in_hospital) // DAY * DAY)


def _ends_in_death(rows: Rows) -> pl.Expr:
    """Only a flag can show that someone who died on the day of discharge had left alive."""
    alive_until = pl.col("death") + DAY * (pl.col("expired") != "")
    return pl.col("flagged") | (pl.col("end") >= alive_until).fill_null(False)


def _is_stay(rows: Rows, kinds: Sequence[str]) -> pl.Expr:
    if not kinds:
        return pl.lit(True)
    present = set(rows["kind"].unique().str.to_lowercase())
    for kind in kinds:
        if kind.lower() not in present:
            raise KgError(
                f"No visit has the ENCOUNTERCLASS or admission_type {kind!r}. Check --stay."
            )
    return pl.col("kind").str.to_lowercase().is_in([kind.lower() for kind in kinds])
