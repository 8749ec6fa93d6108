"""The benchmark's figures, for weighted samples. Ties are treated as scikit-learn treats them."""

import numpy as np
import torch
from torch import Tensor

from hcoe.patients.cohort import Flags, Floats, Integers

GRID = np.linspace(0, 1, 51)
"""Where curves are given. They hold nothing of a single sample."""
THRESHOLDS = torch.arange(0.05, 0.96, 0.05).logit()


class Ranking:
    """The scores of a yes-or-no task, sorted once for all resamples."""

    def __init__(self, scores: Floats, truth: Flags) -> None:
        values, step = np.unique(-scores, return_inverse=True)
        self._cells, self._size = 2 * step + truth, 2 * len(values)

    def figures(self, weights: Floats) -> dict[str, float]:
        wrong, right = self._by_score(weights)
        found, said = right.cumsum(), (wrong + right).cumsum()
        return {
            "auroc": (wrong * (found - right / 2)).sum() / (found[-1] * wrong.sum()),
            "auprc": (right * found / said.clip(min=1e-9)).sum() / found[-1],
        }

    def curves(self) -> dict[str, Floats]:
        """On GRID: the true positive rate by the false one, and the precision by the recall."""
        wrong, right = self._by_score(np.ones(len(self._cells))).cumsum(axis=1)
        recall = right / right[-1]
        reached = np.searchsorted(recall, np.maximum(GRID - 1e-9, 1e-9))
        return {
            "roc": np.interp(GRID, np.append(0, wrong / wrong[-1]), np.append(0, recall)),
            "precision_recall": (right / (right + wrong))[reached],
        }

    def _by_score(self, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self._cells, weights, self._size), float).reshape(-1, 2).T


def at_least(scores: Tensor) -> Tensor:
    """For each score, how many of its row are as high: its rank, with ties counted against it."""
    return scores.size(1) - torch.searchsorted(scores.sort(dim=1).values, scores.contiguous())


def ranks_of_truth(scores: Tensor, truth: Tensor) -> tuple[Integers, Integers]:
    """For each true cell, row by row: its rank among all of its row, and among the true ones."""
    count = truth.sum(1, keepdim=True)
    slots = torch.arange(int(count.max())) < count
    own = scores.new_full(slots.shape, torch.inf).masked_scatter(slots, scores[truth])
    among_all = scores.size(1) - torch.searchsorted(scores.sort(dim=1).values, own)
    among_true = count - torch.searchsorted(own.sort(dim=1).values, own)
    return among_all[slots].numpy(), among_true[slots].numpy()


def overlaps(scores: Tensor, truth: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    """Each row's F1 and Jaccard index, for the set of what scores above `threshold`."""
    said = scores > threshold
    both, total = (said & truth).sum(1).double(), said.sum(1) + truth.sum(1)
    return 2 * both / total, both / (total - both)
