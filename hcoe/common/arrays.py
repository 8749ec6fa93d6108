"""The types of arrays, and ways to scale their rows. This imports numpy alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.int8]
Arrays = dict[str, NDArray[Any]]

LARGEST_BYTE = 127


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1, in float32. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


def softmax(logits: Floats) -> Floats:
    """Turn each row into probabilities. scipy's would take longer to import than a search."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def quantised(vectors: Floats) -> tuple[Bytes, Floats]:
    """Round each row to int8, and return the rows with the scale that takes each back."""
    largest = np.maximum(vectors.max(axis=1), -vectors.min(axis=1))
    scales = largest.astype(np.float32) / LARGEST_BYTE
    scaled = vectors / np.where(scales > 0, scales, 1)[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales
