"""Runs every method on every task, with the same splits, head and resamples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hcoe.common.bootstrap import Estimate
from hcoe.common.progress import progress
from hcoe.patients import samples
from hcoe.patients.cohort import Cohort
from hcoe.patients.head import fit_head
from hcoe.patients.methods import REFERENCE, Fold, Method
from hcoe.patients.plan import Plan
from hcoe.patients.splits import Split, splits
from hcoe.patients.tasks import Binary, Drugs, Fitted, Outcome, RareDrugs, Scores, Task

Measured = tuple[Outcome, list[dict[str, float]]]
"""An outcome, with the validation loss and the penalty of each split's head."""


def draw_tasks(cohort: Cohort, plan: Plan) -> dict[str, Task]:
    drawn = splits(cohort.patients, plan.seed, plan.folds), plan.seed
    tasks: dict[str, Task] = {}
    if {"mortality", "readmission"} & set(plan.tasks):
        discharged = samples.discharges(cohort)
        tasks["mortality"] = Binary(samples.mortality(cohort, discharged), *drawn)
        tasks["readmission"] = Binary(samples.readmission(cohort, discharged), *drawn)
    if {"drugs", "rare_drugs"} & set(plan.tasks):
        given = samples.drugs(cohort, plan.current_codes)
        tasks["drugs"] = Drugs(given, *drawn)
        tasks["rare_drugs"] = RareDrugs(given, *drawn, samples.rare_drugs(cohort))
    return {name: task for name, task in tasks.items() if name in plan.tasks}


def benchmark(cohort: Cohort, methods: Iterable[Method], plan: Plan) -> dict[str, Any]:
    """Return each task by its name, and `methods`, for the JSON. docs/patients.md has the keys.

    The methods are taken one at a time, and not at all if no task has enough data.
    """
    tasks = draw_tasks(cohort, plan)
    obstacles = {name: task.obstacle() for name, task in tasks.items()}
    possible = {name: task for name, task in tasks.items() if not obstacles[name]}
    measured: dict[str, dict[str, Measured]] = defaultdict(dict)
    uses, about = np.bincount(cohort.held.indices, minlength=len(cohort.drug)), {}
    for method in methods if possible else ():
        coverage = 100 * float(np.average(method.covered, weights=uses))
        about[method.name] = {"kind": method.kind, "remark": method.remark, "coverage": coverage}
        for name, result in _measure(cohort, method, possible):
            measured[name][method.name] = result
    results = {
        name: {
            "counts": task.counts(),
            "candidates": _candidates(task),
            "unavailable": obstacles[name],
            "results": _results(measured[name]),
        }
        for name, task in tasks.items()
    }
    return {**results, "methods": about}


def fit(
    cohort: Cohort, method: Method, given: samples.Samples, split: Split, number: int
) -> Fitted:
    """Fit a method and its head on one split. Test samples are read only afterwards."""
    training, validation, test = split.of(given)
    visits = cohort.held[np.flatnonzero(split.training[cohort.patient])]
    fold = Fold(number, training, training.history(), validation, visits)
    read = method.featuriser(fold)
    features, checks = read(fold.history), read(validation.history())
    del fold, visits
    head = fit_head(features, training.labels, checks, validation.labels)
    return Fitted(head, validation, checks, test, read(test.history()))


def _measure(
    cohort: Cohort, method: Method, tasks: dict[str, Task]
) -> Iterator[tuple[str, Measured]]:
    """Measure a method on each task. Tasks that have the same samples share their heads."""
    sharing: dict[int, dict[str, Task]] = defaultdict(dict)
    for name, task in tasks.items():
        sharing[id(task.samples)][name] = task
    drawn = next(iter(tasks.values())).splits
    with progress(f"Fitting heads for {method.name}", len(sharing) * len(drawn)) as advance:
        for group in sharing.values():
            given, heads = next(iter(group.values())).samples, []
            scores: dict[str, list[Scores]] = defaultdict(list)
            for number, split in enumerate(drawn):
                if split.test[given.patient].any():
                    fitted = fit(cohort, method, given, split, number)
                    heads.append({"validation_loss": fitted.head.loss, "c": fitted.head.spread**2})
                    for name, task in group.items():
                        scores[name].append(task.score(fitted))
                    del fitted
                advance(1)
            for name, parts in scores.items():
                joined = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
                yield name, (group[name].outcome(joined), heads)


def _candidates(task: Task) -> int | None:
    if isinstance(task, RareDrugs):
        return len(task.rare)
    return task.samples.labels.shape[1] if isinstance(task, Drugs) else None


def _results(measured: dict[str, Measured]) -> dict[str, Any]:
    results = {}
    for name, (outcome, heads) in measured.items():
        figures: dict[str, dict[str, Any]] = {k: _summary(v) for k, v in outcome.figures.items()}
        if REFERENCE in measured and name != REFERENCE:
            for key, other in measured[REFERENCE][0].figures.items():
                own = outcome.figures[key]
                gain = Estimate(own.value - other.value, own.resamples - other.resamples)
                figures[key][f"over_{REFERENCE}"] = _summary(gain)
        curves = {key: (100 * curve).round(2).tolist() for key, curve in outcome.curves.items()}
        results[name] = {**figures, "curves": curves, "heads": heads}
    return results


def _summary(estimate: Estimate) -> dict[str, float]:
    mean, error = np.nanmean(estimate.resamples), np.nanstd(estimate.resamples, ddof=1)
    return {"value": estimate.value, "mean": float(mean), "se": float(error)}
