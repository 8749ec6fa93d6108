"""Tells whether stored arrays are still those that were written. This imports no torch."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

_SECTOR = 512
_BYTES_AT_ONCE = 2**19
_LARGEST = 1e6
"""No weight, feature or coordinate comes near it, and four in ten random float32s exceed it."""


def checksum(chunks: Iterable[Any]) -> str:
    """Compute the CRC-32 of some buffers. It finds accidents, as fast as files are read."""
    total = 0
    for chunk in chunks:
        total = crc32(chunk, total)
    return f"{total:08x}"


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return checksum(iter(partial(file.read, _BYTES_AT_ONCE), b""))


def checksum_of(arrays: Arrays) -> str:
    return checksum(part for key in sorted(arrays) for part in (key.encode(), _bytes(arrays[key])))


def are_sound(numbers: NDArray[Any]) -> bool:
    """Tell whether all are of a plausible size, as overwritten bytes would not be."""
    return bool(
        -_LARGEST < float(numbers.min(initial=0)) <= float(numbers.max(initial=0)) < _LARGEST
    )


def has_blank_sector(numbers: NDArray[Any]) -> bool:
    """Tell whether there is a stretch of zero bytes such as a lost disk sector leaves."""
    data, half = _bytes(numbers), _SECTOR // 2
    blocks = data[: len(data) // half * half].view(np.uint64).reshape(-1, half // 8)
    return not blocks.any(axis=1).all()


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
