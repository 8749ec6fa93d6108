"""PyG's own tools on the export, checked against the networkx graph that it was made from."""

import pickle
import random

import networkx as nx
import pytest
import torch
import torch_geometric.transforms as T  # noqa: N812
from torch_geometric.data import Batch, HeteroData
from torch_geometric.loader.utils import filter_hetero_data

from kg.export.pyg import from_network

LINK = ("concept", "INDICATED_FOR", "concept")


@pytest.fixture
def network():
    """Two trees. Each link's `source` names its two ends."""
    made = nx.MultiDiGraph()
    for system in ("Drug", "Ill"):
        for n in range(20):
            made.add_node(f"{system}:{n}", name=f"{system} {n}", synonyms=[f"s{n}"] * (n % 3))
            if n:
                made.add_edge(f"{system}:{n}", f"{system}:{(n - 1) // 2}", type="IS_A")
    for n in range(20):
        ends = f"Drug:{n}", f"Ill:{n * 7 % 20}"
        made.add_edge(*ends, type="INDICATED_FOR", source=" ".join(ends))
    return made


def links(data, kind=LINK):
    store = data[kind]
    ends = zip(*store.edge_index.tolist(), store.source, strict=True)
    return [(data[kind[0]].id[a], data[kind[2]].id[b], source) for a, b, source in ends]


def paths(data):
    nodes = data["concept"]
    steps = ([nodes.id[n] if n >= 0 else None for n in path] for path in nodes.path.tolist())
    return dict(zip(nodes.id, steps, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_a_subgraph_keeps_its_text_and_paths(network, seed):
    whole = part = from_network(network)
    for size in (30, 17, 1, 0):
        rows = torch.tensor(random.Random(seed).sample(range(part.num_nodes), size)).long()
        kept = [part["concept"].id[row] for row in rows]
        part = part.subgraph({"concept": rows})
        assert part["concept"].id == kept
        assert part["concept"].synonyms == [network.nodes[key]["synonyms"] for key in kept]
        assert all(source == f"{start} {end}" for start, end, source in links(part))
        expected = {key: [s if s in kept else None for s in paths(whole)[key]] for key in kept}
        assert paths(part) == expected
    assert paths(whole)["Ill:7"] == ["Ill:0", "Ill:1", "Ill:3", "Ill:7", None]


def test_a_loaders_sample_keeps_its_paths(network):
    whole = from_network(network)
    rows = torch.tensor([whole["concept"].id.index(key) for key in ("Ill:7", "Ill:0", "Ill:3")])
    none = {LINK: rows[:0]}
    sample = filter_hetero_data(whole, {"concept": rows}, none, none, none)
    assert sample["concept"].path[0].tolist() == [1, -1, 2, 0, -1]


def test_in_a_batch_a_path_stays_in_its_own_graph(network):
    one = from_network(network)
    path = one["concept"].path
    both = Batch.from_data_list([one, one])["concept"].path
    assert both.equal(torch.cat([path, torch.where(path < 0, path, path + 40)]))


def test_a_split_and_reversed_edges_keep_their_text(network):
    data = T.ToUndirected()(from_network(network))
    assert len(links(data)) == 40
    assert all({start, end} == set(source.split()) for start, end, source in links(data))
    training, *_ = T.RandomLinkSplit(0.2, 0.2, True, edge_types=LINK)(data)
    assert len(links(training)) == 24
    assert all({start, end} == set(source.split()) for start, end, source in links(training))


@pytest.mark.parametrize("reduce", ["add", "mean", "mul"])
def test_merged_edges_never_take_a_third_edges_text(network, reduce):
    network.add_edge("Ill:7", "Drug:1", type="INDICATED_FOR", source="back")
    merged = links(T.ToUndirected(reduce)(from_network(network)))
    assert {source for *ends, source in merged if set(ends) == {"Ill:7", "Drug:1"}} == {""}


def test_each_system_is_a_node_type(network):
    data, link = from_network(network, typed=True), ("Drug", "INDICATED_FOR", "Ill")
    assert data.metadata() == (
        ["Drug", "Ill"],
        [("Drug", "IS_A", "Drug"), ("Ill", "IS_A", "Ill"), link],
    )
    assert sorted(links(data, link)) == sorted(links(from_network(network)))
    level = data["Ill"].x.argmax(1) + 1
    assert level[data["Ill"].id.index("Ill:7")] == 4


def test_it_can_be_saved_for_a_machine_without_this_package(network):
    data = from_network(network).subgraph({"concept": torch.arange(5, 35)})
    assert paths(pickle.loads(pickle.dumps(data))) == paths(data)
    saved = pickle.dumps(data.plain())
    assert b"hcoe" not in saved
    plain = pickle.loads(saved)
    assert type(plain) is HeteroData
    assert (paths(plain), links(plain)) == (paths(data), links(data))
