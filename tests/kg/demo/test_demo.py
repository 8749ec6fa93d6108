import numpy as np

from kg.demo.steps import load_demo
from kg.loading.load import unload
from kg.query.describe import status
from kg.runs.record import list_runs
from kg.store import vectors
from tests.helpers import ATC, cypher, kg, load_files, snapshot, wipe


def test_the_demo_runs_and_the_first_load_takes_its_sample_out(graph, server):
    result = kg("demo")
    assert result.returncode == 0, result.stderr
    assert "model-written illustration" in result.stdout
    related = result.stdout.partition("Related to ICD10CM:E11.21")[2]
    assert "ICD10CM:E11.22" in related
    assert server.browser in related
    found = status(graph)
    assert all(row["embedded"] == row["concepts"] for row in found["systems"])
    assert len(found["edges"]) == 5

    assert "sample and the demo's run out" in load_files(graph, ATC).notes[0]
    found = status(graph)
    assert {row["system"] for row in found["systems"]} == {"ATC", "CCSDX", "ICD10CM"}
    assert set(found["edges"]) == {"IS_A", "GROUPED_IN"}
    assert (found["run"], list_runs()) == (None, [])
    assert cypher(graph, "MATCH (n) WHERE n.embedding IS NOT NULL OR n:KgCell RETURN 1") == []

    unload(graph, "demo-ccs-icd10cm")
    unload(graph, "demo-icd10cm-tabular")
    after = snapshot(graph)
    wipe(graph)
    load_files(graph, ATC)
    assert snapshot(graph) == after


def test_the_demos_run_goes_even_if_its_sample_was_unloaded_first(graph):
    load_files(graph, ATC)
    vectors.serve(
        graph, {"name": "demo", "curvature": 1, "saw_sample": True}, ["ATC:A"], np.eye(1) / 2
    )
    unload(graph, "atc")
    load_files(graph, ATC)
    assert status(graph)["run"] is None


def test_the_demo_leaves_a_users_graph_alone(loaded):
    before = snapshot(loaded)
    assert load_demo(loaded) is None
    assert "your own data" in kg("demo").stdout
    assert snapshot(loaded) == before
