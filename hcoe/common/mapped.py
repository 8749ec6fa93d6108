"""Reads stored arrays without copying them. This imports no torch."""

import json
from pathlib import Path

import numpy as np
from safetensors import safe_open

from hcoe.common.arrays import Arrays


def read_arrays(path: Path) -> Arrays:
    """Map a safetensors file into memory. The library's reader for numpy would copy all of it."""
    safe_open(path, "numpy")  # checks the header
    data = np.asarray(np.memmap(path, np.uint8, "c"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    arrays = {}
    for key, entry in json.loads(data[8:start].tobytes()).items():
        kind, (first, last) = entry["dtype"], entry["data_offsets"]
        dtype = "?" if kind == "BOOL" else f"<{kind[0].lower()}{int(kind[1:]) // 8}"
        arrays[key] = data[start + first : start + last].view(dtype).reshape(entry["shape"])
    return arrays
