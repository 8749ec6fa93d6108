"""A frozen language model that turns texts into feature vectors. This imports no torch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from hcoe.common.arrays import Floats
from hcoe.common.settings import Pooling, Precision
from hcoe.errors import HcoeError

BATCH_SIZE = 1024


class Encoder(ABC):
    """A checkpoint with one way of pooling its tokens. `quickest` gives the one to use.

    Attributes:
        name: The checkpoint's name on the hub, or its folder.
        pooling: How its tokens become one vector.
        fingerprint: A hash of its weights, vocabulary and pooling, which decide the vectors.
        precision: That of its matrix products.
    """

    name: str
    pooling: Pooling
    fingerprint: str
    precision: Precision

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[str], Floats]]:
        """Yield the distinct texts in batches of similar length, with a float32 row for each."""
        ordered = sorted(set(texts), key=lambda text: (len(text), text))
        for start in range(0, len(ordered), BATCH_SIZE):
            rows = self._rows(batch := ordered[start : start + BATCH_SIZE])
            if not np.isfinite(rows).all():
                raise HcoeError(
                    f"The encoder {self.name} gives non-finite vectors. Choose another."
                )
            yield batch, rows

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a float32 row for each text, in their order."""
        found: dict[str, Floats] = {}
        for batch, rows in self.batches(texts):
            found.update(zip(batch, rows, strict=True))
        return np.stack([found[text] for text in texts])

    @abstractmethod
    def _rows(self, texts: list[str]) -> Floats:
        """Encode one batch."""


def equal_lengths(tokens: Sequence[Sequence[int]], most_tokens: int) -> Iterator[list[int]]:
    """Group the positions of texts that have as many tokens, so that none needs padding."""
    groups: dict[int, list[int]] = {}
    for position, own in enumerate(tokens):
        groups.setdefault(len(own), []).append(position)
    for length, positions in groups.items():
        size = max(1, most_tokens // max(1, length))
        yield from (positions[start : start + size] for start in range(0, len(positions), size))
