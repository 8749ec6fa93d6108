"""Hides the counts of `early` and `late` from which one below `min_count` could be worked out.

`all` is `early`, `late` and the notes in neither, so subtraction gives the count of whatever notes
are left over. That holds for a concept as for a pair, since NPMI gives its concepts' counts away.
A count of 0 tells of no one, and `all` is never withheld.
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from hcoe.common.arrays import Flags, Integers
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.counts import Counts, Pairs
from kg.cooccurrence.notes import Notes
from kg.cooccurrence.strata import ALL, EARLY, LATE


class Withholding:
    """A function that marks the pairs of `stratum`, all of one block, that must not be shown."""

    def __init__(self, notes: Notes, stratum: str) -> None:
        self._min_count, strata = notes.corpus.min_count, notes.strata()
        self._rest: Counts | None = None
        self._neither_and_early: tuple[Counts, Counts] | None = None
        if stratum != ALL and self._min_count > 1 and not strata[stratum].all():
            self._rest = notes.counts(~strata[stratum])
            if stratum == LATE and (neither := ~(strata[EARLY] | strata[LATE])).any():
                self._neither_and_early = notes.counts(neither), notes.counts(strata[EARLY])
        self._concepts = self._telling(lambda counts: counts.support, len(notes.ids))

    def __call__(self, pairs: Pairs) -> Flags:
        own = self._telling(lambda counts: counts.support_of(pairs), len(pairs))
        return own | self._concepts[pairs.first] | self._concepts[pairs.second]

    def _telling(self, patients: Callable[[Counts], Integers], size: int) -> Flags:
        """Mark where the notes outside the stratum are of too few patients.

        Where the notes in neither stratum are, it takes both counts to tell, and the late one is
        hidden.
        """
        telling = np.zeros(size, np.bool_)
        if self._rest:
            telling |= self._rare(patients(self._rest))
        if self._neither_and_early:
            neither, early = self._neither_and_early
            if (rare := self._rare(patients(neither))).any():
                telling |= rare & (patients(early) >= self._min_count)
        return telling

    def _rare(self, patients: Integers) -> Flags:
        return (patients > 0) & (patients < self._min_count)


def without_telling_edges(edges: pl.DataFrame) -> pl.DataFrame:
    """Withhold counts from the stored edges of a corpus that had none withheld. Apply it once.

    The edges say nothing of patients or of the limits that were given, so this errs towards hiding.
    Only `early` and `late` edges are removed.
    """
    staged = edges.filter(pl.col("stratum").is_in([EARLY, LATE]))
    if staged.is_empty():
        return edges
    pair, count = ["start", "end"], pl.col("count")
    total, early, late = (
        count.filter(pl.col("stratum") == name).max().over(pair) for name in (ALL, EARLY, LATE)
    )
    rest, neither = total - count, total - early - late
    # `min_count` was no higher than the lowest count that it let through. Unless the cap on edges
    # was reached, it is also why the other stratum has none, however many notes are left over.
    lowest = count.min()
    degrees = edges.unpivot(pair, index="stratum").group_by("stratum", "value").len()["len"]
    uncapped = bool((degrees < Corpus.max_edges).all())
    alone = (early.is_null() | late.is_null()) & (rest > 0) & ((rest < lowest) | uncapped)
    few = (neither > 0) & (neither < pl.min_horizontal(lowest, Corpus.min_count))
    telling = (pl.col("stratum") != ALL) & (alone | few & (pl.col("stratum") == LATE))
    return edges.remove(telling)
