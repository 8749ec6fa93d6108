"""What the runs' format versions 2 to 6 stored. The graph of 4 has its lists on :KgLists nodes."""

import pytest

from kg.loading.plan import Plan
from kg.loading.sources import stored_sources
from kg.query.decisions import read_decisions
from kg.store.connection import connect
from tests.helpers import cypher, kg, kg_json
from tests.stored import (
    GRAPH_3,
    GRAPH_4,
    GRAPH_5,
    VERSION_2,
    VERSION_3,
    VERSION_4,
    VERSION_5,
    VERSION_6,
    check_graph,
    check_runs,
    expected,
    features,
    graph_answers,
)


@pytest.mark.parametrize(
    "folder", [VERSION_2, VERSION_3, VERSION_4, VERSION_5, VERSION_6, GRAPH_3, GRAPH_4, GRAPH_5]
)
def test_the_runs_open(folder):
    check_runs(folder)


def test_a_runs_features_stay_and_an_earlier_run_has_them_without_a_context():
    assert features(VERSION_6) == pytest.approx(expected(VERSION_6)["features"], abs=1e-5)
    assert len(features(VERSION_5)) == len(features(VERSION_6)) - 8


@pytest.mark.slow
@pytest.mark.parametrize("folder", [VERSION_2, VERSION_4, VERSION_5, VERSION_6])
def test_the_graph_opens_with_the_parts_of_its_maps(server, graph, folder):
    assert kg("db", "restore", folder / "graph.dump", "--yes").returncode == 0
    check_graph(folder)
    with connect() as restored:
        query = "MATCH ()-[map:MAPS_TO {combination: true}]->() RETURN map.scenario AS n ORDER BY n"
        assert [row["n"] for row in cypher(restored, query)] == [1, 1, 2]
        (found,) = cypher(restored, "MATCH (c:Concept {omop_id: 2}) RETURN count(c) AS n")
        assert found["n"] == (folder == VERSION_6)


@pytest.mark.slow
def test_a_graph_of_version_3_opens_and_its_sources_still_give_it(server, graph):
    assert kg("db", "restore", GRAPH_3 / "graph.dump", "--yes").returncode == 0
    assert graph_answers() == expected(GRAPH_3)["graph"]
    with connect() as restored:
        assert Plan.of(stored_sources(restored), restored).change.is_empty()
    assert kg_json("show", "Cephalea")["id"] == "ICD10CM:R51"


@pytest.mark.parametrize("folder", [GRAPH_4, GRAPH_5])
def test_a_graph_keeps_its_decisions_and_its_neighbours(server, graph, folder):
    assert kg("db", "restore", folder / "graph.dump", "--yes").returncode == 0
    assert graph_answers()["related"] == expected(folder)["graph"]["related"]
    with connect() as restored:
        assert Plan.of(stored_sources(restored), restored).change.is_empty()
        decisions = read_decisions(restored).select("local_code", "text", "decision", "id")
    assert decisions.rows() == [
        (None, "see notes", "no code", None),
        ("007", "sugar", "approved", "ICD10CM:E11.9"),
        ("008", "sore head", "rejected", "ICD10CM:E11.9"),
    ]
