"""The codes of visits: diagnoses, procedures and drugs."""

from dataclasses import dataclass, replace

import polars as pl

from hcoe.patients.cohort import DAY, Matrix, marks
from kg.readers import bulk, mimic
from kg.readers.layout import Layout
from kg.readers.notes.codes import concepts_of
from kg.readers.notes.columns import with_plain_ids
from kg.readers.notes.mentions import MAX_NAME_LENGTH
from kg.readers.notes.times import with_seconds
from kg.readers.patients.drugs import DrugMap
from kg.readers.patients.folder import Folder
from kg.readers.rows import Ledger, Rows
from kg.readers.snomed import without_semantic_tag
from kg.readers.spelling import FROM_A_SPREADSHEET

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


def read_codes(
    folder: Folder, kind: str, visits: pl.DataFrame, ledger: Ledger, drug_map: DrugMap | None
) -> Coded:
    is_mimic = folder.source == "MIMIC-IV"
    layout = _SYNTHEA if not is_mimic else _PRESCRIPTIONS if kind == "drugs" else _ICD
    every = bulk.read(folder.tables[kind], layout, ledger)
    rows = _of_visits(every, visits)
    tally = {"all": len(every.frame), "of_no_visit": len(every.frame) - len(rows.frame)}
    del every
    if not is_mimic:
        rows, tally["dated_later"] = _in_time(rows, visits)
    rows, cells = _distinct(rows, [key for key in layout.columns if key not in ("visit", "time")])
    coded = cells.where(~pl.col("code").str.contains(r"^$|^0+(\.0)?$" if kind == "drugs" else "^$"))
    if drug_map and kind == "drugs":
        ids = drug_map.substances(coded).with_columns(name=pl.lit(None, pl.String))
        tally["first_of_equals"] = _rows_of(cells, ids.filter(pl.col("equals") > 1))
    else:
        ids = _icd(coded, folder, kind) if is_mimic else _described(coded)
    used, with_code = _rows_of(cells, ids), int(coded["rows"].sum())
    uncoded = len(rows.frame) - with_code
    tally |= {"without_code": uncoded, "unmapped": with_code - used, "used": used}
    codes = ids.group_by("id").agg(pl.col("name").drop_nulls().min()).sort("id")
    columns = codes["id"].search_sorted(ids["id"]).to_numpy()
    meaning = marks(ids["cell"].to_numpy(), columns, (len(cells.frame), len(codes)))
    return Coded(_by_visit(rows, len(visits), meaning), codes, tally)


def _of_visits(rows: Rows, visits: pl.DataFrame) -> Rows:
    """With `visit` as a row of `visits`."""
    written = rows["visit"].unique()
    place = bulk.positions(rows["visit"], visits["visit"])
    if len(others := written.filter(bulk.positions(written, visits["visit"]) < 0)):
        strange = rows.where(pl.col("visit").is_in(others.implode()))
        plain = with_plain_ids(bulk.as_text(strange), "visit")["visit"].cast(pl.Categorical)
        place[place < 0] = bulk.positions(plain, visits["visit"])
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


def _distinct(rows: Rows, columns: list[str]) -> tuple[Rows, Rows]:
    """The rows with their `cell`, and each distinct cell with its first `line` and its `rows`."""
    grouped = rows.frame.lazy().group_by(columns).agg(pl.col("line").min(), rows=pl.len())
    cells = grouped.sort("line").with_row_index("cell").collect(engine="streaming")
    numbered = rows.frame.lazy().join(cells.lazy(), columns).select("visit", "cell")
    return (
        replace(rows, frame=numbered.collect(engine="streaming")),
        bulk.as_text(replace(rows, frame=cells)),
    )


def _rows_of(cells: Rows, chosen: pl.DataFrame) -> int:
    return int(cells["rows"].gather(chosen["cell"].unique()).sum())


def _by_visit(rows: Rows, visits: int, meaning: Matrix) -> Matrix:
    cells = marks(rows["visit"].to_numpy(), rows["cell"].to_numpy(), (visits, meaning.shape[0]))
    return Matrix(cells @ meaning)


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
        listed = bulk.as_text(bulk.read(file, mimic.LAYOUT, Ledger(file.label)))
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
