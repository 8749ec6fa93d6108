"""Pair counting against a Counter over combinations, by turns, on the same generated notes.

    python benchmarks/counting.py

Both start from each note's concepts as numbers. kg also counts each pair's patients.
"""

import statistics
import sys
import time
from collections import Counter
from itertools import combinations

import numpy as np
from generated_notes import CONCEPTS_PER_NOTE, draw
from scratch import print_table

from kg.cooccurrence.counts import Counts, Pairs, membership

SIZES = ((204, 6_500), (2_000, 20_000))
ROUNDS = 3


def plain(notes: list[list[int]]) -> Counter:
    counts = Counter()
    for concepts in notes:
        counts.update(combinations(sorted(set(concepts)), 2))
    return counts


def ours(patient: np.ndarray, concepts: np.ndarray, vocabulary: int) -> list[Pairs]:
    rows = np.repeat(np.arange(len(concepts)), CONCEPTS_PER_NOTE)
    held = membership(rows, concepts.ravel(), (len(concepts), vocabulary))
    return list(Counts(held, patient).pairs())


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def main() -> None:
    rows = []
    for size, vocabulary in SIZES:
        patient, concepts = map(np.concatenate, zip(*draw(size, vocabulary), strict=True))
        notes, slow, fast = concepts.tolist(), [], []
        for _ in range(ROUNDS):
            expected = None  # so that freeing the last round's is not timed
            seconds, expected = timed(plain, notes)
            slow.append(seconds)
            seconds, blocks = timed(ours, patient, concepts, vocabulary)
            fast.append(seconds)
        pairs = Pairs.joined(blocks)
        keys = zip(pairs.first.tolist(), pairs.second.tolist(), strict=True)
        found = dict(zip(keys, pairs.count.tolist(), strict=True))
        if len(pairs) != len(expected) or found != expected:
            sys.exit("The counts differ.")
        slow, fast = statistics.median(slow), statistics.median(fast)
        rows.append((size, len(pairs), f"{slow:.3g} s", f"{fast:.2g} s", f"{slow / fast:.1f}"))
    print_table(("Notes", "Pairs", "A `Counter` over combinations", "`kg`", "Times as fast"), rows)


if __name__ == "__main__":
    main()
