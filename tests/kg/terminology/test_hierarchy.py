import networkx as nx
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kg.terminology.hierarchy import hierarchy_fault
from kg.terminology.paths import Paths

EDGES = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=16)


@given(EDGES)
def test_a_cycle_is_found_if_there_is_one(edges):
    ends = (pl.Series([str(edge[side]) for edge in edges], dtype=pl.String) for side in (0, 1))
    fault, network = hierarchy_fault(*ends), nx.DiGraph(edges)
    assert (fault is None) == nx.is_directed_acyclic_graph(network)
    if fault:
        child, parent = edges[fault.edge]
        assert nx.has_path(network, parent, child)


@given(EDGES)
def test_a_path_in_a_polyhierarchy_holds_only_ancestors_and_has_no_gap(edges):
    network = nx.DiGraph((f"X:{max(edge)}", f"X:{min(edge)}") for edge in edges if len({*edge}) > 1)
    paths = Paths(("IS_A", child, parent) for child, parent in network.edges)
    for node in network:
        above = nx.descendants(network, node)
        level = min(5, len(nx.dag_longest_path(network.subgraph({node, *above}))))
        path = paths.of(node)
        assert path[level - 1 :] == [node, *[None] * (5 - level)]
        assert set(path[: level - 1]) <= above
