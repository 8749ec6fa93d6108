import random

import networkx as nx
import numpy as np
import polars as pl
import pytest
import torch

from hcoe.data.hierarchy import CONCEPT
from hcoe.patients.benchmark import benchmark
from hcoe.patients.plan import Plan
from kg.evaluation.patients.methods import Contenders, encoders_for
from kg.evaluation.patients.vocabulary import coverage, place_codes
from kg.export.network import to_networkx
from tests.cohorts import INFINITY, cohort_of, visit

CPU = torch.device("cpu")


def codes(*ids, **names):
    table = pl.DataFrame({"id": ids, "kind": "diagnoses"})
    return table.with_columns(name=pl.Series([names.get(key) for key in ids], dtype=pl.String))


def test_a_code_that_the_graph_lacks_falls_back_and_is_counted(loaded):
    network = to_networkx(loaded)
    network.add_edge("ICD10CM:E11.21", "ICD10CM:E11.9", type="CO_OCCURS_WITH", npmi=1.0)
    ids = "ICD10CM:E11.21", "ICD10CM:E11.9", "ICD10CM:E11.218", "SNOMED:44054006", "ICD9CM:799.9"
    names = {"ICD10CM:E11.218": "Not used", "SNOMED:44054006": "Type 2 diabetes"}
    vocabulary = place_codes(network, codes(*ids, **names))
    assert vocabulary.codes["match"].to_list() == ["exact", "exact", "ancestor", "name", "none"]
    groups = ["CCSDX:50", "CCSDX:49", "CCSDX:50", None, None]
    assert vocabulary.codes["group"].to_list() == groups
    concepts = vocabulary.data[CONCEPT]
    rows = vocabulary.rows_in({key: row for row, key in enumerate(concepts.id)})
    assert [concepts.id[row] for row in rows[:4]] == [*ids[:2], ids[0], ids[3]]
    assert (concepts.name[rows[3]], rows[4]) == ("Type 2 diabetes", -1)
    assert vocabulary.rows_in({"ICD10CM:E11": 7, "CCSDX:M3": 8}).tolist() == [7, 7, 7, -1, -1]
    uses = coverage(vocabulary, np.array([1, 2, 4, 8, 16]))["diagnoses"]["uses"]
    assert uses == {"exact": 3, "ancestor": 4, "name": 8, "none": 16}
    assert vocabulary.data[CONCEPT, "CO_OCCURS_WITH", CONCEPT].num_edges == 0


def test_a_signal_that_only_the_hierarchy_reveals(checkpoint):
    """No two patients share a code, and names are random. The codes of two chapters kill."""
    chance, network, ids = random.Random(0), nx.MultiDiGraph(), []
    for category in range(12):
        stem, group = f"ICD10CM:A{category:02}", f"CCSDX:{category + 1}"
        network.add_edge(group, f"CCSDX:M{category % 4 + 1}", type="IS_A")
        for code in (f"{stem}.{number:02}" for number in range(50)):
            network.add_edge(code, stem, type="IS_A")
            network.add_edge(code, group, type="GROUPED_IN")
            ids.append(code)
    for key in network:
        name = "".join(chance.choices("abcdefghijklmnop", k=8))
        network.add_node(key, system=key.split(":")[0], name=name, synonyms=[], retired=False)
    stays = [visit(n, 0, 1, {n}, 30 if n // 50 % 2 else INFINITY) for n in range(len(ids))]
    entrants = ["default", "frozen", "rotate", "gram", "multi_hot", "multi_hot_ccs", "random"]
    plan = Plan(tasks=["mortality"], methods=entrants, encoder=checkpoint, folds=2, epochs=20)
    vocabulary = place_codes(network, codes(*ids))
    contenders = Contenders(vocabulary, plan, encoders_for(plan, CPU), [], [], CPU)
    results = benchmark(cohort_of(stays), contenders, plan)["mortality"]["results"]
    found = {name: row["auroc"]["value"] for name, row in results.items()}
    assert min(found[name] for name in ("default", "gram", "multi_hot_ccs")) > 95
    assert found["rotate"] > 75
    blind = [found[name] for name in ("random", "frozen", "multi_hot")]
    assert blind == pytest.approx([50] * 3, abs=8)


def test_each_recipe_reads_names_with_its_own_pooling(checkpoint):
    encoders = encoders_for(Plan(encoder=checkpoint), CPU)
    poolings = {name: encoder.pooling for name, encoder in encoders.items()}
    assert poolings == {"default": "mean", "paper": "pooler", "frozen": "mean"}
    assert encoders["default"] is encoders["frozen"]
