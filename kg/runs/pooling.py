"""A table of visits and codes as one vector for each visit, for users' own models."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from hcoe.geometry import tangents
from hcoe.patients.cohort import marks
from hcoe.patients.features import mean_pooled
from hcoe.settings import Vector
from kg.codes import SYSTEMS, checked_system, coded_ancestors, possible_ids, systems_and_code
from kg.errors import KgError
from kg.readers.spelling import malformed
from kg.runs.space import Space

log = logging.getLogger(__name__)


def pool(
    space: Space,
    table: pl.DataFrame | Mapping[str, Any],
    by: str | Sequence[str] = "visit",
    code: str = "code",
    *,
    system: str | pl.Expr | None = None,
    kind: Vector | None = None,
) -> pl.DataFrame:
    """A row for each distinct `by`, in the table's order, with the mean of its distinct codes'
    tangent vectors as its `embedding`. `exact`, `ancestor` and `unknown` count those codes.

    `table` is a polars or pandas table, or a dict of columns. A code is an id, or else of `system`,
    which is a name or an expression that gives one for each row. One that the run lacks takes its
    nearest known ancestor's vector. A visit with no known code gets zeros.
    """
    keys = [by] if isinstance(by, str) else list(by)
    frame = _as_polars(table, keys, code)
    stated = system if isinstance(system, pl.Expr) else pl.lit(system, pl.String)
    rows = frame.select(pl.struct(keys).alias("key"), text=code, stated=stated)
    rows = rows.with_columns(pl.col("text", "stated").cast(pl.String).fill_null(""))
    visits = rows.select(pl.col("key").unique(maintain_order=True)).with_row_index("visit")
    cells = rows.select("text", "stated").unique().filter(pl.col("text").str.strip_chars() != "")
    ids = pl.Series([_identifier(space, *cell) for cell in cells.iter_rows()], dtype=pl.String)
    codes = ids.unique().sort()
    rows = rows.join(cells.with_columns(code=codes.search_sorted(ids)), ["text", "stated"])
    rows = rows.join(visits, "key", nulls_equal=True)
    held = marks(rows["visit"].to_numpy(), rows["code"].to_numpy(), (len(visits), len(codes)))

    nearest = [
        next((key for key in (own, *coded_ancestors(own)) if key in space.index), "")
        for own in codes
    ]
    known, exact = np.array(nearest, str) != "", np.array(nearest, str) == codes.to_numpy()
    if not known.any():
        raise KgError(f"The run has a vector for none of the codes. It has {space.systems}.")
    if not known.all():
        log.warning(f"{(~known).sum():,} of {len(known):,} codes are unknown, and are left out.")
    points = space.vectors([key or max(nearest) for key in nearest], kind)
    means = mean_pooled(held, tangents(points, space.curvature).float(), known)
    matches = {"exact": exact, "ancestor": known & ~exact, "unknown": ~known}
    counts = {name: held @ flags.astype(np.int64) for name, flags in matches.items()}
    return visits["key"].struct.unnest().with_columns(embedding=pl.Series(means.numpy()), **counts)


def _as_polars(table: pl.DataFrame | Mapping[str, Any], keys: list[str], code: str) -> pl.DataFrame:
    if not isinstance(table, pl.DataFrame):
        columns = (pl.Series(str(name), _values(table[name]), strict=False) for name in table)
        table = pl.DataFrame(list(columns))
    for name in (*keys, code):
        if name not in table.columns:
            raise KgError(f"The table has no column {name!r}. Give `by` and `code` as it has them.")
    if table[code].dtype.is_numeric():
        raise KgError(f"The column {code!r} is not text. As a number, a code loses its zeros.")
    return table


def _values(column: Any) -> list[Any]:
    """pandas has NaN, NaT or NA where text is absent."""
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    return list(column)


def _identifier(space: Space, text: str, stated: str) -> str:
    """A bare code of no stated system must be one that the run has: nothing is guessed."""
    if stated in ("9", "10"):
        raise KgError(
            f"The system {stated!r} may mean diagnoses or procedures. Give ICD9CM, ICD10CM, "
            "ICD9PROC or ICD10PCS."
        )
    systems, code = systems_and_code(text, space.systems)
    if len(systems) > 1 and ":" in text and not stated:
        return text.strip()  # of a system that the run lacks
    if len(systems) > 1 and not stated:
        return str(space.concepts["id"][int(space.rows(text))])
    name = systems[0] if len(systems) == 1 else checked_system(stated, space.systems)
    if not (found := possible_ids(f"{name}:{code}", space.systems)):
        raise KgError(malformed(name, code) if name in SYSTEMS else f"{text!r} has no code.")
    return found[0]
