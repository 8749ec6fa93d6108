"""The types of arrays, and sets as the rows of a sparse matrix. This imports no torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Integers = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Matrix = sparse.csr_array


def marks(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """Build a matrix that is true at each given place, however often it is given."""
    places = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return sparse.csr_array((np.ones(len(rows), np.bool_), places), shape=shape)


def only(matrix: Matrix, columns: Flags) -> Matrix:
    """Empty all columns but the given ones."""
    kept = np.flatnonzero(columns)
    return sparse.csr_array(matrix @ marks(kept, kept, (len(columns), len(columns))))


def sizes(matrix: Matrix) -> Integers:
    """Count the entries of each row."""
    return np.diff(matrix.indptr)
