"""Sets as the rows of a sparse matrix. This imports no torch."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hcoe.common.arrays import Flags, Floats, Integers

Matrix = sparse.csr_array


def marks(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """Build a matrix that is true at each given place, however often it is given."""
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return sparse.csr_array((np.ones(len(rows), np.bool_), places), shape=shape)


def keyed(sets: Sequence[Collection[str]]) -> tuple[Matrix, NDArray[np.str_]]:
    """Build a matrix with a row for each set, and return it with the sorted keys of its columns."""
    keys, columns = np.unique([key for own in sets for key in own], return_inverse=True)
    rows = np.repeat(np.arange(len(sets)), [len(own) for own in sets])
    return marks(rows, columns, (len(sets), len(keys))), keys


def only(matrix: Matrix, columns: Flags) -> Matrix:
    """Empty all columns but the given ones."""
    kept = np.flatnonzero(columns)
    return sparse.csr_array(matrix @ marks(kept, kept, (len(columns), len(columns))))


def sizes(matrix: Matrix) -> Integers:
    """Count the entries of each row."""
    return np.diff(matrix.indptr)


def shares(keys: Integers) -> Floats:
    """Return weights that give each distinct key a total of 1."""
    _, position, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return 1 / counts[position]


def stochastic(matrix: Matrix) -> Matrix:
    """Scale each row to a sum of 1. An empty row stays empty."""
    return sparse.csr_array(sparse.diags_array(1 / matrix.sum(axis=1).clip(min=1e-12)) @ matrix)
