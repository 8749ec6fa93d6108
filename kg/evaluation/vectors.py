"""Reads the vectors from elsewhere that a benchmark compares."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

import torch

from hcoe.evaluation.spaces import VectorTable
from kg.errors import KgError
from kg.readers.vector_table import curvature_of, read_vectors

log = logging.getLogger(__name__)


def read_tables(
    files: Sequence[tuple[Path, float | None]], known: Sequence[str]
) -> list[VectorTable]:
    """Read the `known` ids of each file, which comes with its ball's curvature, 0 or None."""
    tables = []
    for number, (path, given) in enumerate(files, start=1):
        curvature = curvature_of(path, given)
        if not 0 <= curvature < math.inf:
            raise KgError(
                f"The curvature {curvature} is out of range. Give 0 or more, as in 1/768."
            )
        ids, vectors = read_vectors(path, known, curvature)
        log.info(f"{path.name} has vectors for {len(ids):,} concepts")
        name = f"vectors {number}: {path.name}"
        tables.append(VectorTable(name, ids, torch.from_numpy(vectors), curvature))
    return tables
