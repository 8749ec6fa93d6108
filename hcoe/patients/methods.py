"""The ways to represent a history that the benchmark compares."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hcoe.common.arrays import Flags
from hcoe.common.methods import Kind, checked
from hcoe.common.sets import Matrix, keyed, sizes
from hcoe.patients import features
from hcoe.patients.samples import Samples

DIMENSION = 256
REFERENCE = "multi_hot"
"""The method that each other one is set against."""


@dataclass(frozen=True)
class Fold:
    """All that a method may learn from in the split numbered `split`. It has no test patient.

    `history` is that of `training`, and `visits` are all those of the training patients.
    """

    split: int
    training: Samples
    history: Matrix
    validation: Samples
    visits: Matrix


class Method:
    """A way to represent a history. `covered` marks the codes that it can represent."""

    def __init__(self, name: str, remark: str, covered: Flags, kind: Kind = "baseline") -> None:
        self.name, self.remark, self.covered, self.kind = name, remark, covered, kind

    def featuriser(self, fold: Fold) -> features.Featuriser:
        """Learn from `fold`, and return the function from histories to features."""
        raise NotImplementedError


class Pooled(Method):
    """The mean of fixed vectors, of which there is one for each code."""

    def __init__(
        self, name: str, remark: str, vectors: Tensor, covered: Flags, kind: Kind = "baseline"
    ) -> None:
        super().__init__(name, remark, covered, kind)
        self.vectors = checked(vectors, f"The vectors of {name}")

    def featuriser(self, fold: Fold) -> features.Featuriser:
        return features.pooling(self.vectors, self.covered, fold.history)


class Grouped(Method):
    """A column for each group, which is 1 if the history has one of its codes."""

    def __init__(self, name: str, remark: str, keys: list[str | None]) -> None:
        self.groups, _ = keyed([[key] if key else [] for key in keys])
        super().__init__(name, remark, sizes(self.groups) > 0)

    def featuriser(self, fold: Fold) -> features.Featuriser:
        return features.multi_hot(self.groups, fold.history)


def multi_hot(codes: list[str]) -> Method:
    return Grouped(REFERENCE, "A column for each code, with no graph and no pooling", [*codes])


def random_vectors(codes: int, seed: int) -> Method:
    vectors = torch.randn(codes, DIMENSION, generator=torch.Generator().manual_seed(seed))
    remark = f"{DIMENSION} random numbers for each code"
    return Pooled("random", remark, vectors, np.ones(codes, np.bool_))


def no_codes(codes: int) -> Method:
    remark = "Sees no code, and gives everyone the training patients' rates"
    return Pooled("no_codes", remark, torch.zeros(codes, 1), np.zeros(codes, np.bool_), "rule")
