"""The four tasks: whether there is enough data for each, and its figures from a head's scores."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from scipy.stats import rankdata

from hcoe.evaluation.metrics import Estimate
from hcoe.patients import metrics
from hcoe.patients.bootstrap import Resamples
from hcoe.patients.cohort import Flags, Floats, Integers, sizes
from hcoe.patients.features import Features
from hcoe.patients.head import Head
from hcoe.patients.samples import RARE_VISITS, Samples
from hcoe.patients.splits import Split

MIN_CASES, MIN_PATIENTS = 10, 5
"""What the test data must have of each outcome, for a figure to be given."""
K = 15
LONGEST_LIST = 50

Scores = dict[str, Floats]
"""What a task keeps of one split's predictions. The splits' arrays are joined end to end."""


@dataclass(frozen=True)
class Fitted:
    """A head, with a split's validation and test samples and their features."""

    head: Head
    validation: Samples
    validation_features: Features
    test: Samples
    test_features: Features


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, Estimate]
    curves: dict[str, Floats] = field(default_factory=dict)


class Task:
    def __init__(self, samples: Samples, splits: list[Split], seed: int) -> None:
        self.samples, self.splits, self._seed = samples, splits, seed
        self.tested = [split.of(samples)[2] for split in splits]
        self._patient = np.concatenate([test.patient for test in self.tested])

    def counts(self) -> dict[str, dict[str, int]]:
        """For all samples, for each part of the first split, and for all that are tested."""
        training, validation, _ = self.splits[0].of(self.samples)
        tested = np.any([split.test for split in self.splits], axis=0)
        test = self.samples[tested[self.samples.patient]]
        parts = {"all": self.samples, "training": training, "validation": validation, "test": test}
        return {
            name: {
                "samples": len(part),
                "patients": len(np.unique(part.patient)),
                "positives": int(self._positives(part).sum()),
            }
            for name, part in parts.items()
        }

    def obstacle(self) -> str | None:
        """Why no figure can be given, if so."""
        positive = np.concatenate([self._positives(test) for test in self.tested])
        if shortage := _shortage("positives", positive, self._patient):
            return shortage
        for training, validation, _ in (split.of(self.samples) for split in self.splits):
            if not training.labels.nnz or not len(validation):
                return "too few positives to train on, or no sample to validate on"
        return None

    def score(self, fitted: Fitted) -> Scores:
        raise NotImplementedError

    def outcome(self, scores: Scores) -> Outcome:
        raise NotImplementedError

    def _positives(self, samples: Samples) -> Integers:
        return sizes(samples.labels)

    @cached_property
    def _resamples(self) -> Resamples:
        return Resamples(self._patient, self._seed)


def _shortage(what: str, cases: Integers | Flags, patient: Integers) -> str | None:
    if cases.sum() >= MIN_CASES and len(np.unique(patient[cases > 0])) >= MIN_PATIENTS:
        return None
    return (
        f"too few {what} in the test data: a figure needs {MIN_CASES}, from at least "
        f"{MIN_PATIENTS} patients"
    )


class Binary(Task):
    def obstacle(self) -> str | None:
        return super().obstacle() or _shortage("negatives", ~self._truth, self._patient)

    def score(self, fitted: Fitted) -> Scores:
        """As quantiles: heads of different folds have different scales and base rates."""
        logits = torch.cat([part[:, 0] for _, part in fitted.head.logits(fitted.test_features)])
        return {"quantile": (rankdata(logits.numpy()) - 0.5) / len(logits)}

    def outcome(self, scores: Scores) -> Outcome:
        ranking = metrics.Ranking(scores["quantile"], self._truth)
        return Outcome(self._resamples.estimate(ranking.figures), ranking.curves())

    @cached_property
    def _truth(self) -> Flags:
        return np.concatenate([sizes(test.labels) > 0 for test in self.tested])


