"""Bootstrap estimates that resample whole groups. This imports no torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hcoe.common.arrays import Floats

RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A percentage, and its value in each bootstrap resample: NaN in one that has no case."""

    value: float
    resamples: Floats

    @classmethod
    def of(cls, shares: ArrayLike) -> "Estimate":
        """Build it from shares of 1: that of the data, and then that of each resample."""
        values = 100 * np.asarray(shares)
        return cls(float(values[0]), values[1:])

    def interval(self) -> list[float]:
        """Return the bounds of the central 95% of the resamples."""
        return list(map(float, np.nanpercentile(self.resamples, [2.5, 97.5])))


class Bootstrap:
    """Resamples of the items' groups, such as a patient's visits, which are not independent.

    All figures from one instance share its resamples, so that their differences are paired.
    `one_by_one` draws a resample's groups singly, and not as one multinomial. The distribution is
    the same, but a seed gives other numbers, and each benchmark's published intervals rest on one.
    """

    def __init__(self, group: ArrayLike, seed: int, *, one_by_one: bool = False) -> None:
        groups, self._group = np.unique(np.asarray(group), return_inverse=True)
        self.groups = size = len(groups)
        random, even = np.random.default_rng(seed), np.full(size, 1 / size)
        self._counts = np.ones((1 + RESAMPLES, size), np.uint8)  # the first row is the data
        for counts in self._counts[1:]:
            if one_by_one:
                counts[:] = np.bincount(random.integers(size, size=size), minlength=size)
            else:
                counts[:] = random.multinomial(size, even)

    def estimate(self, figures: Callable[[Floats], dict[str, float]]) -> dict[str, Estimate]:
        """Estimate any `figures`, which takes a weight for each item and returns shares of 1."""
        with np.errstate(invalid="ignore"):
            rows = [figures(counts.astype(np.float64)[self._group]) for counts in self._counts]
        return {key: Estimate.of([row[key] for row in rows]) for key in rows[0]}

    def sums(self, columns: Sequence[ArrayLike]) -> Floats:
        """Sum each column over the items: in the data, and then in each resample."""
        by_group = [np.bincount(self._group, np.asarray(column, np.float64)) for column in columns]
        return np.asarray(self._weights @ np.stack(by_group, axis=1)).T

    def share(self, part: ArrayLike, whole: ArrayLike | None = None) -> Estimate:
        """Estimate the sum of `part` over that of `whole`, or else the mean of `part`."""
        above, below = self.sums([part, np.ones(len(self._group)) if whole is None else whole])
        if not below[0]:  # as in the precision of a method that never says yes
            return Estimate.of(below)
        return Estimate.of(above / np.where(below > 0, below, np.nan))

    @cached_property
    def _weights(self) -> Floats:
        return self._counts.astype(np.float64)
