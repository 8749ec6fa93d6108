"""Words, word pairs and stems, which a sentence encoder blurs: -sartan, -gliptin, "type 2"."""

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from torch import Tensor, nn

MAX_PIECES = 200_000


class NgramEmbedding(nn.Module):
    """The sum of a vector for each known piece of a text, weighted by TF-IDF."""

    keys: Tensor
    idf: Tensor

    def __init__(self, size: int, dimension: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, dtype=torch.long))
        self.register_buffer("idf", torch.zeros(size))
        self.table = nn.Parameter(torch.zeros(size, dimension))

    @classmethod
    def of(cls, texts: csr_array, dimension: int) -> "NgramEmbedding":
        """Make one for the commonest pieces of the `hashed` texts."""
        keys, counts = np.unique(texts.indices, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_PIECES])
        ngrams = cls(len(kept), dimension)
        ngrams.keys.copy_(torch.from_numpy(keys[kept]))
        ngrams.idf.copy_(torch.from_numpy(1 + np.log((1 + texts.shape[0]) / (1 + counts[kept]))))
        return ngrams

    def bags(self, texts: csr_array) -> csr_array:
        """Turn `hashed` texts into rows of unit length over the known pieces."""
        keys, idf = self.keys.cpu().numpy(), self.idf.cpu().numpy()
        columns = np.searchsorted(keys, texts.indices).clip(max=len(keys) - 1)
        weights = idf[columns] * (keys[columns] == texts.indices)
        bags = csr_array((weights, columns, texts.indptr.copy()), (texts.shape[0], len(keys)))
        bags.eliminate_zeros()
        return csr_array(normalize(bags))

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
