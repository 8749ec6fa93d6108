"""Encoded names on disk, keyed by checkpoint, pooling, precision and text."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hcoe.common.arrays import Floats
from hcoe.common.progress import progress
from hcoe.encoders.encoder import Encoder
from hcoe.encoders.shards import Shard, key_of, read_shard, write_shard

log = logging.getLogger(__name__)


def encode_cached(encoder: Encoder, texts: Sequence[str], cache: Path) -> Floats:
    """Return a row for each text. Each batch is saved at once, so an interruption loses none."""
    folder = cache / f"{encoder.fingerprint[:32]}-{encoder.precision}".removesuffix("-float32")
    keys = {text: key_of(text) for text in texts}
    rows: dict[bytes, list[int]] = {key: [] for key in keys.values()}
    for row, text in enumerate(texts):
        rows[keys[text]].append(row)
    features = np.empty((0, 0), np.float32)

    def fill(shard: Shard) -> None:
        nonlocal features
        for key in shard.keys() & rows.keys():
            if not features.size:
                features = np.empty((len(texts), len(shard[key])), np.float32)
            for row in rows.pop(key):
                features[row] = shard[key]

    for path in sorted(folder.glob("*.safetensors")):
        fill(read_shard(path))
    new = [text for text, key in keys.items() if key in rows]
    log.info(f"Names: {len(keys) - len(new):,} from the cache, {len(new):,} to encode")
    with progress("Encoding names", len(new)) as advance:
        for batch, vectors in encoder.batches(new):
            shard = dict(zip(map(keys.__getitem__, batch), vectors, strict=True))
            write_shard(folder, shard)
            fill(shard)
            advance(len(batch))
    return features
