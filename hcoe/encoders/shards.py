"""The files of the cache of encoded names: a batch in each, under its texts' hashes.

Importing this does not import torch.
"""

import hashlib
import uuid
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from hcoe.common.arrays import Floats
from hcoe.common.atomic import atomic
from hcoe.common.damage import are_sound, checksum_of, has_blank_sector

Shard = dict[bytes, Floats]


def key_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def read_shard(path: Path) -> Shard:
    """Read one file of the cache. A damaged one is deleted, so that its names are encoded again."""
    try:
        arrays = load(path.read_bytes())
        keys, vectors = arrays["keys"], arrays["vectors"]
    except FileNotFoundError:  # another process has just deleted it
        return {}
    except (SafetensorError, KeyError):
        sound = False
    else:
        if (stored := arrays.pop("checksum", None)) is None:
            sound = are_sound(vectors) and not has_blank_sector(vectors)
        else:
            sound = stored.tobytes() == checksum_of(arrays).encode()
    if not sound:
        if path.suffix != ".partial":  # which another process may be writing
            path.unlink(missing_ok=True)
        return {}
    return {key.tobytes(): vector for key, vector in zip(keys, vectors, strict=True)}


def write_shard(folder: Path, shard: Shard) -> None:
    keys = np.frombuffer(b"".join(shard), np.uint8).reshape(len(shard), -1)
    arrays = {"keys": keys, "vectors": np.stack(list(shard.values()))}
    arrays["checksum"] = np.frombuffer(checksum_of(arrays).encode(), np.uint8)
    with atomic(folder / f"{uuid.uuid4().hex}.safetensors") as partial:
        partial.write_bytes(save(arrays))


def forget(texts: Iterable[str], cache: Path) -> int:
    """Take `texts` out of the cache of every encoder, and return how many it had."""
    doomed, found = set(map(key_of, texts)), set()
    for path in sorted(cache.glob("*/*")):
        if held := doomed & (shard := read_shard(path)).keys():
            if rest := {key: vector for key, vector in shard.items() if key not in held}:
                write_shard(path.parent, rest)
            path.unlink(missing_ok=True)
            found |= held
    return len(found)
