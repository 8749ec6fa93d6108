"""The pairs that become edges: those that enough patients have, and each concept's strongest."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hcoe.arrays import Floats, Integers
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.counts import Counts, Pairs


@dataclass(frozen=True)
class Edges:
    """`pairs` have `first` < `second`. `rare` and `capped` count the pairs that were left out."""

    pairs: Pairs
    npmi: Floats
    rare: int
    capped: int


def choose_edges(counts: Counts, corpus: Corpus, label: str = "Counting pairs") -> Edges:
    """A pair stays if it is among the `max_edges` strongest of both its concepts."""
    seen = common = 0
    strongest = []
    for block in counts.blocks(label):
        other = block.first != block.second
        pairs = block[other & (block.support >= corpus.min_count)]
        seen, common = seen + int(other.sum()), common + len(pairs)
        strongest.append(pairs[_strongest(pairs, counts.npmi(pairs), corpus.max_edges)])
    pairs = Pairs.joined(strongest)
    first, second = pairs.first.astype(np.int64), pairs.second.astype(np.int64)
    mutual = np.isin(first * counts.concepts + second, second * counts.concepts + first)
    kept = pairs[mutual].once()
    return Edges(kept, counts.npmi(kept), (seen - common) // 2, common // 2 - len(kept))


def _strongest(pairs: Pairs, npmi: Floats, limit: int) -> Integers:
    """The positions of each first concept's best pairs: by NPMI, then by count, then by id."""
    bounds = np.flatnonzero(np.diff(pairs.first, prepend=-1, append=-1))
    chosen = [np.zeros(0, np.int64)]
    for start, stop in pairwise(bounds):
        own = np.arange(start, stop)
        if len(own) > limit:
            own = own[npmi[start:stop] >= np.partition(npmi[start:stop], -limit)[-limit]]
            own = own[np.lexsort((pairs.second[own], -pairs.count[own], -npmi[own]))[:limit]]
        chosen.append(own)
    return np.concatenate(chosen)