class Drugs(Task):
    """Each figure is a mean over visits."""

    def score(self, fitted: Fitted) -> Scores:
        threshold, found = _best_threshold(fitted), []
        for rows, logits in fitted.head.logits(fitted.test_features):
            truth = torch.from_numpy(fitted.test.labels[rows].toarray())
            overlaps = metrics.overlaps(logits, truth, threshold)
            found.append((*metrics.ranks_of_truth(logits, truth), *overlaps))
        columns = map(np.concatenate, zip(*found, strict=True))
        return dict(zip(("rank", "true_rank", "f1", "jaccard"), columns, strict=True))

    def outcome(self, scores: Scores) -> Outcome:
        count = np.concatenate([sizes(test.labels) for test in self.tested])
        sample = np.repeat(np.arange(len(count)), count)
        precision = np.bincount(sample, scores["true_rank"] / scores["rank"]) / count
        values = {"auprc": precision, "f1": scores["f1"], "jaccard": scores["jaccard"]}
        figures = self._resamples.estimate(
            lambda weights: {key: np.average(v, weights=weights) for key, v in values.items()}
        )
        shares = 1 / count[sample] / len(count)
        return Outcome(figures, {"recall_by_k": _found_by_k(scores["rank"], shares)})


def _best_threshold(fitted: Fitted) -> float:
    """By F1 on the validation samples."""
    totals = torch.zeros(len(metrics.THRESHOLDS))
    for rows, logits in fitted.head.logits(fitted.validation_features):
        truth = torch.from_numpy(fitted.validation.labels[rows].toarray())
        totals += torch.stack(
            [metrics.overlaps(logits, truth, float(t))[0].sum() for t in metrics.THRESHOLDS]
        )
    return float(metrics.THRESHOLDS[totals.argmax()])


def _found_by_k(rank: Floats, weights: Floats) -> Floats:
    """The weight of the cases among the first 1, 2, ... LONGEST_LIST."""
    totals = np.bincount(rank.astype(np.int64), weights, LONGEST_LIST + 1)
    return totals.cumsum()[1 : LONGEST_LIST + 1]


class RareDrugs(Task):
    """Each figure is a mean over the `rare` drugs that a test visit holds."""

    def __init__(self, samples: Samples, splits: list[Split], seed: int, rare: Flags) -> None:
        super().__init__(samples, splits, seed)
        self.rare = np.flatnonzero(rare)

    def obstacle(self) -> str | None:
        if len(self.rare) <= K:
            return (
                f"too few rare drugs: {len(self.rare)} are in {RARE_VISITS[0]} to "
                f"{RARE_VISITS[-1]} visits, and any list of {K} would hold them all"
            )
        return super().obstacle()

    def score(self, fitted: Fitted) -> Scores:
        found = []
        for rows, logits in fitted.head.logits(fitted.test_features):
            truth = torch.from_numpy(fitted.test.labels[rows][:, self.rare].toarray())
            logits, truth = logits[truth.any(1)], truth[truth.any(1)]
            among = metrics.at_least(logits[:, self.rare]), metrics.at_least(logits)[:, self.rare]
            found.append([ranks[truth].numpy() for ranks in among])
        columns = map(np.concatenate, zip(*found, strict=True))
        return dict(zip(("rank", "rank_among_all"), columns, strict=True))

    def outcome(self, scores: Scores) -> Outcome:
        cases = np.concatenate([test.labels[:, self.rare].toarray() for test in self.tested])
        sample, drug = cases.nonzero()
        hits = {
            "recall_at_15": scores["rank"] <= K,
            "recall_at_15_among_all": scores["rank_among_all"] <= K,
        }

        def shares(weights: Floats) -> Floats:
            """Each case's, so that all drugs weigh the same."""
            own = weights[sample]
            totals = np.bincount(drug, own)
            return np.asarray(own / totals.clip(min=1e-9)[drug] / np.count_nonzero(totals))

        figures = self._resamples.estimate(
            lambda weights: {key: float(shares(weights) @ hit) for key, hit in hits.items()}
        )
        curve = _found_by_k(scores["rank"], shares(np.ones(len(cases))))
        return Outcome(figures, {"recall_by_k": curve})

    def _positives(self, samples: Samples) -> Integers:
        return sizes(samples.labels[:, self.rare])
