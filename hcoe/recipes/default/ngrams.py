"""Words, word pairs and stems, which a sentence encoder blurs: -sartan, -gliptin, "type 2".

This imports no torch.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import mmh3
import numpy as np

from hcoe.common.arrays import Floats, Integers

_SHORT_NAME = 3  # words. A longer name says what it is in words, and stems only cost time.
_WORD = re.compile(r"\w+")
_MAX_WORDS = 128
_KEYS = 2**31 - 1


@dataclass(frozen=True)
class Bags:
    """Sparse rows of unit length, one for each text: the row, column and weight of each entry."""

    rows: Integers
    columns: Integers
    weights: Floats


@dataclass(frozen=True)
class Hashed:
    """The distinct n-grams of some texts: the `keys`, each with its text's number in `rows`."""

    rows: Integers
    keys: Integers

    def bags(self, known: Integers, idf: Floats) -> Bags:
        """Weigh by TF-IDF the n-grams that are among the sorted keys `known`."""
        columns = np.searchsorted(known, self.keys).clip(max=len(known) - 1).astype(np.int32)
        kept = known[columns] == self.keys
        rows, columns = self.rows[kept], columns[kept]
        weights = idf[columns]
        lengths = np.sqrt(np.bincount(rows, np.square(weights)), dtype=np.float32)
        return Bags(rows, columns, weights / lengths[rows])


def hashed(texts: Sequence[str]) -> Hashed:
    each = list(map(_keys, texts))
    rows = np.repeat(np.arange(len(each), dtype=np.int32), list(map(len, each)))
    return Hashed(rows, np.fromiter(chain.from_iterable(each), np.int32, len(rows)))


def _keys(text: str) -> tuple[int, ...]:
    words = _WORD.findall(text.casefold())[:_MAX_WORDS]
    finely = len(words) <= _SHORT_NAME
    pairs = set(map(_pair_key, ["^", *words], words))
    return tuple(pairs.union(*[_stem_keys(word, finely) for word in words]))


@lru_cache(maxsize=2**17)
def _pair_key(first: str, second: str) -> int:
    return _key(f"{first} {second}")


@lru_cache(maxsize=2**17)
def _stem_keys(word: str, finely: bool) -> tuple[int, ...]:
    starts, ends = ((3, 4, 5, 6), (3, 4, 5, 6, 7)) if finely else ((4, 6), (5,))
    middles = range(1, len(word) - 4) if finely else ()
    stems = (
        word,
        *(f"{word[:n]}-" for n in starts if n < len(word)),
        *(f"-{word[-n:]}" for n in ends if n < len(word)),
        *(f"-{word[at : at + 4]}-" for at in middles),
    )
    return tuple(map(_key, stems))


def _key(ngram: str) -> int:
    """Hash it as scikit-learn's HashingVectorizer does. Runs store these keys."""
    return abs(mmh3.hash(ngram)) % _KEYS
