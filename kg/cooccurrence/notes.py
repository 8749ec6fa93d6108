"""A corpus in memory: which note holds which concept. It has no id of a note or a patient."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from hcoe.common.arrays import Flags, Integers
from hcoe.common.sets import Matrix
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.counts import Counts, membership
from kg.cooccurrence.strata import ALL, EARLY, LATE
from kg.terminology.statements import Unused


@dataclass(frozen=True)
class Notes:
    """`held` has a row for each of `documents` and a column for each of `ids`, which are sorted.

    `documents` are in the order of `patient`, a number that says nothing of the id. They have a
    numbered `admission`, a `time` in seconds and a `placement` in the stay, each of which may be
    null. `texts` has the `id`, `name` and `uses` of what `name_column` calls the concepts.
    `unit` is what `patient` counts: where patients are unknown, each visit or else each note
    stands for one. `hash` is that of the files, and `remarks` are for the load's report.
    """

    corpus: Corpus
    held: Matrix
    documents: pl.DataFrame
    ids: pl.Series
    texts: pl.DataFrame
    mentions: int
    unit: Literal["patients", "visits", "notes"]
    unused: list[Unused]
    hash: str | None = None
    remarks: tuple[str, ...] = ()

    @property
    def rare(self) -> str:
        return f"fewer than {self.corpus.min_count} {self.unit}"

    def counts(self, chosen: Flags | None = None) -> Counts:
        """Count all notes, or the `chosen` ones as if there were no others."""
        patient = self.documents["patient"].to_numpy()
        if chosen is None or chosen.all():
            return Counts(self.held, patient)
        return Counts(self.held[np.flatnonzero(chosen)], patient[chosen])

    def concepts_of(self, row: int) -> Integers:
        return self.held.indices[self.held.indptr[row] : self.held.indptr[row + 1]]

    def concepts_after(self, row: int) -> Integers | None:
        """Return the concepts of the patient's later notes, or None if there are none."""
        patient, time = self.documents.select("patient", "time").row(row)
        if time is None:
            return None
        later = (self.documents["patient"] == patient) & (self.documents["time"] > time)
        return self.held[later.arg_true().to_numpy()].indices if later.any() else None

    def strata(self) -> dict[str, Flags]:
        """Mark the notes of each stratum. If stays are known, early and late are always there."""
        placement = self.documents["placement"]
        staged = (EARLY, LATE) if placement.count() else ()
        chosen = {stratum: placement.eq_missing(stratum).to_numpy() for stratum in staged}
        return {ALL: np.ones(len(placement), np.bool_), **chosen}

    def summary(self) -> dict[str, Any]:
        """Count the patients and notes. `neither` has, by reason, those not early or late."""
        placed = self.documents["placement"].drop_nulls()
        neither = placed.filter(~placed.is_in([EARLY, LATE])).value_counts().sort("placement")
        patients = self.documents["patient"].n_unique()
        return {
            "name": self.corpus.name,
            "patients": patients if self.unit == "patients" else None,
            "notes": {stratum: int(chosen.sum()) for stratum, chosen in self.strata().items()},
            "neither": dict(neither.iter_rows()),
        }

    def names(self) -> pl.Series:
        """Return for each concept the text that the most patients' notes give it, or null.

        A text that fewer than `min_count` have may be about one of them, and so is no name.
        """
        common = self.texts.filter(pl.col("uses") >= self.corpus.min_count)
        ranked = common.sort(-pl.col("uses"), pl.col("name").str.len_chars(), "name")
        best = ranked.unique("id", keep="first")
        return self.ids.replace_strict(
            best["id"], best["name"], default=None, return_dtype=pl.String
        )

    def merged(self, into: Mapping[str, str]) -> "Notes":
        """Replace some ids. A note that has a concept under two ids then has it once."""
        if not into:
            return self
        renamed = self.ids.replace(dict(into))
        ids = renamed.unique().sort()
        column = ids.search_sorted(renamed).to_numpy()
        held = self.held @ membership(np.arange(len(column)), column, (len(column), len(ids)))
        held.data[:] = 1
        held.sort_indices()
        # Not the sum, in which a patient who has the text under both ids would count twice.
        texts = self.texts.group_by(pl.col("id").replace(dict(into)), "name").max()
        return replace(self, held=held, ids=ids, texts=texts)
