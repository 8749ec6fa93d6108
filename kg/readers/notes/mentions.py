"""The annotations of one file, in a form that is small enough for millions of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import polars as pl

from kg.parsing.rows import Rows
from kg.readers.notes import columns
from kg.readers.notes.codes import concepts_of

MAX_NAME_LENGTH = 200
"""A longer text is a passage of the note, and no name."""

OF_A_NOTE = ("document", "patient", "admission", "time", "admitted", "discharged", "content")
"""The columns that describe a note. `content` is a hash that tells apart two with one id."""

UNCODED = "annotations without a code"


@dataclass(frozen=True)
class Mentions:
    """One file's annotations, and the notes that they are of.

    `found` has `document`, `concept` and maybe `name`, as categories. `notes` has OF_A_NOTE. Where
    `visits` is true, a document is a whole visit.
    """

    found: pl.DataFrame
    notes: Rows
    visits: bool = False

    @classmethod
    def of(
        cls,
        parts: Iterable[Rows],
        default: str | None,
        visits: bool = False,
        named: Collection[str] = (),
    ) -> "Mentions":
        """Gather rows with OF_A_NOTE, `code`, `system` and `name`. An uncoded one is a note."""
        found, notes = [], []
        for rows in parts:
            present = [column for column in OF_A_NOTE if (rows[column] != "").any()] or ["document"]
            described = rows.frame.unique(present, keep="first", maintain_order=True)
            notes.append(described.select("line", *OF_A_NOTE))
            found.append(_found(rows.where(pl.col("code") != ""), default, named))
        described_rows = replace(rows, frame=pl.concat(notes))
        plain = columns.with_plain_ids(described_rows, "document", "patient", "admission")
        return cls(pl.concat(found, how="diagonal", rechunk=False), plain, visits)


def _found(rows: Rows, default: str | None, systems: Collection[str]) -> pl.DataFrame:
    concepts = concepts_of(rows, default, systems)
    frame = rows.frame.join(concepts, on=["code", "system"], maintain_order="left")
    rows = replace(rows, frame=frame).skip(pl.col("concept").is_null(), UNCODED)
    # The text of a composite annotation describes several concepts, and names none.
    usable = ~pl.col("composite") & pl.col("name").str.len_chars().is_between(1, MAX_NAME_LENGTH)
    named = {"name": pl.when(usable).then("name")} if (rows["name"] != "").any() else {}
    return rows.frame.select(columns.plain_id("document"), "concept", **named).cast(pl.Categorical)
