"""`kg evaluate relations` with three seeds. Arguments are passed on to it."""

import math
import sys
from statistics import fmean

from graphs import real_graph
from scratch import measure, print_table

NAMES = ("nearest name", "nearest text")
LINKS = ("ATC classmates", "popularity")
HARDER = {
    "ICD category of an unseen code, Hits@1": ("placement_icd_category", "hits_at_1", NAMES),
    "Its CCS category, Hits@1": ("placement_ccs_category", "hits_at_1", NAMES),
    "ATC level 4 of an unseen substance, Hits@1": ("placement_atc_class", "hits_at_1", NAMES),
    "Same-depth ancestors, ICD, F1": ("same_depth_icd", "f1", ("depth",)),
    "Same-depth ancestors, ATC, F1": ("same_depth_atc", "f1", ("depth",)),
    "Indications, AUROC": ("indications", "auroc", LINKS),
    "Indications, Recall@10": ("indications", "recall_at_10", LINKS),
    "Parents of an unseen HPO term, MRR": ("parents_HP", "mrr", NAMES),
}
PAPERS = {
    "icd_to_icd": "depth",
    "atc_to_atc": "depth",
    "icd_to_atc": "ATC classmates",
    "ccs_to_phecode": "shared path",
}


def evaluated(graph: str, *options: object) -> dict:
    with real_graph(graph):
        return measure("evaluate", "relations", *options, *sys.argv[1:])[2]


def cell(test: dict, method: str, figure: str = "f1", interval: bool = False) -> str:
    found = test["results"].get(method, {}).get("figures", {}).get(figure)
    if found is None:
        return ""
    return (
        f"{found['value']:.1f}" + f" ({found['low']:.1f}\N{EN DASH}{found['high']:.1f})" * interval
    )


def print_harder(tests: dict) -> None:
    rows = [
        (
            title,
            cell(tests[key], "default", figure, interval=True),
            *(cell(tests[key], method, figure) for method in ("paper", "frozen encoder")),
            ", ".join(f"{rule} {cell(tests[key], rule, figure)}" for rule in rules),
        )
        for title, (key, figure, rules) in HARDER.items()
    ]
    methods = "Default (95% interval)", "Paper recipe", "Frozen encoder", "Rules that learn nothing"
    print_table(("Test", *methods), rows)


def print_papers(tests: dict) -> None:
    rows = [
        (
            tests[key]["title"],
            *(cell(tests[key], name) for name in ("default", "default, no path sum", "paper")),
            f"{rule} {cell(tests[key], rule)}",
            tests[key]["published"]["HCOE"]["f1"],
        )
        for key, rule in PAPERS.items()
    ]
    methods = (
        "Default",
        "Default, node vectors",
        "Paper recipe",
        "A rule",
        "Published, on other data",
    )
    print_table(("The paper's tasks, F1", *methods), rows)
    rows = [
        (
            tests[key]["title"],
            *(cell(tests[key], name, "plain_f1") for name in ("default", "paper")),
        )
        for key in ("icd_to_icd", "atc_to_atc")
    ]
    print_table(("By plain distance, F1", "Default", "Paper recipe"), rows)


def main() -> None:
    seeds = [word for seed in range(3) for word in ("--seed", seed)]
    ours, hpo = (evaluated(graph, *seeds) for graph in ("benchmark", "hpo"))
    print_harder(tests := ours["tests"] | hpo["tests"])
    print_papers(ours["tests"])
    one_hop = min(
        figure["value"]
        for key in ("one_hop_icd", "one_hop_atc")
        for recipe in ("default", "paper")
        for figure in tests[key]["results"][recipe]["figures"].values()
    )
    default, paper = (fmean(hpo["methods"][recipe]["seconds"]) for recipe in ("default", "paper"))
    print(
        f"Both recipes' one-hop accuracy is at least {math.floor(one_hop)} at every level. On HPO "
        f"the default takes {default / paper:.1f} times as long as the paper's."
    )


if __name__ == "__main__":
    main()
