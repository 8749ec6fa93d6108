"""Compares texts with all of a run's names and synonyms, by the frozen encoder's cosine."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hcoe.common.arrays import LARGEST_BYTE, Floats, Integers, unit_rows
from kg.runs.embeddings import Embeddings

TEXTS_AT_ONCE = 256

_NAMES_AT_ONCE = 1024
"""Few enough to stay in the processor's cache in float32."""
_EXACT_INTEGERS = 2**24


class NameIndex:
    """Scans the names' features. `owner` has the concept's row of each name."""

    def __init__(self, embeddings: Embeddings) -> None:
        self.owner: Integers = embeddings.names["row"].to_numpy()
        self._features, self._scales = embeddings.features

    def names_of(self, rows: Integers) -> Integers:
        """Return the numbers of these concepts' names and synonyms, in order."""
        return np.flatnonzero(np.isin(self.owner, rows, kind="table"))

    def cosines(self, features: Floats, names: Integers) -> Floats:
        """Return texts × names, for the texts with these `features` and sorted `names`.

        Both sides are whole numbers, whose sums float32 holds exactly. So equal names tie, and a
        text scores the same whatever others come with it.
        """
        length = 0.99 * _EXACT_INTEGERS / (LARGEST_BYTE * features.shape[1] ** 0.5)
        texts = np.rint(np.float32(length) * unit_rows(features))
        found = np.empty((len(texts), len(names)), np.float32)

        def scan(starts: range) -> None:
            floats = np.empty((_NAMES_AT_ONCE, features.shape[1]), np.float32)
            for start in starts:
                part = names[start : start + _NAMES_AT_ONCE]
                is_range = part[-1] - part[0] + 1 == len(part)
                rows = floats[: len(part)]
                rows[:] = self._features[slice(part[0], part[-1] + 1) if is_range else part]
                np.matmul(texts, rows.T, out=found[:, start : start + len(part)])

        starts = range(0, len(names), _NAMES_AT_ONCE)
        if len(texts) > 1:  # BLAS has threads of its own
            scan(starts)
        else:  # most of the time goes into reading the names, so a second thread takes half
            with ThreadPoolExecutor(1) as helper:
                other = helper.submit(scan, starts[1::2])
                scan(starts[::2])
                other.result()
        found *= self._scales[names]
        found /= np.linalg.norm(texts, axis=1, keepdims=True).clip(min=1)
        return found
