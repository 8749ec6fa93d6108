"""The trial of suggestions in `kg analyze`, on four corpora."""

from graphs import files, real_graph
from scratch import measure, print_table

CORPORA = {
    "CodiEsp": (["notes/trainD.tsv"], []),
    "DisTEMIST with MedProcNER": (
        ["notes/distemist_*", "notes/medprocner_*"],
        ["--name-column", "span", "--encoder", "multilingual"],
    ),
    "The MIMIC-IV demo's visits": (["mimic-iv-demo-*"], []),
    "Synthea's visits": (["synthea"], ["--name-column", "description"]),
}
METRICS = {"recall_at_10": "Recall@10", "mrr": "MRR", "in_a_later_note": "In a later note"}
RIVALS = "paper", "popularity"
OTHERS = {"paper": "The paper's", "popularity": "Popularity", "any method, at best": "At best"}


def cell(row: dict | None, interval: bool = False) -> str:
    if row is None:
        return ""
    return f"{row['value']:.1f}" + f" ({row['low']:.1f} to {row['high']:.1f})" * interval


def main() -> None:
    rows, leads = [], []
    with real_graph("icd"):
        for corpus, (patterns, options) in CORPORA.items():
            quality = measure("analyze", *files(*patterns), *options)[2]["suggestion_quality"]
            found = {(row["method"], row["metric"]): row for row in quality}
            head = corpus, found["default", "recall_at_10"]["cases"]
            for metric in (key for key in METRICS if ("default", key) in found):
                others = (cell(found.get((method, metric))) for method in OTHERS)
                rows.append((*head, METRICS[metric], cell(found["default", metric], True), *others))
                head = "", ""
            rival = max(RIVALS, key=lambda method: found[method, "recall_at_10"]["value"])
            lead = found[f"default minus {rival}", "recall_at_10"]
            leads.append((corpus, OTHERS[rival], cell(lead, True)))
    print_table(
        ("Corpus", "Hidden concepts", "Figure", "Default (95% interval)", *OTHERS.values()), rows
    )
    print_table(("Corpus", "The strongest other", "The default's lead in Recall@10"), leads)


if __name__ == "__main__":
    main()
