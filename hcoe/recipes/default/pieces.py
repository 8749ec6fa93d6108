"""A text's words, word pairs and stems, as hashes. Importing this does not import torch."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import HashingVectorizer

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
    """Return a row for each text, with a 1 in the column of each of its pieces."""
    options = {"n_features": 2**31 - 1, "binary": True, "norm": None, "dtype": np.float32}
    return csr_array(HashingVectorizer(analyzer=pieces, **options).transform(texts))
