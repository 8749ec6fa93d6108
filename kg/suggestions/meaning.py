"""Encodes names as the paper does: the mean of a frozen encoder's ordinary tokens."""

from collections.abc import Sequence

import numpy as np

from hcoe.common.arrays import Floats
from hcoe.common.progress import progress
from hcoe.encoders.aliases import encoder_called
from hcoe.encoders.cache import encode_cached
from kg.common.run_record import names_cache
from kg.runs.encoders import encoder_for


def name_vectors(
    names: Sequence[str | None], encoder: str, device: str, private: Sequence[bool]
) -> Floats:
    """Encode each name, with zeros for None. A `private` name is not written to the cache."""
    if not any(names):
        return np.zeros((len(names), 1), np.float32)
    model = encoder_for(encoder_called(encoder), "words", "float32", device)
    public = sorted({name for row, name in enumerate(names) if name and not private[row]})
    vectors: dict[str, Floats] = {}
    if public:
        rows = encode_cached(model, public, names_cache())
        vectors.update(zip(public, rows, strict=True))
    others = sorted({name for name in names if name} - vectors.keys())
    with progress("Encoding text from notes", len(others)) as advance:
        for batch, encoded in model.batches(others):
            vectors.update(zip(batch, encoded, strict=True))
            advance(len(batch))
    nothing = np.zeros_like(next(iter(vectors.values())))
    return np.stack([vectors[name] if name else nothing for name in names])
