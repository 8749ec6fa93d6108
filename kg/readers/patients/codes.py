"""Turns the events of one kind into each visit's set of concepts."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hcoe.common.sets import Matrix
from hcoe.patients.cohort import DAY
from kg.parsing import bulk
from kg.parsing.rows import Rows
from kg.parsing.times import with_seconds
from kg.readers.notes.codes import NO_CODE, concepts_of
from kg.readers.notes.columns import with_plain_ids
from kg.readers.patients.drugs import DrugMap, substances
from kg.readers.patients.folder import distinct

HAS_CODE = ~pl.col("code").str.contains(f"(?i)^({'|'.join(NO_CODE)})?$")

_HAS_DRUG = ~pl.col("code").str.contains(r"^(0+(\.0)?)?$")
_TEXTS = ("code", "system", "name", "route")


@dataclass(frozen=True)
class Coded:
    """`held` is visits × `codes`, which have an `id` and the `name` that the tables give, if any.

    `rows` counts all events, those that are `used`, and the others by reason.
    """

    held: Matrix
    codes: pl.DataFrame
    rows: dict[str, int]


def codes_in(
    events: Rows, visits: pl.DataFrame, system: str | None, drug_map: DrugMap | None
) -> Coded:
    """Identify `events`, through `drug_map` if given. `system` is for those that name none."""
    rows = _of_visits(events, visits)
    tally = {"all": len(events.frame), "of_no_visit": len(events.frame) - len(rows.frame)}
    filled = [column.name for column in rows.frame if column.count()]
    if "time" in filled:
        rows, tally["dated_later"] = _in_time(rows, visits)
    columns = [column for column in _TEXTS if column in ("code", *filled)]
    cells = distinct(rows, columns)
    coded = cells.with_columns(
        **{key: pl.col(key).fill_null("") if key in columns else pl.lit("") for key in _TEXTS}
    ).where(_HAS_DRUG if drug_map else HAS_CODE)

    if drug_map:
        listed = drug_map.listed(coded)
        ids = substances(listed).with_columns(name=pl.lit(""))
        tally["doubtful"] = _rows_of(cells, ids.filter("doubtful"))
        tally["ruled_out"] = _rows_of(cells, listed) - _rows_of(cells, ids)
    else:
        ids = _identified(coded, system)
    used, with_code = _rows_of(cells, ids), int(coded["rows"].sum())
    unmapped = with_code - used - tally.get("ruled_out", 0)
    tally |= {"without_code": len(rows.frame) - with_code, "unmapped": unmapped, "used": used}

    codes = ids.group_by("id").agg(pl.col("name").replace("", None).min()).sort("id")
    meaning = cells.frame.select(columns)[ids["cell"]].cast(pl.Categorical)
    meaning = meaning.with_columns(number=codes["id"].search_sorted(ids["id"]))
    uses = rows.frame.lazy().join(meaning.lazy(), columns, nulls_equal=True)
    return Coded(_sets(uses, len(visits), len(codes)), codes, tally)


def _identified(cells: Rows, default: str | None) -> pl.DataFrame:
    """Return each `cell` with its `name`, and a row for each `id` that it stands for."""
    if cells.frame.is_empty():
        return cells.frame.select("cell", "name", id="code")
    concepts = concepts_of(cells, default).drop_nulls("concept")
    return cells.frame.join(concepts, ["code", "system"]).select("cell", "name", id="concept")


def _sets(uses: pl.LazyFrame, visits: int, codes: int) -> Matrix:
    """Build visits × codes from each use's `visit` and its code's `number`, with one sort."""
    kind = pl.UInt32 if visits * codes < 2**32 else pl.UInt64
    key = pl.col("visit").cast(kind) * codes + pl.col("number")
    keys = uses.select(key).collect(engine="streaming").to_series().to_numpy(writable=True)
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    bounds = np.searchsorted(keys, np.arange(visits + 1, dtype=keys.dtype) * codes)
    places = (keys % max(codes, 1)).astype(np.int32), bounds.astype(np.int32)
    return Matrix((np.ones(len(keys), np.bool_), *places), shape=(visits, codes))


def _of_visits(rows: Rows, visits: pl.DataFrame) -> Rows:
    """Keep the events of known visits, with `visit` as a row of `visits`."""
    place = bulk.positions(rows["visit"].fill_null(""), visits["visit"])
    if (strange := place < 0).any():
        others = replace(rows, frame=rows.frame.select("line", "visit").filter(strange))
        plain = with_plain_ids(bulk.as_text(others), "visit")["visit"].fill_null("")
        place[strange] = bulk.positions(plain.cast(pl.Categorical), visits["visit"])
    known = rows.with_columns(visit=pl.Series(place)).where(pl.col("visit") >= 0)
    if known.frame.is_empty() and not rows.frame.is_empty():
        raise rows.file.error(None, "no row is of a known visit. Use tables of one download.")
    return known


def _in_time(rows: Rows, visits: pl.DataFrame) -> tuple[Rows, int]:
    """Drop and count the events that are dated after their visit, and so would show the future.

    A day's grace covers dates in local time, and work that runs past the visit's stated end.
    """
    timed = with_seconds(rows.with_columns(pl.col("time").cast(pl.String).fill_null("")), "time")
    late = (timed["time"] > visits["end"].gather(rows["visit"]) + DAY).fill_null(False)
    return replace(rows, frame=rows.frame.filter(~late)), int(late.sum())


def _rows_of(cells: Rows, chosen: pl.DataFrame) -> int:
    return int(cells["rows"].gather(chosen["cell"].unique()).sum())
