"""Splits patients at random into training, validation and test, once for all tasks."""

from dataclasses import dataclass

import numpy as np

from hcoe.common.arrays import Flags
from hcoe.patients.samples import Samples

TEST_SHARE = 0.2
VALIDATION_SHARE = 1 / 8
"""The share of the patients who are not tested, which makes 70/10/20."""


@dataclass(frozen=True)
class Split:
    """A flag for each patient in each of the three parts."""

    training: Flags
    validation: Flags
    test: Flags

    def of(self, samples: Samples) -> list[Samples]:
        return [samples[part[samples.patient]] for part in vars(self).values()]


def splits(patients: int, seed: int, folds: int | None = None) -> list[Split]:
    """Draw one split, or `folds` of them, in which each patient is tested once."""
    order = np.random.default_rng(seed).permutation(patients)
    share = 1 / folds if folds else TEST_SHARE
    found = []
    for fold in range(folds or 1):
        low, high = (round(number * share * patients) for number in (fold, fold + 1))
        place, tested = (order - low) % patients, high - low
        held_out = tested + round(VALIDATION_SHARE * (patients - tested))
        test = place < tested
        found.append(Split(place >= held_out, (place < held_out) & ~test, test))
    return found
