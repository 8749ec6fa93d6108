"""The three tables that every layout of patients' records is read into."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from kg.errors import KgError

KINDS = ("diagnoses", "procedures", "drugs")

_COLUMNS = {
    "patients": (("patient", "death"), ("line",)),
    "visits": (("visit", "patient", "start", "end"), ("died", "class", "line")),
    "events": (("visit", "kind", "code"), ("system", "name", "route", "time", "line")),
}
"""Of each table: the columns that it must have, and those that it may have."""


class Tables(NamedTuple):
    """What a `PatientSource` reads. Shared code parses, checks and counts the cells.

    Codes are text, as the files have them. Times are text, dates or datetimes. A cell that is not
    known is null or empty. Each table may have the `line` of its file, for messages.

    Attributes:
        patients: `patient`, and the date of `death`.
        visits: `visit`, `patient`, `start` and `end`. It may have `class`, such as inpatient, and
            `died`, which is true if the visit ended in death and false if it is known not to have.
        events: `visit`, `kind` (one of KINDS) and `code`. It may have the code's `system` and
            `name`, a drug's `route`, and a `time`. A large table is best lazy, with categories for
            its text.
    """

    patients: pl.DataFrame
    visits: pl.DataFrame
    events: pl.DataFrame | pl.LazyFrame


def stacked(events: Mapping[str, pl.DataFrame]) -> pl.LazyFrame:
    """Make one table of events from a table for each kind."""
    kinds = pl.Enum(KINDS)
    parts = (part.lazy().with_columns(kind=pl.lit(kind, kinds)) for kind, part in events.items())
    return pl.concat(parts, how="diagonal")


def check_tables(tables: Tables, source: str) -> None:
    """Refuse tables that a source has built wrongly. No cell is shown: it may be a patient's."""

    def fault(problem: str) -> KgError:
        return KgError(f"The patient source {source} gives {problem}. See {__name__}.Tables.")

    if not isinstance(tables, Tables):
        raise fault(f"a {type(tables).__name__}, and not Tables(patients, visits, events)")
    for name, table in tables._asdict().items():
        if not isinstance(table, pl.DataFrame | pl.LazyFrame):
            raise fault(f"{name} that are no polars table")
        (required, optional), schema = _COLUMNS[name], table.collect_schema()
        if missing := [column for column in required if column not in schema]:
            raise fault(f"{name} without the column {missing[0]!r}")
        if unknown := [column for column in schema if column not in (*required, *optional)]:
            raise fault(f"{name} with the column {unknown[0]!r}, not one of {required + optional}")
        for column in ("code", "time", "start", "end", "death"):
            if schema.get(column, pl.String).is_numeric():
                raise fault(f"{name} whose {column!r} is a number, and not text")
        if schema.get("died", pl.Boolean) != pl.Boolean:
            raise fault(f"{name} whose 'died' is not true, false or null")
    kinds = tables.events.lazy().select(pl.col("kind").unique().cast(pl.String)).collect()
    if not set(kinds["kind"]) <= set(KINDS):
        raise fault(f"events whose 'kind' is not one of {KINDS}")
