"""The relations benchmark's result in words and tables."""

from statistics import fmean
from typing import Any

import polars as pl

from kg.evaluation.report import (
    Figure,
    Report,
    Result,
    ResultTable,
    Row,
    figure_table,
    methods_table,
)

_FIGURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "plain_f1": "F1, λ = 0",
    **{f"level_{level}": f"Level {level}" for level in range(2, 6)},
    "hits_at_1": "Hits@1",
    "hits_at_10": "Hits@10",
    "mrr": "MRR",
    "calibration_error": "Calibration error",
    "auroc": "AUROC",
    "matched_auroc": "AUROC, matched",
    "spearman": "Spearman × 100",
    "recall_at_10": "Recall@10",
}
_KINDS = ("model", "baseline", "rule")
_EXPLANATION = (
    "A way of scoring and its threshold are chosen on validation data. λ weighs how much nearer to "
    "the centre the ancestor is: a large λ does what the depth rule does."
)


def figures(result: Result) -> pl.DataFrame:
    """List each `test`, `method` and `measure`, with its `value` and 95% interval in percent."""
    rows = (
        (key, method, measure, figure["value"], figure["low"], figure["high"])
        for key, test in result["tests"].items()
        for method, own in test["results"].items()
        for measure, figure in own["figures"].items()
    )
    return figure_table("test", rows)


def report(result: Result) -> Report:
    """Lay the result out, with a table for each test."""
    tables = [_table(test, result["methods"]) for test in result["tests"].values()]
    tables.append(methods_table(result, "Training, without encoding", _cost))
    footer = f"{', '.join(result['sources'])}. Run at {result['created']}."
    return Report("Relations benchmark", _preamble(result), _EXPLANATION, tables, footer)


def _preamble(result: Result) -> list[str]:
    plan = result["plan"]
    seeds = ", ".join(map(str, plan["seeds"]))
    lines = [
        f"{result['concepts']:,} concepts, with the encoder {result['encoder']}. Figures are "
        f"percentages on {'validation' if plan['on_validation'] else 'test'} data, "
        f"{'the mean of the seeds' if len(plan['seeds']) > 1 else 'with the seed'} {seeds}, and "
        "95% bootstrap intervals. Ties count against a method.",
        "A rule learns nothing. Published figures are from other data and another encoder.",
    ]
    if result["saw_sample"]:
        lines.append(
            "The demo's drugs, links and PheCodes are model-written: their figures mean little."
        )
    return lines


def _table(test: dict[str, Any], methods: dict[str, Any]) -> ResultTable:
    results = test["results"]
    keys = [key for key in _FIGURES if any(key in row["figures"] for row in results.values())]
    rows = []
    for name in sorted(results, key=lambda name: _KINDS.index(methods[name]["kind"])):
        kind, linked = methods[name]["kind"], test["uses_links"] and methods[name]["learned_links"]
        label = f"rule: {name}" if kind == "rule" else name + " (learned from links)" * linked
        cells = (_figure(**results[name]["figures"].get(key, {})) for key in keys)
        rows.append(Row((label, *cells, " / ".join(dict.fromkeys(results[name]["scoring"]))), kind))
    for name, values in test["published"].items():
        if values.keys() & keys:
            cells = (_figure(values.get(key)) for key in keys)
            rows.append(Row((f"published: {name}", *cells, "other data and encoder"), "published"))
    size = f"{fmean(test['cases']):,.0f} cases in {fmean(test['groups']):,.0f} groups"
    size += f", with {test['candidates']:,} candidates." if test["candidates"] else "."
    headers = ("Method", *(_FIGURES[key] for key in keys), "Scoring")
    return ResultTable(test["title"], headers, rows, f"{test['description']} {size}")


def _figure(value: float | None = None, **rest: Any) -> Figure:
    if value is None:
        return Figure()
    return Figure(f"{value:.1f}", value, rest.get("low"), rest.get("high"))


def _cost(method: dict[str, Any]) -> str:
    if "seconds" not in method:
        return ""
    return f"{fmean(method['seconds']):,.0f} s, {fmean(method['epochs']):.3g} epochs"
