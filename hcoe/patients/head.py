"""The one linear head: logistic regression, with the L2 penalty that validation loss chooses."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hcoe.common.arrays import Integers
from hcoe.common.methods import checked
from hcoe.common.sets import Matrix
from hcoe.patients.features import Features

SPREADS = tuple(2.0**power for power in range(-3, 9))
"""The weights' prior standard deviations, each the root of scikit-learn's C."""

BATCH = 4096

_MIN_STEPS = 80
_RATE = 0.1
_MIN_GAIN = 1e-4


@dataclass(frozen=True)
class Head:
    """A fitted head, with its validation `loss`. An outcome unseen in training has `bias` −inf."""

    weights: Tensor
    bias: Tensor
    spread: float
    loss: float

    def logits(self, features: Features) -> Iterator[tuple[Integers, Tensor]]:
        """Yield the logits in parts, each with its rows."""
        for rows in parts(np.arange(features.shape[0])):
            yield rows, checked(features[rows] @ self.weights, "The predictions") + self.bias


def fit_head(
    training: Features, labels: Matrix, validation: Features, validation_labels: Matrix
) -> Head:
    """Fit ever weaker penalties, each from the last fit, until the validation loss turns."""
    size, seen = training.shape[0], np.unique(labels.indices)
    order = parts(np.random.default_rng(0).permutation(size))
    batches = [(training[rows], labels[rows][:, seen]) for rows in order]
    checks = [
        (validation[rows], validation_labels[rows][:, seen])
        for rows in parts(np.arange(validation.shape[0]))
    ]
    weights, bias = torch.zeros(training.shape[1], len(seen)), prior(labels[:, seen])
    best = None
    for spread in SPREADS:
        _descend(weights, bias, batches, size, spread)
        loss = sum(log_loss(x @ weights + bias, y) for x, y in checks) / validation.shape[0]
        if best is not None and loss > best.loss * (1 + _MIN_GAIN):
            break
        if best is None or loss < best.loss:
            best = Head(weights.clone(), bias.clone(), spread, loss)
    assert best is not None
    del weights, batches
    columns, outcomes = torch.from_numpy(seen).long(), labels.shape[1]
    weights = torch.zeros(len(best.weights), outcomes).index_copy_(1, columns, best.weights)
    bias = torch.full((outcomes,), -math.inf).index_copy_(0, columns, best.bias)
    return Head(weights, bias, best.spread, best.loss)


def parts(rows: Integers, most: int = BATCH) -> list[Integers]:
    return np.array_split(rows, max(1, math.ceil(len(rows) / most)))


def prior(labels: Matrix) -> Tensor:
    """Return the log odds of each outcome."""
    counts = np.bincount(labels.indices, minlength=labels.shape[1])
    return torch.from_numpy((counts + 0.5) / (labels.shape[0] + 1)).logit().float()


def log_loss(logits: Tensor, labels: Matrix) -> float:
    truth = torch.from_numpy(labels.toarray()).float()
    return float(binary_cross_entropy_with_logits(logits, truth, reduction="sum"))


def _descend(
    weights: Tensor, bias: Tensor, batches: list[tuple[Features, Matrix]], size: int, spread: float
) -> None:
    """Minimise the sum of all samples' losses, plus |weights|² / 2 spread²."""
    groups = [
        {"params": [weights], "lr": _RATE * spread, "weight_decay": spread**-2},
        {"params": [bias], "lr": _RATE},
    ]
    optimiser = torch.optim.Adam(groups, betas=(0.8, 0.99), fused=True)
    steps = max(_MIN_STEPS, 2 * len(batches))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: (1 - step / steps) ** 2)
    for features, labels in islice(cycle(batches), steps):
        errors = (features @ weights).add_(bias).sigmoid_()
        errors.numpy()[labels.nonzero()] -= 1
        errors *= size / len(errors)
        weights.grad = None
        if isinstance(features, Tensor):
            weights.grad = features.T @ errors
        else:
            weights.grad = features.transposed_times(errors)
        bias.grad = errors.sum(0)
        optimiser.step()
        schedule.step()
    weights.grad = None
