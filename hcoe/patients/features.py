"""Turns histories into the head's features. Scales are fitted on training samples alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from hcoe.common.arrays import Flags, Integers
from hcoe.common.sets import Matrix

_ROWS_FOR_SCALE = 50_000


@dataclass(frozen=True)
class MultiHot:
    """The features (`present` − `mean`) × `scale`, which act as a tensor without being formed."""

    present: Matrix
    mean: Tensor
    scale: float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.present.shape

    def __getitem__(self, rows: Integers) -> "MultiHot":
        return MultiHot(self.present[rows], self.mean, self.scale)

    def __matmul__(self, weights: Tensor) -> Tensor:
        return sums(self.present, weights).sub_(self.mean @ weights).mul_(self.scale)

    def transposed_times(self, errors: Tensor) -> Tensor:
        errors = errors * self.scale
        return sums(self._transposed, errors).addr_(self.mean, errors.sum(0), alpha=-1)

    @cached_property
    def _transposed(self) -> Matrix:
        return self.present.T.tocsr()


Features = Tensor | MultiHot
Featuriser = Callable[[Matrix], Features]


def sums(sets: Matrix, vectors: Tensor) -> Tensor:
    """Compute `sets` @ `vectors`, on all cores and with gradients."""
    factors = None if sets.dtype == np.bool_ else torch.from_numpy(sets.data)
    columns, bounds = torch.from_numpy(sets.indices), torch.from_numpy(sets.indptr)
    return embedding_bag(
        columns, vectors.contiguous(), bounds[:-1], mode="sum", per_sample_weights=factors
    )


def mean_pooled(sets: Matrix, vectors: Tensor, known: Flags) -> Tensor:
    """Average each set's `known` vectors. A set that has none gives zeros."""
    flags = torch.from_numpy(known).to(vectors.dtype).unsqueeze(1)
    return sums(sets, vectors * flags).div_(sums(sets, flags).clamp(min=1))


def pooling(vectors: Tensor, known: Flags, training: Matrix) -> Featuriser:
    """Fit pooled features that are centred, of total variance 1, and on the principal axes.

    The rotation changes no solution of the head, and lets it be found in few steps.
    """
    some = training[:: max(1, training.shape[0] // _ROWS_FOR_SCALE)]
    pooled = mean_pooled(some, vectors.double(), known)
    mean = pooled.mean(0)
    centred = mean_pooled(some, vectors - mean, known)
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(centred))
    scale = float(variances.sum()) ** -0.5 if variances.sum() > 1e-12 * mean.square().sum() else 0
    turned = ((vectors - mean) @ axes * scale).float()
    return lambda history: mean_pooled(history, turned, known)


def multi_hot(groups: Matrix, training: Matrix) -> Featuriser:
    """Fit a feature for each group that a history has a code of. `groups` is codes × groups."""
    counts = np.bincount((training @ groups).indices, minlength=groups.shape[1])
    seen = np.flatnonzero(counts)
    columns = sparse.csr_array(groups[:, seen])
    mean = torch.from_numpy(counts[seen] / training.shape[0]).float()
    variance = float((mean * (1 - mean)).sum())
    scale = variance**-0.5 if variance else 0
    return lambda history: MultiHot(history @ columns, mean, scale)
