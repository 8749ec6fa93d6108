"""Scores to figures, with bootstrap intervals. A tie counts against the method that made it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hcoe.errors import HcoeError

RESAMPLES = 1000
UNKNOWN = -1e30
"""The score of a concept that a method has no vector for. It ranks last, and is never a yes."""

_BINS = 10

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A percentage, and its value in each bootstrap resample: NaN in one that has no case."""

    value: float
    resamples: Array


def checked(values: Tensor, what: str) -> Tensor:
    """NaN compares as "not nearer", so with it a broken model could score perfectly."""
    if not values.isfinite().all():
        raise HcoeError(f"{what} are not all finite, so they cannot be scored.")
    return values


class Bootstrap:
    """Resamples whole groups of items, since twins of one family are no independent evidence."""

    def __init__(self, group: Tensor, seed: int) -> None:
        self._group: Tensor = group.unique(return_inverse=True)[1]
        self.groups = size = int(self._group.max()) + 1
        draws = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES)
        self._counts = np.vstack([np.ones(size), draws])

    def estimate(self, statistics: list[Tensor], figure: Callable[..., Array]) -> Estimate:
        """`figure` takes the sum over items of each of `statistics`."""
        items = torch.stack([column.double() for column in statistics], dim=1)
        groups = items.new_zeros(self.groups, len(statistics)).index_add(0, self._group, items)
        values = 100 * figure(*(self._counts @ groups.numpy()).T)
        return Estimate(float(values[0]), values[1:])

    def share(self, part: Tensor, whole: Tensor | None = None) -> Estimate:
        """The sum of `part` over that of `whole`, or else its mean."""
        whole = torch.ones_like(part) if whole is None else whole
        estimate = self.estimate([part, whole], lambda a, b: a / np.where(b > 0, b, np.nan))
        if np.isnan(estimate.value):  # as the precision of a method that never says yes
            return Estimate(0.0, np.zeros(RESAMPLES))
        return estimate

    def calibration_error(self, confidence: Tensor, right: Tensor) -> Estimate:
        """The mean gap between confidence and accuracy, over ten bins of equal width."""
        bins = (confidence * _BINS).long().clamp(max=_BINS - 1)
        gaps = [(confidence - right.double()) * (bins == number) for number in range(_BINS)]
        return self.estimate(
            [torch.ones_like(confidence), *gaps],
            lambda count, *sums: np.asarray(np.abs(sums).sum(0) / count),
        )


def best_threshold(scores: Tensor, label: Tensor) -> tuple[float, float]:
    """The threshold with the best F1, and that F1. A yes is a score at or above the threshold.

    Equal scores get the same answer. The threshold lies midway to the next score below.
    """
    values, position = scores.double().unique(return_inverse=True)
    hits = torch.bincount(position, label.double()).flip(0).cumsum(0).flip(0)
    said = torch.bincount(position).flip(0).cumsum(0).flip(0)
    f1 = torch.where(values > UNKNOWN / 2, 2 * hits / (said + label.sum()), 0)
    best = int(f1.argmax())
    below = float(values[best - 1]) if best else UNKNOWN
    return max((float(values[best]) + below) / 2, UNKNOWN / 2), float(f1[best])


def ranks(scores: Tensor, truth: Tensor) -> Tensor:
    """For each row, the rank of its best true column, behind every wrong one that ties with it."""
    best = scores.masked_fill(~truth, -torch.inf).amax(1, keepdim=True)
    return 1 + ((scores >= best) & ~truth).sum(1)


def auroc(scores: Tensor, truth: Tensor) -> float:
    """The share of (true, wrong) pairs in which the true one scores strictly higher."""
    wrong = scores[~truth].sort().values
    return float(torch.searchsorted(wrong, scores[truth]).double().mean() / len(wrong))


def recall_at(scores: Tensor, truth: Tensor, k: int) -> float:
    wrong_first = truth.argsort(stable=True)
    order = wrong_first[scores[wrong_first].argsort(descending=True, stable=True)]
    return float(truth[order[:k]].sum() / truth.sum())
