"""Works out when each visit began and ended, and whether and when its patient died."""

from collections.abc import Sequence

import polars as pl

from hcoe.patients.cohort import DAY
from kg.errors import KgError
from kg.parsing.rows import Rows
from kg.parsing.times import with_seconds
from kg.readers.notes.columns import with_plain_ids


def parse_visits(
    visits: Rows, patients: Rows, stay: Sequence[str], class_column: str
) -> pl.DataFrame:
    """Return `visit`, `patient`, `start`, `end`, `death`, `fatal` and `stay`, as in a Cohort.

    If `stay` names any classes, only a visit of one of them is a stay.
    """
    unknown = {"died": pl.lit(None, pl.Boolean), "class": pl.lit("")}
    rows = visits.with_columns(**{k: v for k, v in unknown.items() if k not in visits.frame})
    rows = with_seconds(_one_row_each(rows, "visit"), "start", "end")
    start, end, death, died = map(pl.col, ("start", "end", "death", "died"))
    rows.refuse(start.is_null(), "the visit has no start. Fill it, or remove the row.")
    rows = _with_deaths(rows, _one_row_each(patients, "patient"))
    rows = rows.skip(start >= death + DAY, "visits that begin after the day of death")
    if rows.frame.is_empty():
        raise rows.file.error(None, "each visit begins after its patient's death. Check the dates.")
    rows.skip(end < start, "visits that end before they begin, and are taken to have no length")
    rows.skip(end.is_null(), "visits that have no end, and so are in no history")

    classes = pl.col("class").str.to_lowercase()
    for name in stay:
        if not rows.frame.select((classes == name.lower()).any()).item():
            raise KgError(f"No visit has the {class_column} {name!r}. Check `stay=`.")
    # Only `died` can show that someone who died on the day of discharge had left alive.
    alive_until = death + DAY * died.is_not_null()
    return rows.frame.with_columns(end=pl.when(end < start).then(start).otherwise(end)).select(
        "visit",
        "patient",
        pl.col("start", "end", "death").cast(pl.Float64).fill_null(float("inf")),
        fatal=(died | (end >= alive_until)).fill_null(False),
        stay=classes.is_in([name.lower() for name in stay]) if stay else True,
    )


def _one_row_each(rows: Rows, key: str) -> Rows:
    """Return the rows as text, without repeats. Two that disagree about one `key` are refused."""
    if rows.frame.is_empty():
        raise rows.file.error(None, "there are no rows below the header. Save the file again.")
    rows = rows.with_columns(pl.exclude("line", "died").cast(pl.String).fill_null(""))
    ids = dict.fromkeys((key, "patient"))
    for column in ids:
        rows.refuse(pl.col(column) == "", f"the {column} has no id. Fill it, or remove the row.")
    rows = with_plain_ids(rows, *ids)
    if rows[key].n_unique() < len(rows.frame):
        columns = rows.frame.drop("line").columns
        rows = rows.distinct(*columns, reason="rows that repeat an earlier one")
        problem = f"an earlier row says something else of this {key}. Keep one of them."
        rows.refuse(~pl.col(key).is_first_distinct(), problem)
    return rows


def _with_deaths(rows: Rows, patients: Rows) -> Rows:
    """Add the day of `death`: the patient's own, or else the end of a visit that ended in death."""
    deaths = with_seconds(patients, "death").frame.select("patient", "death", listed=True)
    rows = rows.join(deaths, "patient")
    rows.refuse(
        pl.col("listed").is_null(),
        f"the patient is not in {patients.file.path.name}, so a death would go unseen. Use tables "
        "of one download.",
    )
    in_hospital = pl.when("died").then("end").max().over("patient")
    return rows.with_columns(death=pl.coalesce("death", in_hospital) // DAY * DAY)
