"""The plain factorisation of records themselves, with the rare pairs that no graph may hold."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from hcoe.common.arrays import Floats
from hcoe.common.sets import Matrix
from hcoe.evaluation.factorisation import FACTORS


def ppmi_factors(visits: Matrix) -> Floats:
    """Return U √S of the codes' positive PMI, each pair's shrunk by n / (n + 2)."""
    visits = (visits > 0).astype(np.float64)
    alone, pairs = visits.sum(axis=0), sparse.coo_array(visits.T @ visits)
    pmi = np.log(pairs.data * visits.shape[0] / alone[pairs.row] / alone[pairs.col])
    pairs.data = pmi.clip(min=0) * pairs.data / (pairs.data + 2) * (pairs.row != pairs.col)
    left, values, _ = randomized_svd(pairs.tocsr(), min(FACTORS, *pairs.shape), random_state=0)
    return (left * np.sqrt(values) * (alone > 0)[:, None]).astype(np.float32)
