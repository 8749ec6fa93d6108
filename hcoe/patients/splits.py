"""Patients, by lot, into training, validation and test. All tasks and methods share the lot."""

from dataclasses import dataclass

import numpy as np

from hcoe.common.arrays import Flags
from hcoe.patients.samples import Samples

TEST_SHARE = 0.2
VALIDATION_SHARE = 1 / 8
"""Of those who are not tested, which makes 70/10/20."""


@dataclass(frozen=True)
class Split:
    """Each has a flag for each patient."""

    training: Flags
    validation: Flags
    test: Flags

    def of(self, samples: Samples) -> tuple[Samples, Samples, Samples]:
        training, validation, test = (
            samples[part[samples.patient]] for part in vars(self).values()
        )
        return training, validation, test


def splits(patients: int, seed: int, folds: int | None = None) -> list[Split]:
    """One split, or `folds` of them, in which each patient is tested once."""
    lot, share = (
        np.random.default_rng(seed).permutation(patients),
        1 / folds if folds else TEST_SHARE,
    )
    found = []
    for fold in range(folds or 1):
        low, high = (round(number * share * patients) for number in (fold, fold + 1))
        place, tested = (lot - low) % patients, high - low
        held_out = tested + round(VALIDATION_SHARE * (patients - tested))
        test = place < tested
        found.append(Split(place >= held_out, (place < held_out) & ~test, test))
    return found
