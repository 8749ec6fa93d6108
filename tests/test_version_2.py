"""The graph and the runs that format version 2 stored."""

from kg.store.connection import connect
from tests.helpers import cypher, kg
from tests.stored import VERSION_2, check_graph, check_runs


def test_its_runs_open():
    check_runs(VERSION_2)


def test_its_graph_opens_with_the_parts_of_its_maps(server, graph):
    assert kg("db", "restore", VERSION_2 / "graph.dump", "--yes").returncode == 0
    check_graph(VERSION_2)
    with connect() as restored:
        query = "MATCH ()-[map:MAPS_TO {combination: true}]->() RETURN map.scenario AS n ORDER BY n"
        assert [row["n"] for row in cypher(restored, query)] == [1, 1, 2]
