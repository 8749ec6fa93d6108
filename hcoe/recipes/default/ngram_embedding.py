"""A trained vector for each common n-gram."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from hcoe.common.arrays import Integers
from hcoe.recipes.default.ngrams import Hashed

MAX_NGRAMS = 200_000


class NgramEmbedding(nn.Module):
    """The sum of a vector for each known n-gram of a text, weighted by TF-IDF."""

    keys: Tensor
    idf: Tensor

    def __init__(self, size: int, dimension: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, dtype=torch.long))
        self.register_buffer("idf", torch.zeros(size))
        self.table = nn.Parameter(torch.zeros(size, dimension))

    @classmethod
    def of(cls, texts: Hashed, rows: Integers, dimension: int) -> "NgramEmbedding":
        """Make one for the commonest n-grams of the distinct `rows` of `texts`."""
        keys, counts = np.unique(texts.keys[np.isin(texts.rows, rows)], return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_NGRAMS])
        ngrams = cls(len(kept), dimension)
        ngrams.keys.copy_(torch.from_numpy(keys[kept]))
        ngrams.idf.copy_(torch.from_numpy(1 + np.log((1 + len(rows)) / (1 + counts[kept]))))
        return ngrams

    def bags(self, texts: Hashed, count: int) -> csr_array:
        """Return a row of unit length over the known n-grams, for each of the `count` texts."""
        bags = texts.bags(self.keys.cpu().numpy(), self.idf.cpu().numpy())
        return csr_array((bags.weights, (bags.rows, bags.columns)), (count, len(self.keys)))

    def forward(self, bags: csr_array, dropout: float = 0.0) -> Tensor:
        used, columns = np.unique(bags.indices, return_inverse=True)
        used_rows, members, starts, weights = (
            torch.from_numpy(array).to(self.table.device)
            for array in (used, columns, bags.indptr[:-1], bags.data)
        )
        vectors = nn.functional.embedding(used_rows, self.table, sparse=True)
        weights = nn.functional.dropout(weights, dropout)
        return nn.functional.embedding_bag(
            members, vectors, starts.long(), mode="sum", per_sample_weights=weights
        )
