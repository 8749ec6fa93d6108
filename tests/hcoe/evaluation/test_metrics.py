import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

from hcoe.common.bootstrap import Bootstrap
from hcoe.evaluation import metrics

# Few distinct scores, so that ties are common.
cases = st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=2, max_size=12).filter(
    lambda rows: len({label for _, label in rows}) == 2
)


def tensors(rows):
    scores, labels = zip(*rows, strict=True)
    return torch.tensor(scores, dtype=torch.float64), torch.tensor(labels)


@given(cases)
def test_the_threshold_is_the_best_of_all(rows):
    scores, labels = tensors(rows)
    threshold, f1 = metrics.best_threshold(scores, labels)
    assert f1 == pytest.approx(max(f1_score(labels, scores >= bar) for bar in range(5)))
    assert f1 == pytest.approx(f1_score(labels, scores >= threshold))


@given(cases)
def test_ties_count_against_the_method(rows):
    scores, labels = tensors(rows)
    worst = [label for _, label in sorted(rows, key=lambda row: (-row[0], row[1]))]
    assert metrics.ranks(scores[None], labels[None]) == 1 + worst.index(True)
    assert metrics.recall_at(scores, labels, 3) == pytest.approx(sum(worst[:3]) / sum(worst))
    assert metrics.auroc(scores, labels) == pytest.approx(
        roc_auc_score(labels, scores - 0.5 * labels)
    )


def test_a_concept_without_a_vector_is_never_a_yes():
    scores = torch.tensor([metrics.UNKNOWN] * 3 + [0.0])
    threshold, f1 = metrics.best_threshold(scores, torch.tensor([True] * 4))
    assert (scores >= threshold).tolist() == [False, False, False, True]
    assert f1 == pytest.approx(0.4)


def test_calibration_error_is_the_gap_within_each_bin():
    confidence = torch.tensor([0.95] * 4 + [0.25] * 4, dtype=torch.float64)
    right = torch.tensor([True] * 3 + [False] * 2 + [True] * 3)
    error = metrics.calibration_error(Bootstrap(range(8), 0), confidence, right)
    assert error.value == pytest.approx((20 + 50) / 2)
