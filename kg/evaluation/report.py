"""A benchmark's result as tables, for the terminal and for one self-contained HTML page."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from kg.common.templates import render_page

Result = dict[str, Any]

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
    "recall_at_10": "Recall@10",
}
_KINDS = ("model", "baseline", "rule")


@dataclass(frozen=True)
class Row:
    """`kind` is model, baseline, rule or published. A figure has `value`, and may have bounds."""

    method: str
    kind: str
    figures: list[dict[str, float] | None]
    scoring: str = ""


@dataclass(frozen=True)
class Sheet:
    title: str
    caption: str
    headers: list[str]
    rows: list[Row]


def preamble(result: Result) -> list[str]:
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


def sheets(result: Result) -> list[Sheet]:
    return [_sheet(test, result["methods"]) for test in result["tests"].values()]


def _sheet(test: dict[str, Any], methods: dict[str, Any]) -> Sheet:
    results = test["results"]
    keys = [key for key in _FIGURES if any(key in row["figures"] for row in results.values())]
    rows = []
    for name in sorted(results, key=lambda name: _KINDS.index(methods[name]["kind"])):
        kind, linked = methods[name]["kind"], test["uses_links"] and methods[name]["learned_links"]
        label = f"rule: {name}" if kind == "rule" else name + " (learned from links)" * linked
        scoring = " / ".join(dict.fromkeys(results[name]["scoring"]))
        rows.append(Row(label, kind, [results[name]["figures"].get(key) for key in keys], scoring))
    for name, figures in test["published"].items():
        if figures.keys() & keys:
            values = [{"value": figures[key]} if key in figures else None for key in keys]
            rows.append(Row(f"published: {name}", "published", values, "other data and encoder"))
    size = f"{fmean(test['cases']):,.0f} cases in {fmean(test['groups']):,.0f} groups"
    size += f", with {test['candidates']:,} candidates." if test["candidates"] else "."
    return Sheet(test["title"], f"{test['description']} {size}", [_FIGURES[k] for k in keys], rows)


def method_rows(result: Result) -> list[tuple[str, str, str]]:
    """Each method's name, remark and training time."""

    def cost(method: dict[str, Any]) -> str:
        if "seconds" not in method:
            return ""
        return f"{fmean(method['seconds']):,.0f} s, {fmean(method['epochs']):.3g} epochs"

    return [(name, method["remark"], cost(method)) for name, method in result["methods"].items()]


def render(result: Result) -> str:
    parts = {"preamble": preamble(result), "sheets": sheets(result), "methods": method_rows(result)}
    return render_page(__package__, "relations.html", result=result, **parts)
