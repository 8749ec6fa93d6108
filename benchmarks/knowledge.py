"""`kg evaluate relations` with the gold sets and three seeds, on the graph with discharges.

Two tables of vectors take part: a user's run, and the plain factorisation of the discharges' rows.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from graphs import GOLD, NHDS, files, real_graph
from plain import ppmi_factors
from relations import cell, evaluated
from scratch import print_table

import kg
from hcoe.common.arrays import unit_rows
from hcoe.common.sets import marks
from kg.cooccurrence.corpus import Corpus
from kg.readers.inputs import read_inputs
from kg.terminology.paths import category_of

LINKS, NAMES = ("ATC classmates", "popularity"), ("nearest name", "nearest text")
TESTS = {
    "UK Biobank's comorbid pairs, across chapters, AUROC": ("comorbidity", "auroc", ["popularity"]),
    "The same, matched": ("comorbidity", "matched_auroc", ["popularity"]),
    "EHR-RelB, Spearman × 100": ("relatedness", "spearman", ["shared words"]),
    "An unseen drug's indications, Recall@10": ("indications", "recall_at_10", LINKS),
    "Its indications, AUROC": ("indications", "auroc", LINKS),
    "PharmacotherapyDB's disease-modifying pairs, Recall@10": ("treatments", "recall_at_10", LINKS),
    "The same, AUROC": ("treatments", "auroc", LINKS),
    "Held-out PheCodes, F1": ("ccs_to_phecode", "f1", ["shared path"]),
    "ICD category of an unseen code, Hits@1": ("placement_icd_category", "hits_at_1", NAMES),
    "Its CCS category, Hits@1": ("placement_ccs_category", "hits_at_1", NAMES),
    "ATC level 4 of an unseen substance, Hits@1": ("placement_atc_class", "hits_at_1", NAMES),
}
SERVED = "default, no path sum"


def write_factors(path: Path) -> None:
    """Take each discharge's codes to ICD-10-CM's categories, and save the factors of those."""
    notes = read_inputs(files(NHDS), notes=Corpus("nhds")).notes
    ((_, gem),) = read_inputs(files("gems/*I9gem*")).sources
    maps = gem.statements.edges.filter(pl.col("start").is_in(notes.ids.implode()))
    categories, column = np.unique(list(map(category_of, maps["end"])), return_inverse=True)
    row = notes.ids.search_sorted(maps["start"]).to_numpy()
    visits = notes.held @ marks(row, column, (len(notes.ids), len(categories)))
    table = {"id": categories.tolist(), "embedding": unit_rows(ppmi_factors(visits)).tolist()}
    pl.DataFrame(table).write_parquet(path)


def write_served(path: Path) -> None:
    """Save the vectors of a run that was trained on the whole graph, as a user's is."""
    with real_graph("discharges", "default"), kg.open() as graph:
        graph.save_vectors(path)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tables = Path(folder, "served.parquet"), Path(folder, "rows.parquet")
        write_served(tables[0])
        write_factors(tables[1])
        options = [word for seed in range(3) for word in ("--seed", seed)]
        options += [word for path in tables for word in ("--vectors", path)]
        result = evaluated("discharges", "--recipe", "default", "--gold", *files(GOLD), *options)
    tests = result["tests"]
    rows = [
        (
            title,
            cell(tests[key], SERVED if key == "ccs_to_phecode" else "default", figure, True),
            *(cell(tests[key], way, figure) for way in ("frozen encoder", "plain factorisation")),
            ", ".join(f"{rule} {cell(tests[key], rule, figure)}" for rule in rules),
        )
        for title, (key, figure, rules) in TESTS.items()
    ]
    methods = "Default (95% interval)", "Frozen encoder", "Plain factorisation", "Rules"
    print_table(("Test", *methods), rows)
    whole = {
        "A run of `kg train`": "vectors 1: served.parquet",
        "The plain factorisation of all rows": "vectors 2: rows.parquet",
    }
    rows = [
        (title, *(cell(tests["comorbidity"], way, key, True) for key in ("auroc", "matched_auroc")))
        for title, way in whole.items()
    ]
    print_table(
        ("UK Biobank's pairs, with nothing held out of the graph", "AUROC", "Matched"), rows
    )


if __name__ == "__main__":
    main()
