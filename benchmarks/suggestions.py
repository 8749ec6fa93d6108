"""The trial of suggestions in `kg analyze`, on five corpora, beside a plain factorisation."""

from dataclasses import dataclass

import numpy as np
from graphs import NHDS, files, real_graph
from plain import ppmi_factors
from scratch import print_table

from hcoe.common.arrays import Flags, Floats, Integers, unit_rows
from kg.analysis.setting import read_setting
from kg.cooccurrence.corpus import Corpus
from kg.cooccurrence.notes import Notes
from kg.readers.inputs import read_inputs
from kg.store.connection import Graph
from kg.suggestions.scoring import Scorer
from kg.suggestions.trial import Background, measure

CORPORA = {
    "CodiEsp": (["notes/trainD.tsv"], None, "minilm"),
    "DisTEMIST with MedProcNER": (
        ["notes/distemist_*", "notes/medprocner_*"],
        "span",
        "multilingual",
    ),
    "The MIMIC-IV demo's visits": (["mimic-iv-demo-*"], None, "minilm"),
    "NHDS's discharges": ([NHDS], None, "minilm"),
    "Synthea's visits": (["synthea"], "description", "minilm"),
}
"""Each with its files, its `name_column` and its encoder."""
METRICS = {"recall_at_10": "Recall@10", "mrr": "MRR", "in_a_later_note": "In a later note"}
FACTORISATIONS = "product", "cosine"
OTHERS = {"paper": "The paper's", "popularity": "Popularity"}


@dataclass(frozen=True)
class WithFactors(Scorer):
    factors: Floats

    def scores(self, method: str, note: Integers, shown: Flags | None = None) -> Floats:
        if method not in FACTORISATIONS:
            return super().scores(method, note, shown)
        given = np.ones((1, len(note)), np.float32) if shown is None else shown.astype(np.float32)
        factors = unit_rows(self.factors) if method == "cosine" else self.factors
        scores = given @ factors[note] @ factors[self.candidates].T
        return np.where(self.excluded(note, given), -np.inf, scores)


class Factorising(Background):
    def scorer(self, notes: Notes, chosen: Flags | None = None) -> Scorer:
        factors = ppmi_factors(notes.held[np.flatnonzero(chosen)])
        return WithFactors(**vars(super().scorer(notes, chosen)), factors=factors)


def prepared(
    graph: Graph, patterns: list[str], name_column: str | None, encoder: str
) -> tuple[Notes, Background]:
    """Read a corpus as `kg analyze` does."""
    corpus = Corpus("notes", name_column=name_column)
    setting = read_setting(graph, read_inputs(files(*patterns), notes=corpus))
    return setting.notes, setting.background(encoder)


def cell(row: dict | None, interval: bool = False) -> str:
    if row is None:
        return ""
    return f"{row['value']:.1f}" + f" ({row['low']:.1f} to {row['high']:.1f})" * interval


def main() -> None:
    rows, leads = [], []
    with real_graph("icd") as graph:
        corpora = {name: prepared(graph, *given) for name, given in CORPORA.items()}
    for corpus, (notes, background) in corpora.items():
        methods = ["default", *OTHERS, *FACTORISATIONS]
        quality = measure(notes, Factorising(**vars(background)), methods).to_dicts()
        found = {(row["method"], row["metric"]): row for row in quality}
        recall = {method: found[method, "recall_at_10"]["value"] for method in methods}
        others = OTHERS | {max(FACTORISATIONS, key=recall.get): "Plain factorisation"}
        head = corpus, found["default", "recall_at_10"]["cases"]
        for metric in (key for key in METRICS if ("default", key) in found):
            cells = (cell(found.get((way, metric))) for way in (*others, "any method, at best"))
            rows.append((*head, METRICS[metric], cell(found["default", metric], True), *cells))
            head = "", ""
        rival = max(others, key=recall.get)
        lead = found[f"default minus {rival}", "recall_at_10"]
        leads.append((corpus, others[rival], cell(lead, True)))
    headers = "Corpus", "Hidden concepts", "Figure", "Default (95% interval)"
    print_table((*headers, *others.values(), "At best"), rows)
    print_table(("Corpus", "The strongest other", "The default's lead in Recall@10"), leads)


if __name__ == "__main__":
    main()
