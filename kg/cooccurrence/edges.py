"""The pairs that become edges: those that enough patients have, and each concept's strongest."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hcoe.arrays import Flags, Floats, Integers
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.counts import Counts, Pairs

Withheld = Callable[[Pairs], Flags]
"""Which of some pairs may not be shown, although enough patients have them."""


@dataclass(frozen=True)
class Edges:
    """`pairs` have `first` < `second`. The numbers are of the pairs left out for each reason."""

    pairs: Pairs
    npmi: Floats
    rare: int
    withheld: int
    capped: int


def choose_edges(
    counts: Counts, corpus: Corpus, label: str = "Counting pairs", withheld: Withheld | None = None
) -> Edges:
    """A pair stays if it is among the `max_edges` strongest of both its concepts.

    A concept that would be left with none keeps one: see `_lifelines`.
    """

    def common_in(block: Pairs) -> Pairs:
        return block[(block.first != block.second) & (block.support >= corpus.min_count)]

    def shown(pairs: Pairs) -> Pairs:
        return pairs[~withheld(pairs)] if withheld else pairs

    seen = common = allowed = 0
    strongest = []
    for block in counts.blocks(label):
        seen += int((block.first != block.second).sum())
        common += len(pairs := common_in(block))
        allowed += len(pairs := shown(pairs))
        strongest.append(pairs[_strongest(pairs, counts.npmi(pairs), corpus.max_edges)])
    pairs = Pairs.joined(strongest)
    first, second = pairs.first.astype(np.int64), pairs.second.astype(np.int64)
    mutual = pairs[np.isin(first * counts.concepts + second, second * counts.concepts + first)]
    lifelines = _lifelines(
        counts, pairs, mutual, corpus.max_edges, lambda one: shown(common_in(counts.partners(one)))
    )
    kept = Pairs.joined([mutual.once(), lifelines])
    rare, hidden = (seen - common) // 2, (common - allowed) // 2
    return Edges(kept, counts.npmi(kept), rare, hidden, allowed // 2 - len(kept))


def _strongest(pairs: Pairs, npmi: Floats, limit: int) -> Integers:
    """The positions of each first concept's `limit` best pairs."""
    bounds = np.flatnonzero(np.diff(pairs.first, prepend=-1, append=-1))
    chosen = [np.zeros(0, np.int64)]
    for start, stop in pairwise(bounds):
        own = np.arange(start, stop)
        if len(own) > limit:
            own = own[npmi[start:stop] >= np.partition(npmi[start:stop], -limit)[-limit]]
            own = own[_best_first(pairs[own], npmi[own])[:limit]]
        chosen.append(own)
    return np.concatenate(chosen)


def _best_first(pairs: Pairs, npmi: Floats) -> Integers:
    """By NPMI, then by count, then by lot."""
    return np.lexsort((_lots(pairs), -pairs.count, -npmi))


def _lots(pairs: Pairs) -> NDArray[np.uint64]:
    """A fixed number for each pair, the same from both its ends, that favours no concept.

    Were ties broken by id, all concepts would choose the same few partners. This is SplitMix64's
    mixing function, which gives no two pairs the same number.
    """
    ends = np.sort([pairs.first, pairs.second], axis=0).astype(np.uint64)
    lots = ends[0] << np.uint64(32) | ends[1]
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        lots = (lots ^ lots >> np.uint64(shift)) * np.uint64(factor)
    return np.asarray(lots)


def _lifelines(
    counts: Counts, strongest: Pairs, mutual: Pairs, limit: int, all_of: Callable[[int], Pairs]
) -> Pairs:
    """An edge for each concept that has `strongest` pairs, of which none is `mutual`.

    It goes to the best partner that has fewer than `limit` edges. If all are full, as the hub of a
    large star is, the best takes it all the same. `all_of` gives all a concept's pairs.
    """
    degree = np.bincount(mutual.first, minlength=counts.concepts)
    bounds = np.searchsorted(strongest.first, np.arange(counts.concepts + 1))
    found = []
    for concept in np.flatnonzero((degree == 0) & (np.diff(bounds) > 0)):
        if degree[concept]:  # an earlier one has chosen it
            continue
        own = strongest[np.arange(bounds[concept], bounds[concept + 1])]
        if len(own) == limit and (degree[own.second] >= limit).all():
            own = all_of(int(concept))
        if (free := degree[own.second] < limit).any():
            own = own[free]
        found.append(best := own[_best_first(own, counts.npmi(own))[:1]])
        degree[[concept, best.second[0]]] += 1
    pairs = Pairs.joined(found)
    first, second = np.sort([pairs.first, pairs.second], axis=0)
    return Pairs(first, second, pairs.count, pairs.support)
