"""Words, word pairs and stems, which a sentence encoder blurs: -sartan, -gliptin, "type 2"."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor, nn

MAX_PIECES = 200_000

_SHORT_NAME = 3  # words. A longer name says what it is in words, and stems only cost time.
_WORD = re.compile(r"\w+")
_MAX_WORDS = 128


def pieces(text: str) -> list[str]:
    words = _WORD.findall(text.casefold())[:_MAX_WORDS]
    stems = [piece for word in words for piece in _stems(word, len(words) <= _SHORT_NAME)]
    return stems + [
        f"{first} {second}" for first, second in zip(["^", *words], words, strict=False)
    ]


@lru_cache(maxsize=2**17)
def _stems(word: str, finely: bool) -> list[str]:
    starts, ends = ((3, 4, 5, 6), (3, 4, 5, 6, 7)) if finely else ((4, 6), (5,))
    middles = range(1, len(word) - 4) if finely else ()
    return [
        word,
        *(f"{word[:n]}-" for n in starts if n < len(word)),
        *(f"-{word[-n:]}" for n in ends if n < len(word)),
        *(f"-{word[at : at + 4]}-" for at in middles),
    ]


def hashed(texts: Sequence[str]) -> csr_array:
    """A row for each text, with a 1 in the column of each of its pieces."""
    options = {"n_features": 2**31 - 1, "binary": True, "norm": None, "dtype": np.float32}
    return csr_array(HashingVectorizer(analyzer=pieces, **options).transform(texts))


class Spelling(nn.Module):
    """The sum of a vector for each known piece of a text, weighted by TF-IDF."""

    keys: Tensor
    idf: Tensor

    def __init__(self, size: int, dimension: int) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(size, dtype=torch.long))
        self.register_buffer("idf", torch.zeros(size))
        self.table = nn.Parameter(torch.zeros(size, dimension))

    @classmethod
    def of(cls, texts: csr_array, dimension: int) -> "Spelling":
        """For the commonest pieces of the `hashed` texts."""
        keys, counts = np.unique(texts.indices, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_PIECES])
        spelling = cls(len(kept), dimension)
        spelling.keys.copy_(torch.from_numpy(keys[kept]))
        spelling.idf.copy_(torch.from_numpy(1 + np.log((1 + texts.shape[0]) / (1 + counts[kept]))))
        return spelling

    def bags(self, texts: csr_array) -> csr_array:
        """From `hashed` texts to rows of unit length over the known pieces."""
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
