"""cypher/outside.cypher against brute force."""

from itertools import product

import numpy as np
import pytest

from kg.common.cypher import statement
from kg.store import vectors
from kg.terminology.paths import block_of
from tests.corpora import written
from tests.helpers import cypher, kg, kg_json, load_files, poincare, refusal, serve_random
from tests.kg.query.test_related import hits

CATEGORIES = [f"{letter}{number:02}" for letter in "DI" for number in range(8, 52, 2)]


@pytest.fixture
def points(graph, tmp_path):
    """Each category's codes lie together. Those that end in .9 share a CCS category."""
    codes = [*CATEGORIES, *(f"{stem}.{n}" for stem in CATEGORIES for n in range(10))]
    rows = (f"{code},name {code}" for code in codes)
    load_files(graph, written(tmp_path, "codes.csv", "code,name", *rows), system="ICD10CM")
    cypher(
        graph,
        "CREATE (group:Concept:CCSDX {id: 'CCSDX:1'}) WITH group MATCH (code:ICD10CM) "
        "WHERE code.id ENDS WITH '.9' CREATE (code)-[:GROUPED_IN]->(group)",
    )
    chance = np.random.default_rng(0)
    centres = {stem: chance.uniform(-0.25, 0.25, 8) for stem in CATEGORIES}
    found = {f"ICD10CM:{c}": centres[c[:3]] + chance.normal(0, 0.03, 8) for c in codes}
    groups = ["CCSDX:1" if key.endswith(".9") else None for key in found]
    run = {"name": "drawn", "curvature": 1, "dimension": 8, "saw_sample": False}
    vectors.serve(graph, run, list(found), np.array(list(found.values())), groups=groups)
    return found


def test_the_list_and_the_scan_leave_out_the_block_and_the_group(graph, points):
    origins = "ICD10CM:D10", "ICD10CM:I50.9", "ICD10CM:D12.3", "ICD10CM:I30.0"
    for origin, k in product(origins, [5, 64, 200]):
        others = [
            key
            for key in points
            if block_of(key) != block_of(origin) and not key[-2:] == origin[-2:] == ".9"
        ]
        nearest = sorted(others, key=lambda key: poincare(points[origin], points[key]))[:k]
        found = graph.read("outside", id=origin, k=k)
        assert [row["id"] for row in found] == nearest
        assert found[0]["distance"] == pytest.approx(poincare(points[origin], points[nearest[0]]))


def test_ten_come_from_the_list_without_a_scan(graph, points):
    with graph.session() as session:
        done = session.run(f"PROFILE {statement('outside')}", id="ICD10CM:I50.9", k=10)
        assert hits(done.consume().profile) < 1000


def test_the_command_and_vectors_that_an_earlier_kg_published(graph, points):
    rows = kg_json("related", "I50.9", "--outside", "-k", 3)
    assert [row["id"] for row in rows] == [
        row["id"] for row in graph.read("outside", id="ICD10CM:I50.9", k=3)
    ]
    cypher(graph, "MATCH (run:Run) REMOVE run.blocks")
    assert "kg publish drawn" in refusal(kg("related", "I50.9", "--outside"))
    assert "kg publish drawn" in kg("related", "I50.9").stdout


def test_without_blocks_all_below_the_parents_is_left_out(graph, tmp_path):
    tree = {"top": "", "a": "top", "b": "top", "a1": "a", "a2": "a", "a21": "a2", "b1": "b"}
    rows = (f"{code},name {code},{parent}" for code, parent in tree.items())
    load_files(graph, written(tmp_path, "own.csv", "code,name,parent", *rows), system="Own")
    serve_random(graph)
    assert {row["id"] for row in graph.read("outside", id="Own:a1", k=9)} == {"Own:b", "Own:b1"}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [("I30", "I5A", True), ("I28.9", "I30", False), ("E08", "E13.9", True), ("C76", "C80", True)],
)
def test_blocks(one, other, same):
    assert (block_of(f"ICD10CM:{one}") == block_of(f"ICD10CM:{other}")) == same
