"""A patient benchmark's result in words and tables, for the terminal and the page alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hcoe.patients.methods import REFERENCE
from hcoe.patients.tasks import MIN_CASES

Result = dict[str, Any]
Cells = tuple[str | int, ...]

FEW_PATIENTS = 2000
"""With fewer, a fifth has too few deaths and readmissions to tell methods a point apart."""

METRICS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "f1": "F1",
    "jaccard": "Jaccard",
    "recall_at_15": "Recall@15",
    "recall_at_15_among_all": "Recall@15 among all drugs",
}
COVERAGE = ("Codes", "Distinct", "Uses", "In the graph", "By an ancestor", "By name", "Unknown")

_TITLES = {
    "mortality": "Death within 90 days of discharge",
    "readmission": "Readmission within 15 days",
    "drugs": "A visit's drugs",
    "rare_drugs": "Rare drugs",
}
_PUBLISHED = {
    "mortality": {"auroc": 87.2, "auprc": 44.3},
    "readmission": {"auroc": 72.3, "auprc": 48.7},
    "rare_drugs": {"recall_at_15": 44.2},
}
_ROWS = {
    "used": "are used",
    "of_no_visit": "are of no visit of the cohort",
    "dated_later": "are dated over a day after their visit",
    "without_code": "have no code",
    "unmapped": "have no ATC code in the map",
    "ruled_out": "have only ATC codes that their route rules out",
}
_LOW_COVERAGE = 0.9


@dataclass(frozen=True)
class Sheet:
    """One task. Each row has its kind, its method, and a cell for each of the `headers`."""

    key: str
    title: str
    caption: str
    headers: list[str]
    rows: list[tuple[str, str, list[str]]]


def preamble(result: Result) -> list[str]:
    cohort, plan = result["cohort"], result["plan"]
    split = f"in {plan['folds']} folds" if plan["folds"] else "split 70/10/20"
    lines = [
        f"{cohort['source']}: {cohort['visits']:,} visits of {cohort['patients']:,} patients, "
        f"{split} with the seed {plan['seed']}. Figures are percentages on test data: the mean, "
        "and in brackets the standard error, of 1,000 bootstrap resamples of patients."
    ]
    if cohort["patients"] < FEW_PATIENTS:
        lines.append("So few patients show that this runs, and not which method is better.")
    if cohort["source"] == "Synthea":
        lines.append("Synthea's patients are simulated by rules, so its figures describe those.")
    if cohort["source"] == "Synthea" and cohort["stays"] == cohort["visits"]:
        lines.append(
            "Each encounter counts as a stay, so a readmission is any return. "
            "--stay inpatient keeps to hospital stays."
        )
    if result["saw_sample"]:
        lines.append("The graph has the demo's sample, with few drugs. Load your own vocabularies.")
    return lines + [line for item in result["coverage"].items() for line in _gaps(*item)]


def _gaps(kind: str, found: dict[str, dict[str, int]]) -> Iterator[str]:
    rows, uses = found["rows"], found.get("uses")
    if rows["used"] < _LOW_COVERAGE * (coded := rows["used"] + rows["unmapped"]):
        yield (
            f"The drug map has no ATC code for {rows['unmapped'] / coded:.0%} of the rows that "
            "name a product. Those drugs are missing from histories and labels alike."
        )
    if uses and uses["exact"] + uses["ancestor"] < _LOW_COVERAGE * sum(uses.values()):
        yield (
            f"The graph lacks many of the {kind}, so its hierarchy cannot help with them. "
            "Load their vocabulary for a fair comparison."
        )


def coverage_rows(result: Result) -> list[Cells]:
    """Under COVERAGE. Each match is a number of codes, and their share of the uses in visits."""
    rows: list[Cells] = []
    for kind, found in result["coverage"].items():
        if "codes" in found:
            codes, uses = found["codes"], found["uses"]
            total = sum(uses.values())
            matches = (f"{codes[match]:,} ({uses[match] / total:.1%})" for match in codes)
            rows.append((kind, sum(codes.values()), total, *matches))
    return rows


def cohort_remarks(result: Result) -> list[str]:
    cohort, lines = result["cohort"], []
    for kind, found in result["coverage"].items():
        rows = found["rows"]
        fates = ", ".join(f"{rows[key]:,} {text}" for key, text in _ROWS.items() if rows.get(key))
        lines.append(f"{rows['all']:,} rows of {kind}: {fates or 'none is used'}.")
        if doubtful := rows.get("doubtful"):
            lines[-1] += f" For {doubtful:,}, several ATC codes suit the route, or it is not known."
    lines += [f"No {kind} are used, since {why}." for kind, why in cohort["absent"].items()]
    no_samples = {
        "stays that end in death, and so are no samples": cohort["stays_ending_in_death"],
        "stays that end while another lasts, and so are no samples": cohort["transfers"],
    }
    counted = (no_samples | cohort["remarks"]).items()
    return lines + [f"{what[0].upper()}{what[1:]}: {count:,}." for what, count in counted if count]


def sheets(result: Result) -> list[Sheet]:
    return [_sheet(key, result) for key in _TITLES if key in result]


def method_rows(result: Result) -> list[Cells]:
    """Each method, what it is, and the share of the codes' uses that it can represent."""
    methods = result["methods"].items()
    return [(name, about["remark"], f"{about['coverage']:.1f}%") for name, about in methods]


