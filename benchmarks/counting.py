"""Pair counting against a Counter and against scipy, by turns, on the same generated notes.

    python benchmarks/counting.py

All start from each note's concepts as numbers. kg also counts each pair's patients.
"""

import statistics
import sys
import time
from collections import Counter
from functools import partial
from itertools import combinations

import numpy as np
from generated_notes import CONCEPTS_PER_NOTE, draw
from scipy import sparse
from scratch import print_table

from kg.cooccurrence.counts import Counts, Pairs, membership

SIZES = ((204, 6_500), (2_000, 20_000))
ROUNDS = 3


def plain(notes: list[list[int]]) -> Counter:
    counts = Counter()
    for concepts in notes:
        counts.update(combinations(sorted(set(concepts)), 2))
    return counts


def product(concepts: np.ndarray, vocabulary: int) -> sparse.csc_array:
    """Each pair twice, and each concept with itself."""
    rows = np.arange(0, concepts.size + 1, CONCEPTS_PER_NOTE, dtype=np.int32)
    arrays = np.ones(concepts.size, np.int32), concepts.ravel().astype(np.int32), rows
    held = sparse.csr_array(arrays, shape=(len(concepts), vocabulary))
    return held.T @ held


def upper_half(concepts: np.ndarray, vocabulary: int) -> sparse.coo_array:
    """Each pair once, as the others give them."""
    return sparse.triu(product(concepts, vocabulary), k=1)


def ours(patient: np.ndarray, concepts: np.ndarray, vocabulary: int) -> list[Pairs]:
    rows = np.repeat(np.arange(len(concepts)), CONCEPTS_PER_NOTE)
    held = membership(rows, concepts.ravel(), (len(concepts), vocabulary))
    return list(Counts(held, patient).pairs())


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def same(first: np.ndarray, second: np.ndarray, count: np.ndarray, expected: Counter) -> bool:
    keys = zip(first.tolist(), second.tolist(), strict=True)
    return len(count) == len(expected) and dict(zip(keys, count.tolist(), strict=True)) == expected


def main() -> None:
    rows = []
    for size, vocabulary in SIZES:
        patient, concepts = map(np.concatenate, zip(*draw(size, vocabulary), strict=True))
        ways = {
            "counter": partial(plain, concepts.tolist()),
            "product": partial(product, concepts, vocabulary),
            "half": partial(upper_half, concepts, vocabulary),
            "kg": partial(ours, patient, concepts, vocabulary),
        }
        results, times = {}, {way: [] for way in ways}
        for _ in range(ROUNDS):
            for way, count in ways.items():
                results[way] = None  # so that freeing the last round's is not timed
                seconds, results[way] = timed(count)
                times[way].append(seconds)
        pairs, half = Pairs.joined(results["kg"]), results["half"]
        for found in ((pairs.first, pairs.second, pairs.count), (half.row, half.col, half.data)):
            if not same(*found, results["counter"]):
                sys.exit("The counts differ.")
        median = {way: statistics.median(seconds) for way, seconds in times.items()}
        ratios = (f"{median[way] / median['kg']:.2g}" for way in ("counter", "product"))
        rows.append(
            (size, len(pairs), *(f"{seconds:.2g} s" for seconds in median.values()), *ratios)
        )
    ways = "A `Counter` over combinations", "scipy's `X.T @ X`", "With `triu`", "`kg`"
    print_table(("Notes", "Pairs", *ways, "Times as fast as the `Counter`", "As scipy"), rows)


if __name__ == "__main__":
    main()
