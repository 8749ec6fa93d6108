"""Vectors in the manner of cui2vec: the SVD of positive pointwise mutual information."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hcoe.common.sets import Matrix, sizes
from hcoe.patients import features
from hcoe.patients.head import parts
from hcoe.patients.methods import DIMENSION, Fold, Method

_CODES_AT_ONCE = 500
_SPARE_DIMENSIONS, _POWER_STEPS = 32, 4


class PpmiSvd(Method):
    def __init__(self, codes: int, seed: int) -> None:
        remark = f"As cui2vec, from the training patients' visits, in {DIMENSION} dimensions"
        super().__init__("ppmi_svd", remark, np.ones(codes, np.bool_))
        self._seed = seed
        self._vectors: dict[int, Tensor] = {}

    def featuriser(self, fold: Fold) -> features.Featuriser:
        if fold.split not in self._vectors:
            self._vectors[fold.split] = factors(ppmi(fold.visits), DIMENSION, self._seed)
        vectors = self._vectors[fold.split]
        return features.pooling(vectors, vectors.any(1).numpy(), fold.history)


def ppmi(visits: Matrix) -> list[Matrix]:
    """Compute max(0, log p(x,y) / p(x) p(y)) over the visits' pairs, in blocks of rows."""
    held = visits.astype(np.float32)
    holders = held.T.tocsr()
    partners = holders @ (sizes(held) - 1.0)
    blocks = []
    for rows in parts(np.arange(held.shape[1]), _CODES_AT_ONCE):
        block = sparse.csr_array(holders[rows] @ held)
        own = np.repeat(rows, sizes(block))
        expected = np.maximum(partners[own] * partners[block.indices], 1) / max(partners.sum(), 1)
        information = np.log(block.data / expected).clip(min=0) * (own != block.indices)
        block.data = information.astype(np.float32)
        block.eliminate_zeros()
        blocks.append(block.copy())  # frees the memory of the zeros
    return blocks


def factors(blocks: list[Matrix], dimension: int, seed: int) -> Tensor:
    """Compute U √S of a symmetric matrix, by randomised subspace iteration."""

    def times(vectors: Tensor) -> Tensor:
        return torch.cat([features.sums(block, vectors) for block in blocks])

    size, generator = blocks[0].shape[1], torch.Generator().manual_seed(seed)
    basis = torch.randn(size, min(size, dimension + _SPARE_DIMENSIONS), generator=generator)
    for _ in range(_POWER_STEPS):
        basis = torch.linalg.qr(times(basis)).Q.contiguous()
    image = times(basis)
    values, axes = torch.linalg.eigh(basis.T @ image)
    largest = values.abs().argsort(descending=True)[:dimension]
    # From the image, in which a code that has no partner is exactly zero.
    vectors: Tensor = image @ axes[:, largest] / values[largest].abs().clamp(min=1e-3).sqrt()
    return vectors
