"""What format version 2 stored, and the runs of version 3, which left the graph as it was."""

import pytest

from kg.store.connection import connect
from tests.helpers import cypher, kg
from tests.stored import VERSION_2, VERSION_3, check_graph, check_runs


@pytest.mark.parametrize("folder", [VERSION_2, VERSION_3])
def test_the_runs_open(folder):
    check_runs(folder)


def test_the_graph_opens_with_the_parts_of_its_maps(server, graph):
    assert kg("db", "restore", VERSION_2 / "graph.dump", "--yes").returncode == 0
    check_graph(VERSION_2)
    with connect() as restored:
        query = "MATCH ()-[map:MAPS_TO {combination: true}]->() RETURN map.scenario AS n ORDER BY n"
        assert [row["n"] for row in cypher(restored, query)] == [1, 1, 2]
