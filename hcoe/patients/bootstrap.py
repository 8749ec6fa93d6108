"""Resamples whole patients, since one patient's visits are no independent evidence."""

from collections.abc import Callable

import numpy as np

from hcoe.common.arrays import Floats, Integers
from hcoe.evaluation.metrics import RESAMPLES, Estimate


class Resamples:
    """The same for every method, so that two methods' differences are paired."""

    def __init__(self, patient: Integers, seed: int) -> None:
        patients, self._patient = np.unique(patient, return_inverse=True)
        size, chance = len(patients), np.random.default_rng(seed)
        self._counts = np.ones((1 + RESAMPLES, size), np.uint8)
        for counts in self._counts[1:]:
            counts[:] = np.bincount(chance.integers(size, size=size), minlength=size)

    def estimate(self, figures: Callable[[Floats], dict[str, float]]) -> dict[str, Estimate]:
        """`figures` gives shares of 1 from a weight for each sample, or NaN if it has no case."""
        with np.errstate(invalid="ignore"):
            rows = [figures(counts.astype(np.float64)[self._patient]) for counts in self._counts]
        columns = {key: 100 * np.array([row[key] for row in rows]) for key in rows[0]}
        return {key: Estimate(float(column[0]), column[1:]) for key, column in columns.items()}
