"""Keeps a matcher's indexes in KG_HOME, since making them takes longer than using them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import save_file
from scipy.sparse import csr_array

from hcoe.common.arrays import Arrays
from hcoe.common.atomic import atomic
from hcoe.common.damage import file_checksum
from hcoe.common.mapped import read_arrays
from kg.matching.concepts import Concepts
from kg.matching.lexicon import Lexicon
from kg.matching.meaning import Directions, Meanings
from kg.matching.substitutes import Substitutes

_KEPT = 6
"""Files. A new one displaces the oldest."""
_RECORDS = {kind.__name__: kind for kind in (Concepts, Directions, Lexicon, Meanings, Substitutes)}
_SPARSE = ("data", "indices", "indptr", "shape")


def read(folder: Path, key: str) -> dict[str, Any] | None:
    """Return what was written under `key`, unless it is absent or damaged."""
    for path in folder.glob(f"{key}-*.safetensors"):
        with suppress(OSError):
            if path.stem.endswith(file_checksum(path)):
                return _restored(read_arrays(path))
    return None


def write(folder: Path, key: str, values: dict[str, Any]) -> None:
    """Store arrays, tables and _RECORDS of those. A folder that is read-only only costs time."""
    with suppress(OSError):
        with atomic(unchecked := folder / f"{key}-new.safetensors") as partial:
            save_file(_flat(values), partial)
        unchecked.replace(folder / f"{key}-{file_checksum(unchecked)}.safetensors")
        for path in sorted(folder.glob("*.safetensors"), key=lambda p: -p.stat().st_mtime)[_KEPT:]:
            path.unlink()


def _flat(values: dict[str, Any]) -> Arrays:
    """Name each array by the way to it, with the type of each step: lexicon:Lexicon/owner:array."""
    arrays: Arrays = {}
    for name, value in values.items():
        label = f"{name}:{type(value).__name__}"
        if isinstance(value, pl.Series | pl.DataFrame):
            arrays[label] = np.frombuffer(pl.DataFrame(value).write_ipc(None).getvalue(), np.uint8)
        elif isinstance(value, np.ndarray | tuple | int | float):
            arrays[label] = np.array(value, order="C", copy=None)
        else:
            is_sparse = isinstance(value, csr_array)
            parts = {part: getattr(value, part) for part in _SPARSE} if is_sparse else vars(value)
            arrays |= {f"{label}/{inner}": array for inner, array in _flat(parts).items()}
    return arrays


def _restored(arrays: Arrays) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for label in {key.partition("/")[0] for key in arrays}:
        name, kind = label.split(":")
        inner = {k.partition("/")[2]: x for k, x in arrays.items() if k.startswith(f"{label}/")}
        if kind in _RECORDS:
            values[name] = object.__new__(_RECORDS[kind])
            vars(values[name]).update(_restored(inner))
        elif kind == "csr_array":
            *parts, shape = map(_restored(inner).__getitem__, _SPARSE)
            values[name] = csr_array(tuple(parts), tuple(shape))
        elif kind in ("Series", "DataFrame"):
            table = pl.read_ipc(arrays[label].tobytes())
            values[name] = table if kind == "DataFrame" else table.to_series()
        else:
            values[name] = arrays[label] if kind == "ndarray" else arrays[label].tolist()
    return values
