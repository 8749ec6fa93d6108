"""Counts a corpus again by category, so that codes too rare to be named still add to something.

I50.22 counts as I50, and A10BA02 as A10BA. Subtracting its codes' counts from a category's would
tell those of the rare ones, so each count here is rounded down to a multiple of `min_count`.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from hcoe.common.arrays import Flags, Integers
from kg.cooccurrence.counts import npmi
from kg.cooccurrence.edges import choose_edges
from kg.cooccurrence.notes import Notes
from kg.terminology.paths import category_of

_MORE_EDGES = 5
"""Times `max_edges`. A common category has hundreds of weak partners, and the vectors need them."""


def category_edges(notes: Notes, chosen: Flags | None = None) -> pl.DataFrame:
    """List the pairs of categories that share more of the `chosen` notes than chance would."""
    categories = {key: category_of(key) for key in notes.ids}
    notes = notes.merged({key: own for key, own in categories.items() if own and own != key})
    counted = np.flatnonzero(notes.ids.is_in(list(set(categories.values()) - {None})))
    if all(own in (key, None) for key, own in categories.items()):
        counted = counted[:0]  # the codes' own edges say it all
    notes = replace(notes, held=notes.held[:, counted], ids=notes.ids.gather(counted))
    counts, corpus = notes.counts(chosen), notes.corpus
    limits = replace(corpus, max_edges=_MORE_EDGES * corpus.max_edges)
    pairs = choose_edges(counts, limits, "Counting pairs of categories").pairs

    def rounded(numbers: Integers) -> Integers:
        return numbers - numbers % corpus.min_count

    together, alone = rounded(pairs.count), rounded(counts.alone)
    columns = {
        "start": notes.ids.gather(pairs.first),
        "end": notes.ids.gather(pairs.second),
        "count": together,
        "npmi": npmi(together, alone[pairs.first], alone[pairs.second], counts.notes),
    }
    edges = pl.DataFrame(columns).filter(pl.col("npmi") > 0)
    return edges.with_columns(type=pl.lit("CATEGORY_CO_OCCURS_WITH"), corpus=pl.lit(corpus.name))