def _sheet(key: str, result: Result) -> Sheet:
    task, results = result[key], result[key]["results"]
    metrics = [metric for metric in METRICS if any(metric in row for row in results.values())]
    headers = [METRICS[metric] for metric in metrics]
    compared = REFERENCE in results
    rows = []
    for name, row in results.items():
        cells = [_figure(row[metric]) for metric in metrics]
        gain = [_figure(row[metrics[0]].get(f"over_{REFERENCE}"), "+")] * compared
        rows.append((result["methods"][name]["kind"], name, cells + gain))
    if rows and key in _PUBLISHED and result["cohort"]["source"] == "MIMIC-IV":
        cells = [str(_PUBLISHED[key].get(metric, "")) for metric in metrics] + [""] * compared
        rows.append(("published", "published: HCOE, all of MIMIC-IV", cells))
    headers += [f"{header} over {REFERENCE}" for header in headers[:compared]]
    caption = f"{_description(key, result)} {_counts(key, task['counts'])}"
    if reason := task["unavailable"]:
        small = reason.startswith(("too few pos", "too few neg")) and not result["plan"]["folds"]
        small = small and task["counts"]["all"]["positives"] >= MIN_CASES
        caption = f"No figures: {reason}." + " With --folds 5, every patient is tested." * small
        caption += f" {_counts(key, task['counts'])}" * bool(task["counts"]["all"]["samples"])
    return Sheet(key, _TITLES[key], caption, headers, rows)


def _figure(figure: dict[str, float] | None, sign: str = "") -> str:
    return f"{figure['mean']:{sign}z.1f} ({figure['se']:.1f})" if figure else ""


def _description(key: str, result: Result) -> str:
    candidates, own = result[key]["candidates"], result["plan"]["current_codes"]
    seen = "the earlier visits" + " and its own diagnoses and procedures" * own
    if key == "drugs":
        return f"Which of {candidates:,} drugs a visit has, from {seen}. Means over visits."
    if key == "rare_drugs":
        return (
            "How often a drug that is in 10 to 20 visits ranks among the first 15 of those "
            f"{candidates:,}, where chance is {15 / max(candidates, 15):.1%}, and of all drugs. "
            "Means over drugs."
        )
    return "From the codes of the stay and of the visits before it."


def _counts(key: str, counts: dict[str, dict[str, int]]) -> str:
    test, everyone = counts["test"], counts["all"]
    what = "uses of these drugs" if key.endswith("drugs") else "positives"
    return (
        f"Tested: {test['samples']:,} of {everyone['samples']:,} visits, with "
        f"{test['positives']:,} of {everyone['positives']:,} {what}."
    )
