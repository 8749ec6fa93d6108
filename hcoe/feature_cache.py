"""Encoded names on disk, keyed by checkpoint, pooling and text."""

import hashlib
import logging
import uuid
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from hcoe.encoder import Encoder
from hcoe.progress import progress

log = logging.getLogger(__name__)


def encode_cached(encoder: Encoder, texts: Sequence[str], cache: Path) -> Tensor:
    """One row for each text. Each batch is saved as it is done, so an interruption loses none."""
    folder = cache / encoder.fingerprint[:32]
    folder.mkdir(parents=True, exist_ok=True)
    keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
    vectors = _read(folder, set(keys.values()))
    new = [text for text, key in keys.items() if key not in vectors]
    log.info(f"Names: {len(keys) - len(new):,} from the cache, {len(new):,} to encode")
    with progress("Encoding names", len(new)) as advance:
        for batch, rows in encoder.batches(new):
            batch_keys = [keys[text] for text in batch]
            _write(folder, batch_keys, rows)
            vectors.update(zip(batch_keys, rows, strict=True))
            advance(len(batch))
    return torch.stack([vectors[keys[text]] for text in texts])


def _read(folder: Path, wanted: set[bytes]) -> dict[bytes, Tensor]:
    vectors = {}
    for path in sorted(folder.glob("*.safetensors")):
        try:
            shard = load(path.read_bytes())
        except SafetensorError:  # cut short by a power failure: its names are encoded again
            path.unlink()
            continue
        for row, digest in enumerate(shard["keys"].numpy()):
            if (key := digest.tobytes()) in wanted:
                vectors[key] = shard["vectors"][row]
    return vectors


def _write(folder: Path, keys: list[bytes], vectors: Tensor) -> None:
    digests = torch.tensor([list(key) for key in keys], dtype=torch.uint8)
    partial = folder / f"{uuid.uuid4().hex}.partial"
    partial.write_bytes(save({"keys": digests, "vectors": vectors}))
    partial.rename(partial.with_suffix(".safetensors"))
