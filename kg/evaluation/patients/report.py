"""A patient benchmark's result as one self-contained HTML page, with its curves."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from hcoe.patients.tasks import K
from kg.common.templates import picture_address, render_page
from kg.evaluation.patients import tables as sheets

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


def render(result: sheets.Result) -> str:
    palettes = {kind: cycle(colours) for kind, colours in _COLOURS.items()}
    colours = {name: next(palettes[about["kind"]]) for name, about in result["methods"].items()}
    tables = sheets.sheets(result)
    return render_page(
        __package__,
        "report.html",
        result=result,
        preamble=sheets.preamble(result),
        sheets=tables,
        colours=colours,
        curves={sheet.key: _curves(sheet.key, result, colours) for sheet in tables if sheet.rows},
        coverage_headers=sheets.COVERAGE,
        coverage=sheets.coverage_rows(result),
        remarks=sheets.cohort_remarks(result),
        methods=sheets.method_rows(result),
    )


def _curves(task: str, result: sheets.Result, colours: dict[str, str]) -> str:
    """The table is their legend, so that no user's text goes into a picture."""
    results: dict[str, Any] = result[task]["results"]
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
