"""Draws the curves of a patient benchmark's task."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from hcoe.patients.tasks import K
from kg.common.templates import picture_address
from kg.evaluation.report import Result

_COLOURS = {
    "model": ("#0057b8", "#d7191c", "#7b3294"),
    "baseline": ("#009e73", "#e69f00", "#56b4e9", "#cc79a7", "#8c6d1f", "#111111", "#a6c93a"),
    "rule": ("#999999",),
}
_AXES = {
    "roc": ("False positive rate, %", "True positive rate, %"),
    "precision_recall": ("Recall, %", "Precision, %"),
    "recall_by_k": ("Length of the list", "Recall, %"),
}


def method_colours(result: Result) -> dict[str, str]:
    palettes = {kind: cycle(colours) for kind, colours in _COLOURS.items()}
    return {name: next(palettes[about["kind"]]) for name, about in result["methods"].items()}


def curves(task: str, result: Result) -> str:
    """Return a picture's address. The table is its legend, so that it holds no user's text."""
    results, colours = result[task]["results"], method_colours(result)
    kinds = list(next(iter(results.values()))["curves"])
    figure = Figure(figsize=(5.2 * len(kinds), 4), layout="constrained")
    for kind, axes in zip(kinds, figure.subplots(1, len(kinds), squeeze=False)[0], strict=True):
        for name, row in results.items():
            values, own = row["curves"][kind], result["methods"][name]["kind"]
            listed = kind == "recall_by_k"
            across = np.arange(len(values)) + 1 if listed else np.linspace(0, 100, len(values))
            width, layer = (2.2, 3) if own == "model" else (1.2, 2)
            style = "--" if own == "rule" else "-"
            axes.plot(across, values, style, color=colours[name], lw=width, zorder=layer)
        if task == "rare_drugs":
            axes.axvline(K, color="#cccccc", lw=1, zorder=1)
        axes.set(xlabel=_AXES[kind][0], ylabel=_AXES[kind][1], ylim=(0, 101))
        axes.margins(x=0.01)
        axes.spines[["top", "right"]].set_visible(False)
    return picture_address(figure)
