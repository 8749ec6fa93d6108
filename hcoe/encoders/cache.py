"""Encoded names on disk, keyed by checkpoint, pooling and text."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hcoe.common.progress import progress
from hcoe.encoders.encoder import Encoder
from hcoe.encoders.shards import key_of, read_shard, write_shard

log = logging.getLogger(__name__)


def encode_cached(encoder: Encoder, texts: Sequence[str], cache: Path) -> Tensor:
    """Return a row for each text. Each batch is saved at once, so an interruption loses none."""
    folder = cache / encoder.fingerprint[:32]
    keys = {text: key_of(text) for text in texts}
    wanted, shards = set(keys.values()), map(read_shard, sorted(folder.glob("*.safetensors")))
    vectors = {key: vector for shard in shards for key, vector in shard.items() if key in wanted}
    new = [text for text, key in keys.items() if key not in vectors]
    log.info(f"Names: {len(keys) - len(new):,} from the cache, {len(new):,} to encode")
    with progress("Encoding names", len(new)) as advance:
        for batch, rows in encoder.batches(new):
            shard = {keys[text]: row for text, row in zip(batch, rows.numpy(), strict=True)}
            write_shard(folder, shard)
            vectors |= shard
            advance(len(batch))
    return torch.from_numpy(np.stack([vectors[keys[text]] for text in texts]))
