"""The codes of visits: diagnoses, procedures and drugs."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hcoe.common.arrays import Matrix
from hcoe.patients.cohort import DAY
from kg.parsing import bulk
from kg.parsing.layout import Layout
from kg.parsing.rows import Rows, SkippedRows
from kg.parsing.times import with_seconds
from kg.readers.notes.codes import NO_CODE, concepts_of
from kg.readers.notes.columns import with_plain_ids
from kg.readers.notes.mentions import MAX_NAME_LENGTH
from kg.readers.patients.drugs import DrugMap
from kg.readers.patients.folder import Folder
from kg.readers.vocabularies import mimic
from kg.readers.vocabularies.snomed import without_semantic_tag
from kg.terminology.code_cells import FROM_A_SPREADSHEET

_ICD = Layout(
    required={"visit": ("hadm_id",), "code": ("icd_code",), "detail": ("icd_version",)},
    text_codes=("code",),
    large=True,
    private=True,
)
_PRESCRIPTIONS = Layout(
    required={"visit": ("hadm_id",), "code": ("ndc",)},
    optional={"detail": ("route",)},
    whole_codes=("code",),
    large=True,
    private=True,
)
_SYNTHEA = Layout(
    required={"visit": ("ENCOUNTER",), "code": ("CODE",), "detail": ("DESCRIPTION",)},
    optional={"system": ("SYSTEM",), "time": ("START", "DATE")},
    whole_codes=("code",),
    large=True,
    private=True,
)
_NO_CODE = f"(?i)^({'|'.join(NO_CODE)})?$"
_SYSTEMS = {
    "diagnoses": {"9": "ICD9CM", "10": "ICD10CM"},
    "procedures": {"9": "ICD9PROC", "10": "ICD10PCS"},
}


@dataclass(frozen=True)
class Coded:
    """`held` is visits × `codes`, which have an `id` and the `name` that the tables give, if any.

    `rows` counts all the table's, those that are `used`, and the others by reason.
    """

    held: Matrix
    codes: pl.DataFrame
    rows: dict[str, int]


def read_rows(folder: Folder, kind: str, skipped: SkippedRows) -> Rows:
    layout = _SYNTHEA if folder.source == "Synthea" else _PRESCRIPTIONS if kind == "drugs" else _ICD
    return bulk.read(folder.tables[kind], layout, skipped)


def codes_in(
    every: Rows, folder: Folder, kind: str, visits: pl.DataFrame, drug_map: DrugMap | None = None
) -> Coded:
    """From what `read_rows` gives."""
    is_mimic = folder.source == "MIMIC-IV"
    rows = _of_visits(every, visits)
    tally = {"all": len(every.frame), "of_no_visit": len(every.frame) - len(rows.frame)}
    if not is_mimic:
        rows, tally["dated_later"] = _in_time(rows, visits)
    columns = ["code", "detail"] if is_mimic else ["code", "detail", "system"]
    cells = _distinct(rows, columns)
    coded = cells.where(
        ~pl.col("code").str.contains(r"^(0+(\.0)?)?$" if kind == "drugs" else _NO_CODE)
    )
    if drug_map:
        ids = drug_map.substances(coded).with_columns(name=pl.lit(None, pl.String))
        tally["doubtful"] = _rows_of(cells, ids.filter("doubtful"))
        tally["ruled_out"] = _rows_of(cells, drug_map.listed(coded)) - _rows_of(cells, ids)
    else:
        ids = _icd(coded, folder, kind) if is_mimic else _described(coded)
    used, with_code = _rows_of(cells, ids), int(coded["rows"].sum())
    uncoded = len(rows.frame) - with_code
    unmapped = with_code - used - tally.get("ruled_out", 0)
    tally |= {"without_code": uncoded, "unmapped": unmapped, "used": used}
    codes = ids.group_by("id").agg(pl.col("name").drop_nulls().min()).sort("id")
    meaning = cells.frame.select(columns)[ids["cell"]].cast(pl.Categorical)
    meaning = meaning.with_columns(number=codes["id"].search_sorted(ids["id"]))
    uses = rows.frame.lazy().join(meaning.lazy(), columns)
    return Coded(_sets(uses, len(visits), len(codes)), codes, tally)


def _sets(uses: pl.LazyFrame, visits: int, codes: int) -> Matrix:
    """From each use's `visit` and its code's `number`. One sort of small numbers orders both."""
    kind = pl.UInt32 if visits * codes < 2**32 else pl.UInt64
    key = pl.col("visit").cast(kind) * codes + pl.col("number")
    keys = uses.select(key).collect(engine="streaming").to_series().to_numpy(writable=True)
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    bounds = np.searchsorted(keys, np.arange(visits + 1, dtype=keys.dtype) * codes)
    places = (keys % max(codes, 1)).astype(np.int32), bounds.astype(np.int32)
    return Matrix((np.ones(len(keys), np.bool_), *places), shape=(visits, codes))


def _of_visits(rows: Rows, visits: pl.DataFrame) -> Rows:
    """With `visit` as a row of `visits`."""
    place = bulk.positions(rows["visit"], visits["visit"])
    if (strange := place < 0).any():
        others = bulk.as_text(
            replace(rows, frame=rows.frame.select("line", "visit").filter(strange))
        )
        plain = with_plain_ids(others, "visit")["visit"].cast(pl.Categorical)
        place[strange] = bulk.positions(plain, visits["visit"])
    known = rows.with_columns(visit=pl.Series(place)).where(pl.col("visit") >= 0)
    if known.frame.is_empty() and not rows.frame.is_empty():
        raise rows.file.error(None, "no row is of a known visit. Use tables of one download.")
    return known


def _in_time(rows: Rows, visits: pl.DataFrame) -> tuple[Rows, int]:
    """Synthea files some later events under an earlier encounter, which would show the future.

    A day's grace covers dates in local time, and work that runs past the encounter's stated end.
    """
    timed = with_seconds(rows.with_columns(pl.col("time").cast(pl.String)), "time")
    late = (timed["time"] > visits["end"].gather(rows["visit"]) + DAY).fill_null(False)
    return replace(rows, frame=rows.frame.filter(~late)), int(late.sum())


def _distinct(rows: Rows, columns: list[str]) -> Rows:
    """Each distinct `cell`, numbered, with its first `line` and its count of `rows`."""
    grouped = rows.frame.lazy().group_by(columns).agg(pl.col("line").min(), rows=pl.len())
    cells = grouped.sort("line").with_row_index("cell").collect(engine="streaming")
    return bulk.as_text(replace(rows, frame=cells))


def _rows_of(cells: Rows, chosen: pl.DataFrame) -> int:
    return int(cells["rows"].gather(chosen["cell"].unique()).sum())


def _described(cells: Rows) -> pl.DataFrame:
    """Synthea's codes, which are SNOMED CT's unless a column says otherwise."""
    name = without_semantic_tag(pl.col("detail"))
    usable = name.str.len_chars().is_between(1, MAX_NAME_LENGTH)
    return _identified(cells, "SNOMED").select("cell", "id", name=pl.when(usable).then(name))


def _identified(cells: Rows, default: str | None) -> pl.DataFrame:
    if cells.frame.is_empty():
        return cells.frame.with_columns(id=pl.lit(None, pl.String))
    concepts = concepts_of(cells, default).drop_nulls("concept").rename({"concept": "id"})
    return cells.frame.join(concepts, ["code", "system"])


def _icd(cells: Rows, folder: Folder, kind: str) -> pl.DataFrame:
    """MIMIC's codes, with the names of its dictionary if that is there."""
    cells = mimic.with_versions(cells.with_columns(version=pl.col("detail")))
    cells = cells.with_columns(system=pl.col("version").replace_strict(_SYSTEMS[kind]))
    names = pl.DataFrame(schema=dict.fromkeys(("code", "version", "name"), pl.String))
    if file := folder.tables.get(f"names of {kind}"):
        listed = bulk.read(file, mimic.LAYOUT, SkippedRows(file.label), text=True)
        names = listed.frame.drop("line").with_columns(pl.col("version").str.strip_suffix(".0"))
        _check_zeros(cells, names)
    undotted = pl.col("code").str.replace(".", "", literal=True).str.to_uppercase()
    found = _identified(cells, None).with_columns(undotted).join(names, ["code", "version"], "left")
    return found.select("cell", "id", pl.col("name").replace("", None))


def _check_zeros(cells: Rows, dictionary: pl.DataFrame) -> None:
    """Without its zero, 0389 (septicaemia) is 389 (hearing loss), which is a code too."""
    listed = dictionary.filter(version="9")["code"]
    shortened = listed.filter(listed.str.starts_with("0")).str.strip_chars_start("0")
    code = pl.col("code")
    cells.refuse(
        (pl.col("version") == "9")
        & code.is_in(shortened.implode())
        & ~code.is_in(listed.implode()),
        f"the code is in MIMIC's dictionary only with a zero in front. {FROM_A_SPREADSHEET}",
    )
