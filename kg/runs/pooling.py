"""A table of visits and codes as one vector for each visit, for users' own models."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from hcoe.common.arrays import marks
from hcoe.common.settings import Vector
from hcoe.geometry.poincare import tangents
from hcoe.patients.features import mean_pooled
from kg.errors import KgError
from kg.runs.space import Space
from kg.terminology.codes import (
    checked_system,
    coded_ancestors,
    possible_ids,
    split_id,
    systems_and_code,
)

log = logging.getLogger(__name__)

Table = pl.DataFrame | pl.LazyFrame | Mapping[str, Any]


def pool(
    space: Space,
    table: Table,
    by: str | Sequence[str] = "visit",
    code: str = "code",
    *,
    system: str | pl.Expr | None = None,
    kind: Vector | None = None,
) -> pl.DataFrame:
    """A row for each distinct `by`, in the table's order, with the mean of its distinct codes'
    tangent vectors as its `embedding`. `exact`, `ancestor` and `unknown` count those codes, and
    `unknown_codes` lists the last as they were written, placeholders and malformed ones among them.

    `table` is a polars or pandas table, or a dict of columns, with a code or a list of them in
    each row. A code is an id, or else of `system`, which is a name or an expression that gives one
    for each row. One that the run lacks takes its nearest known ancestor's vector. A visit with no
    known code gets zeros.
    """
    keys = [by] if isinstance(by, str) else list(by)
    try:
        rows = _rows(table, keys, code, system)
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise KgError(
            f"The table cannot be read: {cause}. Give columns of equal length, with text for codes."
        ) from error
    visits = rows.select(pl.col("key").unique(maintain_order=True)).with_row_index("visit")
    cells = rows.select("text", "stated").unique().filter(pl.col("text").str.strip_chars() != "")
    ids = pl.Series([_identifier(space, *cell) for cell in cells.iter_rows()], dtype=pl.String)
    codes = ids.unique().sort()
    empty = rows["text"].str.strip_chars().eq("").sum()
    rows = rows.join(cells.with_columns(code=codes.search_sorted(ids)), ["text", "stated"])
    rows = rows.join(visits, "key", nulls_equal=True)
    held = marks(rows["visit"].to_numpy(), rows["code"].to_numpy(), (len(visits), len(codes)))

    nearest = [
        next((key for key in (own, *coded_ancestors(own)) if key in space.index), "")
        for own in codes
    ]
    known, exact = np.array(nearest, str) != "", np.array(nearest, str) == codes.to_numpy()
    if not known.any():
        raise KgError(
            f"The run has a vector for none of the codes. It has {space.systems}. Give `system` "
            "if the codes do not say theirs."
        )
    _log_counts(space, nearest, int(empty))
    space.staleness.warn((), {split_id(key)[0] for key in codes.filter(~exact)})
    points = space.points(kind)[[space.index[key or max(nearest)] for key in nearest]]
    means = mean_pooled(held, tangents(points, space.curvature).float(), known)
    matches = {"exact": exact, "ancestor": known & ~exact, "unknown": ~known}
    counts = {name: held @ flags.astype(np.int64) for name, flags in matches.items()}
    left_out = rows.filter(~known[rows["code"].to_numpy()]).group_by("visit")
    listed = left_out.agg(unknown_codes=pl.col("text").unique().sort())
    listed = visits.join(listed, "visit", how="left", maintain_order="left")
    return (
        visits["key"]
        .struct.unnest()
        .with_columns(embedding=pl.Series(means.numpy()), **counts)
        .with_columns(listed.select(pl.col("unknown_codes").fill_null([])))
    )


def _log_counts(space: Space, nearest: list[str], empty: int) -> None:
    """Never the codes themselves, which are patients'."""
    if unknown := nearest.count(""):
        log.warning(
            f"{unknown:,} of {len(nearest):,} codes are unknown, and are left out. The column "
            "`unknown_codes` lists them."
        )
    if empty:
        log.warning(f"{empty:,} rows have no code.")
    if stale := sum(map(space.staleness.is_stale, nearest)):
        log.warning(f"The vectors of {stale:,} codes are out of date. `kg status` says why.")


def _rows(table: Table, keys: list[str], code: str, system: str | pl.Expr | None) -> pl.DataFrame:
    """`key`, and a row for each code's `text` with its `stated` system."""
    stated = system if isinstance(system, pl.Expr) else pl.lit(system, pl.String)
    if not keys or set(keys) & {"embedding", "exact", "ancestor", "unknown", "unknown_codes"}:
        raise KgError(f"`by` is {keys}. Give the column of the visits, under a name of its own.")
    present = table.collect_schema() if isinstance(table, pl.DataFrame | pl.LazyFrame) else table
    for name in (wanted := list(dict.fromkeys([*keys, code, *stated.meta.root_names()]))):
        if name not in present:
            raise KgError(f"The table has no column {name!r}. Name its columns as it has them.")
    if not isinstance(table, pl.DataFrame | pl.LazyFrame):
        table = pl.DataFrame({name: _values(table[name]) for name in wanted})
    rows = table.lazy().select(pl.struct(keys).alias("key"), text=code, stated=stated).collect()
    rows = rows.explode("text", empty_as_null=True) if rows["text"].dtype == pl.List else rows
    if rows["text"].dtype.is_numeric():
        raise KgError(f"The column {code!r} is not text. As a number, a code loses its zeros.")
    return rows.with_columns(pl.col("text", "stated").cast(pl.String).fill_null(""))


def _values(column: Any) -> list[Any]:
    """pandas has NaN, NaT or NA where a value is absent."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    return [None if isinstance(value, float) and math.isnan(value) else value for value in column]


def _identifier(space: Space, text: str, stated: str) -> str:
    """A bare code of no stated system must be one that the run has: nothing is guessed.

    Whatever is no code gets an id of no system.
    """
    if stated in ("9", "10"):
        raise KgError(
            f"The system {stated!r} may mean diagnoses or procedures. Give ICD9CM, ICD10CM, "
            "ICD9PROC or ICD10PCS."
        )
    systems, code = systems_and_code(text, space.systems)
    if len(systems) == 1 or stated:
        name = systems[0] if len(systems) == 1 else checked_system(stated, space.systems)
        text = f"{name}:{code}"
    if (row := space.codes.row(text)) is not None:
        return str(space.concepts["id"][row])
    ids = possible_ids(text, space.systems) if len(systems) == 1 or stated else []
    return ids[0] if ids else f":{text.strip()}"
